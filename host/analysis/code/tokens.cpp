#include "analysis/code/tokens.hpp"

#include <gatehouse/kit/text.hpp>
#include <gatehouse/kit/utf8.hpp>

#include <algorithm>
#include <charconv>

namespace gatehouse::analysis {
namespace {

using Kind = CodeToken::Kind;

bool is_identifier_character(char c) {
    return kit::is_word_character(c) || c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

struct StringSyntax {
    std::string_view quote;
    bool raw = false;
    bool interpolates = false;
    /// The number of unclosed brackets in the current interpolation.
    std::size_t depth = 0;
};

class CodeTokenizer {
public:
    CodeTokenizer(std::string_view code, CodeLanguage language)
        : m_code(code), m_is_python(language == CodeLanguage::python) {}

    std::vector<CodeToken> scan_tokens() && {
        while (m_offset < m_code.size()) {
            m_token_begin = m_offset;
            scan_token();
        }
        m_token_begin = m_offset = m_code.size();
        emit_token(Kind::end);
        return std::move(m_tokens);
    }

private:
    bool accept_text(std::string_view text) {
        const bool found = m_code.substr(m_offset).starts_with(text);
        m_offset += found ? text.size() : 0;
        return found;
    }

    void skip_to_text(std::string_view text) {
        m_offset = std::min(m_code.find(text, m_offset), m_code.size());
    }
    bool is_at_any_character(std::string_view characters) const {
        return m_offset < m_code.size() && characters.contains(m_code[m_offset]);
    }

    void emit_token(Kind kind, std::string_view text = {}, std::string value = {}) {
        m_tokens.push_back(
            {.kind = kind,
             .text = text.empty() ? m_code.substr(m_token_begin, m_offset - m_token_begin) : text,
             .begin = m_token_begin,
             .end = m_offset,
             .value = std::move(value)});
    }

    void scan_token() {
        if (accept_text(" ") || accept_text("\t") || accept_text("\r") || accept_text("\\\n") ||
            accept_text("\\\r\n")) {
            return;
        }
        if (accept_text("\n")) {
            emit_token(Kind::line_end);
        } else if (accept_text(m_is_python ? "#" : "//")) {
            skip_to_text("\n");
        } else if (!m_is_python && accept_text("/*")) {
            skip_to_text("*/");
            accept_text("*/");
        } else if (is_at_any_character(m_is_python ? "'\"" : "'\"`")) {
            scan_string_start({});
        } else if (is_identifier_character(m_code[m_offset])) {
            scan_identifier();
        } else if (!m_is_python && is_at_any_character("/") && expects_operand()) {
            scan_regex();
        } else if (!m_open_strings.empty() && m_open_strings.back().depth == 0 &&
                   is_at_any_character(m_is_python ? "}:" : "}")) {
            close_interpolation();
        } else {
            scan_punctuation();
        }
    }

    void scan_identifier() {
        while (m_offset < m_code.size() && is_identifier_character(m_code[m_offset])) {
            ++m_offset;
        }
        const std::string_view name = m_code.substr(m_token_begin, m_offset - m_token_begin);
        if (m_is_python && is_at_any_character("'\"") &&
            kit::is_one_of(kit::to_lowercase(name),
                           {"r", "b", "u", "f", "t", "rb", "br", "rf", "fr", "rt", "tr"})) {
            scan_string_start(kit::to_lowercase(name));
        } else {
            emit_token(kit::is_digit(name.front()) ? Kind::other : Kind::name);
        }
    }

    void scan_punctuation() {
        if (!m_open_strings.empty() && is_at_any_character("([{")) {
            ++m_open_strings.back().depth;
        } else if (!m_open_strings.empty() && m_open_strings.back().depth > 0 &&
                   is_at_any_character(")]}")) {
            --m_open_strings.back().depth;
        }
        if (accept_text("?.")) {
            emit_token(Kind::punctuation, ".");
            return;
        }
        if (!accept_text("=>") && !accept_text("...")) {
            const bool joins_equals = is_at_any_character("=!<>+-*/%|&^:");
            ++m_offset;
            while (joins_equals && is_at_any_character("=")) {
                ++m_offset;
            }
        }
        emit_token(Kind::punctuation);
    }

    bool expects_operand() const {
        if (m_tokens.empty()) {
            return true;
        }
        const CodeToken& last = m_tokens.back();
        return last.kind == Kind::line_end || last.has_text("return") ||
               (last.kind == Kind::punctuation && !kit::is_one_of(last.text, {")", "]", "}"}));
    }

    void scan_regex() {
        bool in_class = false;
        for (++m_offset; m_offset < m_code.size() && !is_at_any_character("\n") &&
                         (in_class || !accept_text("/"));) {
            in_class = is_at_any_character("[") || (in_class && !is_at_any_character("]"));
            m_offset = std::min(m_offset + (is_at_any_character("\\") ? 2 : 1), m_code.size());
        }
        emit_token(Kind::other);
    }

    void scan_string_start(std::string_view prefix) {
        const std::string_view opening_text = m_code.substr(m_offset, 3);
        const bool triple = m_is_python && kit::is_one_of(opening_text, {"'''", R"(""")"});
        const StringSyntax syntax{.quote = triple ? opening_text : opening_text.substr(0, 1),
                                  .raw = prefix.contains('r'),
                                  .interpolates = prefix.contains('f') || prefix.contains('t') ||
                                                  is_at_any_character("`")};
        m_offset += syntax.quote.size();
        if (syntax.interpolates) {
            emit_token(Kind::punctuation, "(");
        }
        scan_string_body(syntax);
    }

    void close_interpolation() {
        skip_to_text("}");
        accept_text("}");
        emit_token(Kind::punctuation, ")");
        emit_token(Kind::punctuation, "+");
        const StringSyntax syntax = m_open_strings.back();
        m_open_strings.pop_back();
        scan_string_body(syntax);
    }

    void scan_string_body(const StringSyntax& syntax) {
        const bool one_line = syntax.quote.size() == 1 && syntax.quote != "`";
        std::string value;
        while (m_offset < m_code.size() && !(one_line && is_at_any_character("\n")) &&
               !accept_text(syntax.quote)) {
            if (syntax.interpolates && m_is_python && (accept_text("{{") || accept_text("}}"))) {
                value += m_code[m_offset - 1];
            } else if (syntax.interpolates && accept_text(m_is_python ? "{" : "${")) {
                emit_token(Kind::string, {}, std::move(value));
                emit_token(Kind::punctuation, "+");
                emit_token(Kind::punctuation, "(");
                m_open_strings.push_back(syntax);
                return;
            } else if (accept_text("\\")) {
                scan_escape_sequence(value, syntax.raw);
            } else {
                value += m_code[m_offset++];
            }
        }
        emit_token(Kind::string, {}, std::move(value));
        if (syntax.interpolates) {
            emit_token(Kind::punctuation, ")");
        }
    }

    void scan_escape_sequence(std::string& value, bool raw) {
        constexpr std::string_view k_escape_letters = "nrt\\'\"";
        constexpr std::string_view k_escape_values = "\n\r\t\\'\"";
        if (m_offset == m_code.size() || (!raw && accept_text("\n"))) {
            return;
        }
        const char letter = m_code[m_offset++];
        if (!raw && k_escape_letters.contains(letter)) {
            value += k_escape_values[k_escape_letters.find(letter)];
        } else if (!raw && (letter == 'x' || letter == 'u')) {
            const std::string_view digits = m_code.substr(m_offset, letter == 'x' ? 2 : 4);
            unsigned code_point = 0;
            const char* end = std::from_chars(digits.begin(), digits.end(), code_point, 16).ptr;
            m_offset += static_cast<std::size_t>(end - digits.begin());
            kit::append_utf8(value, code_point);
        } else {
            value.append(m_is_python ? "\\" : "").push_back(letter);
        }
    }

    std::string_view m_code;
    bool m_is_python;
    std::size_t m_token_begin = 0;
    std::size_t m_offset = 0;
    /// The strings that have an unclosed interpolation, innermost last.
    std::vector<StringSyntax> m_open_strings;
    std::vector<CodeToken> m_tokens;
};

} // namespace

std::vector<CodeToken> tokenize_code(std::string_view code, CodeLanguage language) {
    return CodeTokenizer(kit::strip_bom(code), language).scan_tokens();
}

} // namespace gatehouse::analysis
