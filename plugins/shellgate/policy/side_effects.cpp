#include "policy/side_effects.hpp"

#include <gatehouse/kit/arguments.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::shellgate::policy {
namespace {

using Words = std::span<const sdk::Word>;

void skip_characters(std::string_view& text, std::string_view characters) {
    text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

void skip_until(std::string_view& text, std::string_view characters) {
    text.remove_prefix(std::min(text.find_first_of(characters), text.size()));
}

char take_character(std::string_view& text) {
    return text.empty() ? '\0' : std::exchange(text, text.substr(1)).front();
}

/// `text` follows the `[` of a bracket expression, in which a delimiter is an ordinary character.
void skip_bracket_expression(std::string_view& text) {
    text.remove_prefix(text.starts_with('^') ? 1 : 0);
    text.remove_prefix(text.starts_with(']') ? 1 : 0);
    while (!text.empty() && !text.starts_with(']')) {
        if (text.starts_with("[:")) {
            skip_until(text, "]");
        }
        take_character(text);
    }
    take_character(text);
}

/// Consumes `text` through the next unescaped `delimiter`. Returns false if there is none.
bool skip_delimited(std::string_view& text, char delimiter, bool is_regex) {
    while (!text.empty()) {
        const char character = take_character(text);
        if (character == delimiter) {
            return true;
        }
        if (character == '\\') {
            take_character(text);
        } else if (character == '[' && is_regex) {
            skip_bracket_expression(text);
        }
    }
    return false;
}

/// Consumes one address or command. Returns false for `w`, `W`, `e` and anything unrecognised.
/// The flags `w` and `e` of `s` are left to be read as those commands.
bool skip_read_only_sed_token(std::string_view& script) {
    const char token = take_character(script);
    if (token == '/' || token == '\\') {
        return skip_delimited(script, token == '/' ? '/' : take_character(script), true);
    }
    if (token == 's' || token == 'y') {
        const char delimiter = take_character(script);
        const bool is_closed = skip_delimited(script, delimiter, token == 's') &&
                               skip_delimited(script, delimiter, false);
        skip_characters(script, "gpiImM0123456789 \t");
        return is_closed;
    }
    if (std::string_view("aic#rR").contains(token)) {
        skip_until(script, "\n");
        return true;
    }
    if (std::string_view(":btT").contains(token)) {
        skip_characters(script, " \t");
        skip_until(script, "; \t\n");
        return true;
    }
    return std::string_view("0123456789$,~+!IM \t\n;{}=dDFgGhHlnNpPqQxz").contains(token);
}

bool is_read_only_sed_script(const sdk::Word& word) {
    std::string_view script = word.text;
    bool is_read_only = word.known;
    while (is_read_only && !script.empty()) {
        is_read_only = skip_read_only_sed_token(script);
    }
    return is_read_only;
}

bool is_read_only_sed(Words words) {
    const auto arguments = kit::parse_arguments(
        words,
        {.options = "e|expression= n|silent|quiet E|r|regexp-extended s|separate "
                    "u|unbuffered z|null-data l|line-length= posix debug sandbox help version"});
    std::vector<sdk::Word> scripts = arguments.get_values("expression");
    if (scripts.empty() && !arguments.operands.empty()) {
        scripts.push_back(arguments.operands.front());
    }
    return arguments.unrecognised.empty() && std::ranges::all_of(scripts, is_read_only_sed_script);
}

/// Looks for `system`, a pipe, a redirected `print`, and gawk's `@` directives.
class AwkScanner {
public:
    explicit AwkScanner(std::string_view program) : m_text(program) {}

    bool is_read_only() && {
        while (!m_text.empty()) {
            if (!(kit::is_word_character(m_text.front()) ? scan_name() : scan_punctuation())) {
                return false;
            }
        }
        return true;
    }

private:
    bool scan_name() {
        const std::string_view name(m_text.begin(),
                                    std::ranges::find_if_not(m_text, kit::is_word_character));
        m_text.remove_prefix(name.size());
        const bool is_print = name == "print" || name == "printf";
        m_print_depth = is_print ? std::optional(m_depth) : m_print_depth;
        m_follows_operand = !is_print && name != "return";
        return name != "system";
    }

    bool scan_punctuation() {
        const char character = take_character(m_text);
        if (character == '"' || (character == '/' && !m_follows_operand)) {
            m_follows_operand = true;
            return skip_delimited(m_text, character, character == '/');
        }
        switch (character) {
        case ' ':
        case '\t': return true;
        case '\\': take_character(m_text); return true;
        case '#': skip_until(m_text, "\n"); return true;
        case '@': return false;
        case '|': m_follows_operand = false; return take_character(m_text) == '|';
        case '(': ++m_depth; break;
        case ')': --m_depth; break;
        case ';':
        case '}': m_print_depth.reset(); break;
        // A statement continues on the next line after a comma or an operator.
        case '\n': m_print_depth = m_follows_operand ? std::nullopt : m_print_depth; break;
        default: break;
        }
        const bool is_postfix =
            (character == '+' || character == '-') && m_text.starts_with(character);
        m_text.remove_prefix(is_postfix ? 1 : 0);
        m_follows_operand = is_postfix || character == ')' || character == ']';
        return character != '>' || m_print_depth != m_depth;
    }

    std::string_view m_text;
    int m_depth = 0;
    /// The parenthesis depth of the current `print` statement.
    std::optional<int> m_print_depth;
    /// Whether a `/` divides, rather than opens a regex.
    bool m_follows_operand = false;
};

bool is_read_only_awk(Words words) {
    const auto arguments = kit::parse_arguments(
        words, {.options = "F|field-separator= v|assign= posix csv help version",
                .stop_at_operand = true});
    return arguments.unrecognised.empty() &&
           (arguments.operands.empty() ||
            (arguments.operands.front().known &&
             AwkScanner(arguments.operands.front().text).is_read_only()));
}

/// The second operand is the output file.
bool is_read_only_uniq(Words words) {
    const auto arguments =
        kit::parse_arguments(words, {.options = "f|skip-fields= s|skip-chars= w|check-chars=",
                                     .allows_abbreviations = true});
    return arguments.operands.size() < 2 || arguments.operands[1].is("-");
}

/// An operand other than `+FORMAT` sets the clock.
bool is_read_only_date(Words words) {
    const auto arguments = kit::parse_arguments(
        words, {.options = "s|set= d|date= f|file= r|reference= I|iso-8601? rfc-3339= v=",
                .allows_abbreviations = true});
    return !arguments.has_option("set") &&
           std::ranges::all_of(arguments.operands, [](const sdk::Word& word) {
               return word.known_prefix().starts_with('+');
           });
}

bool is_read_only_hostname(Words words) {
    const auto arguments = kit::parse_arguments(
        words, {.options = "F|file= b|boot f|fqdn", .allows_abbreviations = true});
    return arguments.operands.empty() && !arguments.has_option("file") &&
           !arguments.has_option("boot");
}

} // namespace

bool may_have_side_effects(const sdk::Command& command) {
    const std::string_view program = command.program();
    const Words words = command.arguments();
    return (program == "sed" && !is_read_only_sed(words)) ||
           (program == "awk" && !is_read_only_awk(words)) ||
           (program == "uniq" && !is_read_only_uniq(words)) ||
           (program == "date" && !is_read_only_date(words)) ||
           (program == "hostname" && !is_read_only_hostname(words));
}

} // namespace gatehouse::shellgate::policy
