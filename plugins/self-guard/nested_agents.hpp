// Commands that start another agent session in which gatehouse would not run.
#pragma once

#include "client_facts.hpp"

#include <gatehouse/sdk/call.hpp>

namespace gatehouse::self_guard {

/// Returns the option or variable with which `command` starts an unguarded session, if any.
std::optional<std::string> find_launch_switch(const sdk::Command& command, const ClientFacts& facts,
                                              const sdk::Call& call);

} // namespace gatehouse::self_guard
