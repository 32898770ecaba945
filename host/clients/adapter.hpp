// Converts between one client's JSON and the host's `Event` and `Reply` types.
#pragma once

#include "event/event.hpp"

namespace gatehouse::clients {

/// A client's event: either the parsed `value`, or a prefix or all of its `unparsed_text`.
struct HookPayload {
    sdk::Value value{};
    std::string_view unparsed_text{};

    bool has_key(std::string_view key) const;
};

/// The conversion functions of one client. `format_reply` returns the hook's complete output, which
/// may be empty.
struct Adapter {
    /// Returns whether this client sent `payload`, assuming that no later client in the registry
    /// did.
    bool (*is_sender)(const HookPayload& payload);
    /// Returns an event with HookPhase::other if `payload` is not an event.
    Event (*parse_event)(sdk::Value payload, kit::Arena& arena);
    std::string (*format_reply)(const Event& event, const Reply& reply);
    /// Returns whether Decision::ask opens a prompt in an interactive session. If not, it is
    /// formatted as a denial.
    bool (*supports_ask)(const Event& event);
    /// For a client whose dotenv file can override HOME: returns HOME at the client's startup, or
    /// an empty string if `payload` does not contain it.
    std::string_view (*find_original_home)(sdk::Value payload) = nullptr;
};

} // namespace gatehouse::clients
