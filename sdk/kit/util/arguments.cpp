#include <gatehouse/kit/arguments.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <ranges>

namespace gatehouse::kit {
namespace {

struct OptionAlias {
    std::string_view text;
    std::string_view name;
    bool needs_value = false;
    bool takes_value = false;
};

std::vector<OptionAlias> parse_option_aliases(std::string_view options) {
    std::vector<OptionAlias> aliases;
    for (std::string_view option : split(options, ' ')) {
        const bool needs_value = option.ends_with('=');
        const bool takes_value = needs_value || (option.size() > 1 && option.ends_with('?'));
        option.remove_suffix(takes_value ? 1 : 0);
        const auto texts = split(option, '|');
        for (const std::string_view text : texts) {
            aliases.push_back({.text = text,
                               .name = texts.back(),
                               .needs_value = needs_value,
                               .takes_value = takes_value});
        }
    }
    return aliases;
}

class ArgumentParser {
public:
    ArgumentParser(std::span<const sdk::Word> words, const OptionGrammar& grammar)
        : m_remaining_words(words), m_grammar(&grammar),
          m_aliases(parse_option_aliases(grammar.options)) {}

    ParsedArguments parse_words() && {
        while (const auto word = take_word()) {
            if (word->is("--")) {
                m_result.separator_index = m_result.operands.size();
                break;
            }
            if (word->known_prefix().starts_with("--")) {
                parse_long_option(*word);
            } else if (word->known_prefix().starts_with('-') && word->text.size() > 1) {
                parse_short_options(*word);
            } else {
                m_result.operands.push_back(*word);
                if (m_grammar->stop_at_operand) {
                    break;
                }
            }
        }
        m_result.operands.append_range(m_remaining_words);
        return std::move(m_result);
    }

private:
    std::optional<sdk::Word> take_word() {
        if (m_remaining_words.empty()) {
            return std::nullopt;
        }
        return std::exchange(m_remaining_words, m_remaining_words.subspan(1)).front();
    }

    const OptionAlias* find_exact_alias(std::string_view text) const {
        const auto found = std::ranges::find(m_aliases, text, &OptionAlias::text);
        return found == m_aliases.end() ? nullptr : &*found;
    }

    const OptionAlias* find_long_option(std::string_view text) const {
        const OptionAlias* found = text.size() > 1 ? find_exact_alias(text) : nullptr;
        if (found != nullptr || !m_grammar->allows_abbreviations || text.empty()) {
            return found;
        }
        for (const OptionAlias& alias : m_aliases) {
            if (alias.text.size() > 1 && alias.text.starts_with(text)) {
                if (found != nullptr && found->name != alias.name) {
                    return nullptr;
                }
                found = &alias;
            }
        }
        return found;
    }

    void parse_long_option(const sdk::Word& word) {
        const std::size_t end = word.known_prefix().find_first_of(m_grammar->value_separators);
        const bool attached = end != std::string_view::npos;
        const std::string_view text = word.text.substr(0, end).substr(2);
        const OptionAlias* alias = find_long_option(text);
        const bool negated =
            alias == nullptr && m_grammar->allows_negations && text.starts_with("no-");
        alias = negated ? find_long_option(text.substr(3)) : alias;
        if (alias == nullptr) {
            m_result.unrecognised.push_back(word);
            return;
        }
        ParsedOption option{.name = alias->name, .negated = negated};
        if (attached) {
            option.value = drop_word_prefix(word, end + 1);
        } else if (alias->needs_value && !negated) {
            option.value = take_word();
        }
        m_result.options.push_back(option);
    }

    void parse_short_options(const sdk::Word& word) {
        const std::string_view letters = word.known_prefix();
        bool is_recognised = word.known;
        for (std::size_t index = 1; index < letters.size(); ++index) {
            const OptionAlias* alias = find_exact_alias(letters.substr(index, 1));
            if (alias == nullptr) {
                is_recognised = false;
            } else if (alias->takes_value && index + 1 < word.text.size()) {
                m_result.options.push_back(
                    {.name = alias->name, .value = drop_word_prefix(word, index + 1)});
                is_recognised = is_recognised || !word.known;
                break;
            } else {
                m_result.options.push_back(
                    {.name = alias->name,
                     .value = alias->needs_value ? take_word() : std::nullopt});
            }
        }
        if (!is_recognised) {
            m_result.unrecognised.push_back(word);
        }
    }

    std::span<const sdk::Word> m_remaining_words;
    const OptionGrammar* m_grammar;
    std::vector<OptionAlias> m_aliases;
    ParsedArguments m_result;
};

} // namespace

bool ParsedArguments::has_option(std::string_view name) const {
    return count_option(name) > 0;
}

std::size_t ParsedArguments::count_option(std::string_view name) const {
    std::size_t occurrence_count = 0;
    for (const ParsedOption& option : options) {
        if (option.name == name) {
            occurrence_count = option.negated ? 0 : occurrence_count + 1;
        }
    }
    return occurrence_count;
}

std::optional<sdk::Word> ParsedArguments::find_value(std::string_view name) const {
    const auto option_values = get_values(name);
    return option_values.empty() ? std::nullopt : std::optional(option_values.back());
}

std::vector<sdk::Word> ParsedArguments::get_values(std::string_view name) const {
    std::vector<sdk::Word> option_values;
    for (const ParsedOption& option : options) {
        if (option.name == name && option.negated) {
            option_values.clear();
        } else if (option.name == name && option.value) {
            option_values.push_back(*option.value);
        }
    }
    return option_values;
}

ParsedArguments parse_arguments(std::span<const sdk::Word> words, const OptionGrammar& grammar) {
    return ArgumentParser(words, grammar).parse_words();
}

sdk::Word drop_word_prefix(sdk::Word word, std::size_t size) {
    word.text.remove_prefix(size);
    word.known_size -= word.known ? word.known_size : static_cast<std::uint32_t>(size);
    word.begin = word.end = 0;
    return word;
}

} // namespace gatehouse::kit
