#include <gatehouse/kit/text.hpp>

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace gatehouse::kit {
namespace {

bool is_continuation_byte(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

bool is_terminal_control(unsigned code_point) {
    const bool control = code_point < 0x20 || (code_point >= 0x7F && code_point < 0xA0);
    const bool line_or_direction = (code_point >= 0x2028 && code_point <= 0x202E) ||
                                   (code_point >= 0x2066 && code_point <= 0x2069);
    return control || line_or_direction;
}

std::string format_escape_sequence(unsigned code_point) {
    switch (code_point) {
    case '\n': return "\\n";
    case '\r': return "\\r";
    case '\t': return "\\t";
    default: break;
    }
    const bool wide = code_point > 0xFF;
    std::string text = wide ? "\\u" : "\\x";
    for (unsigned digits = wide ? 4 : 2; digits-- > 0;) {
        text += "0123456789abcdef"[(code_point >> (4 * digits)) & 0xFU];
    }
    return text;
}

std::size_t compute_edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(std::from_range, std::views::iota(0UZ, to.size() + 1));
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t i = 0; i < to.size(); ++i) {
            const std::size_t best =
                std::min({row[i] + 1, row[i + 1] + 1, diagonal + (letter == to[i] ? 0 : 1)});
            diagonal = std::exchange(row[i + 1], best);
        }
    }
    return row.back();
}

} // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (const auto piece : std::views::split(text, separator)) {
        if (!piece.empty()) {
            pieces.emplace_back(piece);
        }
    }
    return pieces;
}

bool is_number(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, is_digit);
}

std::string_view take_field(std::string_view& text, char separator) {
    const std::string_view field = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(field.size() + 1, text.size()));
    return field;
}

std::string_view take_line(std::string_view& text) {
    const std::size_t end = text.find('\n');
    if (end == std::string_view::npos) {
        return std::exchange(text, {});
    }
    const std::string_view line = text.substr(0, end);
    text.remove_prefix(end + 1);
    return line.ends_with('\r') ? line.substr(0, end - 1) : line;
}

std::vector<std::string_view> split_lines(std::string_view text) {
    std::vector<std::string_view> found;
    while (!text.empty()) {
        found.push_back(take_line(text));
    }
    return found;
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view whitespace = " \t\r\n\f\v";
    text.remove_prefix(std::min(text.find_first_not_of(whitespace), text.size()));
    return text.substr(0, text.find_last_not_of(whitespace) + 1);
}

std::string_view strip_bom(std::string_view text) {
    constexpr std::string_view bom = "\xEF\xBB\xBF";
    return text.substr(text.starts_with(bom) ? bom.size() : 0);
}

std::string to_lowercase(std::string_view text) {
    std::string lowered(text);
    for (char& letter : lowered) {
        letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    return lowered;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
    return std::ranges::contains(choices, word);
}

std::string format_count(std::size_t count, std::string_view noun, std::string_view plural) {
    if (count == 1) {
        return concat("1 ", noun);
    }
    return plural.empty() ? concat(count, ' ', noun, 's') : concat(count, ' ', plural);
}

std::string truncate_text(std::string_view text, std::size_t max_bytes) {
    if (text.size() <= max_bytes) {
        return std::string(text);
    }
    constexpr std::string_view ellipsis = "…";
    std::size_t end = max_bytes - std::min(max_bytes, ellipsis.size());
    while (end > 0 && is_continuation_byte(text[end])) {
        --end;
    }
    return concat(text.substr(0, end), ellipsis);
}

std::string escape_control_characters(std::string_view text) {
    std::string escaped;
    while (!text.empty()) {
        rapidjson::MemoryStream bytes(text.data(), text.size());
        unsigned code_point = 0;
        const bool valid = rapidjson::UTF8<>::Decode(bytes, &code_point);
        const std::size_t size = valid ? bytes.Tell() : 1;
        if (!valid) {
            escaped += format_escape_sequence(static_cast<unsigned char>(text.front()));
        } else if (is_terminal_control(code_point)) {
            escaped += format_escape_sequence(code_point);
        } else {
            escaped += text.substr(0, size);
        }
        text.remove_prefix(size);
    }
    return escaped;
}

std::string quote_shell_word(std::string_view text) {
    constexpr std::string_view safe_characters =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:@%,";
    if (!text.empty() && text.find_first_not_of(safe_characters) == std::string_view::npos) {
        return std::string(text);
    }
    std::string quoted = "'";
    for (const char letter : text) {
        quoted += letter == '\'' ? std::string_view("'\\''") : std::string_view(&letter, 1);
    }
    return quoted + '\'';
}

std::optional<std::string_view> find_closest_match(std::string_view input,
                                                   std::span<const std::string_view> choices) {
    std::optional<std::string_view> best;
    std::size_t min_distance = std::max<std::size_t>(2, input.size() / 2) + 1;
    for (const std::string_view choice : choices) {
        if (const std::size_t distance =
                compute_edit_distance(to_lowercase(input), to_lowercase(choice));
            distance < min_distance) {
            min_distance = distance;
            best = choice;
        }
    }
    return best;
}

} // namespace gatehouse::kit
