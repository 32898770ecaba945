#include "clients/dialect.hpp"
#include "clients/registry.hpp"
#include "clients/tool_input.hpp"
#include "clients/tool_output.hpp"
#include "event/writes.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <array>

namespace gatehouse::clients::claude_code {
namespace {

constexpr std::string_view k_skill_event = "PreSkillShellCommand";
constexpr std::array k_tool_names{ToolNameMapping{"Monitor", "Bash"}};

/// A skill's shell command cannot wait for a prompt.
bool supports_ask(const Event& event) {
    return event.name != k_skill_event;
}

/// Returns the content of the first element `name` of `text`, or an empty string.
std::string_view find_element_text(std::string_view text, std::string_view name) {
    const std::string start_tag = kit::concat('<', name, '>');
    const std::size_t start = text.find(start_tag);
    text.remove_prefix(start == std::string_view::npos ? text.size() : start + start_tag.size());
    return kit::take_field(text, '<');
}

/// A Monitor's output lines arrive as notifications too, while its task is still running.
void parse_task_notification(Event& event) {
    event.phase = HookPhase::notification;
    if (kit::is_one_of(find_element_text(event.prompt, "status"),
                       {"completed", "failed", "killed", "stopped"})) {
        event.call_id = find_element_text(event.prompt, "tool-use-id");
    }
}

ToolOutput parse_tool_output(const Event& event, sdk::Value payload) {
    const sdk::Value response = payload["tool_response"];
    switch (event.phase) {
    case HookPhase::tool_failed: return {.value = payload["error"]};
    case HookPhase::notification:
        return {.value = payload["prompt"], .control = OutputControl::block};
    case HookPhase::after_tool:
        // The response to an edit has the file's text, but the model gets only a confirmation.
        return {.value = event.writes.empty() ? response : sdk::Value(),
                .control = OutputControl::replace,
                .full_output_path = event.command ? response["persistedOutputPath"].text() : "",
                .hidden_key = event.command ? "bashEditDiff" : ""};
    default: return {};
    }
}

bool is_sender(const HookPayload& /*payload*/) {
    return true;
}

Event parse_event(sdk::Value payload, kit::Arena& arena) {
    Event event = parse_common_fields("claude-code", payload);
    event.project = kit::get_environment_variable("CLAUDE_PROJECT_DIR");
    if (event.phase == HookPhase::user_prompt && event.prompt.starts_with("<task-notification>")) {
        parse_task_notification(event);
    } else if (event.phase == HookPhase::after_tool) {
        event.is_still_running =
            event.tool == "Monitor" || payload["tool_response"]["backgroundTaskId"].is_string();
    }
    event.can_ask =
        supports_ask(event) && kit::get_environment_variable("CLAUDE_CODE_SESSION_ATTENDED") != "0";
    // A Monitor call with no `command` opens a WebSocket, so it keeps its tool name for the tool
    // policy.
    const bool has_command = !event.tool_input["command"].text().empty();
    identify_tool(event, std::span(k_tool_names).first(has_command ? k_tool_names.size() : 0));
    if (auto write = parse_file_tool_write(event.tool, event.tool_input)) {
        event.writes.push_back(std::move(*write));
    } else if (event.phase == HookPhase::settings_changed) {
        const std::string_view path = payload["file_path"].text();
        event.writes.push_back(
            make_replace_write(path, arena.copy_string(kit::read_file(path).value_or(""))));
    }
    event.output = parse_tool_output(event, payload);
    return event;
}

bool is_blocked_prompt(const Event& event, const Reply& reply) {
    return event.phase == HookPhase::notification && is_blocking_reply(reply);
}

void write_specific_output(json::JsonWriter& out, const Event& event, const Reply& reply) {
    out.write_key("hookSpecificOutput")
        .open_map()
        .write_key("hookEventName")
        .write_string(event.name);
    if (event.phase == HookPhase::prompt_open) {
        out.write_key("decision")
            .open_map()
            .write_key("behavior")
            .write_string(reply.decision == Decision::allow ? "allow" : "deny");
        out.write_nonempty_member("message", reply.reason).close_container();
    } else if (is_blocked_prompt(event, reply)) {
        out.write_key("suppressOriginalPrompt").write_boolean(true);
    } else {
        out.write_nonempty_member("permissionDecision", get_decision_name(reply.decision));
        out.write_nonempty_member("permissionDecisionReason", reply.reason);
        out.write_nonempty_member("additionalContext", reply.context);
    }
    if (!reply.rewrites.empty()) {
        write_tool_input(out.write_key("updatedInput"), event, reply);
    }
    if (reply.output) {
        write_output_value(out.write_key("updatedToolOutput"), *reply.output);
    }
    out.close_container();
}

std::string format_reply(const Event& event, const Reply& reply) {
    if (event.name == k_skill_event && !reply.rewrites.empty()) {
        // Claude Code blocks a rewritten skill command, and an allow applies only to the rewritten
        // one.
        Reply reply_without_rewrites = reply;
        reply_without_rewrites.rewrites.clear();
        reply_without_rewrites.decision =
            is_blocking_reply(reply) ? reply.decision : Decision::none;
        return format_reply(event, reply_without_rewrites);
    }
    json::JsonWriter out;
    out.open_map().write_nonempty_member("systemMessage", reply.user_message);
    const bool is_settings_change = event.phase == HookPhase::settings_changed;
    if ((is_settings_change && is_blocking_reply(reply)) || is_blocked_prompt(event, reply)) {
        out.write_key("decision")
            .write_string("block")
            .write_key("reason")
            .write_string(reply.reason);
    }
    if (!is_settings_change && (reply.decision != Decision::none || !reply.context.empty() ||
                                !reply.rewrites.empty() || reply.output)) {
        write_specific_output(out, event, reply);
    }
    return finish_reply(out);
}

} // namespace

constinit const Adapter k_adapter{.is_sender = is_sender,
                                  .parse_event = parse_event,
                                  .format_reply = format_reply,
                                  .supports_ask = supports_ask};

} // namespace gatehouse::clients::claude_code
