// `history`, `diff`, `undo` and `rewind` on the entries that checkpoints write.
#include "checkpoint_helpers.hpp"
#include "support/state/store.hpp"

namespace gatehouse::test {
namespace {

using Catch::Contains;

constexpr std::string_view k_tree_script =
    "find . -name .git -prune -o -printf '%y %m %p %l\\n' | sort; git ls-files --stage\n"
    "find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 cksum";

/// Returns the id in the first row of `gatehouse history` that contains `text`.
std::string find_history_id(const Sandbox& sandbox, std::string_view text) {
    const std::string history = run_successfully(sandbox, {"history"});
    REQUIRE_THAT(history, Contains(std::string(text)));
    return history.substr(history.rfind('\n', history.find(text)) + 1, 4);
}

TEST_CASE("History lists prompts and the calls that changed files, newest first") {
    const Sandbox sandbox;
    sandbox.run_script("echo mine > notes; printf 'a=1\\nb=2\\n' > calc.py");
    send_prompt(sandbox, "Tidy up with API_TOKEN=fig-heron-77");
    run_opaque_call(sandbox, "sed -i 's/=/ = /' calc.py", "../format");
    run_opaque_call(sandbox, "true", "../idle");
    run_opaque_call(sandbox, "rm notes", "DB_PASSWORD=plum-otter-41 ../tidy");

    const std::string history = run_successfully(sandbox, {"history"});
    const auto rows = kit::split_lines(history);
    REQUIRE(rows.size() == 3);
    CHECK_THAT(std::string(rows[0]),
               Contains("../tidy") && Contains("notes") && Contains("loss") && Contains("claude"));
    CHECK_THAT(std::string(rows[1]),
               Contains("../format") && Contains("calc.py") && !Contains("loss"));
    CHECK_THAT(std::string(rows[2]), Contains("> Tidy up"));
    const std::string json = run_successfully(sandbox, {"history", "--json"});
    CHECK_THAT(history + json, !Contains("fig-heron") && !Contains("plum-otter"));
    CHECK_THAT(json, Contains(R"("change": "deleted")") && Contains(R"("loss": true)") &&
                         Contains(R"("kind": "prompt")"));
    CHECK_THAT(sandbox.run_gatehouse({"history", "../calc.py"}, {.cwd = "sub"}).output,
               Contains("../format") && !Contains("../tidy"));
}

TEST_CASE("History finds a path among many, compares an open call and names what is not covered") {
    const Sandbox sandbox;
    sandbox.run_script("for n in $(seq 30); do echo $n > file$n; done; truncate -s 70M huge");
    sandbox.send_bash_event("../tidy");
    sandbox.run_script("rm file*");
    const kit::ProcessResult result = sandbox.run_gatehouse({"history"});
    CHECK_THAT(result.output, Contains("27 more") && Contains("loss"));
    CHECK_THAT(result.error_output, Contains("not covered: huge"));
    CHECK_THAT(run_successfully(sandbox, {"history", "file9"}), Contains("file9"));
    CHECK(run_successfully(sandbox, {"history", "file"}).empty());
}

TEST_CASE("A held call is one row, and a loss only once its content has gone") {
    const Sandbox sandbox;
    sandbox.write_file("notes", "mine");
    const std::string id = extract_snapshot_id(sandbox.send_bash_event("git clean -f").reason);
    CHECK(run_successfully(sandbox, {"history"}).empty());
    sandbox.remove_path("notes");
    const std::string history = run_successfully(sandbox, {"history"});
    CHECK(kit::split_lines(history).size() == 1);
    CHECK_THAT(history, Contains(id) && Contains("loss") && Contains("notes"));
}

TEST_CASE("A bare undo takes losses newest first, and then the newest change") {
    const Sandbox sandbox;
    sandbox.run_script("echo 1 > one; echo 2 > two; echo 3 > three; echo a=1 > calc.py");
    run_opaque_call(sandbox, "rm one");
    run_opaque_call(sandbox, "rm two", "rm two");
    run_opaque_call(sandbox, "rm three");
    run_opaque_call(sandbox, "echo 'a = 1' > calc.py");
    run_opaque_call(sandbox, "echo made > made");
    sandbox.run_script("echo 3 > three");
    run_undo(sandbox);
    CHECK(sandbox.run_script("ls; cat calc.py") == "calc.py\nmade\nthree\ntwo\na = 1\n");
    run_undo(sandbox);
    CHECK(sandbox.run_script("cat one calc.py") == "1\na = 1\n");
    run_undo(sandbox);
    CHECK(sandbox.run_script("cat calc.py made") == "a=1\nmade\n");
}

TEST_CASE("A bare undo reverses the last restore only straight after it") {
    const Sandbox sandbox;
    sandbox.run_script("echo 1 > one; mkdir data; echo 2 > data/two; echo 3 > three");
    run_opaque_call(sandbox, ": > one; rm -r data");
    const std::string after_call = sandbox.run_script(k_tree_script);
    run_undo(sandbox);
    run_undo(sandbox);
    CHECK(sandbox.run_script(k_tree_script) == after_call);
    run_undo(sandbox);
    run_opaque_call(sandbox, "rm three");
    run_undo(sandbox);
    CHECK(sandbox.run_gatehouse({"undo", "--yes"}).status == 1);
    CHECK(sandbox.run_script("cat one data/two three") == "1\n2\n3\n");
}

TEST_CASE("Undo takes back the staging of a file that the call also changed") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.run_script("echo mine >> docs/api.md");
    const std::string before = sandbox.run_script(k_tree_script);
    run_opaque_call(sandbox, "git rm -qrf docs; echo other > README.md; git add README.md");
    run_undo(sandbox);
    CHECK(sandbox.run_script(k_tree_script) == before);
}

TEST_CASE("Undo restores only the given paths") {
    const Sandbox sandbox;
    sandbox.run_script(
        "mkdir -m 750 data; echo 1 > data/one; echo 2 > data/two; echo 3 > three; echo 4 > four");
    const std::string id =
        extract_snapshot_id(run_opaque_call(sandbox, "rm -r data three").user_message);
    run_opaque_call(sandbox, "echo 5 >> four");
    SECTION("Of one entry") {
        run_successfully(sandbox, {"undo", "--yes", id, "--path", "data/one"});
        CHECK(sandbox.run_script("ls . data; stat -c %a data") ==
              ".:\ndata\nfour\n\ndata:\none\n750\n");
        CHECK_THAT(sandbox.run_gatehouse({"undo", "--yes", id, "--path", "four"}).error_output,
                   Contains("no saved version"));
        run_undo(sandbox);
        CHECK(sandbox.run_script("cat data/two three") == "2\n3\n");
    }
    SECTION("Each from its own previous version") {
        run_successfully(sandbox, {"undo", "--yes", "--path", "data/", "--path", "four"});
        CHECK(sandbox.run_script("cat data/* four") == "1\n2\n4\n");
        CHECK_FALSE(sandbox.has_path("three"));
        CHECK(sandbox.run_gatehouse({"undo", "--yes", "--path", "never"}).status == 1);
    }
}

TEST_CASE("Diff prints a patch that git applies, and names binary files and modes") {
    const Sandbox sandbox;
    sandbox.run_script(
        "seq 20 > rows; echo mine > 'a \"b'; echo gone > 'é f'; ln -s rows link; echo x > mode");
    const std::string before = sandbox.run_script(k_tree_script);
    run_opaque_call(sandbox, "seq 3 > rows; rm a* é* link; chmod +x mode");
    const std::string patch = run_successfully(sandbox, {"diff"});
    CHECK_THAT(patch, Contains("diff --git a/é f b/é f") && Contains("+20") &&
                          Contains("mode of mode from 7"));
    sandbox.run_script("git apply", {.input = patch});
    CHECK(sandbox.run_script(k_tree_script) == before);

    sandbox.run_script("printf 'a\\0b' > image; chmod 600 image");
    run_opaque_call(sandbox, "rm image");
    CHECK_THAT(run_successfully(sandbox, {"diff"}),
               Contains("Binary files") && Contains("image with mode 600"));
}

TEST_CASE("Diff masks secrets unless its output is a terminal") {
    const Sandbox sandbox;
    const auto format_marker = [](std::string_view word) {
        return kit::concat("-----", word, " PRIVATE KEY-----\n");
    };
    const std::string key = format_marker("BEGIN") +
                            sandbox.run_script("for n in $(seq 20); do printf MIIEvQ; "
                                               "printf %b \"$(sha512sum <<< $n | sed 's/ .*//; "
                                               "s/../\\\\x&/g')\" | base64 -w0 | cut -c-58; done");
    sandbox.write_file("key.pem", key + format_marker("END"));
    sandbox.write_file(".env", "DB_PASSWORD=plum-otter-41\nPORT=80\n");
    run_opaque_call(sandbox, "sed -i 11d key.pem; echo DB_PASSWORD=fig-heron-77 > .env");
    CHECK_THAT(run_successfully(sandbox, {"diff"}),
               Contains("+DB_PASSWORD=***") && Contains("+PORT=80") && Contains("key.pem") &&
                   !Contains("otter") && !Contains("heron") && !Contains("MIIE"));
    CHECK_THAT(
        sandbox.run_script(kit::concat("script -qec '", k_gatehouse_path, " diff' /dev/null")),
        Contains("plum-otter-41"));
}

TEST_CASE("Rewind returns files and the index, and leaves commits and regenerable files") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.run_script("echo staged >> README.md; git add README.md; echo later >> README.md\n"
                       "rm -r docs/guide.md src/__pycache__; mkdir empty; echo mine > notes");
    send_prompt(sandbox, "Refactor.");
    const std::string before = sandbox.run_script(k_tree_script);
    run_opaque_call(sandbox, "git checkout -q docs; rm -r src notes; mkdir -p new/deep new/none\n"
                             "echo 1 > new/deep/file; git add -A; git commit -qm Refactor");
    run_opaque_call(sandbox, "rm .gitignore");
    const std::string refs = sandbox.run_script("git for-each-ref; echo x > node_modules/new.js");
    const std::string after = sandbox.run_script(k_tree_script);

    const kit::ProcessResult preview = sandbox.run_gatehouse({"rewind"});
    CHECK(preview.status == 2);
    CHECK_THAT(preview.output, Contains("remove    new/deep/file"));
    run_successfully(sandbox, {"rewind", "--yes"});
    CHECK(sandbox.run_script("git for-each-ref; mv node_modules/new.js ~") == refs);
    CHECK(sandbox.run_script(k_tree_script) == before);
    sandbox.run_script("mv ~/new.js node_modules");
    run_undo(sandbox);
    CHECK(sandbox.run_script(k_tree_script) == after);
}

TEST_CASE("Rewind takes a call's id, and leaves what is not covered") {
    const Sandbox sandbox;
    sandbox.run_script("echo 1 > count; truncate -s 70M huge");
    CHECK_THAT(sandbox.run_gatehouse({"rewind", "--yes"}).error_output, Contains("no prompt"));
    send_prompt(sandbox, "Count.");
    run_opaque_call(sandbox, "echo 2 >> count", "../second");
    run_opaque_call(sandbox, "echo 3 >> count; truncate -s 80M larger", "../third");
    CHECK_THAT(run_successfully(sandbox, {"rewind", "--yes", find_history_id(sandbox, "../third")}),
               Contains("huge") && Contains("larger"));
    CHECK(sandbox.run_script("cat count; ls") == "1\n2\ncount\nhuge\nlarger\n");
    CHECK_THAT(
        sandbox.run_gatehouse({"undo", "--yes", find_history_id(sandbox, "Count.")}).error_output,
        Contains("gatehouse rewind"));
}

TEST_CASE("A bare undo continues a killed rewind, and the next one reverses all of it") {
    const Sandbox sandbox;
    sandbox.run_script("mkdir data; for n in 1 2 3; do echo old > data/$n; done");
    send_prompt(sandbox, "Rewrite.");
    run_opaque_call(sandbox, "for n in 1 2 3; do echo new > data/$n; done; echo made > made");
    sandbox.run_script(kit::concat(
        "! strace -o /dev/null -e inject=linkat,rename:signal=KILL -P ", sandbox.get_path("data/2"),
        " -P ", sandbox.get_path("data/.gatehouse-"),
        state::hash_to_hex(sandbox.get_path("data/2")), ' ', k_gatehouse_path, " rewind --yes"));
    REQUIRE(sandbox.run_script("cat data/*") == "old\nnew\nnew\n");
    run_undo(sandbox);
    CHECK(sandbox.run_script("cat data/*; ls") == "old\nold\nold\ndata\n");
    run_undo(sandbox);
    CHECK(sandbox.run_script("cat data/* made") == "new\nnew\nnew\nmade\n");
}

TEST_CASE("Forgetting and shredding delete the checkpoints' copies") {
    const Sandbox sandbox;
    sandbox.run_script("echo plum-otter-41 > secret; echo mine > notes");
    send_prompt(sandbox, "Tidy.");
    run_opaque_call(sandbox, "echo more >> secret; echo more >> notes");
    SECTION("undo --forget") {
        run_opaque_call(sandbox, "rm secret");
        run_successfully(sandbox, {"undo", "--forget"});
    }
    SECTION("shred") {
        REQUIRE(sandbox.send_bash_event("shred -u secret").decision == "deny");
        run_successfully(sandbox, {"approve", "--yes"});
        run_opaque_call(sandbox, "shred -u secret", "shred -u secret");
    }
    CHECK(sandbox.run_script("grep -rl plum-otter ~ || true").empty());
    run_successfully(sandbox, {"undo", "--yes", "--path", "notes"});
    CHECK(sandbox.read_file("notes") == "mine\n");
    run_successfully(sandbox, {"undo", "--forget", "--all"});
    CHECK(sandbox.run_script("grep -rlx mine ~/.local || true").empty());
}

} // namespace
} // namespace gatehouse::test
