#include "shell/syntax/error_recovery.hpp"

#include "shell/syntax/syntax.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::shell {
namespace {

class RecoveryTokenizer {
public:
    RecoveryTokenizer(std::string_view text, WorkBudget& budget,
                      const RecoveredCommandHandler& handler)
        : m_text(text), m_budget(&budget), m_handler(&handler) {}

    void tokenize_text() {
        while (!m_text.empty()) {
            const char c = m_text.front();
            m_text.remove_prefix(1);
            process_character(c);
        }
        end_command();
    }

private:
    void process_character(char c) {
        if (c == '\\' && !m_text.empty()) {
            m_word += m_text.substr(0, m_text.starts_with('\n') ? 0 : 1);
            m_text.remove_prefix(1);
        } else if (c == '\'' || c == '"') {
            consume_quoted_text(c);
        } else if (c == '#' && m_word.empty()) {
            kit::take_line(m_text);
            end_command();
        } else if (c == ' ' || c == '\t' || c == '\r') {
            end_word();
        } else if (std::string_view(";&|()`\n").contains(c)) {
            end_command();
        } else if (c != '$' || m_text.substr(0, 1).find_first_of("('\"") != 0) {
            m_word += c;
        }
    }

    /// A quote is honored only if it is closed on the same line and contains no substitution.
    void consume_quoted_text(char quote) {
        const std::size_t end = m_text.find_first_of(std::string{quote, '\n'});
        const std::string_view quoted_text = m_text.substr(0, end);
        const bool has_substitution =
            quote == '"' && (quoted_text.contains("$(") || quoted_text.contains('`'));
        if (end != std::string_view::npos && m_text[end] == quote && !has_substitution) {
            m_word += quoted_text;
            m_text.remove_prefix(end + 1);
        }
    }

    void end_word() {
        const bool precedes_command =
            m_words.empty() &&
            (syntax::find_value_offset(m_word) ||
             kit::is_one_of(m_word, {"if", "then", "elif", "else", "fi", "while", "until", "do",
                                     "done", "esac", "coproc", "!", "{", "}"}));
        if (!m_word.empty() && !precedes_command) {
            m_budget->consume(2 * WorkBudget::k_word_cost);
            m_words.push_back(m_word);
        }
        m_word.clear();
    }

    void end_command() {
        end_word();
        if (!m_words.empty()) {
            (*m_handler)(m_words);
        }
        m_words.clear();
    }

    std::string_view m_text;
    WorkBudget* m_budget;
    const RecoveredCommandHandler* m_handler;
    std::string m_word;
    std::vector<std::string> m_words;
};

} // namespace

void recover_commands(std::string_view text, WorkBudget& budget,
                      const RecoveredCommandHandler& handler) {
    RecoveryTokenizer(text, budget, handler).tokenize_text();
}

} // namespace gatehouse::shell
