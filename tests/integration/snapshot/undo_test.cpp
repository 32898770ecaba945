#include "helpers.hpp"
#include "support/scenario_runner.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;

TEST_CASE("The undo scenarios") {
    run_scenarios("undo.jsonl");
}

TEST_CASE("A silent save tells only the user, and undo walks back through several") {
    const Sandbox sandbox;
    sandbox.run_script("echo 1 > one; echo 2 > two; echo 3 > three");
    const HookReply first_reply = evaluate_and_execute(sandbox, "rm one");
    CHECK(first_reply.decision == "none");
    CHECK_THAT(first_reply.user_message, Contains("one") && !Contains("\n"));
    evaluate_and_execute(sandbox, "rm two");
    evaluate_and_execute(sandbox, "rm three");

    run_undo(sandbox);
    sandbox.write_file("three", "newer");
    run_undo(sandbox);
    CHECK(sandbox.read_file("three") == "newer");
    CHECK(sandbox.read_file("two") == "2\n");
    CHECK(sandbox.run_gatehouse({"undo", "--yes", extract_snapshot_id(first_reply.user_message)})
              .status == 0);
    CHECK(sandbox.read_file("one") == "1\n");
    CHECK(sandbox.run_gatehouse({"undo", "--yes"}).status == 1);
}

TEST_CASE("Without --yes and a terminal, undo only shows what it would restore") {
    const Sandbox sandbox;
    sandbox.write_file("tint\x1b[31m", "mine");
    evaluate_and_execute(sandbox, "git clean -f");
    const kit::ProcessResult preview_result = sandbox.run_gatehouse({"undo"});
    CHECK(preview_result.status == 2);
    CHECK_THAT(preview_result.output, Contains("tint") && !Contains("\x1b"));
    CHECK_FALSE(sandbox.has_path("tint\x1b[31m"));
}

TEST_CASE("Snapshots belong to their project") {
    const Sandbox sandbox;
    sandbox.write_file("notes", "mine");
    evaluate_and_execute(sandbox, "rm notes");
    const RunOptions other_project_options{.cwd = "~/other"};
    CHECK(sandbox.run_gatehouse({"undo", "--yes"}, other_project_options).status == 1);
    CHECK(sandbox.run_gatehouse({"undo", "--forget", "--all"}, other_project_options).status == 1);
    CHECK_THAT(sandbox.run_gatehouse({"undo", "--list", "--all"}, other_project_options).output,
               Contains("rm notes"));
    run_undo(sandbox, {.cwd = "deep/down"});
    CHECK(sandbox.read_file("notes") == "mine");
}

TEST_CASE("A project that was removed whole is restored from the directory above") {
    const Sandbox sandbox(FixtureKind::dirty);
    const std::string_view state_script =
        "git status --porcelain; git for-each-ref; git stash list";
    const std::string before = sandbox.run_script(state_script);
    sandbox.send_bash_event("rm -rf ../project");
    sandbox.run_script("rm -rf ../project");
    run_undo(sandbox, {.cwd = "~/code"});
    CHECK(sandbox.run_script(state_script) == before);
}

TEST_CASE("A repository that was started over the old one is saved, not lost") {
    const Sandbox sandbox(FixtureKind::clean);
    const std::string before = sandbox.run_script("git pack-refs --all; git rev-parse main");
    evaluate_and_execute(sandbox, "rm -rf .git");
    const std::string newer_commit =
        sandbox.run_script("git init -q; git commit -q --allow-empty -m Again; git rev-parse main");
    run_undo(sandbox);
    CHECK(sandbox.run_script("git rev-parse main") == before);
    run_undo(sandbox);
    CHECK(sandbox.run_script("git rev-parse main") == newer_commit);
}

TEST_CASE("Commits and edits made after a reset survive its undo") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.run_script("echo 1 > one; echo 1 >> README.md; git add .; git commit -qm One");
    const std::string before = sandbox.run_script("git rev-parse main");
    evaluate_and_execute(sandbox, "git reset --hard HEAD~1");
    const std::string newer_commit =
        sandbox.run_script("echo 2 > two; git add two; git commit -qm Two\n"
                           "echo newer > README.md; git rev-parse main");
    run_undo(sandbox);
    CHECK(sandbox.run_script("git rev-parse main") == before);
    CHECK(sandbox.run_script("git status --porcelain") == " M README.md\n");
    CHECK(sandbox.read_file("README.md") == "newer\n");
    sandbox.run_script("git reflog expire --expire=now --all; git gc -q --prune=now");
    run_undo(sandbox);
    CHECK(sandbox.run_script("git rev-parse main") == newer_commit);
    CHECK(sandbox.read_file("two") == "2\n");
}

TEST_CASE("A conflict comes back with all its stages") {
    const Sandbox sandbox(FixtureKind::clean);
    const std::string before = sandbox.run_script(R"(
        git switch -qc side; echo side > README.md; git commit -qam Side
        git switch -q main; echo main > README.md; git commit -qam Main
        git merge -q side > /dev/null || git ls-files --stage; cat README.md)");
    evaluate_and_execute(sandbox, "git reset --hard");
    run_undo(sandbox);
    CHECK(sandbox.run_script("git ls-files --stage; cat README.md") == before);
}

TEST_CASE("A private file stays private, and an announced one stays announced") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.run_script("echo mine > key; chmod 600 key; git add key; git commit -qm Key\n"
                       "echo new > new; git add -N new; rm new; ln -s key new");
    const std::string_view state_script =
        "stat -c %a key; git ls-files --stage; git status --porcelain";
    const std::string before = sandbox.run_script(state_script);
    evaluate_and_execute(sandbox, "git reset --hard HEAD~1");
    run_undo(sandbox);
    CHECK(sandbox.run_script(state_script) == before);
}

TEST_CASE("A forced move or removal is taken back whole") {
    const Sandbox sandbox(FixtureKind::dirty);
    const std::string_view state_script =
        "git status --porcelain; git ls-files --stage; git diff\n"
        "git submodule status; git -C vendor/lib status --porcelain";
    const std::string before = sandbox.run_script(state_script);
    for (const char* command : {"git mv -f docs/api.md README.md",
                                "git mv -f src/util.py notes.txt", "git rm -qf vendor/lib"}) {
        INFO(command);
        evaluate_and_execute(sandbox, command);
        run_undo(sandbox);
        CHECK(sandbox.run_script(state_script) == before);
    }
}

TEST_CASE("The history that a branch keeps is not copied, even if it is the only ref") {
    const Sandbox sandbox;
    const std::string before = sandbox.run_script(R"(
        git config user.name Dev; git config user.email dev@example.invalid
        head -c 500000 /dev/urandom > big; git add big; git commit -qm Big
        echo 1 > one; git add one; git commit -qm One; git rev-parse main)");
    evaluate_and_execute(sandbox, "git reset -q --hard HEAD~1");
    run_undo(sandbox);
    CHECK(sandbox.run_script(kit::concat("find ", k_store_path, " -size +100k")).empty());
    evaluate_and_execute(sandbox, "git reset -q --hard HEAD~1");
    sandbox.run_script("git reflog expire --expire=now --all; git prune");
    run_undo(sandbox);
    CHECK(sandbox.run_script("git rev-parse main") == before);
}

TEST_CASE("A branch comes back with its upstream") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.run_script(
        "git switch -qc spike --track origin/main; git commit -q --allow-empty -m Spike\n"
        "git switch -q main");
    evaluate_and_execute(sandbox, "git branch -D spike");
    run_undo(sandbox);
    CHECK(sandbox.run_script("git rev-parse --abbrev-ref 'spike@{upstream}'") == "origin/main\n");
}

TEST_CASE("The push that undo prints restores the remote") {
    const Sandbox sandbox(FixtureKind::clean);
    const std::string before = sandbox.run_script("git rev-parse main; git reset -q --hard HEAD~1");
    evaluate_and_execute(sandbox, "git push -qf origin main");
    const std::string output = run_undo(sandbox);
    CHECK(sandbox.run_gatehouse({"undo", "--yes"}).status == 1);
    sandbox.run_script(output.substr(output.find("git -C ")));
    CHECK(sandbox.run_script("git -C ../remote.git rev-parse main") == before);
}

TEST_CASE("Undo neither writes through a link that took a directory's place, nor loses what is in "
          "the way") {
    const Sandbox sandbox;
    sandbox.run_script(
        "mkdir -m 700 keys; echo mine > keys/one; echo mine > file; mkdir ~/far; echo far > "
        "~/far/one");
    evaluate_and_execute(sandbox, "git clean -fd");
    sandbox.run_script("ln -s ~/far keys; mkdir file; echo newer > file/inside");
    run_undo(sandbox);
    CHECK(sandbox.run_script("cat keys/one file ~/far/one; stat -c %a keys") ==
          "mine\nmine\nfar\n700\n");
    run_undo(sandbox);
    CHECK(sandbox.read_file("file/inside") == "newer\n");
}

TEST_CASE("The store is private, and forgetting leaves no copy") {
    const Sandbox sandbox;
    sandbox.write_file(".env", "plum-otter-41");
    evaluate_and_execute(sandbox, "API_TOKEN=fig-heron-77 rm .env");
    CHECK(sandbox
              .run_script("find ~/.local/state/gatehouse ! -type l -perm /077; grep -rl fig-heron "
                          "~/.local || true")
              .empty());
    CHECK(sandbox.run_gatehouse({"undo", "--forget"}).status == 0);
    CHECK(sandbox.run_script("grep -rl plum-otter ~ || true").empty());
}

TEST_CASE("Damage is reported, replaces nothing, and is repaired by the next save") {
    const Sandbox sandbox;
    sandbox.write_file("notes", "mine");
    const std::string id =
        extract_snapshot_id(evaluate_and_execute(sandbox, "echo newer > notes").user_message);
    sandbox.run_script(
        kit::concat("for f in ", k_store_path, "/chunks/*; do printf nine > $f; done"));
    const kit::ProcessResult result = sandbox.run_gatehouse({"undo", "--yes"});
    CHECK(result.status == 1);
    CHECK_THAT(result.error_output, Contains("notes") && Contains("damaged"));
    CHECK(sandbox.read_file("notes") == "newer\n");

    sandbox.write_file("notes", "mine");
    evaluate_and_execute(sandbox, "rm notes");
    run_undo(sandbox);
    CHECK(sandbox.read_file("notes") == "mine");
    sandbox.run_script(kit::concat("truncate -s 60 ", k_store_path, "/snapshots/", id));
    CHECK_THAT(sandbox.run_gatehouse({"undo", "--yes", id}).error_output, Contains("damaged"));
}

TEST_CASE("Whichever file of the store is torn, undo restores all or nothing") {
    const Sandbox sandbox(FixtureKind::clean);
    disable_checkpoints(sandbox);
    sandbox.run_script(
        "echo 1 > one; git add one; git commit -qm One; echo edit | tee -a README.md Makefile");
    const std::string_view state_script = "git rev-parse HEAD; git status --porcelain; git diff";
    const std::string before = sandbox.run_script(state_script);
    evaluate_and_execute(sandbox, "git reset -q --hard HEAD~1");
    sandbox.run_script(kit::concat("git reflog expire --expire=now --all; git prune; cp -a ",
                                   k_store_path, " ~/whole"));
    const std::string after = sandbox.run_script(state_script);
    const std::string files = sandbox.run_script("cd ~/whole; find chunks snapshots -type f");
    REQUIRE(kit::split_lines(files).size() == 4);
    for (const std::string_view file : kit::split_lines(files)) {
        for (const char* corruption_command :
             {"truncate -s 0 ", "truncate -s -1 ", "shred -xn1 "}) {
            INFO(corruption_command << file);
            sandbox.run_script(kit::concat("cd ", k_store_path, "; cp -a ~/whole/. .; ",
                                           corruption_command, file));
            const kit::ProcessResult result = sandbox.run_gatehouse({"undo", "--yes"});
            CHECK(result.status == 1);
            CHECK_THAT(result.error_output, Contains("damaged"));
            CHECK(sandbox.run_script(state_script) == after);
        }
    }
    sandbox.run_script(kit::concat("cd ", k_store_path, "; cp -a ~/whole/. .; shred -xn1 lock"));
    run_undo(sandbox);
    CHECK(sandbox.run_script(state_script) == before);
}

TEST_CASE("When the store cannot be written, the hold says so and nothing looks complete") {
    const Sandbox sandbox;
    disable_checkpoints(sandbox);
    sandbox.run_script("echo mine > small; head -c 3000000 /dev/urandom > big");
    sandbox.send_bash_event("ls");
    const std::string event =
        sandbox.make_tool_event("Bash", Json::make_object({{"command", "rm small big"}}))
            .format_json();
    const HookReply reply = HookReply::parse_output(sandbox.run_script(
        kit::concat("trap '' XFSZ; ulimit -f 500; ", k_gatehouse_path, " hook"), {.input = event}));
    CHECK(reply.decision == "ask");
    CHECK_THAT(reply.reason, Contains("Undo: none") && Contains("File too large"));
    CHECK(sandbox.run_script(kit::concat("find ", k_store_path, " -type f ! -name lock")).empty());
}

TEST_CASE("A cancelled hold leaves no snapshot, and an approved one does") {
    const Sandbox sandbox;
    sandbox.write_file("notes", "mine");
    const RunOptions unattended_options{.environment = {"CLAUDE_CODE_SESSION_ATTENDED=0"}};
    REQUIRE(sandbox.send_bash_event("git clean -f", unattended_options).decision == "deny");
    CHECK(sandbox.run_gatehouse({"undo", "--list"}).output.empty());
    REQUIRE(sandbox.run_gatehouse({"approve", "--yes"}).status == 0);
    sandbox.write_file("notes", "later");
    CHECK_THAT(sandbox.send_bash_event("git clean -f", unattended_options).user_message,
               Contains("gatehouse undo"));
    sandbox.remove_path("notes");
    run_undo(sandbox);
    CHECK(sandbox.read_file("notes") == "later");
}

} // namespace
} // namespace gatehouse::test
