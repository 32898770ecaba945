// Dotenv files are edited frequently, so only the addition of a control variable is held. The hook
// ignores such a variable, so a write with an unknown result can be allowed.
#pragma once

#include "changes.hpp"

namespace gatehouse::self_guard {

/// Returns the assignments of control variables that `change` adds to a dotenv file. If its result
/// is unknown, returns those that appear in the text of `call` or in the files that it copies.
std::vector<std::string> find_added_variables(const ProtectedFileChange& change,
                                              const ClientFacts& facts, const sdk::Call& call);

} // namespace gatehouse::self_guard
