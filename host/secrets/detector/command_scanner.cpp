#include "secrets/detector/characters.hpp"
#include "secrets/detector/command_arguments.hpp"
#include "secrets/detector/heuristics.hpp"

#include <utility>

namespace gatehouse::secrets {
namespace {

using Text = std::string_view;

constexpr Text k_command_separators = "\n;&|()`<>";
constexpr int k_max_depth = 2;
/// Quotes later in a word are plain characters, which keeps the scan linear.
constexpr std::size_t k_max_prefix_length = 4096;

bool is_quote(char c) {
    return c == '"' || c == '\'';
}

Text skip_characters(Text text, Text characters = " \t") {
    return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

/// Returns the offset after the quoted string at `start`. An unclosed quote runs to the end of the
/// line, unless it is an apostrophe in a plain word.
std::size_t skip_quoted_string(Text text, std::size_t start) {
    const bool is_apostrophe =
        start > 0 && k_letters.contains(text[0]) && !text.substr(0, start).contains('=');
    std::size_t end = start + 1;
    while (end < text.size() && text[end] != text[start] && text[end] != '\n') {
        end += text[end] == '\\' && text[start] == '"' ? 2UZ : 1UZ;
    }
    if (end < text.size() && text[end] == text[start]) {
        return end + 1;
    }
    return is_apostrophe ? start + 1 : std::min(end, text.size());
}

Text take_word(Text& text) {
    std::size_t end = 0;
    while (end < text.size() && !k_command_separators.contains(text[end]) && text[end] != ' ' &&
           text[end] != '\t' && text[end] != '\r' && !text.substr(end).starts_with("\\\n")) {
        if (is_quote(text[end]) && end < k_max_prefix_length) {
            end = skip_quoted_string(text, end);
        } else {
            end += text[end] == '\\' ? 2UZ : 1UZ;
        }
    }
    const Text word = text.substr(0, end);
    text.remove_prefix(word.size());
    return word;
}

/// Removes quotes that enclose all of `word` except for trailing punctuation.
Text strip_quotes(Text word) {
    if (word.empty() || !is_quote(word[0])) {
        return word;
    }
    const std::size_t end = skip_quoted_string(word, 0);
    const bool is_enclosed =
        end > 1 && word[end - 1] == word[0] && skip_characters(word.substr(end), ",]}").empty();
    return is_enclosed ? word.substr(1, end - 2) : word;
}

class CommandScanner {
public:
    CommandScanner(std::vector<Text>& found, int depth) : m_found(&found), m_depth(depth) {}

    void scan_script(Text text) {
        while (!(text = skip_characters(text, " \t\r")).empty()) {
            if (text.starts_with("\\\n")) {
                text.remove_prefix(2);
            } else if (text.starts_with("<<<")) {
                text = skip_characters(text.substr(3));
                m_here_string = take_word(text);
            } else if (k_command_separators.contains(text[0])) {
                const bool is_or = text.starts_with("||");
                end_command(text[0] == '|' && !is_or);
                text.remove_prefix(is_or ? 2 : 1);
            } else {
                add_word(take_word(text));
            }
        }
        end_command(false);
    }

private:
    void add_word(Text source) {
        const Text text = strip_quotes(source);
        m_words.emplace_back(text, !is_quote(source[0]));
        if (text.size() < source.size() && text.contains(' ') && m_depth < k_max_depth) {
            CommandScanner(*m_found, m_depth + 1).scan_script(text);
        }
    }

    void add_secret(Text value) {
        value = strip_quotes(value);
        if (!is_placeholder(value)) {
            m_found->push_back(value);
        }
    }

    void add_secrets(std::span<const CommandWord> words, bool is_output_secret) {
        for (const SecretArgument& argument : find_secret_arguments(words, is_output_secret)) {
            add_secret(argument.value);
        }
    }

    void end_command(bool is_piped) {
        add_secrets(m_words, false);
        if (has_secret_input(m_words)) {
            add_secrets(m_producer, true);
            add_secret(m_here_string);
        }
        m_producer = std::exchange(m_words, {});
        m_producer.resize(is_piped ? m_producer.size() : 0);
        m_here_string = {};
    }

    std::vector<Text>* m_found;
    int m_depth;
    std::vector<CommandWord> m_words;
    /// The previous command, if it is piped into this one.
    std::vector<CommandWord> m_producer;
    Text m_here_string;
};

} // namespace

std::vector<Text> find_command_secrets(Text text) {
    std::vector<Text> found;
    CommandScanner(found, 0).scan_script(text);
    return found;
}

} // namespace gatehouse::secrets
