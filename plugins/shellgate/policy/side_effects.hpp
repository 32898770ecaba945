// The side effects of text tools that depend on a script or on an operand's position, which no
// prefix or per-word regex in a preset can express.
#pragma once

#include <gatehouse/sdk/script.hpp>

namespace gatehouse::shellgate::policy {

/// Whether `command` is a call of sed, awk, uniq, date or hostname that may write a file, run a
/// program or change the system. A script that cannot be read may do so.
bool may_have_side_effects(const sdk::Command& command);

} // namespace gatehouse::shellgate::policy
