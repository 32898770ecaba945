#include "policy/command_rules.hpp"

#include "policy/restriction.hpp"
#include "policy/side_effects.hpp"

#include <gatehouse/kit/text.hpp>

#include <ranges>

namespace gatehouse::shellgate::policy {
namespace {

using WordList = std::vector<sdk::Word>;

/// Replaces whitespace inside a word, so `\S+` matches the whole word and no match starts in it.
constexpr char k_whitespace_placeholder = '\x01';
/// Replaces text that is unknown until run time. Only a regex that accepts any text matches it.
constexpr std::string_view k_unknown_text_placeholder = "\x01 /-\x01";

bool is_whitespace(char letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

std::string join_words(const WordList& words) {
    return kit::join(words | std::views::transform(&sdk::Word::text), " ");
}

/// Joins `words` with spaces, after masking the whitespace inside each word.
std::string join_masked_words(const WordList& words) {
    const auto mask_whitespace = [](const sdk::Word& word) {
        std::string text(word.text);
        std::ranges::replace_if(text, is_whitespace, k_whitespace_placeholder);
        return text;
    };
    return kit::join(words | std::views::transform(mask_whitespace), " ");
}

std::string join_worst_case_words(const WordList& words) {
    const auto format_word = [](const sdk::Word& word) {
        return kit::concat(word.known_prefix(), word.known ? "" : k_unknown_text_placeholder);
    };
    return kit::join(words | std::views::transform(format_word), " ");
}

MatchResult match_prefix(std::string_view prefix, const WordList& words) {
    MatchResult result = MatchResult::yes;
    auto word = words.begin();
    while (!prefix.empty()) {
        const std::string_view expected = kit::take_field(prefix, ' ');
        if (expected.empty()) {
            continue;
        }
        if (word == words.end()) {
            return MatchResult::no;
        }
        if (word->text != expected) {
            if (word->known || !expected.starts_with(word->known_prefix())) {
                return MatchResult::no;
            }
            if (word->many) {
                return MatchResult::maybe;
            }
            result = MatchResult::maybe;
        }
        ++word;
    }
    return result;
}

/// Removes each sequence of whole `words` that `regex` matches. False if a search is undecided.
bool strip_matching_words(const sdk::Call& call, const RuleRegex& regex, WordList& words) {
    const std::string text = join_masked_words(words);
    const auto is_word_boundary = [&](std::size_t index) {
        return index == 0 || index == text.size() || text[index] == ' ' || text[index - 1] == ' ';
    };
    std::vector<bool> stripped(text.size());
    for (std::size_t from = 0; from < text.size();) {
        const sdk::Search search = call.find(regex.pattern_id, text, from);
        if (search.undecided) {
            return false;
        }
        if (!search.found) {
            break;
        }
        if (search.begin < search.end && is_word_boundary(search.begin) &&
            is_word_boundary(search.end)) {
            std::fill_n(stripped.begin() + static_cast<std::ptrdiff_t>(search.begin),
                        search.end - search.begin, true);
            from = search.end;
        } else {
            const bool is_at_space = search.begin < text.size() && text[search.begin] == ' ';
            from = is_at_space ? search.begin + 1 : text.find(' ', search.begin);
        }
    }
    WordList kept;
    for (std::size_t index = 0; const sdk::Word& word : words) {
        if (!stripped[index]) {
            kept.push_back(word);
        }
        index += word.text.size() + 1;
    }
    words = std::move(kept);
    return true;
}

/// Matches one form of a command against the rules of one owner.
class CommandMatcher {
public:
    CommandMatcher(const RuleContext& context, OwnerId owner, WordList words, bool may_allow)
        : m_context(&context), m_owner(owner), m_words(std::move(words)), m_may_allow(may_allow) {}

    void match_rules() && {
        normalise_words();
        if (!m_words.empty()) {
            match_prefix_rules();
            match_check_rules();
        }
    }

private:
    const Policy& get_policy() const { return m_context->policy; }

    bool is_rule_applicable(const PolicyRule& rule) const {
        return get_policy().get_owner(rule) == m_owner &&
               (m_may_allow || rule.decision != Decision::allow);
    }

    void normalise_words() {
        const kit::PackedTable<PolicyRule> rules = get_policy().get_rule_table(RuleKind::normalise);
        for (std::size_t index = 0; index < rules.size(); ++index) {
            const PolicyRule rule = rules[index];
            const OwnerId owner = get_policy().get_owner(rule);
            if ((owner == k_user_owner || owner == m_owner) &&
                match_prefix(rule.subject, m_words) == MatchResult::yes) {
                for (const RuleRegex& regex : rule.regexes) {
                    if (!strip_matching_words(m_context->call, regex, m_words)) {
                        m_context->collector.add_match(rule, MatchResult::maybe);
                    }
                }
                return;
            }
        }
    }

    void match_prefix_rules() const {
        const kit::PackedTable<PolicyRule> rules = get_policy().get_rule_table(RuleKind::prefix);
        const auto get_rule_program = [&](std::size_t index) {
            return get_first_word(rules[index].subject);
        };
        RestrictionMatcher matcher(m_words);
        for (const std::size_t index : std::ranges::equal_range(
                 std::views::iota(0UZ, rules.size()), m_words.front().text, {}, get_rule_program)) {
            const PolicyRule rule = rules[index];
            if (is_rule_applicable(rule)) {
                m_context->collector.add_match(rule, match_prefix_rule(rule, matcher));
            }
        }
    }

    MatchResult match_prefix_rule(const PolicyRule& rule, RestrictionMatcher& matcher) const {
        const MatchResult result = match_prefix(rule.subject, m_words);
        if (rule.decision == Decision::allow) {
            const bool is_preset = !get_policy().origins[rule.origin_index].preset.empty();
            return make_match_result(result == MatchResult::yes &&
                                     !(is_preset && may_have_side_effects(m_context->command)));
        }
        if (result == MatchResult::yes) {
            return result;
        }
        // `git tag "$name"` could expand to `git tag -d`, but that is too unlikely for an ask rule.
        return rule.decision == Decision::deny
                   ? std::max(result, matcher.match_rule(rule))
                   : make_match_result(matcher.match_rule(rule) != MatchResult::no);
    }

    void match_check_rules() const {
        if (get_policy().get_rule_table(RuleKind::check).size() == 0) {
            return;
        }
        const sdk::Call& call = m_context->call;
        const std::string plain = join_words(m_words);
        const std::string masked = join_masked_words(m_words);
        const auto plain_matches = scan_single_line(call, plain);
        const auto masked_matches = masked == plain ? plain_matches : call.scan(masked);
        if (plain_matches.empty() && masked_matches.empty()) {
            return;
        }
        const bool known = std::ranges::all_of(m_words, &sdk::Word::known);
        const auto worst_case_matches =
            known ? plain_matches : scan_single_line(call, join_worst_case_words(m_words));
        get_policy().for_each_rule(RuleKind::check, [&](const PolicyRule& rule) {
            // A user's regex matches inside quoted words. A preset's regex respects word
            // boundaries.
            const bool matches_whole_words =
                !get_policy().origins[rule.origin_index].preset.empty();
            MatchResult result = get_regex_result(
                rule.regexes.front(), matches_whole_words ? masked_matches : plain_matches);
            if (rule.decision == Decision::allow) {
                result =
                    std::min(result, get_regex_result(rule.regexes.front(), worst_case_matches));
            }
            if (is_rule_applicable(rule)) {
                m_context->collector.add_match(rule, result, MatchPriority::scoped_allow);
            }
        });
    }

    const RuleContext* m_context;
    OwnerId m_owner;
    WordList m_words;
    bool m_may_allow;
};

} // namespace

void match_command_rules(const RuleContext& context) {
    WordList source_words = context.command.words;
    std::erase_if(source_words, [](const sdk::Word& word) { return word.text.empty(); });
    const std::string_view program = context.command.program();
    for (OwnerId owner = k_user_owner; owner < context.policy.fallbacks.size(); ++owner) {
        CommandMatcher(context, owner, source_words, true).match_rules();
        // A deny rule for make matches /usr/bin/make, but an allow rule for make does not match
        // ./make.
        if (!program.empty() && program != source_words.front().text) {
            WordList basename_words = source_words;
            basename_words.front() = {.text = program};
            CommandMatcher(context, owner, std::move(basename_words), false).match_rules();
        }
    }
}

std::vector<sdk::Match> scan_single_line(const sdk::Call& call, std::string_view text) {
    std::string line(text);
    std::ranges::replace_if(
        line, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
    return call.scan(line);
}

} // namespace gatehouse::shellgate::policy
