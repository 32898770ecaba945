#include "rule_file.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using StringList = std::vector<std::string>;

/// A sandbox whose project has a rule that bans eval.
struct RuleSandbox : Sandbox {
    RuleSandbox() { add_rule(*this, "no-eval", R"(\beval\()"); }

    void commit_all_files() const {
        run_script("git add -A; git -c user.name=t -c user.email=t@example.com commit -qm c");
    }

    /// Runs `gatehouse scan` with `arguments` and returns each finding as "file:line".
    StringList run_scan(StringList arguments = {}, const RunOptions& options = {}) const {
        arguments.insert(arguments.begin(), {"scan", "--json"});
        const kit::ProcessResult result = run_gatehouse(arguments, options);
        INFO(result.error_output);
        StringList locations;
        for (const Json& finding : Json::parse(result.output)["findings"].get_items()) {
            locations.push_back(finding["file"].get_text() + ':' + finding["line"].get_text());
        }
        CHECK(result.status == (locations.empty() ? 0 : 1));
        return locations;
    }
};

TEST_CASE("scan prints every matching line in order, and each message once") {
    const RuleSandbox sandbox;
    sandbox.write_file("b.py", "eval(a)\nok\n  eval(b) # Fixed: it\x1b[2J\n");
    sandbox.write_file("a.py", "\xef\xbb\xbf# Now we start\r\n\r\neval(c)");
    const kit::ProcessResult result = sandbox.run_gatehouse({"scan"});
    CHECK(result.status == 1);
    CHECK(result.output == "a.py:1: narrating-comment: # Now we start\n"
                           "a.py:3: no-eval: eval(c)\n"
                           "b.py:1: no-eval: eval(a)\n"
                           "b.py:3: changelog-comment: eval(b) # Fixed: it\\x1b[2J\n"
                           "b.py:3: no-eval: eval(b) # Fixed: it\\x1b[2J\n");
    CHECK_THAT(result.error_output, Contains("About no-eval.") && Contains("5 findings"));
}

TEST_CASE("scan leaves out what is ignored, binary, linked or deleted, unless it is named") {
    const RuleSandbox sandbox;
    sandbox.write_file(".gitignore", "out/\n*.log\n");
    for (const char* name :
         {"src/a.py", "gone.py", "out/b.py", "c.log", "~/loose/d.py", "~/loose/.e.py"}) {
        sandbox.write_file(name, "eval(a)\n");
    }
    sandbox.write_file("image", std::string_view("\0\neval(a)\n", 10));
    sandbox.commit_all_files();
    sandbox.run_script(
        "rm gone.py; ln -s src/a.py link.py; mkfifo pipe ~/loose/pipe; ln -s . ~/loose/loop");
    CHECK(sandbox.run_scan() == StringList{"src/a.py:1"});
    CHECK(sandbox.run_scan({}, {.cwd = "src"}) == StringList{"a.py:1"});
    CHECK(sandbox.run_scan({"out", "c.log", "link.py", "./c.log"}) ==
          StringList{"c.log:1", "link.py:1", "out/b.py:1"});
    CHECK(sandbox.run_scan({sandbox.get_path("~/loose")}) ==
          StringList{sandbox.get_path("~/loose/.e.py:1"), sandbox.get_path("~/loose/d.py:1")});
    CHECK(sandbox.run_scan({".."}) == StringList{"src/a.py:1"});
}

TEST_CASE("scan tells of the files that it skips, and warns of UTF-16") {
    const RuleSandbox sandbox;
    sandbox.write_file("a and b.ps1", std::string_view("\xff\xfe"
                                                       "e\0v\0",
                                                       6));
    sandbox.write_file("imagé", std::string_view("\0eval(a)", 8));
    sandbox.run_script("git add -A");
    const kit::ProcessResult result =
        sandbox.run_gatehouse({"scan", "--json", GENERATE(".", "--staged")});
    CHECK(result.status == 0);
    CHECK(Json::parse(result.output)["skipped"].get_strings() ==
          StringList{"a and b.ps1", "imagé"});
    CHECK_THAT(result.error_output,
               Contains("a and b.ps1: the file is UTF-16") && !Contains("imag"));
}

TEST_CASE("scan numbers the lines of large files, on any number of threads") {
    const RuleSandbox sandbox;
    std::string text;
    StringList expected;
    for (int line = 1; line <= 3000; ++line) {
        text +=
            std::string(line == 1500 ? 700'000 : 333, ' ') + (line % 500 == 0 ? "eval(a)\n" : "\n");
    }
    for (const char* name : {"a", "b", "c"}) {
        sandbox.write_file(name, text);
        for (int line = 500; line <= 3000; line += 500) {
            expected.push_back(kit::concat(name, ':', line));
        }
    }
    CHECK(sandbox.run_scan({"--threads", GENERATE("1", "4")}) == expected);
}

TEST_CASE("scan follows globs, headings and modes as the hook does") {
    const RuleSandbox sandbox;
    add_rule(sandbox, "no-any", ": any", "files: src/*.ts");
    sandbox.write_file("src/a.ts", "let a: any\n");
    sandbox.write_file("b.ts", "let a: any\n");
    sandbox.write_file("c.md", "# Fixed: a list\nx // Fixed: it\n");
    CHECK(sandbox.run_scan() == StringList{"c.md:2", "src/a.ts:1"});

    add_rule(sandbox, "no-any", ": any", "mode: remind");
    const kit::ProcessResult result = sandbox.run_gatehouse({"scan", "b.ts"});
    CHECK(result.status == 0);
    CHECK(result.output == "b.ts:1: no-any: let a: any\n");
}

TEST_CASE("scan does not print the secret that it finds") {
    const RuleSandbox sandbox;
    write_guardrails_config(sandbox, R"({"packs": ["secrets"]})");
    sandbox.write_file("a.py", "db_password = \"k7Qw2mZp9xT4vB\"\n");
    CHECK_THAT(sandbox.run_gatehouse({"scan"}).output,
               Contains("a.py:1: secret-assignment") && !Contains("k7Qw"));
}

TEST_CASE("scan --staged judges only what the index adds") {
    const RuleSandbox sandbox;
    const std::string unusual_path = "sub/we\"ird \tnamé.py";
    sandbox.write_file("old.py", "eval(moved)\n1\n2\n3\n4\neval(kept)\n");
    sandbox.write_file("renamed.py", "eval(a)\n");
    sandbox.run_script("git add -A");
    CHECK(sandbox.run_scan({"--staged"}) == StringList{"old.py:1", "old.py:6", "renamed.py:1"});
    sandbox.commit_all_files();
    sandbox.write_file("old.py",
                       "1\r\n2\r\n++ b/x\r\neval(new)\r\n3\r\n4\r\neval(kept)\r\neval(moved)\r\n");
    sandbox.write_file(unusual_path, "\neval(a)");
    sandbox.write_file("with space.py", "eval(a)\n");
    sandbox.run_script("git mv renamed.py now.py; git add -A; echo 'eval(unstaged)' > old.py\n"
                       "git config diff.mnemonicPrefix true; git config diff.interHunkContext 9");
    CHECK(sandbox.run_scan({"--staged"}) ==
          StringList{"old.py:4", unusual_path + ":2", "with space.py:1"});
    CHECK(sandbox.run_scan({"--staged"}, {.cwd = "sub"}).size() == 3);
}

TEST_CASE("scan --range judges what a branch has added since it forked") {
    const RuleSandbox sandbox;
    sandbox.write_file("a.py", "eval(old)\n");
    sandbox.commit_all_files();
    sandbox.run_script("git branch base; git switch -qc topic; echo 'eval(new)' >> a.py");
    sandbox.commit_all_files();
    sandbox.run_script("git switch -q base; echo repaired > a.py");
    sandbox.commit_all_files();
    sandbox.run_script("git switch -q topic");
    CHECK(sandbox.run_scan({"--range", GENERATE("base..topic", "base...topic", "base..",
                                                "base")}) == StringList{"a.py:2"});
    CHECK(sandbox.run_scan({"--range", "topic..base"}).empty());
}

TEST_CASE("What scan cannot find is misuse") {
    const RuleSandbox sandbox;
    const auto [arguments, cause] =
        GENERATE(table<StringList, std::string>({{{"scan", "nowhere"}, "nowhere: No such file"},
                                                 {{"scan", "--range", "nowhere..HEAD"}, "nowhere"},
                                                 {{"scan", "--range=--output=x..HEAD"}, "--output"},
                                                 {{"scan", "--staged", "a.py"}, "takes no PATH"}}));
    const kit::ProcessResult result = sandbox.run_gatehouse(arguments);
    CHECK(result.status == 2);
    CHECK_THAT(result.error_output, Contains(cause));
    CHECK_FALSE(sandbox.has_path("x"));
}

TEST_CASE("rules list gives each rule's state and the reason") {
    const RuleSandbox sandbox;
    add_rule(sandbox, "changelog-comment", "History:", "mode: remind\ncooldown: 60");
    add_rule(sandbox, "broken", "(");
    write_guardrails_config(sandbox, R"({"disable": ["narrating-comment"]})");
    StringList rule_states;
    for (const Json& rule :
         Json::parse(sandbox.run_gatehouse({"rules", "list", "--json"}).output).get_items()) {
        // Command rules are named FILE/RULE.
        if (const std::string name = rule["name"].get_text(); !name.contains('/')) {
            rule_states.push_back(name + ' ' + rule["state"].get_text());
        }
    }
    CHECK(rule_states == StringList{"broken skipped", "changelog-comment active",
                                    "changelog-comment overridden", "filler-placeholder active",
                                    "narrating-comment disabled", "no-eval active"});
    CHECK_THAT(sandbox.run_gatehouse({"rules", "list"}).output,
               Contains("missing )") && Contains("remind every 60 s") &&
                   Contains(".gatehouse/rules/no-eval.md"));
}

TEST_CASE("Every bundled edit rule has samples, and passes them") {
    const Sandbox sandbox;
    sandbox.write_file("~/.config/gatehouse/config.json",
                       R"({"plugins": {"command-rules": false}})");
    write_guardrails_config(sandbox,
                            R"({"packs": ["secrets", "silenced-checks", "weakened-tests"]})");
    const kit::ProcessResult result = sandbox.run_gatehouse({"rules", "test"});
    CHECK(result.status == 0);
    CHECK_THAT(result.output, Contains("13 rules tested, 0 failed") && !Contains("no samples"));
}

TEST_CASE("rules test fails on a skipped file, and can be given names") {
    const RuleSandbox sandbox;
    add_rule(sandbox, "broken", "a", "mode: warn");
    const kit::ProcessResult result = sandbox.run_gatehouse({"rules", "test"});
    CHECK(result.status == 1);
    CHECK_THAT(result.output, Contains("the mode is 'warn'"));
    CHECK(sandbox.run_gatehouse({"rules", "test", "no-eval"}).status == 0);
    CHECK_THAT(sandbox.run_gatehouse({"rules", "test", "no-evil"}).error_output,
               Contains("Did you mean 'no-eval'?"));
}

TEST_CASE("rules new writes a rule that works, and never replaces one") {
    const Sandbox sandbox;
    const StringList arguments{"rules",      "new", "no-sleep",          "--pattern",
                               R"(sleep\()", "-m",  "Wait on the event."};
    REQUIRE(sandbox.run_gatehouse(arguments, {.cwd = "src"}).status == 0);
    CHECK_THAT(sandbox.send_write_event("a.py", "sleep(1)\n").text, Contains("Wait on the event."));
    CHECK(sandbox.run_gatehouse({"rules", "new", "no-sleep"}).status == 1);
    CHECK_THAT(sandbox.read_file(".gatehouse/rules/no-sleep.md"), Contains("Wait on the event."));

    REQUIRE(sandbox.run_gatehouse({"rules", "new", "mine", "--user"}).status == 0);
    CHECK(sandbox.has_path("~/.config/gatehouse/rules/mine.md"));
    CHECK_THAT(sandbox.run_gatehouse({"rules", "test", "mine"}).output, Contains("2 samples"));
}

TEST_CASE("rules new refuses what would make a bad file") {
    const Sandbox sandbox;
    StringList arguments = GENERATE(StringList{"../a"}, StringList{"a", "--pattern", "("},
                                    StringList{"a", "--pattern", "x\nmode: remind"},
                                    StringList{"a", "--pattern", "x "},
                                    StringList{"a", "--pattern", "x", "--should-pass", "x"});
    arguments.insert(arguments.begin(), {"rules", "new"});
    CHECK(sandbox.run_gatehouse(arguments).status == 2);
    CHECK_FALSE(sandbox.has_path(".gatehouse"));
}

} // namespace
} // namespace gatehouse::test
