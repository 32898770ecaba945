// OpenCode and pi through their installed scripts, and Qwen Code and Cursor through their payloads.
#include "support/generated_secrets.hpp"
#include "support/sandbox.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;

constexpr const char* k_driver_path =
    GATEHOUSE_SOURCE_DIR "/tests/integration/clients/script_driver.js";
constexpr const char* k_opencode_script = "~/.config/opencode/plugins/gatehouse.js";
constexpr const char* k_pi_script = "~/.pi/agent/extensions/gatehouse.js";
constexpr const char* k_reset_input = R"({"command": "git reset --hard"})";

void install_client(const Sandbox& sandbox, const std::string& name) {
    REQUIRE(sandbox.run_gatehouse({"install", "--client", name}).status == 0);
}

/// Calls the handlers of an installed script, with script_driver.js in place of the client.
class ScriptedClient {
public:
    /// `name` is "opencode1", "opencode2" or "pi".
    ScriptedClient(const Sandbox& sandbox, std::string name)
        : m_sandbox(&sandbox), m_name(std::move(name)) {
        install_client(sandbox, m_name == "pi" ? "pi" : "opencode");
    }

    const char* get_script_path() const { return m_name == "pi" ? k_pi_script : k_opencode_script; }

    Json call_handler(std::string handler, std::string_view arguments,
                      std::vector<std::string> environment = {}) const {
        const auto result =
            m_sandbox->run_program({"node", k_driver_path, m_sandbox->get_path(get_script_path()),
                                    m_name, std::move(handler)},
                                   {.environment = std::move(environment),
                                    .input = m_sandbox->expand_placeholders(arguments)});
        INFO(result.error_output);
        REQUIRE(result.status == 0);
        return Json::parse(result.output);
    }

    /// Returns the reason for which the call is blocked, or an empty string.
    std::string send_call(std::string_view tool, std::string_view input,
                          std::vector<std::string> environment = {}) const {
        if (m_name == "pi") {
            const std::string event = concat(R"([{"toolCallId": "c", "toolName": ")", tool,
                                             R"(", "input": )", input, "}]");
            return call_handler("tool_call", event, std::move(environment))["returned"]["reason"]
                .get_text();
        }
        const std::string head = concat(R"([{"sessionID": "s", "tool": ")", tool, "\", ");
        const bool is_version_1 = m_name == "opencode1";
        const std::string_view members =
            is_version_1 ? R"("callID": "c"}, {"args": )" : R"("id": "c", "input": )";
        const Json outcome =
            call_handler(is_version_1 ? "tool.execute.before" : "execute.before",
                         concat(head, members, input, "}]"), std::move(environment));
        return outcome["error"].get_text();
    }

    /// Returns the JSON of a shell call's result `text`, as the model would get it.
    std::string send_result(std::string_view text) const {
        const std::string content =
            concat(R"("content": [{"type": "text", "text": ")", text, "\"}]");
        if (m_name == "pi") {
            return call_handler("tool_result",
                                concat(R"([{"toolName": "bash", "input": {"command": "make"}, )",
                                       content, "}]"))["returned"]
                .format_json();
        }
        const Json outcome =
            m_name == "opencode1"
                ? call_handler(
                      "tool.execute.after",
                      concat(R"([{"sessionID": "s", "tool": "demo_lookup"}, {)", content, "}]"))
                : call_handler(
                      "execute.after",
                      concat(
                          R"([{"sessionID": "s", "tool": "demo_lookup", "status": "completed", "result": {"output": ")",
                          text, "\", ", content, "}}]"));
        return outcome["arguments"].format_json();
    }

private:
    const Sandbox* m_sandbox;
    std::string m_name;
};

Json send_hook_members(const Sandbox& sandbox, std::string_view members,
                       std::vector<std::string> environment = {}) {
    const auto result = sandbox.run_gatehouse(
        {"hook"}, {.environment = std::move(environment),
                   .input = sandbox.expand_placeholders(concat('{', members, '}'))});
    REQUIRE(result.status == 0);
    return result.output.empty() ? Json() : Json::parse(kit::split_lines(result.output).back());
}

Json send_cursor_event(const Sandbox& sandbox, std::string_view name, std::string_view members,
                       std::vector<std::string> environment = {}) {
    return send_hook_members(
        sandbox,
        concat(
            R"("conversation_id": "c", "generation_id": "g", "cwd": "", )", members,
            R"(, "hook_event_name": ")", name,
            R"(", "cursor_version": "3.0", "workspace_roots": ["{{repo}}"], "transcript_path": null)"),
        std::move(environment));
}

std::string format_tool_members(std::string_view tool, std::string_view input) {
    return concat(R"("tool_use_id": "t", "tool_name": ")", tool, R"(", "tool_input": )", input);
}

/// Returns the variables of a tmux pane, with a tmux that only creates ~/tmux-was-run.
std::vector<std::string> make_tmux_environment(const Sandbox& sandbox) {
    sandbox.write_file("~/bin/tmux", "#!/bin/sh\ntouch ~/tmux-was-run\nexit 1\n");
    sandbox.run_script("chmod +x ~/bin/tmux");
    return {"TMUX=" + sandbox.get_path("~/socket"), "TMUX_PANE=%0",
            concat("PATH=", sandbox.get_path("~/bin"), ':', kit::get_environment_variable("PATH"))};
}

TEST_CASE("Each client's payload is logged under its own name") {
    const std::vector<std::pair<std::string_view, std::string_view>> payloads{
        {"claude-code", R"("transcript_path": "/t", "permission_mode": "default", "prompt_id": "p",
            "hook_event_name": "PreToolUse", "tool_name": "Bash")"},
        {"codex", R"("transcript_path": "/t", "permission_mode": "default", "turn_id": "t",
            "hook_event_name": "PreToolUse", "tool_name": "Bash")"},
        {"gemini", R"("transcript_path": "/t", "timestamp": "now", "hook_event_name": "BeforeTool",
            "tool_name": "run_shell_command")"},
        {"copilot", R"("timestamp": "now", "hook_event_name": "PreToolUse", "tool_name": "Bash")"},
        {"qwen", R"("transcript_path": "/t", "timestamp": "now", "permission_mode": "yolo",
            "prompt_id": "p", "hook_event_name": "PreToolUse", "tool_name": "run_shell_command")"},
        {"cursor", R"("transcript_path": "/t", "conversation_id": "c", "generation_id": "g",
            "hook_event_name": "preToolUse", "tool_name": "Shell")"},
        {"opencode",
         R"("opencode_plugin": 1, "hook_event_name": "PreToolUse", "tool_name": "shell")"},
        {"pi", R"("pi_extension": 1, "hook_event_name": "PreToolUse", "tool_name": "bash")"},
    };
    const Sandbox sandbox(FixtureKind::dirty);
    for (const auto& [client, members] : payloads) {
        // Keys within the tool's input say nothing about the sender.
        send_hook_members(sandbox,
                          concat(members, R"(, "session_id": "s", "cwd": "{{repo}}", "tool_input":
            {"command": "git reset --hard", "pi_extension": 1, "cursor_version": "1", "timestamp": 1})"));
        const std::string log = sandbox.read_file("~/.local/state/gatehouse/log.jsonl");
        CHECK(Json::parse(kit::split_lines(log).back())["client"].get_text() == client);
    }
}

TEST_CASE("A script's client is refused a banned line through each file tool") {
    const auto [name, tool, input] = GENERATE(table<std::string, std::string, std::string>({
        {"opencode1", "edit",
         R"({"filePath": "web/new.py", "oldString": "", "newString": "BANNED"})"},
        {"opencode1", "apply_patch",
         R"({"patchText": "*** Begin Patch\n*** Add File: web/n.py\n+BANNED\n*** End Patch"})"},
        {"opencode2", "patch",
         R"({"patchText": "*** Begin Patch\n*** Add File: web/n.py\n+BANNED\n*** End Patch"})"},
        {"opencode2", "shell", R"({"command": "echo BANNED > n.py", "workdir": "web"})"},
        {"pi", "write", R"({"path": "file://{{repo}}/w%65b/n.py", "content": "BANNED"})"},
        {"pi", "edit", R"({"path": "~/code/project/web/a.py", "edits":
            [{"oldText": "a", "newText": "c"}, {"oldText": "b", "newText": "BANNED"}]})"},
    }));
    INFO(name << ' ' << input);
    const Sandbox sandbox;
    sandbox.write_file("web/a.py", "a\nb\n");
    sandbox.write_file(".gatehouse/rules/web-only.md",
                       "---\npattern: BANNED\nfiles: web/*\n---\nNo.\n");
    CHECK_THAT(ScriptedClient(sandbox, name).send_call(tool, input), Contains("web-only"));
}

TEST_CASE("A script cancels a hold that nobody can answer until it is approved") {
    const Sandbox sandbox(FixtureKind::dirty);
    const ScriptedClient client(sandbox, GENERATE("opencode1", "opencode2", "pi"));
    CHECK_THAT(client.send_call("bash", k_reset_input),
               Contains("src/app.py") && Contains("gatehouse approve"));
    REQUIRE(sandbox.run_gatehouse({"approve", "--yes"}).status == 0);
    CHECK(client.send_call("bash", k_reset_input).empty());
}

TEST_CASE("pi runs a held call only after Proceed and closes its dialog at the timeout") {
    const Sandbox sandbox(FixtureKind::dirty);
    const ScriptedClient client(sandbox, "pi");
    CHECK_THAT(client.send_call("bash", k_reset_input, {"CHOICE=Cancel"}),
               Contains("did not approve") && Contains("src/app.py"));
    sandbox.write_file("~/.config/gatehouse/config.json", R"({"hold": {"timeoutSeconds": 1}})");
    CHECK_THAT(client.send_call("bash", k_reset_input, {"CHOICE="}), Contains("gatehouse approve"));
    sandbox.write_file("~/.config/gatehouse/config.json",
                       R"({"plugins": {"shellgate": {"tools": {"bash": {"ask": ["make"]}}}}})");
    CHECK(client.send_call("bash", R"({"command": "make"})", {"CHOICE=Proceed"}).empty());
    CHECK_FALSE(client.send_call("bash", R"({"command": "make"})", {"CHOICE=Cancel"}).empty());
}

TEST_CASE("A script blocks calls and withholds output when the hook fails") {
    const auto [name, hook_text, cause] = GENERATE(table<std::string, std::string, std::string>({
        {"opencode1", "kill -KILL $$", "SIGKILL"},
        {"opencode2", "echo '{\"deci'", "JSON"},
        {"opencode2", "", "ENOENT"},
        {"pi", "exit 1", "exit status 1"},
        {"pi", "exec sleep 600", "no reply"},
    }));
    const Sandbox sandbox;
    const ScriptedClient client(sandbox, name);
    if (!hook_text.empty()) {
        sandbox.write_file("~/hook", concat("#!/bin/sh\n", hook_text, '\n'));
        sandbox.run_script("chmod +x ~/hook");
    }
    sandbox.run_script(
        concat(R"(sed -i "2c const HANDLER = {command: '$HOME/hook', args: [], timeout: )",
               cause == "no reply" ? "0.1" : "600", "}\" ", client.get_script_path()));
    CHECK_THAT(client.send_call("bash", R"({"command": "ls"})"),
               Contains("gatehouse blocked this call") && Contains(cause));
    CHECK_THAT(client.send_result("original"), Contains("withheld") && !Contains("original"));
}

TEST_CASE("A secret is redacted from each form of result that can be replaced") {
    const Sandbox sandbox;
    const std::string token = expand_secret_placeholders("{{gitlab_token}}");
    for (const char* name : {"opencode1", "opencode2", "pi"}) {
        CHECK_THAT(ScriptedClient(sandbox, name).send_result("key " + token),
                   Contains("key [redacted:") && !Contains(token));
    }
    const std::string result =
        concat(R"({"content": [{"type": "text", "text": "key )", token, "\"}]}");
    const auto send_cursor_result = [&](std::string_view tool) {
        return send_cursor_event(sandbox, "postToolUse",
                                 concat(format_tool_members(tool, R"({"command": "make"})"),
                                        R"(, "tool_output": )", Json(result).format_json()));
    };
    const Json part =
        send_cursor_result("MCP:lookup")["updated_mcp_tool_output"]["content"].get_items().at(0);
    CHECK_THAT(part["text"].get_text(), Contains("key [redacted:") && !Contains(token));
    const Json shell_reply = send_cursor_result("Shell");
    CHECK_FALSE(shell_reply.has_member("updated_mcp_tool_output"));
    CHECK_THAT(shell_reply["additional_context"].get_text(), Contains("rotate"));
}

TEST_CASE("OpenCode's shared server opens no pane") {
    const std::string arguments = GENERATE("serve --service", "serve --stdio");
    const Sandbox sandbox(FixtureKind::dirty);
    std::vector<std::string> environment = make_tmux_environment(sandbox);
    environment.push_back("CLIENT_ARGUMENTS=" + arguments);
    CHECK_THAT(ScriptedClient(sandbox, "opencode2").send_call("shell", k_reset_input, environment),
               Contains("did not run"));
    CHECK(sandbox.has_path("~/tmux-was-run") == arguments.ends_with("--stdio"));
}

TEST_CASE("Qwen Code is asked at once even in tmux and is never allowed") {
    constexpr std::string_view k_checkout_input =
        R"({"command": "git checkout -- app.py", "directory": "{{repo}}/src"})";
    const Sandbox sandbox(FixtureKind::dirty);
    const auto send_call = [&](std::string_view tool, std::string_view input) {
        const std::string members =
            concat(R"("session_id": "s", "cwd": "{{repo}}", "timestamp": "now",
            "permission_mode": "yolo", "hook_event_name": "PreToolUse", )",
                   format_tool_members(tool, input));
        return send_hook_members(sandbox, members,
                                 make_tmux_environment(sandbox))["hookSpecificOutput"];
    };
    const Json reply = send_call("run_shell_command", k_checkout_input);
    CHECK_THAT(reply["permissionDecisionReason"].get_text(), Contains("app.py"));
    REQUIRE(sandbox.run_gatehouse({"approve", "--yes"}).status == 0);
    CHECK(send_call("run_shell_command", k_checkout_input).is_null());
    CHECK(send_call("monitor", k_reset_input)["permissionDecision"].get_text() == "ask");
    CHECK_FALSE(sandbox.has_path("~/tmux-was-run"));
}

TEST_CASE("Cursor is denied in its own format and otherwise gets no reply") {
    const Sandbox sandbox(FixtureKind::dirty);
    const auto get_denial = [&](std::string_view tool, std::string_view input) {
        const Json reply =
            send_cursor_event(sandbox, "preToolUse", format_tool_members(tool, input));
        CHECK((reply.is_null() || reply["permission"].get_text() == "deny"));
        return reply["agent_message"].get_text();
    };
    CHECK(get_denial("Shell", R"({"command": "ls", "cwd": ""})").empty());
    CHECK_THAT(get_denial("Shell", k_reset_input), Contains("gatehouse approve"));
    CHECK_THAT(
        get_denial("Shell",
                   R"({"command": "git checkout -- app.py", "working_directory": "{{repo}}/src"})"),
        Contains("app.py"));
    CHECK_THAT(get_denial("Write", R"({"file_path": "a.py", "content": "# Now we sort the list"})"),
               Contains("narrating-comment"));
    sandbox.write_file(".gatehouse/config.json", "{}");
    CHECK_THAT(get_denial("Delete", R"({"file_path": ".gatehouse/config.json"})"),
               Contains("gatehouse's config"));
    CHECK_THAT(get_denial("Shell", concat(std::string(300, '['), std::string(300, ']'))),
               Contains("cannot be checked"));
    CHECK(send_cursor_event(sandbox, "beforeShellExecution",
                            R"("command": "git reset --hard")")["permission"]
              .get_text() == "deny");
    CHECK_THAT(
        send_cursor_event(sandbox, "sessionStart", R"("session_id": "c")")["additional_context"]
            .get_text(),
        Contains("gatehouse guards this project"));
}

TEST_CASE("Cursor is answered once when it also imports Claude Code's hooks") {
    const Sandbox sandbox(FixtureKind::dirty);
    const std::string reset = format_tool_members("Shell", k_reset_input);
    // An imported hook loses its `args`.
    const std::string event = sandbox.expand_placeholders(
        concat(R"({"cursor_version": "3.0", "cwd": "{{repo}}", "hook_event_name": "preToolUse", )",
               reset, '}'));
    CHECK_THAT(sandbox.run_gatehouse({}, {.input = event}).output,
               Contains(R"("permission":"deny")"));
    REQUIRE(sandbox.run_gatehouse({"install", "--client", "cursor", "--project"}).status == 0);
    CHECK_FALSE(send_cursor_event(sandbox, "preToolUse", reset).is_null());

    install_client(sandbox, "cursor");
    CHECK(send_cursor_event(sandbox, "preToolUse", reset).is_null());
    const Json handler =
        Json::parse(sandbox.read_file("~/.cursor/hooks.json"))["hooks"]["preToolUse"]
            .get_items()
            .at(0);
    CHECK_THAT(sandbox.run_script(handler["command"].get_text(), {.input = event}),
               Contains(R"("permission":"deny")"));
}

TEST_CASE("Cursor's agent learns of a loss with the result or in one more turn") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file("plan.md", "The user's plan\n");
    const std::string call = format_tool_members("Shell", R"({"command": "./tidy"})");
    send_cursor_event(sandbox, "beforeSubmitPrompt", R"("prompt": "Tidy up")");
    send_cursor_event(sandbox, "preToolUse", call);
    sandbox.remove_path("plan.md");
    if (GENERATE(true, false)) {
        CHECK_THAT(send_cursor_event(sandbox, "postToolUse", call)["additional_context"].get_text(),
                   Contains("plan.md (deleted)"));
    } else {
        CHECK(send_cursor_event(sandbox, "postToolUseFailure", call).is_null());
        CHECK(send_cursor_event(sandbox, "stop", R"("status": "completed", "loop_count": 1)")
                  .is_null());
        CHECK_THAT(
            send_cursor_event(sandbox, "stop",
                              R"("status": "completed", "loop_count": 0)")["followup_message"]
                .get_text(),
            Contains("plan.md (deleted)"));
    }
    REQUIRE(sandbox.run_gatehouse({"undo", "--yes"}).status == 0);
    CHECK(sandbox.has_path("plan.md"));
}

} // namespace
} // namespace gatehouse::test
