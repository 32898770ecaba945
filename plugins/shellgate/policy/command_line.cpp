#include "policy/command_line.hpp"

#include "policy/option_table.hpp"

#include <gatehouse/kit/arguments.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::shellgate::policy {
namespace {

/// An unknown program's longer `-word` is more likely one option than a cluster.
constexpr std::size_t k_max_cluster_length = 4;

bool is_option(const sdk::Word& word) {
    return word.text.size() > 1 && word.known_prefix().starts_with('-');
}

class CommandLineParser {
public:
    explicit CommandLineParser(std::span<const sdk::Word> words)
        : m_program(kit::get_base_name(words.front().text)), m_words(words.subspan(1)),
          m_program_table(m_program), m_is_scoped(m_program_table.has_trait("+scoped")),
          m_is_complete(m_program_table.has_trait("+complete")),
          m_is_abbreviated(m_program_table.has_trait("+abbreviated")),
          m_is_single_dash(m_program_table.has_trait("+single-dash")),
          m_is_leading(m_program_table.has_trait("+leading")) {}

    CommandLine parse() && {
        while (!m_words.empty()) {
            const sdk::Word& word = take_word();
            if (m_has_options_ended || !is_option(word)) {
                add_operand(word);
            } else if (word.is("--")) {
                m_result.options.push_back({word.text, word.text, word.text});
                m_has_options_ended = true;
            } else if (word.text.starts_with("--")) {
                parse_long_option(word, 2);
            } else {
                parse_single_dash_word(word);
            }
        }
        return std::move(m_result);
    }

private:
    const sdk::Word& take_word() { return std::exchange(m_words, m_words.subspan(1)).front(); }

    void record_expansion(const sdk::Word& word) {
        m_result.has_unknown_options =
            m_result.has_unknown_options || (!word.known && word.many && word.known_size == 0);
    }

    void add_operand(const sdk::Word& word) {
        m_result.operands.push_back({word});
        if (m_has_options_ended) {
            return;
        }
        record_expansion(word);
        m_has_options_ended = m_is_leading;
        if (!std::exchange(m_has_subcommand, true)) {
            m_subcommand_table = OptionTable(kit::concat(m_program, ' ', word.text));
            if (m_is_scoped) {
                m_program_table = {};
                m_is_complete = m_subcommand_table.has_trait("+complete");
            }
        }
    }

    OptionDefinition find_definition(std::string_view alias, bool is_long) const {
        const bool allows_prefix = is_long && m_is_abbreviated && !alias.empty();
        auto definition = m_subcommand_table.find_option(alias, allows_prefix);
        if (!definition) {
            definition = m_program_table.find_option(alias, allows_prefix);
        }
        return definition.value_or(
            OptionDefinition{alias, m_is_complete ? Arity::no_value : Arity::unknown});
    }

    ParsedOption& add_option(const sdk::Word& word, std::string_view alias, std::string_view name) {
        m_result.options.push_back({.name = name,
                                    .alias = alias,
                                    .source_text = word.text,
                                    .is_global = m_is_scoped && !m_has_subcommand});
        return m_result.options.back();
    }

    void parse_separate_value(ParsedOption& option, Arity arity) {
        if (m_words.empty()) {
            return;
        }
        if (arity == Arity::required_value && !option.may_be_value) {
            option.value = take_word();
            record_expansion(*option.value);
        } else if ((arity == Arity::unknown || option.may_be_value) &&
                   !is_option(m_words.front())) {
            option.value = take_word();
            option.may_be_flag = true;
            record_expansion(*option.value);
            m_result.operands.push_back({.word = *option.value, .may_be_value = true});
        }
    }

    void parse_long_option(const sdk::Word& word, std::size_t dash_count) {
        const std::size_t separator = word.known_prefix().find('=');
        if (!word.known && separator == std::string_view::npos) {
            m_result.has_unknown_options = true;
            return;
        }
        const std::string_view alias = word.text.substr(0, separator).substr(dash_count);
        const OptionDefinition definition = find_definition(alias, true);
        ParsedOption& option = add_option(word, alias, definition.name);
        if (separator == std::string_view::npos) {
            parse_separate_value(option, definition.arity);
        } else {
            option.value = kit::drop_word_prefix(word, separator + 1);
        }
    }

    void parse_single_dash_word(const sdk::Word& word) {
        const std::string_view text = word.known_prefix().substr(1);
        const bool is_alphabetic = std::ranges::all_of(text, kit::is_letter);
        const bool may_be_long = text.size() > 1 && kit::is_letter(text[1]) &&
                                 (text.size() > k_max_cluster_length || !is_alphabetic) &&
                                 find_definition(text.substr(0, 1), false).arity == Arity::unknown;
        if (!m_is_single_dash && !may_be_long) {
            parse_cluster(word);
            return;
        }
        parse_long_option(word, 1);
        const std::size_t letter_count = is_alphabetic ? text.size() : 1;
        for (std::size_t index = 0; !m_is_single_dash && index < letter_count; ++index) {
            const std::string_view letter = text.substr(index, 1);
            ParsedOption& option = add_option(word, letter, find_definition(letter, false).name);
            option.value = kit::drop_word_prefix(word, index + 2);
            option.may_be_value = true;
            option.is_alternative = true;
        }
    }

    void parse_cluster(const sdk::Word& word) {
        const std::string_view text = word.known_prefix();
        bool may_be_value = false;
        for (std::size_t index = 1; index < text.size(); ++index) {
            const std::string_view letter = text.substr(index, 1);
            const auto [name, arity] = find_definition(letter, false);
            ParsedOption& option = add_option(word, letter, name);
            option.may_be_value = may_be_value;
            if (index + 1 == word.text.size()) {
                parse_separate_value(option, arity);
                return;
            }
            const char next = word.text[index + 1];
            if (arity >= Arity::attached_value || next == '=' ||
                (arity == Arity::unknown && !kit::is_letter(next))) {
                option.value = kit::drop_word_prefix(
                    word, std::min(index + (next == '=' ? 2 : 1), text.size()));
                return;
            }
            may_be_value = may_be_value || arity == Arity::unknown;
        }
        m_result.has_unknown_options = true;
    }

    std::string_view m_program;
    std::span<const sdk::Word> m_words;
    OptionTable m_program_table;
    OptionTable m_subcommand_table;
    bool m_is_scoped;
    bool m_is_complete;
    bool m_is_abbreviated;
    bool m_is_single_dash;
    bool m_is_leading;
    bool m_has_subcommand = false;
    bool m_has_options_ended = false;
    CommandLine m_result;
};

} // namespace

CommandLine parse_command_line(std::span<const sdk::Word> words) {
    return CommandLineParser(words).parse();
}

} // namespace gatehouse::shellgate::policy
