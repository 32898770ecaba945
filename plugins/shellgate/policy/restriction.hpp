// Matches a deny or ask prefix independently of the position of options.
#pragma once

#include "policy/command_line.hpp"
#include "policy/match_collector.hpp"

namespace gatehouse::shellgate::policy {

class RestrictionMatcher {
public:
    /// `words` is one command, and must outlive the matcher.
    explicit RestrictionMatcher(std::span<const sdk::Word> words);

    /// Returns whether the operands of `rule` are a prefix of the command's, and its options are a
    /// subset of the command's. A word that is unknown until run time may match a deny rule, but
    /// not an ask rule.
    MatchResult match_rule(const PolicyRule& rule);

private:
    std::span<const sdk::Word> m_words;
    bool m_has_unknown_word;
    bool m_has_option;
    /// Parsed on first use.
    std::optional<CommandLine> m_command_line;
};

} // namespace gatehouse::shellgate::policy
