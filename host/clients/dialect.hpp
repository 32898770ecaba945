// Payload and reply handling shared by the clients, most of which use a variant of Claude Code's
// format.
#pragma once

#include "event/event.hpp"
#include "support/json/writer.hpp"

namespace gatehouse::clients {

/// Maps a client's native tool name to Claude Code's name.
struct ToolNameMapping {
    std::string_view native_name;
    std::string_view canonical_name;
};

/// Returns an event with the fields that `payload` has under Claude Code's keys, and the phase
/// derived from the event name.
Event parse_common_fields(std::string_view client, sdk::Value payload);

/// Sets the fields of `event` that belong to a prompt, the end of a turn or an interrupt.
void parse_turn_fields(Event& event, sdk::Value payload);

/// Maps `event.tool` to Claude Code's name using `names`, and sets `event.command` for a shell
/// tool or `event.read_command` for one that reads.
void identify_tool(Event& event, std::span<const ToolNameMapping> names);

/// Returns "allow", "ask" or "deny", or an empty string for Decision::none.
std::string_view get_decision_name(Decision decision);

/// Returns whether `reply` blocks the call on a client that does not support Decision::ask.
inline bool is_blocking_reply(const Reply& reply) {
    return reply.decision >= Decision::ask;
}

/// Returns `reply.reason`, or a default if it is empty: some clients run a call that is denied
/// without a reason.
std::string_view get_denial_reason(const Reply& reply);

/// Writes `event.tool_input` to `out`, with `reply.rewrites` applied.
void write_tool_input(json::JsonWriter& out, const Event& event, const Reply& reply);

/// At the end of a turn, writes `reply.context` as the reason to continue, which is the only route
/// to the model in most clients. Returns false if it wrote nothing.
bool write_turn_end_note(json::JsonWriter& out, const Event& event, const Reply& reply);

/// Closes the open map of `out` and returns the JSON as one line, or an empty string if the map is
/// empty.
std::string finish_reply(json::JsonWriter& out);

} // namespace gatehouse::clients
