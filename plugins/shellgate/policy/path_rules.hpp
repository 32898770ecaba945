// The `paths` rules, which apply to the files that any call reads or changes.
#pragma once

#include "policy/match_collector.hpp"

namespace gatehouse::shellgate::policy {

struct PathViolation {
    std::string path;
    std::string display_path;
    sdk::Index command_index;
    PolicyDecision result;
};

/// Returns the first violation of each rule.
std::vector<PathViolation> find_path_violations(const sdk::Call& call, const Policy& policy);

} // namespace gatehouse::shellgate::policy
