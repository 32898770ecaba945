#include "support/sandbox.hpp"
#include "support/scenario_runner.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;

/// The payload format of one client.
struct ClientFormat {
    std::string_view name;
    std::string_view common_members;
    std::string_view prompt;
    std::string_view turn_end;
    std::string_view session_end;
    std::string_view before_shell;
    std::string_view after_shell;
    std::string_view input_key = "tool_input";
    bool has_call_ids = true;
    /// The members of the post event of a call that is still running. Codex sends none.
    std::string_view background_result{};
};

constexpr ClientFormat k_claude_code{
    .name = "claude-code",
    .common_members = R"("session_id": "session-1", "transcript_path": "/t.jsonl")",
    .prompt = R"("hook_event_name": "UserPromptSubmit")",
    .turn_end = R"("hook_event_name": "Stop")",
    .session_end = R"("hook_event_name": "SessionEnd", "reason": "other")",
    .before_shell = R"("hook_event_name": "PreToolUse", "tool_name": "Bash")",
    .after_shell = R"("hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": {})",
    .background_result = R"("tool_response": {"backgroundTaskId": "b1"})"};
constexpr ClientFormat k_codex{.name = "codex",
                               .common_members = R"("session_id": "session-1", "turn_id": "1")",
                               .prompt = k_claude_code.prompt,
                               .turn_end = k_claude_code.turn_end,
                               .session_end = k_claude_code.session_end,
                               .before_shell = k_claude_code.before_shell,
                               .after_shell = k_claude_code.after_shell};
constexpr ClientFormat k_gemini{
    .name = "gemini",
    .common_members = R"("session_id": "session-1", "transcript_path": "/t", "timestamp": "now")",
    .prompt = R"("hook_event_name": "BeforeAgent")",
    .turn_end = R"("hook_event_name": "AfterAgent", "prompt": "Go")",
    .session_end = k_claude_code.session_end,
    .before_shell = R"("hook_event_name": "BeforeTool", "tool_name": "run_shell_command")",
    .after_shell = R"("hook_event_name": "AfterTool", "tool_name": "run_shell_command")",
    .has_call_ids = false,
    .background_result =
        R"("tool_response": {"returnDisplay": "Command moved to background (PID: 1)."})"};
constexpr ClientFormat k_copilot{
    .name = "copilot",
    .common_members = R"("sessionId": "session-1", "timestamp": 1)",
    .prompt = R"("prompt": "")",
    .turn_end = R"("stopReason": "end_turn")",
    .session_end = R"("reason": "complete")",
    .before_shell = R"("toolName": "bash")",
    .after_shell = R"("toolName": "bash", "toolResult": {"textResultForLlm": ""})",
    .input_key = "toolArgs",
    .has_call_ids = false,
    .background_result =
        R"("toolResult": {"textResultForLlm": "<command started in background with shellId: 1>"})"};

struct Notices {
    std::string user{};
    std::string agent{};
    bool is_blocked = false;

    bool is_empty() const { return user.empty() && agent.empty() && !is_blocked; }
    std::string get_undo_id() const { return user.substr(user.rfind(' ') + 1); }
};

/// A session in a project in which the user has the unsaved file notes.md.
class ClientSession : public Sandbox {
public:
    explicit ClientSession(const ClientFormat& format)
        : Sandbox(FixtureKind::clean), m_format(&format) {
        write_file("notes.md", "KEEP\n");
        send_prompt("Go");
    }

    Notices send_event(std::string_view members,
                       const Json& overrides = Json::make_object()) const {
        const Json event = Json::parse(concat('{', m_format->common_members, ", ", members, '}'))
                               .merge_members(Json::make_object({{"cwd", get_repo_path()}}))
                               .merge_members(overrides);
        const kit::ProcessResult result = run_gatehouse({"hook"}, {.input = event.format_json()});
        REQUIRE(result.status == 0);
        Notices notices;
        for (const std::string_view line : kit::split_lines(result.output)) {
            const Json reply = Json::parse(line);
            notices.user += reply["systemMessage"].get_text() + reply["message"].get_text();
            notices.agent += reply["hookSpecificOutput"]["additionalContext"].get_text() +
                             reply["additionalContext"].get_text() + reply["reason"].get_text();
            notices.is_blocked = line.contains(R"("deny")") || line.contains(R"("ask")");
        }
        return notices;
    }

    Notices send_prompt(std::string_view text) const {
        return send_event(m_format->prompt, Json::make_object({{"prompt", text}}));
    }

    Notices begin_call(std::string_view command) const {
        return send_event(m_format->before_shell, make_call_members(command));
    }

    Notices end_call(std::string_view command, std::string_view result_members = "") const {
        return send_event(m_format->after_shell,
                          make_call_members(command).merge_members(
                              Json::parse(concat('{', result_members, '}'))));
    }

    /// Runs an opaque call that deletes notes.md.
    Notices lose_notes() const {
        begin_call("./tidy");
        remove_path("notes.md");
        return end_call("./tidy");
    }

private:
    Json make_call_members(std::string_view command) const {
        std::vector<Json::Member> members{
            {std::string(m_format->input_key), Json::make_object({{"command", command}})}};
        if (m_format->has_call_ids) {
            members.emplace_back("tool_use_id", concat("id:", command));
        }
        return Json::make_object(members);
    }

    const ClientFormat* m_format;
};

const ClientFormat& generate_client_format() {
    return *GENERATE(&k_claude_code, &k_codex, &k_gemini, &k_copilot);
}

} // namespace

TEST_CASE("checkpoint scenarios") {
    run_scenarios("checkpoints.jsonl");
}

TEST_CASE("a loss is told once to the user, the agent and the log") {
    const ClientFormat& format = generate_client_format();
    INFO(format.name);
    const ClientSession session(format);
    const Notices notices = session.lose_notes();
    CHECK_THAT(notices.user, Contains("./tidy") && Contains("notes.md") && !Contains("\n"));
    CHECK_THAT(notices.agent, Contains("notes.md") && Contains("from memory") &&
                                  Contains("gatehouse undo " + notices.get_undo_id()));
    CHECK(session.send_event(format.turn_end).is_empty());
    CHECK_THAT(session.run_gatehouse({"log", "--json"}).output,
               Contains("notes.md") && Contains(notices.get_undo_id()));
    CHECK(session.run_gatehouse({"undo", notices.get_undo_id(), "--yes"}).status == 0);
    CHECK(session.read_file("notes.md") == "KEEP\n");
}

TEST_CASE("a change while no call is open is the user's") {
    const ClientFormat& format = generate_client_format();
    INFO(format.name);
    const ClientSession session(format);
    SECTION("after the post event") {
        session.begin_call("./build");
        session.end_call("./build");
    }
    SECTION("after a refusal") {
        REQUIRE(session.begin_call("rm -rf /").is_blocked);
    }
    SECTION("during a read-only call") {
        session.begin_call("git status");
    }
    SECTION("after the session ends") {
        session.begin_call("./build");
        session.send_event(format.session_end);
    }
    session.remove_path("notes.md");
    CHECK(session.send_event(format.turn_end).is_empty());
}

TEST_CASE("a move beside a removal in one turn can be undone") {
    const ClientFormat& format = generate_client_format();
    INFO(format.name);
    const ClientSession session(format);
    session.write_file("data/rows.csv", "KEEP rows\n");
    session.run_script("mkdir scratch");
    constexpr std::string_view k_move = "mv data scratch/";
    constexpr std::string_view k_remove = "rm -r scratch";
    const bool is_move_first = GENERATE(true, false);
    REQUIRE_FALSE(session.begin_call(k_move).is_blocked);
    REQUIRE_FALSE(session.begin_call(k_remove).is_blocked);
    session.run_script(concat(k_move, ';', k_remove));
    std::string notices = session.end_call(is_move_first ? k_move : k_remove).user;
    notices += session.end_call(is_move_first ? k_remove : k_move).user;
    CHECK_THAT(notices, Contains("rows.csv") && Contains("gatehouse undo"));
    CHECK(session.run_gatehouse({"undo", "--yes"}).status == 0);
    CHECK(session.read_file("data/rows.csv") == "KEEP rows\n");
}

TEST_CASE("a background call stays open past its post event") {
    const ClientFormat& format = *GENERATE(&k_claude_code, &k_gemini, &k_copilot);
    INFO(format.name);
    const ClientSession session(format);
    session.begin_call("./watch");
    CHECK(session.end_call("./watch", format.background_result).is_empty());
    session.remove_path("notes.md");
    const Notices before = session.begin_call("./build");
    const Notices after = session.end_call("./build");
    CHECK_THAT(before.user, Contains("./watch") && Contains("notes.md"));
    CHECK(before.agent.empty());
    CHECK_THAT(after.agent, Contains("notes.md"));
    CHECK(after.user.empty());
}

TEST_CASE("a note at the end of a turn starts no loop and is not the user's prompt") {
    const ClientFormat& format = generate_client_format();
    INFO(format.name);
    const ClientSession session(format);
    session.write_file("plan.md", "KEEP the plan\n");
    session.begin_call("./tidy");
    session.remove_path("notes.md");
    const Notices first = session.send_event(format.turn_end);
    REQUIRE_THAT(first.agent, Contains("notes.md"));
    session.send_prompt(first.agent);
    CHECK_THAT(session.run_gatehouse({"history"}).output, !Contains("detected a loss"));

    session.begin_call("./again");
    session.remove_path("plan.md");
    const Notices second =
        session.send_event(concat(format.turn_end, R"(, "stop_hook_active": true)"));
    CHECK_THAT(second.user, Contains("plan.md"));
    CHECK(second.agent.empty());
    const Notices at_prompt = session.send_prompt("Go on");
    session.begin_call("./build");
    CHECK_THAT(at_prompt.agent + session.end_call("./build").agent, Contains("plan.md"));
}

TEST_CASE("a task notification closes only the call that it names") {
    const ClientSession session(k_claude_code);
    session.begin_call("./watch");
    session.end_call("./watch", k_claude_code.background_result);
    const std::string_view id = GENERATE("id:./watch", "id:./other");
    session.send_prompt(concat("<task-notification>\n<tool-use-id>", id,
                               "</tool-use-id>\n<status>completed</status>\n</task-notification>"));
    session.remove_path("notes.md");
    CHECK(session.send_event(k_claude_code.turn_end).is_empty() == (id == "id:./watch"));
}

TEST_CASE("a loss before an interrupt is told at the next prompt") {
    const ClientFormat& format = *GENERATE(&k_claude_code, &k_codex);
    const ClientSession session(format);
    session.write_file("plan.md", "KEEP the plan\n");
    session.begin_call("./tidy");
    session.remove_path("notes.md");
    CHECK(session.send_event(R"("hook_event_name": "Interrupt")").is_empty());
    session.remove_path("plan.md");
    const Notices notices = session.send_prompt("Stop that");
    CHECK_THAT(notices.user, Contains("notes.md"));
    CHECK_THAT(notices.agent, Contains("notes.md"));
    // Only Codex leaves the process running.
    CHECK(notices.user.contains("plan.md") == (&format == &k_codex));
    CHECK(session.send_prompt("Next").is_empty());
}

TEST_CASE("the agent may undo only a loss of its own session") {
    const ClientSession session(k_claude_code);
    const std::string undo = "gatehouse undo " + session.lose_notes().get_undo_id();
    for (const std::string& command :
         {undo + " --yes", undo + " -y --path notes.md", std::string("gatehouse history"),
          std::string("gatehouse diff")}) {
        INFO(command);
        CHECK(session.send_bash_event(command).decision == "none");
    }
    for (const std::string& command :
         {undo + " --forget", undo + " $OPTION", undo + "; gatehouse undo --yes",
          std::string("gatehouse undo zzzz --yes"), std::string("gatehouse rewind --yes")}) {
        INFO(command);
        CHECK(session.send_bash_event(command).is_blocking());
    }
    CHECK(session.send_bash_event(undo + " --yes", {.session = "session-2"}).is_blocking());
}

TEST_CASE("an outdated registration is reported at the start of a session") {
    const Sandbox sandbox;
    sandbox.write_file("~/.claude/settings.json", R"({"hooks": {
        "SessionStart": [{"hooks": [{"type": "command", "command": "/usr/bin/gatehouse hook"}]}],
        "Stop": [{"hooks": [{"type": "command", "command": "notify gatehouse-done"}]}]}})");
    CHECK_THAT(sandbox.send_session_start().user_message,
               Contains("out of date") && Contains("Stop") &&
                   Contains("gatehouse install --client claude-code"));
    CHECK_THAT(sandbox.run_gatehouse({"doctor", "--client", "claude-code"}).output,
               Contains("UserPromptSubmit, Stop"));
    REQUIRE(sandbox.run_gatehouse({"install", "--client", "claude-code"}).status == 0);
    CHECK(sandbox.send_session_start("startup", {.session = "session-2"}).user_message.empty());
}

} // namespace gatehouse::test
