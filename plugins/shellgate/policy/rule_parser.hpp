// Parses the JSON of one layer into rules.
#pragma once

#include "policy/rule.hpp"

#include <gatehouse/sdk/value.hpp>

namespace gatehouse::shellgate::policy {

struct RuleError {
    std::uint32_t line = 0;
    std::string message;
};

struct ParsedRules {
    std::vector<PolicyRule> rules;
    /// One for each rule that was omitted or can never match.
    std::vector<RuleError> errors;
};

ParsedRules parse_rules(sdk::Value layer);
Decision parse_decision(sdk::Value word);
/// Returns a full description of what `rule` matches, to follow "allow" or "the rule for".
std::string describe_rule(const PolicyRule& rule);

} // namespace gatehouse::shellgate::policy
