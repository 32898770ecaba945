#include "rule_file.hpp"
#include "support/scenario_runner.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;

TEST_CASE("The edit rule scenarios") {
    run_scenarios("edit-rules.jsonl");
}

TEST_CASE("A Markdown heading hides no comment after it") {
    const Sandbox sandbox;
    CHECK(sandbox.send_write_event("NOTES.MD", "# Fixed: a list\n> ## Added: more\n").decision ==
          "none");
    const HookReply reply =
        sandbox.send_write_event("notes.md", "# Fixed: a list\n\n    n = 1 // Fixed: was 0\n");
    CHECK(reply.decision == "deny");
    CHECK_THAT(reply.text, Contains("was 0") && !Contains("a list"));
}

TEST_CASE("A rule is reported for the first file that it covers") {
    const Sandbox sandbox;
    add_rule(sandbox, "no-eval", R"(\beval\()", "files: *.py");
    const HookReply reply = sandbox.send_bash_event(
        "echo 'eval(a)' > a.txt; echo 'eval(b)' > b.py; echo 'eval(c)' > c.py");
    CHECK_THAT(reply.text, Contains("eval(b)") && !Contains("eval(a)") && !Contains("eval(c)"));
}

TEST_CASE("A rule file reads the same with any line end") {
    const Sandbox sandbox;
    const std::string line_ending = GENERATE("\n", "\r\n", "\r");
    sandbox.write_file(".gatehouse/rules/no-eval.md",
                       "---" + line_ending + "pattern: eval$" + line_ending + "---" + line_ending +
                           "One." + line_ending + "Two." + line_ending);
    CHECK_THAT(sandbox.send_write_event("a.py", "eval\n").reason, Contains("One.\nTwo.\n"));
}

TEST_CASE("Rule files may quote what they ban") {
    const Sandbox sandbox;
    const std::string_view file =
        GENERATE(".gatehouse/rules/a.md", ".shipd/rules/a.md", "pkg/.gatehouse/rules/a.md",
                 "~/.config/gatehouse/rules/a.md");
    CHECK(sandbox.send_write_event(file, "should-match: // Fixed: it\n").decision != "deny");
    CHECK(sandbox.send_write_event("rules/a.md", "should-match: // Fixed: it\n").decision ==
          "deny");
}

TEST_CASE("A glob sees where a link leads") {
    const Sandbox sandbox;
    add_rule(sandbox, "no-any", ": any", "files: src/*.ts");
    sandbox.run_script("mkdir src; ln -s src shortcut");
    CHECK(sandbox.send_write_event("shortcut/a.ts", "let a: any\n").decision == "deny");
}

TEST_CASE("Packs add up across layers, and each of their rules can be disabled") {
    const Sandbox sandbox;
    const std::string text = "it.only('a', f) // @ts-ignore\nit.skip('b', f)\n";
    CHECK(sandbox.send_write_event("a.ts", text).decision == "none");
    sandbox.write_file("~/.config/gatehouse/config.json",
                       R"({"plugins": {"guardrails": {"packs": ["silenced-checks"]}}})");
    write_guardrails_config(sandbox,
                            R"({"packs": ["weakened-tests"], "disable": ["skipped-test"]})");
    CHECK_THAT(sandbox.send_write_event("a.ts", text).text,
               Contains("focused-test") && Contains("silenced-types") && !Contains("skipped-test"));
}

TEST_CASE("Mistakes in the rulebook reach the user") {
    const Sandbox sandbox;
    write_guardrails_config(
        sandbox, R"({"packs": ["../edit"], "disable": ["narating-comment", "from-elsewhere"]})");
    add_rule(sandbox, "latin", "caf\xe9");
    sandbox.write_file(".gatehouse/rules/wide.md", std::string_view("\xff\xfe-\0-\0-\0", 8));
    sandbox.write_file(".gatehouse/rules/README.md", "Our rules.\n");
    CHECK_THAT(sandbox.send_session_start().user_message,
               Contains("../edit") && Contains("Did you mean 'narrating-comment'") &&
                   Contains("latin.md: this rule is skipped: invalid pattern: not UTF-8") &&
                   Contains("wide.md: this rule is skipped: not UTF-8") &&
                   !Contains("from-elsewhere") && !Contains("README"));
}

TEST_CASE("A header that cannot work as written gets a warning with the correction") {
    const auto [header, expected] = GENERATE(table<std::string, std::string>(
        {{"files: *.py, src/*.{ts,tsx}", "Write `src/*.ts, src/*.tsx`"},
         {"files: *.py, !tests/*", "does not exclude"},
         {"files: \"*.py\"", "Remove the quotes"},
         {"files: *.[^c]", "Write [!"},
         {"files: ./src/*", "Write `src/*`"},
         {"files: src/", "Write `src/*`"},
         {"mod: remind", "Did you mean 'mode'"},
         {"Files: *.py", "Did you mean 'files'"},
         {"globs: *.py", "Did you mean 'files'"},
         {"should_match: a", "Did you mean 'should-match'"}}));
    const Sandbox sandbox;
    add_rule(sandbox, "sample", "banned", header);
    CHECK_THAT(sandbox.send_session_start().user_message,
               Contains("sample.md") && Contains(expected));
}

TEST_CASE("Metadata keys and valid globs get no warning") {
    const Sandbox sandbox;
    add_rule(sandbox, "sample", "banned",
             "name: a\ntitle: a\nnote: a\nauthor: a\ndescription: a\nowner: a\ntags: a\nid: a\n"
             "date: a\nseverity: a\nfiles: {{name}}/*, *.[!c], app/[[]id]/*");
    CHECK(sandbox.send_session_start().user_message.empty());
}

TEST_CASE("Globs in files match as Python's fnmatch does") {
    const Sandbox sandbox;
    const std::vector<std::string> globs{
        "[^c]",  "[!c]",        "[]]",     "[!]]", "[a-c]", "[c-a]",  "[!c-a]", "[a-]",
        "[-a]",  "[a-b-d]",     "[",       "[!",   "[]",    "[\\]",   "?",      "[é]",
        "[à-ü]", "[[:alpha:]]", "[[.a.]]", "*]",   "*a*]",  "[[=a=]]"};
    const std::vector<std::string> names{"a", "c",  "d", "^",  "]",  "-",  "[",
                                         "!", "\\", "é", "a]", "[]", "[!", ":]"};
    for (std::size_t index = 0; index < globs.size(); ++index) {
        add_rule(sandbox, kit::concat("glob-", index, "-rule"), "banned",
                 "files: x" + globs[index]);
    }
    for (const std::string& name : names) {
        sandbox.write_file("x" + name, "banned\n");
    }
    const auto expected = sandbox.run_program({"python3", "-c", R"(
import fnmatch, sys
for name in sys.argv[2].split():
    for index, glob in enumerate(sys.argv[1].split()):
        if fnmatch.fnmatchcase(name, glob):
            print(f"x{name} glob-{index}-rule"))",
                                               kit::join(globs, " "), kit::join(names, " ")});
    std::vector<std::string> actual;
    const Json report = Json::parse(sandbox.run_gatehouse({"scan", "--json"}).output);
    for (const Json& finding : report["findings"].get_items()) {
        if (finding["file"].get_text().starts_with('x')) {
            actual.push_back(
                kit::concat(finding["file"].get_text(), ' ', finding["rule"].get_text()));
        }
    }
    REQUIRE(actual.size() > names.size());
    const auto lines = kit::split_lines(expected.output);
    CHECK_THAT(actual,
               Catch::UnorderedEquals(std::vector<std::string>(lines.begin(), lines.end())));
}

TEST_CASE("A runaway pattern lets the edit through and is named in the log") {
    const Sandbox sandbox;
    add_rule(sandbox, "runaway", R"(^(a+)+\1b$)");
    CHECK(sandbox.send_write_event("a.txt", std::string(80, 'a') + "!ab\n").decision == "none");
    CHECK_THAT(sandbox.run_gatehouse({"log", "--json"}).output, Contains("runaway"));
}

TEST_CASE("A banned line is found at the end of a very large write") {
    const Sandbox sandbox;
    std::string text;
    while (text.size() < 4 * kit::k_mebibyte) {
        text += "größe = rest(items)  # the other fields come first, in order\n";
    }
    CHECK(sandbox.send_write_event("a.py", text).decision == "none");
    CHECK_THAT(sandbox.send_write_event("a.py", text + "# ... existing code ...").text,
               Contains("filler-placeholder"));
}

} // namespace
} // namespace gatehouse::test
