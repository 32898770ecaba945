#include "matcher.hpp"

#include "targets/target.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::command_rules {
namespace {

using sdk::Word;
using Words = std::span<const Word>;

/// `maybe` assumes the value of an unknown word. Ordered, so that std::max is disjunction.
enum class Truth : std::uint8_t { no, maybe, yes };

/// A match may rest on one assumption. With two, `docker $COMMAND $NAME` would match most rules.
Truth conjoin(Truth left, Truth right) {
    return left == Truth::maybe && right == Truth::maybe ? Truth::no : std::min(left, right);
}

Truth to_truth(bool value) {
    return value ? Truth::yes : Truth::no;
}

/// Ignores case.
bool matches_globs(const GlobSet& globs, std::string_view text) {
    const std::string lower_text = kit::to_lowercase(text);
    const auto matches = [&](std::string_view glob) {
        return kit::glob_matches(kit::to_lowercase(glob), lower_text);
    };
    return std::ranges::any_of(globs.include, matches) &&
           std::ranges::none_of(globs.exclude, matches);
}

Truth match_word(const GlobSet& globs, const Word& word) {
    if (word.known) {
        return to_truth(matches_globs(globs, word.text));
    }
    const std::string prefix = kit::to_lowercase(word.known_prefix());
    const auto is_compatible = [&](std::string_view glob) {
        const std::string literal = kit::to_lowercase(get_literal_prefix(glob));
        return literal.starts_with(prefix) ||
               (literal.size() < glob.size() && prefix.starts_with(literal));
    };
    // In `repos/$OWNER/$NAME/issues` the literal text decides, and each variable is one segment.
    if (word.text.contains('/') && !word.text.contains("$(") && !prefix.empty()) {
        return to_truth(matches_globs(globs, word.text));
    }
    if (globs.exclude.empty() && std::ranges::contains(globs.include, "*")) {
        return Truth::yes;
    }
    return std::ranges::any_of(globs.include, is_compatible) ? Truth::maybe : Truth::no;
}

Truth match_any_word(const GlobSet& globs, Words words) {
    Truth result = Truth::no;
    for (const Word& word : words) {
        result = std::max(result, match_word(globs, word));
    }
    return result;
}

/// Whether `word` is a variable whose name has a part that starts with one of `prefixes`.
bool has_variable_name(const Word& word, std::initializer_list<std::string_view> prefixes) {
    if (word.known || word.known_size > 0 || word.producer) {
        return false;
    }
    std::string name = kit::to_lowercase(word.text);
    std::ranges::replace_if(name, [](char mark) { return mark == '$' || mark == '{'; }, '_');
    return std::ranges::any_of(
        prefixes, [&](std::string_view prefix) { return name.contains(kit::concat('_', prefix)); });
}

bool is_argument_list(const Word& word) {
    return has_variable_name(word, {"@", "*", "arg", "flag", "opt"}) ||
           (!word.known && word.known_size == 0 && word.text.contains("[@]"));
}

/// Whether an unknown `word` may be a command's verb. After `**` the position does not tell a verb
/// from the operand in `gcloud sql instances failover $NAME`, so only the variable's name can.
bool may_be_verb(const Word& word, bool follows_gap) {
    if (word.known_size > 0 || is_argument_list(word) ||
        has_variable_name(word, {"action", "verb", "op", "cmd", "command", "subcommand"})) {
        return true;
    }
    return !follows_gap && !has_variable_name(word, {"file", "dir", "path", "script", "task",
                                                     "test", "name", "target"});
}

struct SubcommandMatch {
    Truth truth = Truth::no;
    std::size_t length = 0;
};

/// Matches a rule's subcommand against the leading operands.
class SubcommandMatcher {
public:
    SubcommandMatcher(Words operands, const GlobSet& safe_verbs, bool has_gap)
        : m_operands(operands.first(std::min(operands.size(), k_max_subcommand_length))),
          m_safe_verbs(&safe_verbs), m_has_gap(has_gap) {}

    SubcommandMatch match(std::span<const GlobSet> tokens, std::size_t index = 0) const {
        if (tokens.empty()) {
            return {.truth = Truth::yes, .length = index};
        }
        if (index == m_operands.size()) {
            return {};
        }
        const Word& word = m_operands[index];
        const bool is_gap = is_operand_gap(tokens.front());
        SubcommandMatch result =
            is_gap ? match(tokens.subspan(1), index) : match_token(tokens, index);
        // An unknown word may expand to options alone, as in `kubectl $FLAGS delete`.
        const bool can_skip = is_gap ? !is_safe_verb(word) : !word.known && word.known_size == 0;
        if (result.truth != Truth::yes && can_skip) {
            const SubcommandMatch skipped = match(tokens, index + 1);
            result = skipped.truth == Truth::no ? result : skipped;
        }
        return result;
    }

private:
    /// No tool nests its commands deeper, and the limit bounds the backtracking.
    static constexpr std::size_t k_max_subcommand_length = 10;

    bool is_safe_verb(const Word& word) const {
        return word.known && matches_globs(*m_safe_verbs, word.text);
    }

    SubcommandMatch match_token(std::span<const GlobSet> tokens, std::size_t index) const {
        const Word& word = m_operands[index];
        const Truth truth = match_word(tokens.front(), word);
        if (truth == Truth::no ||
            (truth == Truth::maybe && tokens.size() == 1 && !may_be_verb(word, m_has_gap))) {
            return {};
        }
        // In `kubectl $FLAGS get pods` the verb is the next word.
        if (truth == Truth::maybe && index + 1 < m_operands.size() &&
            (is_argument_list(word) || is_safe_verb(m_operands[index + 1]))) {
            return {};
        }
        const SubcommandMatch rest = match(tokens.subspan(1), index + 1);
        return {.truth = conjoin(truth, rest.truth), .length = rest.length};
    }

    Words m_operands;
    const GlobSet* m_safe_verbs;
    bool m_has_gap;
};

Truth match_declared_option(const OptionTest& test, const Invocation& invocation) {
    Truth result = Truth::no;
    for (const kit::ParsedOption& option : invocation.find_options(test.names)) {
        if (!test.values.include.empty()) {
            result =
                std::max(result, option.value ? match_word(test.values, *option.value) : Truth::no);
        } else if (option.value && !option.value->known) {
            result = Truth::maybe;
        } else {
            const std::string value = kit::to_lowercase(option.value.value_or(Word{}).text);
            result = to_truth(!option.negated && !kit::is_one_of(value, {"false", "0", "none"}));
        }
    }
    return result;
}

/// Whether a word that is unknown until run time may expand to one of `test.names`.
bool may_hide_option(const OptionTest& test, const Rule& rule,
                     const kit::ParsedArguments& arguments) {
    const auto is_partial_name = [&](const Word& word) {
        return !word.known && std::ranges::any_of(test.names, [&](std::string_view name) {
            return name.starts_with(word.known_prefix());
        });
    };
    const auto may_be_option = [&](const Word& word) {
        return is_partial_name(word) && (!rule.takes_operands || is_argument_list(word));
    };
    const Words operands =
        Words(arguments.operands)
            .first(arguments.separator_index.value_or(arguments.operands.size()));
    return std::ranges::any_of(arguments.unrecognised, is_partial_name) ||
           std::ranges::any_of(operands, may_be_option);
}

Truth match_options(const RuleFile& file, const Rule& rule, const Invocation& invocation) {
    const auto is_present = [&](const OptionTest& test) {
        return match_declared_option(test, invocation) == Truth::yes;
    };
    if (invocation.get_arguments().has_option("help") ||
        std::ranges::any_of(file.without, is_present) ||
        std::ranges::any_of(rule.without, is_present)) {
        return Truth::no;
    }
    Truth result = Truth::yes;
    for (const OptionTest& test : rule.with) {
        const bool hidden = may_hide_option(test, rule, invocation.get_arguments());
        result = conjoin(result, std::max(match_declared_option(test, invocation),
                                          hidden ? Truth::maybe : Truth::no));
    }
    return result;
}

std::string join_words(Words words) {
    return kit::join(sdk::abi::each(words, [](const Word& word) { return word.text; }), " ");
}

/// Returns the commands of the pipeline that ends at `index`, joined by ` | `.
std::string format_pipeline(const sdk::Script& script, sdk::Index index) {
    std::vector<std::string> stages;
    for (; index; index = script.commands.at(*index).piped_from) {
        const sdk::Command& command = script.commands.at(*index);
        stages.push_back(kit::concat(command.program(), ' ', join_words(command.arguments())));
    }
    std::ranges::reverse(stages);
    return kit::join(stages, " | ");
}

/// Whether a command or pipeline that matches `globs` prints the operands, through `$(…)` or
/// `xargs`.
bool has_producer(const GlobSet& globs, const Invocation& invocation, Words operands) {
    const sdk::Script& script = invocation.get_call().script();
    const auto& commands = script.commands;
    const auto matches = [&](sdk::Index index) {
        return index && matches_globs(globs, format_pipeline(script, index));
    };
    const sdk::Index parent = invocation.get_command().parent;
    return std::ranges::any_of(operands, matches, &Word::producer) ||
           (parent && commands.at(*parent).program() == "xargs" &&
            matches(commands.at(*parent).piped_from));
}

/// Unlike in other globs, `*` in `rule.paths` does not match a slash.
bool has_matching_path(const Rule& rule, const Invocation& invocation, Words operands) {
    const auto globs = sdk::abi::each(
        rule.paths, [&](std::string_view glob) { return invocation.resolve_path(glob); });
    return std::ranges::any_of(operands, [&](const Word& word) {
        const std::string path = word.known ? invocation.resolve_path(word.text) : "";
        return !path.empty() && std::ranges::any_of(globs, [&](std::string_view glob) {
            return std::ranges::count(glob, '/') == std::ranges::count(path, '/') &&
                   kit::glob_matches(glob, path);
        });
    });
}

bool matches_environment(const Rule& rule, const Invocation& invocation) {
    const sdk::Command& command = invocation.get_command();
    const auto matches_variable = [&](const InputTest& test) {
        const auto setting = invocation.find_setting({}, {test.key});
        return setting && matches_globs(test.values, setting->value);
    };
    return (!rule.with_input || command.piped_from || command.input) &&
           (rule.variables.empty() || std::ranges::any_of(rule.variables, matches_variable));
}

Truth match_operands(const Rule& rule, const Invocation& invocation, Words operands) {
    if (match_any_word(rule.without_operands, operands) == Truth::yes ||
        (!rule.operands_from.include.empty() &&
         !has_producer(rule.operands_from, invocation, operands)) ||
        (!rule.paths.empty() && !has_matching_path(rule, invocation, operands)) ||
        (!rule.command_line.include.empty() &&
         !matches_globs(rule.command_line, join_words(invocation.get_command().arguments())))) {
        return Truth::no;
    }
    Truth result = Truth::yes;
    for (const GlobSet& globs : rule.operands) {
        result = conjoin(result, match_any_word(globs, operands));
    }
    if (!rule.kinds.include.empty()) {
        const std::vector<std::string> kinds = list_resource_kinds(invocation, operands);
        const auto words = sdk::abi::each(kinds, [](const std::string& kind) {
            return Word{.text = kind, .known = !kind.starts_with('$')};
        });
        result = conjoin(result, match_any_word(rule.kinds, words));
    }
    return result;
}

} // namespace

bool has_program(const Rule& rule, std::string_view program) {
    return std::ranges::any_of(
        rule.programs, [&](std::string_view glob) { return kit::glob_matches(glob, program); });
}

std::optional<RuleMatch> match_command(const RuleFile& file, const Rule& rule,
                                       const Invocation& invocation) {
    if (!matches_environment(rule, invocation)) {
        return std::nullopt;
    }
    const Truth options = match_options(file, rule, invocation);
    const Words operands = invocation.get_arguments().operands;
    std::optional<RuleMatch> best;
    for (const auto& tokens : rule.subcommands) {
        const auto [truth, length] = SubcommandMatcher(operands, file.safe_verbs,
                                                       std::ranges::any_of(tokens, is_operand_gap))
                                         .match(tokens);
        Truth result = conjoin(options, truth);
        if (result != Truth::no) {
            result = conjoin(result, match_operands(rule, invocation, operands.subspan(length)));
        }
        if (result != Truth::no && !(best && best->certain)) {
            best = RuleMatch{.subcommand_length = length, .certain = result == Truth::yes};
        }
    }
    return best;
}

bool matches_tool(const Rule& rule, std::string_view tool, sdk::Value input) {
    return matches_globs(rule.tool, tool) &&
           std::ranges::all_of(rule.input, [&](const InputTest& test) {
               const sdk::Value value = input[test.key];
               return std::ranges::any_of(
                   value.is_scalar() ? Strings{value.text()} : value.strings(),
                   [&](std::string_view text) { return matches_globs(test.values, text); });
           });
}

} // namespace gatehouse::command_rules
