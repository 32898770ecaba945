#include "policy/restriction.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::shellgate::policy {
namespace {

/// Compares one parsed rule with one parsed command.
struct RuleComparison {
    const CommandLine& rule;
    const CommandLine& command;
    bool matches_unknown_words;

    MatchResult match_word(std::string_view expected, const sdk::Word& word) const {
        if (word.known) {
            return make_match_result(word.text == expected);
        }
        return matches_unknown_words && expected.starts_with(word.known_prefix())
                   ? MatchResult::maybe
                   : MatchResult::no;
    }

    MatchResult match_option(const ParsedOption& expected, const ParsedOption& option,
                             bool ignores_value) const {
        if ((option.name != expected.name && option.alias != expected.alias) ||
            (option.is_global && !expected.is_global)) {
            return MatchResult::no;
        }
        const MatchResult name_result =
            option.may_be_value && option.source_text != expected.source_text ? MatchResult::maybe
                                                                              : MatchResult::yes;
        if (expected.value && !ignores_value) {
            return option.value
                       ? std::min(name_result, match_word(expected.value->text, *option.value))
                       : MatchResult::no;
        }
        return option.source_text.ends_with("=false") ? MatchResult::no : name_result;
    }

    MatchResult match_options(bool assumes_flags) const {
        const bool may_expand = matches_unknown_words && command.has_unknown_options;
        MatchResult result = MatchResult::yes;
        for (const ParsedOption& expected : rule.options) {
            MatchResult best_result = may_expand ? MatchResult::maybe : MatchResult::no;
            for (const ParsedOption& option : command.options) {
                best_result =
                    std::max(best_result,
                             match_option(expected, option, assumes_flags && expected.may_be_flag));
            }
            result = expected.is_alternative ? result : std::min(result, best_result);
        }
        return result;
    }

    /// Evaluates all interpretations of the ambiguous operands in one pass. `results[n]` is the
    /// best result of an interpretation that has matched the first n of `expected`.
    MatchResult match_operands(std::span<const std::string_view> expected) const {
        std::vector<MatchResult> results(expected.size() + 1, MatchResult::no);
        results.front() = MatchResult::yes;
        for (const auto& [word, may_be_value] : command.operands) {
            const bool is_wildcard = matches_unknown_words && !word.known;
            const bool is_optional = may_be_value || (is_wildcard && word.known_size == 0);
            for (std::size_t count = expected.size(); count-- > 0;) {
                const MatchResult result =
                    std::min({results[count], match_word(expected[count], word),
                              is_optional ? MatchResult::maybe : MatchResult::yes});
                MatchResult& target =
                    is_wildcard && word.many ? results.back() : results[count + 1];
                target = std::max(target, result);
                results[count] =
                    std::min(results[count], is_optional ? MatchResult::maybe : MatchResult::no);
            }
        }
        return results.back();
    }

    /// With `assumes_flags`, interprets the rule `x --a b` as a flag and an operand, not an option
    /// and its value.
    MatchResult match_interpretation(bool assumes_flags) const {
        std::vector<std::string_view> operands;
        for (const ParsedOperand& operand : rule.operands) {
            if (assumes_flags || !operand.may_be_value) {
                operands.push_back(operand.word.text);
            }
        }
        return std::min(match_operands(operands), match_options(assumes_flags));
    }
};

} // namespace

RestrictionMatcher::RestrictionMatcher(std::span<const sdk::Word> words)
    : m_words(words), m_has_unknown_word(!std::ranges::all_of(words, &sdk::Word::known)),
      m_has_option(std::ranges::any_of(
          words, [](const sdk::Word& word) { return word.text.starts_with('-'); })) {}

MatchResult RestrictionMatcher::match_rule(const PolicyRule& rule) {
    // Fast path: without an option, only the literal prefix can match.
    const bool matches_unknown_words = m_has_unknown_word && rule.decision == Decision::deny;
    if (!m_has_option && !matches_unknown_words) {
        return MatchResult::no;
    }
    std::string_view arguments = rule.subject;
    kit::take_field(arguments, ' ');
    const std::string_view subcommand = get_first_word(kit::trim(arguments));
    if (!matches_unknown_words && !subcommand.starts_with('-') &&
        !std::ranges::contains(m_words, subcommand, &sdk::Word::text)) {
        return MatchResult::no;
    }
    if (!m_command_line) {
        m_command_line = parse_command_line(m_words);
    }
    const CommandLine parsed_rule =
        parse_command_line(sdk::abi::each(kit::split(rule.subject, ' '), [](std::string_view text) {
            return sdk::Word{.text = text};
        }));
    const RuleComparison comparison{parsed_rule, *m_command_line, matches_unknown_words};
    const MatchResult result = comparison.match_interpretation(false);
    const bool is_ambiguous = std::ranges::any_of(parsed_rule.options, &ParsedOption::may_be_flag);
    return result == MatchResult::no && is_ambiguous
               ? std::min(comparison.match_interpretation(true), MatchResult::maybe)
               : result;
}

} // namespace gatehouse::shellgate::policy
