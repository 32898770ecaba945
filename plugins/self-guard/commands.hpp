// Commands that change gatehouse without naming a file.
#pragma once

#include "client_facts.hpp"

#include <gatehouse/sdk/call.hpp>

namespace gatehouse::self_guard {

void watch_commands(const sdk::Check& check, const ClientFacts& facts);
/// Returns true if `command` only restores a loss that the session of `call` caused.
bool is_undo_of_session_loss(const sdk::Command& command, const sdk::Call& call);
/// Returns the impact of `command` on gatehouse, if any, as a phrase that completes "It would ...".
std::optional<std::string_view> find_command_impact(const sdk::Command& command,
                                                    const ClientFacts& facts);

} // namespace gatehouse::self_guard
