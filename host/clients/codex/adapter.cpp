// Codex runs the call if it rejects the reply: `ask`, `allow` without new input, or an unknown key.
#include "clients/dialect.hpp"
#include "clients/registry.hpp"
#include "clients/tool_output.hpp"
#include "event/patch.hpp"

#include <gatehouse/kit/paths.hpp>

#include <array>

namespace gatehouse::clients::codex {
namespace {

constexpr std::array k_tool_names{
    ToolNameMapping{"apply_patch", "Edit"},
    ToolNameMapping{"spawn_agent", "Agent"},
    ToolNameMapping{"update_plan", "TodoWrite"},
    ToolNameMapping{"view_image", "Read"},
};

std::string_view find_original_home(sdk::Value payload) {
    const std::string_view transcript = payload["transcript_path"].text();
    const std::size_t end = transcript.rfind("/.codex/sessions/");
    const bool is_default = kit::get_environment_variable(k_client.directory_variable).empty();
    return is_default && end != std::string_view::npos ? transcript.substr(0, end) : "";
}

bool is_sender(const HookPayload& payload) {
    return payload.has_key("turn_id") ||
           kit::get_base_name(payload.value["transcript_path"].text()).starts_with("rollout-");
}

Event parse_event(sdk::Value payload, kit::Arena& arena) {
    Event event = parse_common_fields("codex", payload);
    if (event.phase == HookPhase::prompt_open) {
        return {};
    }
    if (event.tool == "apply_patch") {
        event.writes = parse_patch(event.tool_input["command"].text(), arena);
    }
    event.is_still_running = event.name == "Interrupt";
    event.is_review_only = payload["review_only"].boolean() == true;
    event.is_remote = payload["tool_target_is_remote"].boolean() == true;
    identify_tool(event, k_tool_names);
    if (event.phase == HookPhase::after_tool) {
        event.output = {.value = payload["tool_response"], .control = OutputControl::replace};
    }
    return event;
}

/// A block is the only replacement that also keeps the original from a script in code mode.
void write_replaced_output(json::JsonWriter& out, const Event& event,
                           const OutputReplacement& output) {
    out.write_key("decision").write_string("block").write_key("reason");
    if (event.output.value["structuredContent"].is_null()) {
        write_output_text(out, output, k_replaced_output_heading);
    } else {
        write_output_text(out, {.escaped_text = json::escape_string(output.json)},
                          k_replaced_output_heading);
    }
}

std::string format_reply(const Event& event, const Reply& reply) {
    json::JsonWriter out;
    out.open_map().write_nonempty_member("systemMessage", reply.user_message);
    if (write_turn_end_note(out, event, reply)) {
        return finish_reply(out);
    }
    if (reply.output) {
        write_replaced_output(out, event, *reply.output);
    }
    if (is_blocking_reply(reply) || !reply.rewrites.empty() || !reply.context.empty()) {
        out.write_key("hookSpecificOutput")
            .open_map()
            .write_key("hookEventName")
            .write_string(event.name);
        if (is_blocking_reply(reply)) {
            out.write_key("permissionDecision").write_string("deny");
            out.write_key("permissionDecisionReason").write_string(get_denial_reason(reply));
        } else if (!reply.rewrites.empty()) {
            // `allow` is only required for `updatedInput`; Codex still runs its approval step.
            write_tool_input(
                out.write_key("permissionDecision").write_string("allow").write_key("updatedInput"),
                event, reply);
        }
        out.write_nonempty_member("additionalContext", reply.context).close_container();
    }
    return finish_reply(out);
}

} // namespace

constinit const Adapter k_adapter{.is_sender = is_sender,
                                  .parse_event = parse_event,
                                  .format_reply = format_reply,
                                  .supports_ask = [](const Event&) { return false; },
                                  .find_original_home = find_original_home};

} // namespace gatehouse::clients::codex
