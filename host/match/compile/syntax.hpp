// The Python and JavaScript regex parsers, and their shared scanner.
#pragma once

#include "match/compile/tree.hpp"
#include "match/runtime/utf8.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <optional>
#include <stdexcept>

namespace gatehouse::match {

class SyntaxError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Parses `text` as Python 3.11's `re.compile` parses a str. Throws SyntaxError.
Node parse_python(std::string_view text);
/// Parses `text` as `new RegExp(text)` does, with no flags. Throws SyntaxError.
Node parse_javascript(std::string_view text);

/// Scans the code points of a pattern.
class PatternScanner {
public:
    /// Returned by `peek_char` at the end of input.
    static constexpr char32_t k_end_of_input = k_max_code_point + 1;

    explicit PatternScanner(std::string_view text) {
        while (!text.empty()) {
            m_text += consume_code_point(text);
        }
    }

    bool is_at_end() const { return m_position >= m_text.size(); }
    std::size_t get_position() const { return m_position; }
    void set_position(std::size_t position) { m_position = position; }

    char32_t peek_char(std::size_t lookahead = 0) const {
        return m_position + lookahead < m_text.size() ? m_text[m_position + lookahead]
                                                      : k_end_of_input;
    }

    bool is_at_any(std::u32string_view characters) const {
        return characters.contains(peek_char());
    }

    /// Throws SyntaxError with `error_message` at the end of input.
    char32_t consume_char(std::string_view error_message = "unexpected end of pattern") {
        if (is_at_end()) {
            throw_syntax_error(error_message);
        }
        return m_text[m_position++];
    }

    bool consume_token(std::u32string_view expected) {
        const bool found = std::u32string_view(m_text).substr(m_position).starts_with(expected);
        m_position += found ? expected.size() : 0;
        return found;
    }

    /// Consumes between `digits.min` and `digits.max` digits, or returns nullopt. The value
    /// saturates at `k_max_number`.
    std::optional<Count> parse_number(Count base, CountRange digits = {1, k_unbounded}) {
        constexpr Count k_max_number = Count{1} << 56U;
        Count value = 0;
        std::size_t size = 0;
        for (; size < digits.max && get_digit_value(peek_char(size)) < base; ++size) {
            value = std::min((value * base) + get_digit_value(peek_char(size)), k_max_number);
        }
        if (size < digits.min) {
            return std::nullopt;
        }
        m_position += size;
        return value;
    }

    /// Parses `*`, `+`, `?` or a count in braces. Returns nullopt if there is no quantifier.
    std::optional<CountRange> parse_quantifier(bool needs_minimum) {
        if (consume_token(U"?")) {
            return CountRange{0, 1};
        }
        if (is_at_any(U"*+")) {
            return CountRange{consume_char() == '*' ? 0U : 1U, k_unbounded};
        }
        const std::size_t start = m_position;
        if (consume_token(U"{")) {
            const std::optional<Count> min = parse_number(10);
            const bool has_comma = consume_token(U",");
            const std::optional<Count> max = has_comma ? parse_number(10) : min;
            if ((min || (has_comma && !needs_minimum)) && consume_token(U"}")) {
                return CountRange{min.value_or(0), max.value_or(k_unbounded)};
            }
        }
        set_position(start);
        return std::nullopt;
    }

    /// Calls `parse_body` with the group depth incremented. The depth limit prevents stack overflow
    /// in tree traversals.
    template <class Read> Node parse_nested_group(const Read& parse_body) {
        constexpr int k_max_group_depth = 200;
        if (++m_depth > k_max_group_depth) {
            throw_syntax_error(
                kit::concat("groups are nested more than ", k_max_group_depth, " deep"));
        }
        Node node = parse_body();
        --m_depth;
        return node;
    }

    std::string get_text_since(std::size_t start) const {
        return encode_utf8(std::u32string_view(m_text).substr(start, m_position - start));
    }

    [[noreturn]] void throw_syntax_error(std::string_view message) const {
        throw_syntax_error(message, m_position);
    }
    [[noreturn]] static void throw_syntax_error(std::string_view message, std::size_t position) {
        throw SyntaxError(kit::concat(message, " at position ", position));
    }

private:
    static Count get_digit_value(char32_t character) {
        const std::size_t found = std::u32string_view(U"0123456789abcdefABCDEF").find(character);
        return found < 16 ? found : found - 6;
    }

    std::u32string m_text;
    std::size_t m_position = 0;
    int m_depth = 0;
};

inline bool is_ascii_letter(char32_t character) {
    return (character | 0x20U) >= 'a' && (character | 0x20U) <= 'z';
}

/// Returns the character for the escape `\f`, `\n`, `\r`, `\t` or `\v`, or nullopt.
inline std::optional<char32_t> decode_control_escape(char32_t letter) {
    const std::size_t found = std::u32string_view(U"fnrtv").find(letter);
    return found == std::u32string_view::npos ? std::nullopt : std::optional(U"\f\n\r\t\v"[found]);
}

} // namespace gatehouse::match
