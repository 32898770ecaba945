// The rules that match a whole command: `normalise`, then the prefix and check rules.
#pragma once

#include "policy/match_collector.hpp"

namespace gatehouse::shellgate::policy {

void match_command_rules(const RuleContext& context);

/// Returns the regex matches in `text`, with its newlines replaced by spaces.
std::vector<sdk::Match> scan_single_line(const sdk::Call& call, std::string_view text);

} // namespace gatehouse::shellgate::policy
