#pragma once

#include "invocation.hpp"

namespace gatehouse::command_rules {

struct RuleMatch {
    /// How many leading operands the rule's `subcommand` covers.
    std::size_t subcommand_length = 0;
    /// False if the match depends on a word that is unknown until run time.
    bool certain = true;
};

bool has_program(const Rule& rule, std::string_view program);
std::optional<RuleMatch> match_command(const RuleFile& file, const Rule& rule,
                                       const Invocation& invocation);
bool matches_tool(const Rule& rule, std::string_view tool, sdk::Value input);

} // namespace gatehouse::command_rules
