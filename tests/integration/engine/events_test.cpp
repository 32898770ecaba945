#include "support/sandbox.hpp"
#include "support/scenario_runner.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

#include <random>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;

std::string make_shell_payload(const Sandbox& sandbox, std::string_view input_members) {
    return concat(R"({"hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": ")",
                  sandbox.get_repo_path(), R"(", "tool_input": {)", input_members, "}}");
}

Json explain_command(const Sandbox& sandbox, const std::string& command) {
    return Json::parse(
        sandbox.run_gatehouse({"explain", "--json", "-"}, {.input = command}).output);
}

TEST_CASE("guidance and chaining scenarios") {
    run_scenarios("guidance-and-chaining.jsonl");
}

TEST_CASE("bad input scenarios") {
    run_scenarios("bad-input.jsonl");
}

TEST_CASE("a split chain keeps what prepares the shell, and says where it would have stopped") {
    const Sandbox sandbox(FixtureKind::dirty);
    const HookReply reply =
        sandbox.send_bash_event("cd src && make || true; git reset --hard && ls");
    CHECK(reply.decision == "deny");
    CHECK_THAT(reply.reason, Contains("1. (cd src && make || true)\n"));
    CHECK_THAT(reply.reason,
               Contains("2. (cd src && git reset --hard)\n   needs approval: it would"));
    CHECK_THAT(reply.reason, Contains("3. (cd src && ls)\n   only if the step before succeeds"));
}

TEST_CASE("with chaining off, a held step says that earlier ones may change its impact") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file(".gatehouse/config.json", R"({"plugins": {"chaining": false}})");
    CHECK_THAT(sandbox.send_bash_event("make && git reset --hard").reason,
               Contains("earlier steps may change"));
    CHECK_THAT(sandbox.send_bash_event("make; rm -rf scratch").reason,
               Contains("earlier steps may change"));
    CHECK_THAT(sandbox.send_bash_event("cd src && git reset --hard").reason,
               !Contains("earlier steps"));
}

TEST_CASE("half a surrogate pair does not hide a command") {
    const Sandbox sandbox(FixtureKind::dirty);
    const char* const comment =
        GENERATE(R"(\ud83d)", R"(\ud83d\ud83d\ude00)", R"(\\\ud83dx)", R"(\ude00)", R"(\\ud83d)");
    CHECK(sandbox
              .send_payload(make_shell_payload(
                  sandbox, concat(R"("command": "git reset --hard # )", comment, '"')))
              .decision == "ask");
}

TEST_CASE("a call past a limit is refused, naming the limit") {
    const Sandbox sandbox;
    const auto get_refusal_reason = [](const HookReply& reply) {
        return reply.decision == "deny" ? reply.reason : "";
    };
    CHECK_THAT(get_refusal_reason(
                   sandbox.send_bash_event("echo " + std::string(8 * kit::k_mebibyte, 'a'))),
               Contains("8 MiB"));
    const std::string oversized_text(64 * kit::k_mebibyte, 'a');
    CHECK_THAT(get_refusal_reason(sandbox.send_payload(make_shell_payload(
                   sandbox, concat(R"("command": "ls", "note": ")", oversized_text, '"')))),
               Contains("64 MiB"));
    const std::string deeply_nested = std::string(100'000, '[') + std::string(100'000, ']');
    CHECK_THAT(get_refusal_reason(sandbox.send_payload(
                   make_shell_payload(sandbox, R"("command": "ls", "note": )" + deeply_nested))),
               Contains("200"));
}

TEST_CASE("a path of very many directories is judged like any other") {
    const Sandbox sandbox(FixtureKind::dirty);
    const auto make_nested_path = [](std::size_t count) {
        return kit::join(std::vector<std::string>(count, "a"), "/");
    };
    const std::string deeply_nested = make_nested_path(200'000);
    CHECK(sandbox.send_bash_event("rm -rf " + deeply_nested).decision == "ask");
    CHECK(sandbox
              .send_bash_event("mkdir -p " + deeply_nested + " && echo made > " + deeply_nested +
                               "/note")
              .decision == "none");
    CHECK(sandbox.send_write_event(deeply_nested + ".py", "# Now we begin").decision == "deny");
    const auto send_from_directory = [&](const std::string& directory) {
        return sandbox.send_bash_event(
            "ls", {.event_fields = Json::make_object({{"cwd", sandbox.get_path(directory)}})});
    };
    CHECK(send_from_directory(make_nested_path(1500)).decision == "none");
    CHECK_THAT(send_from_directory(deeply_nested).reason, Contains("4096"));
}

TEST_CASE("an event of any size is read whole") {
    const Sandbox sandbox;
    for (const std::size_t size : {65'000UZ, 65'536UZ, 3'000'000UZ}) {
        CHECK(sandbox.send_write_event("a.py", std::string(size, 'x') + "\n# Now we end\n")
                  .decision == "deny");
    }
}

TEST_CASE("a reply stays within the client's limit, and counts what it leaves out") {
    const Sandbox sandbox;
    for (int rule_index = 0; rule_index < 120; ++rule_index) {
        sandbox.write_file(concat(".gatehouse/rules/rule-", rule_index, ".md"),
                           "---\npattern: banned\n---\n" + std::string(500, 'm'));
    }
    const HookReply reply = sandbox.send_write_event("a.py", "banned\n");
    CHECK(reply.reason.size() < 10'000);
    CHECK_THAT(reply.reason, Contains("rule-0") && Contains("more findings"));
}

TEST_CASE("a warning reaches the user once a session") {
    const Sandbox sandbox;
    sandbox.write_file(".gatehouse/config.json", R"({"teachng": true})");
    CHECK_THAT(sandbox.send_session_start().user_message, Contains("teachng"));
    CHECK(sandbox.send_bash_event("ls").user_message.empty());
    CHECK_THAT(sandbox.send_bash_event("ls", {.session = "without a start"}).user_message,
               Contains("teachng"));
    CHECK(sandbox.send_bash_event("ls", {.session = "without a start"}).user_message.empty());
}

TEST_CASE("GATEHOUSE=off silences everything") {
    const Sandbox sandbox(FixtureKind::dirty);
    CHECK(
        sandbox.send_bash_event("git reset --hard", {.environment = {"GATEHOUSE=off"}}).decision ==
        "none");
    CHECK(sandbox.send_session_start("startup", {.environment = {"GATEHOUSE=off"}}).decision ==
          "none");
}

TEST_CASE("explain gives the parse and the findings, and stores nothing") {
    const Sandbox sandbox(FixtureKind::dirty);
    const Json explanation = explain_command(sandbox, "sudo git reset --hard");
    CHECK(explanation["verdict"].get_text() == "hold");
    CHECK(explanation["parsed"].is_true());
    CHECK(explanation["commands"].get_items().at(1)["argv"].get_strings() ==
          std::vector<std::string>{"git", "reset", "--hard"});
    CHECK(explanation["findings"].get_items().at(0)["plugin"].get_text() == "destructive-git");
    CHECK_FALSE(explain_command(sandbox, "echo 'open")["parsed"].is_true());
    CHECK(explain_command(sandbox, "rm notes.txt")["verdict"].get_text() == "none");
    CHECK_FALSE(sandbox.has_path("~/.local/state/gatehouse"));
}

TEST_CASE("explain names the file of each rule that a text breaks") {
    const Sandbox sandbox;
    sandbox.write_file(".gatehouse/rules/logger.md",
                       "---\npattern: print\nmode: remind\n---\nUse the logger.\n");
    const kit::ProcessResult refuse_result =
        sandbox.run_gatehouse({"explain", "--file", "a.py", "# Now we begin"});
    CHECK(refuse_result.status == 1);
    CHECK_THAT(refuse_result.output,
               Contains("narrating-comment.md") && Contains("Verdict: refuse"));
    const kit::ProcessResult remind_result =
        sandbox.run_gatehouse({"explain", "--file", "a.py", "print(1)"});
    CHECK(remind_result.status == 0);
    CHECK_THAT(remind_result.output, Contains("logger.md") && Contains("Verdict: remind"));
}

TEST_CASE("any bytes come back as valid JSON, and good text unchanged") {
    const Sandbox sandbox;
    std::mt19937 random_engine(7);
    const std::vector<std::string> valid_sequences{"a", "\"",     "\\", "\n",     "\x01",
                                                   "é", "\u2028", "😀", "\\u0041"};
    const std::vector<std::string> invalid_sequences{"\xff", "\xc3 ", "\xed\xa0\x80", "\xf0\x9f "};
    for (int iteration = 0; iteration < 40; ++iteration) {
        std::string word;
        for (int i = 0; i < 12; ++i) {
            word += valid_sequences[random_engine() % valid_sequences.size()];
        }
        const auto get_parsed_argument = [&] {
            return explain_command(sandbox, "echo " + kit::quote_shell_word(word))["commands"]
                .get_items()
                .at(0)["argv"]
                .get_strings()
                .at(1);
        };
        CHECK(get_parsed_argument() == word);
        word += invalid_sequences[random_engine() % invalid_sequences.size()];
        CHECK_THAT(get_parsed_argument(), Contains("\uFFFD"));
    }
}

} // namespace
} // namespace gatehouse::test
