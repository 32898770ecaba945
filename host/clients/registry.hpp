// The list of clients, and the detection of an event's sender.
#pragma once

#include "clients/adapter.hpp"
#include "clients/descriptor.hpp"

namespace gatehouse::clients {

// NOLINTNEXTLINE(cppcoreguidelines-macro-usage)
#define GATEHOUSE_CLIENT(name)                                                                     \
    namespace name {                                                                               \
    extern const Adapter k_adapter;                                                                \
    extern const Client k_client;                                                                  \
    }
#include "clients/registry.def"
#undef GATEHOUSE_CLIENT

/// Returns every client, with Claude Code first.
std::span<const Client* const> get_clients();

/// Returns the sender of `payload`. Clients run each other's hooks, so the registration does not
/// identify it.
const Client& detect_client(HookPayload payload);

/// Returns whether `text` looks like a hook event of any client.
bool is_hook_event(std::string_view text);

/// Returns the reply to an event of which only `payload_prefix` is available, because of `cause`: a
/// refusal before a call, withheld output after one, and otherwise an empty string.
std::string format_unparsed_event_refusal(std::string_view payload_prefix, std::string_view cause);

} // namespace gatehouse::clients
