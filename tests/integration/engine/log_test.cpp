#include "support/sandbox.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

#include <set>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;

constexpr std::string_view k_log_path = "~/.local/state/gatehouse/log.jsonl";

std::vector<Json> read_log_entries(const Sandbox& sandbox,
                                   std::vector<std::string> arguments = {}) {
    arguments.insert(arguments.begin(), {"log", "--json"});
    return Json::parse(sandbox.run_gatehouse(arguments, {.environment = {"TZ=UTC"}}).output)
        .get_items();
}

void add_no_debugger_rule(const Sandbox& sandbox) {
    sandbox.write_file(".gatehouse/rules/no-debugger.md",
                       "---\npattern: debugger\n---\nRemove the breakpoint.\n");
}

void write_sample_log(const Sandbox& sandbox) {
    sandbox.write_file(k_log_path, sandbox.read_file(GATEHOUSE_SOURCE_DIR
                                                     "/tests/integration/engine/format-1.jsonl"));
}

TEST_CASE("Findings are logged, and silence and the guidance are not") {
    const Sandbox sandbox;
    add_no_debugger_rule(sandbox);
    sandbox.send_session_start();
    sandbox.send_bash_event("ls");
    CHECK(read_log_entries(sandbox).empty());
    sandbox.write_file("tint\x1b[31m", "mine");
    sandbox.send_write_event("a.js", "debugger // password: plum-otter-41\n");
    sandbox.send_bash_event("API_TOKEN=fig-heron-77 git clean -f");

    const auto log_entries = read_log_entries(sandbox);
    REQUIRE(log_entries.size() == 2);
    CHECK(log_entries[0]["rule"].get_text() == "no-debugger");
    CHECK(log_entries[0]["verdict"].get_text() == "refuse");
    CHECK(log_entries[0]["path"].get_text() == sandbox.get_path("a.js"));
    CHECK(log_entries[1]["command"].get_text() == "API_TOKEN=*** git clean -f");
    CHECK(log_entries[1]["outcome"].get_text() == "asked");
    CHECK_THAT(sandbox.run_gatehouse({"log"}).output,
               Contains("Remove the breakpoint") && Contains("tint") &&
                   Contains("gatehouse undo") && !Contains("\x1b"));
    CHECK(sandbox
              .run_script("cd ~/.local/state/gatehouse; find . ! -type l -perm /077\n"
                          "grep -rl -e plum-otter -e fig-heron . || true")
              .empty());
}

TEST_CASE("A log in format 1 is still read, with each answer beside its finding") {
    const Sandbox sandbox;
    write_sample_log(sandbox);
    const auto log_entries = read_log_entries(sandbox);
    REQUIRE(log_entries.size() == 3);
    CHECK(log_entries[0]["time"].get_text() == "2027-01-05T12:00:00Z");
    CHECK(log_entries[1]["outcome"].get_text() == "proceeded");
    CHECK(log_entries[1]["snapshot"].get_text() == "k3f9");
    CHECK(log_entries[2]["outcome"].get_text() == "cancelled");
}

TEST_CASE("Redactions and losses in format 1 are still read") {
    const Sandbox sandbox;
    sandbox.write_file(
        k_log_path,
        sandbox.read_file(GATEHOUSE_SOURCE_DIR "/tests/integration/engine/format-1-notices.jsonl"));
    CHECK(read_log_entries(sandbox, {"--outcome", "redacted"}).at(0)["rule"].get_text() ==
          "SERVICE_TOKEN");
    CHECK(read_log_entries(sandbox, {"--outcome", "lost"}).at(0)["snapshot"].get_text() == "fm3k");
}

TEST_CASE("The log filters by repository, rule and time, and ranks the rules") {
    const Sandbox sandbox;
    write_sample_log(sandbox);
    CHECK(read_log_entries(sandbox, {"--repo", "/home/dev/shop/src"}).size() == 2);
    CHECK(read_log_entries(sandbox, {"--repo", "."}).empty());
    CHECK(read_log_entries(sandbox, {"--rule", "no-debugger"}).size() == 1);
    CHECK(read_log_entries(sandbox, {"--rule", "destructive-git"}).size() == 2);
    CHECK(read_log_entries(sandbox, {"--since", "2027-01-06"}).size() == 2);
    CHECK(read_log_entries(sandbox, {"--since", "2027-01-06", "--until", "2027-01-06 12:01"})
              .size() == 1);
    CHECK(read_log_entries(sandbox, {"--until", "2027-01-05T13:30:00+02:00"}).empty());
    CHECK(read_log_entries(sandbox, {"--since", "9999w"}).size() == 3);
    CHECK(read_log_entries(sandbox, {"-n", "1"}).at(0)["client"].get_text() == "codex");
    CHECK(read_log_entries(sandbox, {"--noisiest"}).at(0) ==
          Json::parse(R"({"rule": "destructive-git/clean", "findings": 2, "letThrough": 1})"));
    const kit::ProcessResult usage_result = sandbox.run_gatehouse({"log", "--since", "soon"});
    CHECK(usage_result.status == 2);
    CHECK_THAT(usage_result.error_output, Contains("soon"));
}

TEST_CASE("The log filters by session and by latest outcome") {
    const Sandbox sandbox;
    sandbox.write_file("notes.txt", "mine");
    for (const char* session : {"night-1", "night-10"}) {
        sandbox.send_bash_event("git clean -f", {.environment = {"CLAUDE_CODE_SESSION_ATTENDED=0"},
                                                 .session = session});
    }
    REQUIRE(sandbox.run_gatehouse({"approve", "--yes"}).status == 0);
    CHECK(read_log_entries(sandbox, {"--session", "night-1"}).size() == 1);
    CHECK(read_log_entries(sandbox, {"--session", "night"}).empty());
    const auto cancelled = read_log_entries(sandbox, {"--outcome", "cancelled"});
    REQUIRE(cancelled.size() == 1);
    CHECK(cancelled[0]["session"].get_text() == "night-1");
    CHECK(read_log_entries(sandbox, {"--outcome", "approved later", "--session", "night-10"})
              .size() == 1);
    const kit::ProcessResult usage_result = sandbox.run_gatehouse({"log", "--outcome", "canceled"});
    CHECK(usage_result.status == 2);
    CHECK_THAT(usage_result.error_output, Contains("cancelled"));
}

TEST_CASE("The log is read from its end, across blocks, long lines and both files") {
    const Sandbox sandbox;
    std::string lines = "damaged\n";
    for (std::size_t index = 0; index < 500; ++index) {
        lines += concat(R"({"version":1,"time":)", index, R"(,"verdict":"hold","hold":"h)", index,
                        R"(","outcome":"asked","command":")",
                        std::string(index == 250 ? 300'000 : index, 'x'), "\"}\n");
    }
    sandbox.write_file("~/.local/state/gatehouse/log.previous.jsonl", lines);
    sandbox.write_file(k_log_path,
                       R"({"version":1,"time":600,"hold":"h0","outcome":"asked","snapshot":"k3f9"})"
                       "\n"
                       R"({"time": 601, "version": 1, "hold": "h0", "outcome": "declined"})");
    const auto entries = read_log_entries(sandbox);
    REQUIRE(entries.size() == 500);
    CHECK(entries[0]["outcome"].get_text() == "declined");
    CHECK(entries[0]["snapshot"].get_text() == "k3f9");
    CHECK(entries[250]["command"].get_text().size() == 300'000);
    CHECK(sandbox.run_gatehouse({"log", "-n", "2"}).error_output ==
          "These are the last 2; see --limit.\n");
}

TEST_CASE("A line that was cut short costs only itself") {
    const Sandbox sandbox;
    add_no_debugger_rule(sandbox);
    write_sample_log(sandbox);
    sandbox.run_script(concat("truncate -s -20 ", k_log_path));
    sandbox.send_write_event("a.js", "debugger\n");
    CHECK(read_log_entries(sandbox).size() == 3);
    CHECK_THAT(sandbox.run_gatehouse({"log"}).error_output, Contains("skipped 1 line"));
}

TEST_CASE("64 hooks at once lose no line, even as the log turns over") {
    const Sandbox sandbox;
    add_no_debugger_rule(sandbox);
    sandbox.write_file(k_log_path, std::string((4 * kit::k_mebibyte) - 8000, '\n'));
    std::vector<kit::Process> hooks;
    for (int index = 0; index < 64; ++index) {
        const Json input = Json::make_object(
            {{"file_path", sandbox.get_path(concat(index, ".js"))}, {"content", "debugger\n"}});
        const RunOptions options{.input = sandbox.make_tool_event("Write", input).format_json()};
        hooks.push_back(
            kit::Process::start(sandbox.make_process_options({k_gatehouse_path, "hook"}, options))
                .value());
    }
    for (kit::Process& hook : hooks) {
        REQUIRE(hook.wait_for_exit(kit::make_deadline(std::chrono::minutes(1))));
    }
    std::multiset<std::string> paths;
    for (const Json& entry : read_log_entries(sandbox)) {
        paths.insert(entry["path"].get_text());
    }
    CHECK(paths.size() == 64);
    CHECK(std::ranges::adjacent_find(paths) == paths.end());
    CHECK(sandbox.has_path("~/.local/state/gatehouse/log.previous.jsonl"));
}

TEST_CASE("A reason is logged whole, with the refused line") {
    const Sandbox sandbox;
    sandbox.write_file(".gatehouse/rules/wrapped.md",
                       "---\npattern: heron\n---\nThis sentence is\nwrapped.\n");
    sandbox.write_file(
        ".gatehouse/rules/long.md",
        concat("---\npattern: otter\n---\nFirst sentence. ", std::string(3000, 'x'), '\n'));
    sandbox.send_write_event("a.txt", "a heron\nan otter\n");
    CHECK_THAT(sandbox.run_gatehouse({"log"}).output,
               Contains("This sentence is\n  wrapped.\n  In a.txt: a heron") &&
                   Contains("First sentence. …\n  In a.txt: an otter"));
}

TEST_CASE("A refused line is logged without the secret that a rule matched") {
    const Sandbox sandbox;
    sandbox.write_file(".gatehouse/rules/no-acme.md", "---\npattern: acme_\n---\nNo.\n");
    sandbox.write_file(".gatehouse/rules/door-secret.md", "---\npattern: door\n---\nNo.\n");
    sandbox.send_write_event("a.txt", concat("use acme_", std::string(20, 'Q'), "7\ndoor heron\n"));
    CHECK_THAT(sandbox.run_gatehouse({"log"}).output,
               Contains("use acme_***") && Contains("In a.txt: ***") && !Contains("heron"));
}

TEST_CASE("A chain that is split counts once") {
    const Sandbox sandbox(FixtureKind::dirty);
    REQUIRE(sandbox.send_bash_event("make && git reset --hard").decision == "deny");
    CHECK(read_log_entries(sandbox).size() == 1);
    sandbox.send_bash_event("git reset --hard");
    CHECK(read_log_entries(sandbox, {"--rule", "destructive-git"}).size() == 1);
}

} // namespace
} // namespace gatehouse::test
