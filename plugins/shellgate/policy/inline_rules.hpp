// The `interpreters` rules, which apply to a command's inline Python and JavaScript.
#pragma once

#include "policy/match_collector.hpp"

namespace gatehouse::shellgate::policy {

/// Returns false if the command has inline code that could not be analyzed.
bool match_inline_code_rules(const RuleContext& context);

} // namespace gatehouse::shellgate::policy
