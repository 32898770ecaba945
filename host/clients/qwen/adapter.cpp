// Qwen Code stops a hook after 60 seconds, whatever its timeout, so a hold never waits here. It
// turns `ask` into a denial when it cannot prompt.
#include "clients/dialect.hpp"
#include "clients/registry.hpp"
#include "clients/tool_input.hpp"
#include "clients/tool_output.hpp"

#include <array>

namespace gatehouse::clients::qwen {
namespace {

constexpr std::array k_tool_names{
    ToolNameMapping{"run_shell_command", "Bash"},
    ToolNameMapping{"monitor", "Bash"},
    ToolNameMapping{"edit", "Edit"},
    ToolNameMapping{"write_file", "Write"},
    ToolNameMapping{"notebook_edit", "NotebookEdit"},
    ToolNameMapping{"read_file", "Read"},
    ToolNameMapping{"glob", "Glob"},
    ToolNameMapping{"list_directory", "Glob"},
    ToolNameMapping{"grep_search", "Grep"},
    ToolNameMapping{"web_fetch", "WebFetch"},
    ToolNameMapping{"web_search", "WebSearch"},
    ToolNameMapping{"todo_write", "TodoWrite"},
    ToolNameMapping{"agent", "Agent"},
    ToolNameMapping{"skill", "Skill"},
    ToolNameMapping{"ask_user_question", "AskUserQuestion"},
    ToolNameMapping{"exit_worktree", "ExitWorktree"},
};

bool is_sender(const HookPayload& payload) {
    return payload.has_key("permission_mode") && payload.has_key("timestamp");
}

Event parse_event(sdk::Value payload, kit::Arena& arena) {
    Event event = parse_common_fields("qwen", payload);
    if (event.phase == HookPhase::prompt_open) {
        return {};
    }
    event.can_ask = true;
    event.can_wait = false;
    event.can_notify_user = event.phase == HookPhase::turn_end;
    if (event.phase == HookPhase::after_tool) {
        event.is_still_running =
            event.tool == "monitor" || event.tool_input["is_background"].boolean() == true;
        event.output = {.value = payload["tool_response"]["llmContent"],
                        .control = OutputControl::replace};
    } else if (event.phase == HookPhase::tool_failed) {
        event.output = {.value = payload["error"]};
    }
    identify_tool(event, k_tool_names);
    if (auto write = parse_file_tool_write(event.tool, event.tool_input)) {
        event.writes.push_back(std::move(*write));
    }
    set_command_directory(event, event.tool_input["directory"].text(), arena);
    return event;
}

std::string format_reply(const Event& event, const Reply& reply) {
    json::JsonWriter out;
    out.open_map().write_nonempty_member("systemMessage", reply.user_message);
    if (write_turn_end_note(out, event, reply) ||
        (!is_blocking_reply(reply) && reply.context.empty() && reply.rewrites.empty() &&
         !reply.output)) {
        return finish_reply(out);
    }
    out.write_key("hookSpecificOutput").open_map();
    out.write_key("hookEventName").write_string(event.name);
    if (is_blocking_reply(reply)) {
        out.write_key("permissionDecision").write_string(get_decision_name(reply.decision));
        out.write_key("permissionDecisionReason").write_string(get_denial_reason(reply));
    }
    if (!reply.rewrites.empty()) {
        write_tool_input(out.write_key("updatedInput"), event, reply);
    }
    if (reply.output) {
        out.write_key("updatedToolOutput").open_map();
        write_output_value(out.write_key("llmContent"), *reply.output);
        out.close_container();
    }
    out.write_nonempty_member("additionalContext", reply.context).close_container();
    return finish_reply(out);
}

} // namespace

constinit const Adapter k_adapter{.is_sender = is_sender,
                                  .parse_event = parse_event,
                                  .format_reply = format_reply,
                                  .supports_ask = [](const Event&) { return true; }};

} // namespace gatehouse::clients::qwen
