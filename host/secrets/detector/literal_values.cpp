// Delimits the value of a secret's name when it need not be random, and so may contain blanks. Only
// syntax then tells it from a type, an expression or prose.
#include "secrets/detector/heuristics.hpp"
#include "secrets/detector/matchers.hpp"

#include <gatehouse/kit/slices.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::secrets {
namespace {

using kit::slice_after;
using kit::slice_before;

/// Bounds every lookahead, which keeps the scan linear.
constexpr std::size_t k_max_literal_length = 16UZ * 1024;
constexpr std::size_t k_max_line_prefix_length = 200;
constexpr std::string_view k_word_delimiters = " \t\r\n;&|<>()\"'`";

class LiteralReader {
public:
    LiteralReader(std::string_view text, const Assignment& assignment, NameKind kind)
        : m_assignment(assignment), m_kind(kind),
          m_prefix(get_text_before(text, assignment.name.begin, k_max_line_prefix_length)),
          m_name(text.substr(assignment.name.begin, assignment.name.end - assignment.name.begin)),
          m_gap(text.substr(assignment.name.end, assignment.value_begin - assignment.name.end)),
          m_rest(text.substr(assignment.value_begin, k_max_literal_length)) {
        m_prefix.remove_prefix(m_prefix.rfind('\n') + 1);
    }

    std::string_view find_value() const {
        using enum Separator;
        const Separator separator = m_assignment.separator;
        if (separator <= colon && kit::to_lowercase(m_name).ends_with("authorization")) {
            return find_header_credentials();
        }
        if (m_kind < NameKind::credential) {
            return find_ambiguous_value();
        }
        if (separator == default_value) {
            return slice_before(m_rest, "}\n");
        }
        if (separator == expression || (separator == comma && !m_name.starts_with("--")) ||
            m_prefix.ends_with("${") || (m_prefix.ends_with('/') && !is_tight_password())) {
            return {};
        }
        if (separator == blank) {
            return find_unassigned_password();
        }
        if (m_assignment.quote != '\0') {
            // In `read -p "Password: " name` the quote closes the prompt.
            return separator != equals && m_rest.starts_with(' ') ? "" : find_word();
        }
        switch (separator) {
        case equals: return find_assigned_value();
        case spaced_equals: return find_ini_value();
        case block_scalar: return find_block_scalar();
        case element: return find_element_text();
        default: return find_plain_scalar();
        }
    }

private:
    bool is_first_on_line() const { return has_only(m_prefix, make_byte_set(" \t-")); }

    /// `password:value` or `/password=value`, but not a path such as `/etc/passwd:ro`.
    bool is_tight_password() const {
        return m_gap == "=" ||
               (m_gap == ":" && m_kind == NameKind::password && !m_prefix.ends_with("etc/"));
    }

    std::string_view find_word() const {
        if (m_assignment.is_quote_escaped) {
            const std::string_view line = slice_before(m_rest, "\n");
            return line.substr(0, line.find("\\\""));
        }
        return m_assignment.quote == '\0' ? slice_before(m_rest, k_word_delimiters)
                                          : find_quoted_literal(m_rest, m_assignment.quote);
    }

    std::string_view find_header_credentials() const {
        constexpr std::size_t k_min_token_length = 16;
        const std::string_view first = slice_before(m_rest, k_word_delimiters);
        if (kit::is_one_of(kit::to_lowercase(first),
                           {"bearer", "basic", "token", "digest", "bot", "apikey", "api-key", "key",
                            "oauth", "negotiate", "ntlm"})) {
            const std::size_t begin = skip_forward(m_rest, first.size(), k_blanks);
            return slice_before(m_rest.substr(skip_forward(m_rest, begin, k_quotes, 1)),
                                k_word_delimiters);
        }
        return first.size() >= k_min_token_length || has_any(first, k_digits) ? first : "";
    }

    /// Returns the value of a name that is only sometimes a secret's, if it has the form of one.
    std::string_view find_ambiguous_value() const {
        constexpr std::size_t k_min_key_length = 16;
        if (m_assignment.separator != Separator::equals &&
            (m_assignment.separator != Separator::blank || !m_name.starts_with("--"))) {
            return {};
        }
        const std::string_view value = find_word();
        const std::string last_word =
            kit::to_lowercase(m_name.substr(m_name.find_last_of("-_.") + 1));
        if (kit::is_one_of(last_word, {"auth", "credentials", "creds"})) {
            return value.contains("://") ? "" : slice_after(value, ":");
        }
        const bool is_key = last_word == "key" && value.size() >= k_min_key_length &&
                            std::ranges::all_of(value, kit::is_word_character) &&
                            has_any(value, k_digits) && has_any(value, k_uppercase);
        return is_key || (m_name == "sig" && m_prefix.ends_with('&')) ? value : "";
    }

    /// Covers the word `password` followed by a blank, as in SQL and `.netrc`.
    std::string_view find_unassigned_password() const {
        if (kit::to_lowercase(m_name) != "password") {
            return {};
        }
        const std::string line = kit::to_lowercase(m_prefix);
        if (m_assignment.quote != '\0') {
            const bool is_sql = m_name == "PASSWORD" || has_substring(line, {"alter ", "create "});
            return is_sql ? find_word() : "";
        }
        const bool is_netrc =
            (line.contains("machine ") && line.contains(" login ")) ||
            (!line.empty() && is_first_on_line() && kit::is_letter(get_byte(m_rest, 0)) &&
             !kit::trim(slice_before(m_rest, "\n")).contains(' '));
        return is_netrc ? find_word() : "";
    }

    /// Whether the name is a field of a connection string, whose values may hold spaces.
    bool is_connection_field() const {
        if (!kit::is_one_of(kit::to_lowercase(m_name), {"password", "pwd"})) {
            return false;
        }
        const std::string_view prefix = kit::trim(m_prefix);
        const std::string_view next_field = slice_after(slice_before(m_rest, "\n"), ";");
        return kit::is_one_of(m_name, {"Password", "Pwd"}) ||
               (has_leading_key(next_field) && !next_field.starts_with(' ')) ||
               (prefix.ends_with(';') && prefix.contains('=') &&
                (m_prefix.ends_with(';') || m_name != "PASSWORD"));
    }

    std::string_view find_assigned_value() const {
        const std::string_view value = find_word();
        if (m_gap != "=" || is_other_meaning(m_name, value)) {
            return {};
        }
        if (!is_connection_field()) {
            return value;
        }
        return m_rest.starts_with('{') ? slice_before(m_rest.substr(1), "}\n")
                                       : slice_before(m_rest, ";\"'\n");
    }

    /// Returns the unquoted value of `name = value`, unless it is an expression in code.
    std::string_view find_ini_value() const {
        std::string_view value = kit::trim(slice_before(m_rest, "\r\n\"'"));
        value = value.substr(0, value.find("\\n"));
        constexpr ByteSet k_code_punctuation = make_byte_set("_.;,");
        const bool is_identifier = has_only(value, k_letters | k_code_punctuation) &&
                                   (has_any(value, k_code_punctuation) || is_secret_name(value));
        const std::string_view first = slice_before(value, " ;");
        if (kit::trim(m_gap) != "=" || is_identifier || has_any(first, make_byte_set("([{"))) {
            return {};
        }
        if (m_kind == NameKind::password && !kit::is_number(first) && has_any(value, k_digits) &&
            !has_any(value, make_byte_set("(;&|="))) {
            return value;
        }
        return first.size() == value.size() || (has_any(first, k_digits) && !kit::is_number(first))
                   ? first
                   : "";
    }

    std::string_view find_block_scalar() const {
        const std::string_view indentation = m_gap.substr(m_gap.rfind('\n') + 1);
        std::string_view rest = m_rest;
        for (bool is_inside = !indentation.empty(); is_inside;
             is_inside = rest.starts_with(indentation)) {
            kit::take_line(rest);
        }
        return kit::trim(m_rest.substr(0, m_rest.size() - rest.size()));
    }

    std::string_view find_element_text() const {
        const std::string_view value = slice_before(m_rest, "<\n");
        return m_rest.substr(value.size()).starts_with("</") ? value : "";
    }

    /// Returns the unquoted value of a YAML key or a header.
    std::string_view find_plain_scalar() const {
        if (m_gap == ":" && !m_name.contains('-')) {
            return is_tight_password() && !kit::is_number(slice_before(m_rest, ":")) ? find_word()
                                                                                     : "";
        }
        std::string_view value = slice_before(m_rest, is_first_on_line() ? "\r\n" : "\r\n\"'`");
        for (const std::string_view end : {"; ", " &&", " |", " >", " #", ", ", "\\n"}) {
            value = value.substr(0, value.find(end));
        }
        value = kit::trim(m_prefix.contains('{') ? slice_before(value, ",}") : value);
        const std::string_view first = slice_before(value, " ");
        const bool is_type =
            kit::is_one_of(slice_before(first, ",;)?["),
                           {"str", "string", "String", "bytes", "int", "bool", "boolean", "number",
                            "Optional", "required", "write", "read"});
        if (is_type || kit::is_one_of(first, {"!vault", "!secret", "!Ref", "!Sub", "{", "["})) {
            return {};
        }
        if (first.size() == value.size() || m_kind == NameKind::password) {
            return value;
        }
        return has_any(first, k_digits) ? first : "";
    }

    Assignment m_assignment;
    NameKind m_kind;
    /// The text of the name's line before it.
    std::string_view m_prefix;
    std::string_view m_name;
    /// The separator, and any opening quote.
    std::string_view m_gap;
    std::string_view m_rest;
};

} // namespace

std::string_view find_quoted_literal(std::string_view text, char quote) {
    text = text.substr(0, k_max_literal_length);
    std::size_t end = 0;
    while (end < text.size() && text[end] != '\n') {
        // SQL and YAML double a quote to escape it.
        const bool is_escape = (quote == '"' && text[end] == '\\') ||
                               (quote == '\'' && end > 0 && text.substr(end).starts_with("''"));
        if (!is_escape && text[end] == quote) {
            // Backquotes may be a command substitution.
            return text.substr(0, quote == '`' ? 0 : end);
        }
        end += is_escape ? 2 : 1;
    }
    // A quote that never closes was the end of an enclosing string.
    return slice_before(text, k_word_delimiters);
}

std::string_view find_literal_value(std::string_view text, const Assignment& assignment,
                                    NameKind kind) {
    return LiteralReader(text, assignment, kind).find_value();
}

} // namespace gatehouse::secrets
