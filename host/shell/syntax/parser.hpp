// A recursive-descent parser. parse_commands.cpp has the grammar, and parse_words.cpp the words.
#pragma once

#include "shell/syntax/syntax.hpp"

#include <set>

namespace gatehouse::shell::syntax {

struct SyntaxError {};

class Parser {
public:
    Parser(std::string_view text, kit::Arena& arena, WorkBudget& budget)
        : m_text(text), m_arena(&arena), m_budget(&budget) {}

    const Node& parse_program();

private:
    struct PendingHeredoc {
        Word* body;
        std::string delimiter;
        bool quoted;
        bool strips_tabs;
    };

    enum class WordPosition : std::uint8_t { argument, assignment, regex };

    char peek_char(std::size_t lookahead = 0) const {
        return m_offset + lookahead < m_text.size() ? m_text[m_offset + lookahead] : '\0';
    }
    bool is_at_end() const { return m_offset >= m_text.size(); }
    std::string_view get_remaining_text() const { return m_text.substr(m_offset); }
    std::string_view get_text_since(std::size_t begin) const {
        return m_text.substr(begin, m_offset - begin);
    }
    bool consume_token(std::string_view token) {
        const bool found = get_remaining_text().starts_with(token);
        m_offset += found ? token.size() : 0;
        return found;
    }
    static void require_syntax(bool condition) {
        if (!condition) {
            throw SyntaxError{};
        }
    }

    /// Moves the elements of `stack` from index `first` onward into the arena.
    template <class T> std::span<const T> pop_to_arena(std::vector<T>& stack, std::size_t first) {
        if (stack.size() == first) {
            return {};
        }
        const auto items = m_arena->copy_range(std::span(stack).subspan(first));
        stack.resize(first);
        return items;
    }

    // Tokens
    void skip_blanks();
    void skip_newlines();
    bool is_at_word() const;
    std::string_view peek_keyword();
    bool consume_keyword(std::string_view word);

    // Commands
    Node make_parent_node(Node::Kind kind, std::size_t first);
    bool is_at_list_end();
    bool parse_statement();
    Node parse_list();
    Node parse_list_until(std::string_view closer);
    Node parse_body(std::string_view closer);
    Node parse_and_or_list();
    bool consume_time_keyword();
    Node parse_pipeline();
    Node parse_command();
    bool is_at_compound_command();
    Node parse_compound_command();
    Node::Kind parse_compound_contents();
    void parse_if_clause();
    Node::Kind parse_for_loop();
    void parse_loop_body();
    void parse_case_clause();
    void parse_case_item();
    void parse_test_command();
    void parse_test_primary();
    Node parse_function_definition(std::size_t begin, const Word& name);
    Node parse_coprocess();
    Node parse_simple_command();
    bool parse_redirect();

    // Words
    Word parse_word(WordPosition position = WordPosition::argument);
    Word parse_required_word(WordPosition position = WordPosition::argument);
    bool skip_glob_qualifiers(std::size_t begin);
    Word make_word(const WordPart& part);
    void add_text(std::string_view text, bool quoted);
    void add_text_until(std::string_view delimiters, bool quoted);
    void add_expansion(WordPart::Kind kind, std::size_t begin, bool quoted,
                       const Expansion& expansion);
    bool parse_quoting();
    void parse_escape(std::string_view escapable);
    void parse_double_quoted_string();
    void parse_ansi_c_string();
    bool parse_expansion(bool quoted);
    void parse_substitution(WordPart::Kind kind, bool quoted);
    void parse_backticks(bool quoted);
    void parse_parameter_expansion(bool quoted);
    std::string_view parse_parameter_name(bool braced);
    WordParts parse_operand(std::string_view closers, bool quoted);
    WordParts parse_balanced_text(char opener, char closer);
    bool parse_arithmetic(std::size_t begin, bool quoted);
    void parse_array_literal();

    // Heredocs
    void parse_heredoc_bodies();
    std::string_view consume_heredoc_text(const PendingHeredoc& heredoc);
    WordParts parse_heredoc_parts();

    std::string_view m_text;
    kit::Arena* m_arena;
    WorkBudget* m_budget;
    std::size_t m_offset = 0;
    bool m_in_substitution = false;
    std::vector<PendingHeredoc> m_heredocs;
    /// Offsets at which `((` failed to parse as arithmetic, memoized to avoid repeated
    /// backtracking.
    std::set<std::size_t> m_non_arithmetic_offsets;

    // Stacks that hold the children of the nodes being parsed.
    std::vector<Node> m_nodes;
    std::vector<Word> m_words;
    std::vector<WordPart> m_parts;
    std::vector<Redirect> m_redirects;
};

} // namespace gatehouse::shell::syntax
