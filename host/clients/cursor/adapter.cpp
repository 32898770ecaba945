// Cursor sends the same payloads to its own hooks and to those that it imports from Claude Code's
// settings. It does not enforce `ask`, and runs a call whose hook times out after a period that it
// does not document, so a hold neither prompts nor waits.
#include "clients/dialect.hpp"
#include "clients/registration_check.hpp"
#include "clients/registry.hpp"
#include "clients/tool_input.hpp"
#include "clients/tool_output.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>

namespace gatehouse::clients::cursor {
namespace {

struct EventDefinition {
    std::string_view name;
    HookPhase phase;
    /// The tool of an event that has the tool's input at its top level.
    std::string_view tool{};
};

constexpr std::array k_events{
    EventDefinition{"preToolUse", HookPhase::before_tool},
    EventDefinition{"postToolUse", HookPhase::after_tool},
    EventDefinition{"postToolUseFailure", HookPhase::tool_failed},
    EventDefinition{"beforeShellExecution", HookPhase::before_tool, "Shell"},
    EventDefinition{"afterShellExecution", HookPhase::after_tool, "Shell"},
    EventDefinition{"sessionStart", HookPhase::start},
    EventDefinition{"beforeSubmitPrompt", HookPhase::user_prompt},
    EventDefinition{"stop", HookPhase::turn_end},
    EventDefinition{"sessionEnd", HookPhase::interrupt},
};

constexpr std::array k_tool_names{
    ToolNameMapping{"Shell", "Bash"},
    ToolNameMapping{"StrReplace", "Edit"},
    ToolNameMapping{"Task", "Agent"},
};

constexpr std::string_view k_mcp_prefix = "MCP:";

/// Returns the workspace root that contains `path`, or else the first one.
std::string_view find_workspace_root(sdk::Value roots, std::string_view path) {
    const std::vector<std::string_view> directories = roots.strings();
    const auto root = std::ranges::find_if(directories, [&](std::string_view directory) {
        return kit::is_in_directory(path, directory);
    });
    if (root != directories.end()) {
        return *root;
    }
    return directories.empty() ? "" : directories.front();
}

/// Cursor encodes a result as JSON in a string, and lets a hook replace only an MCP tool's.
ToolOutput parse_tool_output(sdk::Value payload, kit::Arena& arena) {
    const sdk::Value output = payload["tool_output"];
    const sdk::Value value = decode_json_object(output, arena);
    const bool is_mcp_result =
        payload["tool_name"].text().starts_with(k_mcp_prefix) && value.is_map();
    return {.value = output.is_null() ? payload["error_message"] : value,
            .control = is_mcp_result ? OutputControl::replace : OutputControl::none};
}

void parse_tool_call(Event& event, kit::Arena& arena) {
    if (event.tool.starts_with(k_mcp_prefix)) {
        // The event does not name the server.
        event.tool =
            arena.copy_string(kit::concat("mcp__cursor__", event.tool.substr(k_mcp_prefix.size())));
    }
    event.tool_input = decode_json_object(event.tool_input, arena);
    identify_tool(event, k_tool_names);
    const sdk::Value input = event.tool_input;
    const std::string_view path = find_first_string(input, {"file_path", "path"});
    if (event.tool == "Delete") {
        event.writes.push_back({.kind = sdk::Write::Kind::remove, .path = path, .exact = true});
    } else if (auto write = parse_file_tool_write(event.tool, input)) {
        write->path = path;
        write->added = find_first_string(input, {"content", "contents"});
        event.writes.push_back(std::move(*write));
    }
    set_command_directory(event, find_first_string(input, {"working_directory", "cwd"}), arena);
}

bool is_sender(const HookPayload& payload) {
    return payload.has_key("cursor_version") ||
           (payload.has_key("conversation_id") && payload.has_key("generation_id"));
}

Event parse_event(sdk::Value payload, kit::Arena& arena) {
    Event event = parse_common_fields("cursor", payload);
    const auto* const definition = std::ranges::find(k_events, event.name, &EventDefinition::name);
    if (definition == k_events.end() || is_duplicate_invocation(k_client, event.name)) {
        return {};
    }
    event.phase = definition->phase;
    event.session = find_first_string(payload, {"conversation_id", "session_id"});
    event.project = find_workspace_root(payload["workspace_roots"], event.directory);
    event.directory = event.directory.empty() ? event.project : event.directory;
    if (!definition->tool.empty()) {
        event.tool = definition->tool;
        event.tool_input = payload;
    }
    parse_turn_fields(event, payload);
    parse_tool_call(event, arena);
    event.output = parse_tool_output(payload, arena);
    event.can_wait = false;
    event.can_notify_user = false;
    // Only the first stop of a completed turn may start another turn.
    event.can_notify_agent = event.name == "postToolUse" ||
                             (event.name == "stop" && payload["status"].text() == "completed" &&
                              kit::is_one_of(payload["loop_count"].text(), {"", "0"}));
    return event;
}

std::string format_reply(const Event& event, const Reply& reply) {
    json::JsonWriter out;
    out.open_map();
    if (event.phase == HookPhase::turn_end) {
        out.write_nonempty_member("followup_message", reply.context);
    } else if (event.phase == HookPhase::start || event.phase == HookPhase::after_tool) {
        out.write_nonempty_member("additional_context", reply.context);
        if (reply.output) {
            write_output_value(out.write_key("updated_mcp_tool_output"), *reply.output);
        }
    } else if (is_blocking_reply(reply)) {
        out.write_key("permission").write_string("deny");
        out.write_key("user_message").write_string(get_denial_reason(reply));
        out.write_key("agent_message").write_string(get_denial_reason(reply));
    } else if (reply.decision == Decision::allow) {
        // A reply needs a `permission`, so a rewrite without an allow cannot be sent.
        out.write_key("permission").write_string("allow");
        if (!reply.rewrites.empty()) {
            write_tool_input(out.write_key("updated_input"), event, reply);
        }
    }
    return finish_reply(out);
}

} // namespace

constinit const Adapter k_adapter{.is_sender = is_sender,
                                  .parse_event = parse_event,
                                  .format_reply = format_reply,
                                  .supports_ask = [](const Event&) { return false; }};

} // namespace gatehouse::clients::cursor
