#pragma once

#include "engine/analyzed_event.hpp"

namespace gatehouse::hook {

/// Returns true if `packed_rules`, the plan's read-only rules, show that `call` changes no file.
bool is_read_only_call(const AnalyzedEvent& call, std::string_view packed_rules);

} // namespace gatehouse::hook
