#include "shell/syntax/printing.hpp"

#include <gatehouse/kit/text.hpp>
#include <gatehouse/kit/utf8.hpp>

#include <charconv>

namespace gatehouse::shell {
namespace {

std::optional<std::uint32_t> consume_digits(std::string_view& text, int base,
                                            std::size_t max_digits) {
    const std::string_view digits = text.substr(0, max_digits);
    std::uint32_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
    text = {end, text.end()};
    return error == std::errc{} ? std::optional(value) : std::nullopt;
}

/// Consumes the escape sequence after a backslash from `text`, and appends its value to `result`.
void consume_escape(std::string_view& text, EscapeDialect dialect, UnescapedText& result) {
    constexpr std::string_view k_letters = "abeEfnrtv\\'\"?";
    constexpr std::string_view k_escape_values = "\a\b\x1b\x1b\f\n\r\t\v\\'\"?";
    const char letter = text.empty() ? '\\' : text.front();
    const std::size_t escape_index =
        k_letters.substr(0, k_letters.size() - (dialect == EscapeDialect::echo ? 3 : 0))
            .find(letter);
    std::string_view remaining = text.substr(text.empty() ? 0 : 1);
    std::optional<std::uint32_t> code;
    if (escape_index != std::string_view::npos) {
        code = static_cast<std::uint32_t>(k_escape_values[escape_index]);
    } else if (letter == '0' && dialect == EscapeDialect::echo) {
        code = consume_digits(remaining, 8, 3).value_or(0);
    } else if (letter >= '0' && letter <= '7' && dialect != EscapeDialect::echo) {
        remaining = text;
        code = consume_digits(remaining, 8, 3);
    } else if (letter == 'x') {
        code = consume_digits(remaining, 16, 2);
    } else if (letter == 'u' || letter == 'U') {
        code = consume_digits(remaining, 16, letter == 'u' ? 4 : 8);
    } else if (letter == 'c' && dialect == EscapeDialect::quoted && !remaining.empty()) {
        code = static_cast<std::uint32_t>(remaining.front()) & 0x1FU;
        remaining.remove_prefix(1);
    } else if (letter == 'c' && dialect == EscapeDialect::echo) {
        result.is_truncated = true;
        return;
    }
    if (!code) {
        result.text += '\\';
        return;
    }
    text = remaining;
    if (letter == 'u' || letter == 'U') {
        kit::append_utf8(result.text, *code);
    } else {
        result.text += static_cast<char>(*code);
    }
}

class PrintfFormatter {
public:
    explicit PrintfFormatter(Words arguments) : m_remaining_arguments(arguments) {}

    std::optional<std::string> format_arguments(std::string_view format, WorkBudget& budget) && {
        for (bool should_repeat = true; should_repeat;) {
            const std::size_t previous_count = m_remaining_arguments.size();
            budget.consume(format.size());
            if (!apply_format(format, budget)) {
                return std::nullopt;
            }
            should_repeat = !m_remaining_arguments.empty() &&
                            m_remaining_arguments.size() < previous_count && !m_output.is_truncated;
        }
        return std::move(m_output.text);
    }

private:
    bool apply_format(std::string_view format, WorkBudget& budget) {
        while (!format.empty() && !m_output.is_truncated) {
            const char c = format.front();
            format.remove_prefix(1);
            if (c == '\\') {
                consume_escape(format, EscapeDialect::format, m_output);
            } else if (c != '%') {
                m_output.text += c;
            } else if (format.starts_with('%')) {
                m_output.text += c;
                format.remove_prefix(1);
            } else if (!format_directive(format, budget)) {
                return false;
            }
        }
        return true;
    }

    bool format_directive(std::string_view& format, WorkBudget& budget) {
        constexpr std::size_t k_max_digit_count = 6;
        const bool is_left_aligned = format.starts_with('-');
        format.remove_prefix(is_left_aligned ? 1 : 0);
        const bool pads_with_zeros = format.starts_with('0') && !is_left_aligned;
        const std::size_t width = consume_digits(format, 10, k_max_digit_count).value_or(0);
        std::size_t precision = std::string::npos;
        if (format.starts_with('.')) {
            format.remove_prefix(1);
            precision = consume_digits(format, 10, k_max_digit_count).value_or(0);
        }
        budget.consume(width);
        if (format.empty()) {
            return false;
        }
        const char conversion = format.front();
        format.remove_prefix(1);
        const Word argument = take_word(m_remaining_arguments);
        if (!argument.known) {
            m_output.text += argument.text;
            return true;
        }
        const auto text = convert_argument(conversion, argument.text, precision);
        if (!text) {
            return false;
        }
        const bool numeric = conversion == 'd' || conversion == 'i';
        const std::string padding(width - std::min(width, text->size()),
                                  pads_with_zeros && numeric ? '0' : ' ');
        m_output.text += is_left_aligned ? *text + padding : padding + *text;
        return !(pads_with_zeros && text->starts_with('-'));
    }

    std::optional<std::string> convert_argument(char conversion, std::string_view text,
                                                std::size_t precision) {
        switch (conversion) {
        case 's': return std::string(text.substr(0, precision));
        case 'c': return std::string(text.substr(0, 1));
        case 'q': return kit::quote_shell_word(text);
        case 'b': {
            const UnescapedText decoded = decode_escapes(text, EscapeDialect::echo);
            m_output.is_truncated = decoded.is_truncated;
            return decoded.text.substr(0, precision);
        }
        case 'd':
        case 'i': {
            const auto number = parse_integer(text.empty() ? "0" : text);
            const bool decimal = number && (text.empty() || std::to_string(*number) == text);
            if (decimal && precision == std::string::npos) {
                return std::to_string(*number);
            }
            return std::nullopt;
        }
        default: return std::nullopt;
        }
    }

    Words m_remaining_arguments;
    UnescapedText m_output;
};

bool is_echo_option(const Word& word) {
    return word.text.size() > 1 && word.text.starts_with('-') &&
           word.text.find_first_not_of("neE", 1) == std::string_view::npos;
}

} // namespace

UnescapedText decode_escapes(std::string_view text, EscapeDialect dialect) {
    UnescapedText result;
    while (!result.is_truncated) {
        const std::size_t backslash = text.find('\\');
        result.text += text.substr(0, backslash);
        if (backslash == std::string_view::npos) {
            break;
        }
        text.remove_prefix(backslash + 1);
        consume_escape(text, dialect, result);
    }
    return result;
}

std::string format_echo_output(Words arguments, bool decodes_escapes) {
    bool ends_line = true;
    for (; !arguments.empty() && is_echo_option(arguments[0]); arguments = arguments.subspan(1)) {
        for (const char letter : arguments[0].text) {
            ends_line = ends_line && letter != 'n';
            decodes_escapes = letter == 'e' || (decodes_escapes && letter != 'E');
        }
    }
    UnescapedText output{kit::join(arguments | std::views::transform(&Word::text), " ")};
    if (decodes_escapes) {
        output = decode_escapes(output.text, EscapeDialect::echo);
    }
    if (ends_line && !output.is_truncated) {
        output.text += '\n';
    }
    return std::move(output.text);
}

std::optional<std::string> format_printf_output(Words arguments, WorkBudget& budget) {
    if (arguments.empty()) {
        return "";
    }
    return PrintfFormatter(arguments.subspan(1)).format_arguments(arguments.front().text, budget);
}

std::optional<long> parse_integer(std::string_view text) {
    long number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

} // namespace gatehouse::shell
