// Copilot CLI sends two payload formats: its native one, and one with Claude Code's event and tool
// names, for hooks in a project's Claude Code settings. Both accept the same replies.
#include "clients/dialect.hpp"
#include "clients/registry.hpp"
#include "clients/tool_input.hpp"
#include "clients/tool_output.hpp"
#include "event/patch.hpp"
#include "event/writes.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <termios.h>

#include <algorithm>
#include <array>

namespace gatehouse::clients::copilot {
namespace {

using kit::concat;

constexpr std::array k_tool_names{
    ToolNameMapping{"bash", "Bash"},
    ToolNameMapping{"create", "Write"},
    ToolNameMapping{"edit", "Edit"},
    ToolNameMapping{"apply_patch", "Edit"},
    ToolNameMapping{"str_replace_editor", "Edit"},
    ToolNameMapping{"view", "Read"},
    ToolNameMapping{"glob", "Glob"},
    ToolNameMapping{"grep", "Grep"},
    ToolNameMapping{"rg", "Grep"},
    ToolNameMapping{"web_fetch", "WebFetch"},
    ToolNameMapping{"web_search", "WebSearch"},
    ToolNameMapping{"update_todo", "TodoWrite"},
    ToolNameMapping{"task", "Agent"},
    ToolNameMapping{"skill", "Skill"},
    ToolNameMapping{"ask_user", "AskUserQuestion"},
    ToolNameMapping{"read_bash", "BashOutput"},
    ToolNameMapping{"stop_bash", "KillShell"},
};

/// Infers the phase from the keys of `payload`, because the native format has no event name.
HookPhase infer_hook_phase(sdk::Value payload) {
    const auto has_key = [&](std::string_view key) { return !payload[key].is_null(); };
    if (has_key("toolResult")) {
        return HookPhase::after_tool;
    }
    if (has_key("toolName")) {
        return has_key("error") ? HookPhase::tool_failed : HookPhase::before_tool;
    }
    if (has_key("agentName")) {
        return has_key("stopReason") ? HookPhase::other : HookPhase::start;
    }
    if (has_key("source")) {
        return HookPhase::start;
    }
    if (has_key("stopReason")) {
        return HookPhase::turn_end;
    }
    if (has_key("prompt")) {
        return HookPhase::user_prompt;
    }
    return has_key("reason") ? HookPhase::interrupt : HookPhase::other;
}

Event parse_native_event(sdk::Value payload) {
    Event event{.phase = infer_hook_phase(payload),
                .client = "copilot",
                .session = payload["sessionId"].text(),
                .agent = payload["agentName"].text(),
                .directory = payload["cwd"].text(),
                .tool = payload["toolName"].text(),
                .tool_input = payload["toolArgs"]};
    parse_turn_fields(event, payload);
    return event;
}

ToolOutput parse_tool_output(const Event& event, sdk::Value payload) {
    if (event.phase != HookPhase::after_tool) {
        return {.value = event.phase == HookPhase::tool_failed ? payload["error"] : sdk::Value()};
    }
    const sdk::Value native_text = payload["toolResult"]["textResultForLlm"];
    ToolOutput output{.value = native_text.is_null() ? payload["tool_result"]["text_result_for_llm"]
                                                     : native_text,
                      .control = OutputControl::replace};
    if (std::string_view text = output.value.text(); text.starts_with("Output too large")) {
        constexpr std::string_view k_label = "Saved to: ";
        const std::string_view line = kit::take_line(text);
        if (const std::size_t start = line.find(k_label); start != std::string_view::npos) {
            output.full_output_path = line.substr(start + k_label.size());
        }
    }
    return output;
}

/// Returns whether the status line at the end of a shell call's result says that it has not exited.
bool is_shell_still_running(std::string_view result) {
    const std::string_view text = kit::trim(result);
    const std::string_view status = text.substr(text.rfind('\n') + 1);
    return status.starts_with('<') && status.contains("shellId") &&
           (status.contains("background") || status.contains("still running"));
}

/// Returns whether the running Copilot also sends each event to the hook that `install` registered.
/// Handling both would prompt twice for a hold, and consume an approval on the first event.
bool has_native_hook_registration() {
    if (kit::get_environment_variable("COPILOT_CLI").empty()) {
        return false;
    }
    const std::string_view copilot_home = kit::get_environment_variable("COPILOT_HOME");
    const std::string user_directory =
        copilot_home.empty() ? concat(kit::get_environment_variable("HOME"), "/.copilot")
                             : std::string(copilot_home);
    const std::array directories{
        user_directory, concat(kit::get_environment_variable("COPILOT_PROJECT_DIR"), "/.github")};
    return std::ranges::any_of(directories, [](const std::string& directory) {
        const std::string hooks = kit::read_file(directory + "/hooks/gatehouse.json").value_or("");
        return hooks.contains("\"preToolUse\"") && !hooks.contains("disableAllHooks");
    });
}

std::vector<sdk::Write> parse_tool_writes(sdk::Value input, kit::Arena& arena) {
    for (const sdk::Value patch : {input, input["input"], input["patch"]}) {
        if (patch.is_string()) {
            return parse_patch(patch.text(), arena);
        }
    }
    if (input["command"].text() == "view") {
        return {};
    }
    const std::string_view path = expand_home_directory(input["path"].text(), arena);
    if (const sdk::Value text = input["file_text"]; text.is_string()) {
        return {make_replace_write(path, text.text())};
    }
    const sdk::Edit edit{.before = input["old_str"].text(), .after = input["new_str"].text()};
    sdk::Write write = make_edit_write(path, {edit});
    write.exact = !edit.before.empty();
    return {write};
}

/// Copilot's full-screen interface disables the terminal's canonical mode, and a headless run does
/// not. On a false positive, Copilot denies the calls for which it cannot prompt.
bool is_interactive() {
    const kit::FileDescriptor terminal = kit::open_file("/dev/tty", O_RDONLY | O_NOCTTY);
    termios mode{};
    return terminal && tcgetattr(terminal.get(), &mode) == 0 && (mode.c_lflag & ICANON) == 0;
}

bool is_sender(const HookPayload& payload) {
    // Its `Stop` in Claude Code's format has a transcript path too, but Gemini has no such event.
    return payload.has_key("sessionId") ||
           (payload.has_key("timestamp") && (!payload.has_key("transcript_path") ||
                                             payload.value["hook_event_name"].text() == "Stop"));
}

Event parse_event(sdk::Value payload, kit::Arena& arena) {
    const bool is_native_format = !payload["sessionId"].is_null();
    if (!is_native_format && has_native_hook_registration()) {
        return {};
    }
    Event event =
        is_native_format ? parse_native_event(payload) : parse_common_fields("copilot", payload);
    if (event.phase == HookPhase::prompt_open) {
        return {};
    }
    event.tool_input = decode_json_object(event.tool_input, arena);
    identify_tool(event, k_tool_names);
    if (kit::is_one_of(event.tool, {"Edit", "Write"})) {
        event.writes = parse_tool_writes(event.tool_input, arena);
    }
    // Calls have no id, so the session and the command associate a held command with its execution.
    event.call_id =
        event.command ? arena.copy_string(concat(event.session, ' ', *event.command)) : "";
    if (event.phase == HookPhase::user_prompt) {
        event.can_notify_agent = false;
    }
    event.is_call_id_derived = true;
    event.output = parse_tool_output(event, payload);
    event.is_still_running = event.phase == HookPhase::after_tool && event.command &&
                             is_shell_still_running(event.output.value.text());
    event.can_ask = event.phase == HookPhase::before_tool && is_interactive();
    return event;
}

std::string format_reply(const Event& event, const Reply& reply) {
    // A message for the user is a separate JSON line before the reply.
    json::JsonWriter progress;
    progress.open_map().write_nonempty_member("type", reply.user_message.empty() ? "" : "progress");
    progress.write_nonempty_member("message", reply.user_message);

    json::JsonWriter out;
    out.open_map();
    if (write_turn_end_note(out, event, reply)) {
        return finish_reply(progress) + finish_reply(out);
    }
    out.write_nonempty_member("permissionDecision", get_decision_name(reply.decision));
    out.write_nonempty_member("permissionDecisionReason", reply.reason);
    out.write_nonempty_member("additionalContext", reply.context);
    if (!reply.rewrites.empty()) {
        write_tool_input(out.write_key("modifiedArgs"), event, reply);
    }
    if (reply.output) {
        out.write_key("modifiedResult").open_map().write_key("resultType").write_string("success");
        write_output_text(out.write_key("textResultForLlm"), *reply.output);
        out.close_container();
    }
    return finish_reply(progress) + finish_reply(out);
}

} // namespace

constinit const Adapter k_adapter{.is_sender = is_sender,
                                  .parse_event = parse_event,
                                  .format_reply = format_reply,
                                  .supports_ask = [](const Event&) { return true; }};

} // namespace gatehouse::clients::copilot
