#include "background_hook.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;

std::vector<Json> read_status_sessions(const Sandbox& sandbox,
                                       std::vector<std::string> arguments = {}) {
    arguments.insert(arguments.begin(), {"status", "--json"});
    return Json::parse(sandbox.run_gatehouse(arguments).output)["sessions"].get_items();
}

/// Sends the events of the call `command`, and runs `script` between them.
void run_agent_call(const Sandbox& sandbox, std::string_view command, std::string_view script) {
    RunOptions options{.event_fields = Json::make_object({{"tool_use_id", command}})};
    REQUIRE_FALSE(sandbox.send_bash_event(command, options).is_blocking());
    sandbox.run_script(script);
    options.is_post_tool_use = true;
    sandbox.send_bash_event(command, options);
}

TEST_CASE("status lists a loss until it is restored") {
    const Sandbox sandbox(FixtureKind::clean);
    CHECK_THAT(sandbox.run_gatehouse({"status"}).output, Contains("nothing needs your attention"));
    sandbox.write_file("plan\x1bM.md", "mine");
    sandbox.send_session_start();
    const std::string command = GENERATE("./tidy", "rm 'plan\x1bM.md'");
    run_agent_call(sandbox, command, "rm plan*");
    const Json session = read_status_sessions(sandbox).at(0);
    CHECK(session["session"].get_text() == "session-1");
    REQUIRE(session["losses"].get_items().size() == 1);
    const std::string id(session["losses"].get_items()[0]["id"].get_text());
    CHECK_THAT(sandbox.run_gatehouse({"status"}).output,
               Contains("plan\\x1bM.md") && Contains("gatehouse undo " + id) && !Contains("\x1b"));
    if (GENERATE(true, false)) {
        REQUIRE(sandbox.run_gatehouse({"undo", "--yes", id}).status == 0);
    } else {
        sandbox.write_file("plan\x1bM.md", "mine");
    }
    CHECK_THAT(sandbox.run_gatehouse({"status"}).output,
               Contains("1 restored") && !Contains("gatehouse undo"));
}

TEST_CASE("status and hold.notify report the work that hold.recoverable let go") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file("~/.config/gatehouse/config.json",
                       R"({"hold": {"recoverable": "save", "notify": ["tee", "notified"]}})");
    run_agent_call(sandbox, "git reset --hard", "git reset -q --hard");
    CHECK(Json::parse(sandbox.read_file("~/notified"))["event"].get_text() == "lost");
    CHECK(read_status_sessions(sandbox).at(0)["losses"].get_items().size() == 1);
    CHECK_THAT(sandbox.run_gatehouse({"status"}).output,
               Contains("src/app.py") && Contains("by `git reset --hard`"));
}

TEST_CASE("status lists approvable holds and exposed secrets by session and project") {
    const Sandbox sandbox;
    sandbox.run_script("git init -q ~/code/shop");
    sandbox.write_file(
        "~/.local/state/gatehouse/log.jsonl",
        sandbox.expand_placeholders(
            R"({"version":1,"time":1000,"outcome":"exposed","verdict":"remind","plugin":"secrets",)"
            R"("rule":"DEPLOY_KEY","project":"{{repo}}","session":"old one"})"
            "\n"));
    sandbox.write_file(".gatehouse/rules/no-debugger.md", "---\npattern: debugger\n---\nNo.\n");
    sandbox.send_write_event("a.js", "debugger\n");
    sandbox.send_bash_event("API_TOKEN=fig-heron-77 git clean -f", make_unattended_options());
    RunOptions shop_options = make_unattended_options("~/code/shop");
    shop_options.session = "session-2";
    shop_options.environment.push_back("CLAUDE_PROJECT_DIR=" + sandbox.get_path("~/code/shop"));
    sandbox.send_bash_event("git reset --hard", shop_options);

    CHECK_THAT(sandbox.run_gatehouse({"status"}).output,
               Contains("Cancelled  API_TOKEN=*** git clean -f") &&
                   Contains("gatehouse approve ") && Contains("1 refused") &&
                   Contains("gatehouse log --session session-1") && Contains("status --all") &&
                   !Contains("reset") && !Contains("DEPLOY_KEY"));
    CHECK(read_status_sessions(sandbox, {"--all"}).size() == 2);
    CHECK_THAT(sandbox.run_gatehouse({"status", "--since", "9999w"}).output,
               Contains("DEPLOY_KEY reached the model") &&
                   Contains("gatehouse log --session 'old one' --outcome exposed"));
    CHECK(read_status_sessions(sandbox, {"--since", "2200-01-01"}).empty());
    CHECK(sandbox.run_gatehouse({"status", "--since", "dawn"}).status == 2);
    CHECK_THAT(sandbox.run_gatehouse({"approve", "--list"}).output,
               Contains("~/code/shop") && Contains("git clean -f") && !Contains("fig-heron"));

    REQUIRE(sandbox.run_gatehouse({"approve", "--yes"}).status == 0);
    const Json session = read_status_sessions(sandbox).at(0);
    CHECK(session["holds"].get_items().empty());
    CHECK(session["counts"] == Json::parse(R"({"approved later": 1, "refused": 1})"));
}

} // namespace
} // namespace gatehouse::test
