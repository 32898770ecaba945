// A fallback check: prevents Claude Code from reloading settings that disable gatehouse, regardless
// of how they were written. The event contains only the new text, so the previous state is recorded
// in advance.
#pragma once

#include "client_facts.hpp"

#include <gatehouse/sdk/call.hpp>

namespace gatehouse::self_guard {

/// Records the current content of `files` as accepted by the user.
void accept_settings(const sdk::Call& call, const ClientFacts& facts,
                     std::span<const std::string> files);
void evaluate_settings_reload(sdk::Call& call, const ClientFacts& facts);

} // namespace gatehouse::self_guard
