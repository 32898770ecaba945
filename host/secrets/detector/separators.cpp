#include "secrets/detector/separators.hpp"

namespace gatehouse::secrets {
namespace {

constexpr std::size_t k_max_gap_length = 64;

class SeparatorParser {
public:
    SeparatorParser(std::string_view text, Range name)
        : m_text(text), m_name(name), m_offset(name.end) {}

    std::optional<Assignment> parse_assignment() && {
        std::optional<Separator> separator = parse_separator();
        if (!separator) {
            return std::nullopt;
        }
        skip_bytes(k_blanks);
        char quote = parse_quote();
        if (quote == '\0' && separator <= Separator::colon) {
            quote = parse_quote_on_next_line();
            if (quote == '\0') {
                quote = parse_wrapped_quote();
                separator = quote == '\0' ? separator : Separator::expression;
            }
        }
        if (quote == '\0' &&
            (separator == Separator::comma || separator == Separator::expression)) {
            return std::nullopt;
        }
        return Assignment{.name = m_name,
                          .separator = *separator,
                          .quote = quote,
                          .is_quote_escaped = quote != '\0' && m_text[m_offset - 2] == '\\',
                          .value_begin = m_offset};
    }

private:
    std::optional<Separator> parse_separator() {
        if (get_text_before(m_text, m_name.begin, 2) == "${" && consume_any({":-", ":="})) {
            return Separator::default_value;
        }
        constexpr ByteSet k_closing = k_quotes | make_byte_set("]\\*");
        skip_bytes(k_closing, 4);
        consume_any({"[]", ")"});
        skip_label_number();
        const std::size_t name_end = m_offset;
        skip_bytes(k_blanks);
        if (consume_value_field()) {
            return m_text[m_offset - 1] == '>' ? Separator::element : Separator::colon;
        }
        if (consume_start_tag()) {
            return Separator::element;
        }
        if (consume_any({"===", "==", "!==", "!=", "(", "||", "??", "or "})) {
            return Separator::expression;
        }
        if (consume_any({":=", "=>", "?=", "<-"})) {
            return Separator::spaced_equals;
        }
        if (const bool is_tight = m_offset == name_end; consume_any({"=", "%3D"})) {
            return is_tight ? Separator::equals : Separator::spaced_equals;
        }
        if (consume_any({":"})) {
            return parse_after_colon();
        }
        if (k_quotes.contains(m_text[name_end - 1]) && consume_any({","})) {
            return Separator::comma;
        }
        if (m_offset == name_end) {
            return std::nullopt;
        }
        return consume_type_annotation(k_letters | make_byte_set("[]*")) ? Separator::spaced_equals
                                                                         : Separator::blank;
    }

    /// Skips the number in `Key 1:`.
    void skip_label_number() {
        const std::size_t end = skip_forward(m_text, m_offset + 1, k_digits, 2);
        if (get_byte(m_text, m_offset) == ' ' && end > m_offset + 1 &&
            get_byte(m_text, end) == ':') {
            m_offset = end;
        }
    }

    Separator parse_after_colon() {
        if (consume_any({" |-\n", " >-\n", " |\n", " >\n"})) {
            skip_bytes(k_whitespace);
            return Separator::block_scalar;
        }
        consume_any({"** ", " !unsafe ", " !!str ", " !!binary ", " &'static"});
        constexpr ByteSet k_type_bytes = k_letters | make_byte_set(" &[]?");
        return consume_type_annotation(k_type_bytes) ? Separator::spaced_equals : Separator::colon;
    }

    /// Consumes an opening quote and returns it, or returns NUL.
    char parse_quote() {
        constexpr ByteSet k_string_prefixes = make_byte_set("bruLN@\\");
        const std::size_t offset = skip_forward(m_text, m_offset, k_string_prefixes, 3);
        const char quote = get_byte(m_text, offset);
        if (!k_quotes.contains(quote)) {
            return '\0';
        }
        const bool is_triple =
            get_byte(m_text, offset + 1) == quote && get_byte(m_text, offset + 2) == quote;
        m_offset = offset + (is_triple ? 3 : 1);
        return quote;
    }

    /// A formatter moves a long string to a line of its own.
    char parse_quote_on_next_line() {
        const std::size_t offset = skip_forward(m_text, m_offset, k_whitespace, k_max_gap_length);
        const char quote = get_byte(m_text, offset);
        if (quote != '"' && quote != '\'') {
            return '\0';
        }
        m_offset = offset + 1;
        return quote;
    }

    /// Consumes the start of `String::from("`, `[]byte("` or `["`.
    char parse_wrapped_quote() {
        constexpr ByteSet k_callee_bytes = k_alphanumeric | make_byte_set("_.:[]!");
        const std::size_t start = m_offset;
        consume_any({"new ", "ConvertTo-SecureString "});
        for (int depth = 0; depth < 3; ++depth) {
            const std::size_t end =
                skip_forward(m_text, m_offset, k_callee_bytes, k_max_gap_length);
            if (get_byte(m_text, end) != '(') {
                break;
            }
            m_offset = end + 1;
        }
        consume_any({"["});
        skip_bytes(k_whitespace);
        const char quote = m_offset == start ? '\0' : parse_quote();
        m_offset = quote == '\0' ? start : m_offset;
        return quote;
    }

    void skip_bytes(ByteSet set, std::size_t limit = k_max_gap_length) {
        m_offset = skip_forward(m_text, m_offset, set, limit);
    }

    /// Inlining turns the comparisons into constants.
    [[gnu::always_inline]] bool consume_any(std::initializer_list<std::string_view> choices) {
        const std::string_view rest = m_text.substr(m_offset);
        const char first = get_byte(rest, 0);
#pragma GCC unroll 10
        for (const std::string_view choice : choices) {
            if (first == choice[0] && rest.starts_with(choice)) {
                m_offset += choice.size();
                return true;
            }
        }
        return false;
    }

    /// Consumes the rest of `name: X, value: `, `key="X" value=`, `<key>X</key><string>` or
    /// `variable "X" { default = `.
    bool consume_value_field() {
        const std::size_t start = m_offset;
        constexpr ByteSet k_between_fields = k_whitespace | k_quotes | make_byte_set(",{");
        consume_any({"</key>", "</name>", "</param-name>"});
        skip_bytes(k_between_fields);
        if (consume_any({"<string>", "<value>", "<param-value>", "value=", "android:value=",
                         "value:", "value\":", "value':", "Value\":", "Value=", "Value:", "value =",
                         "default =", "ParameterValue\":", "ParameterValue=", "content="})) {
            return true;
        }
        m_offset = start;
        return false;
    }

    /// Consumes the rest of `<ns:name type="x">`, or of `<entry key="name">`.
    bool consume_start_tag() {
        constexpr ByteSet k_tag_bytes = (k_graphic | k_blanks) - make_byte_set("<>");
        constexpr ByteSet k_prefix_bytes = k_letters | make_byte_set(":");
        constexpr std::size_t k_max_attributes_length = 200;
        const bool is_tag =
            get_byte(m_text, skip_backward(m_text, m_name.begin, k_prefix_bytes, 12) - 1) == '<';
        const std::size_t end =
            skip_forward(m_text, m_offset, k_tag_bytes, is_tag ? k_max_attributes_length : 0);
        if (get_byte(m_text, end) != '>' || (!is_tag && m_text[end - 1] != '"')) {
            return false;
        }
        m_offset = end + 1;
        consume_any({"<![CDATA["});
        return true;
    }

    /// Consumes the rest of `name: &str = ` or `name string = `.
    bool consume_type_annotation(ByteSet type_bytes) {
        const std::size_t end =
            skip_forward(m_text, skip_forward(m_text, m_offset, type_bytes, 20), k_blanks, 1);
        const bool is_annotation = m_text.substr(end).starts_with("= ") && m_text[end - 1] == ' ';
        m_offset = is_annotation ? end + 1 : m_offset;
        return is_annotation;
    }

    std::string_view m_text;
    Range m_name;
    std::size_t m_offset;
};

} // namespace

std::optional<Assignment> parse_assignment(std::string_view text, Range name) {
    return SeparatorParser(text, name).parse_assignment();
}

} // namespace gatehouse::secrets
