// String utilities. They replace <format> and streams, whose locale tables and libm would take
// longer to load on each event than the checks take to run.
#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gatehouse::kit {

template <class... Parts> std::string concat(const Parts&... parts) {
    std::string text;
    const auto append_part = [&]<class Part>(const Part& part) {
        if constexpr (std::integral<Part> && !std::same_as<Part, char>) {
            text += std::to_string(part);
        } else {
            text += part;
        }
    };
    (append_part(parts), ...);
    return text;
}

template <class Parts> std::string join(Parts&& parts, std::string_view separator) {
    std::string text;
    std::string_view pending_separator;
    for (const auto& part : std::forward<Parts>(parts)) {
        text.append(pending_separator).append(part);
        pending_separator = separator;
    }
    return text;
}

// These classify ASCII only, independently of the locale.
constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}
constexpr bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
/// Returns true if `c` is a letter, digit or underscore.
constexpr bool is_word_character(char c) {
    return is_letter(c) || is_digit(c) || c == '_';
}
/// Returns true if `text` consists of one or more digits.
bool is_number(std::string_view text);

/// Splits `text` at each `separator`, omitting empty substrings.
std::vector<std::string_view> split(std::string_view text, char separator);
/// Removes the first field and its `separator` from `text`, and returns the field.
std::string_view take_field(std::string_view& text, char separator = '\0');
/// Removes the first line from `text`, and returns it without its LF or CRLF.
std::string_view take_line(std::string_view& text);
/// Splits `text` into lines. A trailing newline does not produce an empty last line.
std::vector<std::string_view> split_lines(std::string_view text);
std::string_view trim(std::string_view text);
std::string_view strip_bom(std::string_view text);
/// Converts ASCII letters only.
std::string to_lowercase(std::string_view text);
bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices);

/// Returns "1 file" or "2 files". `plural` overrides the default of `noun` plus "s".
std::string format_count(std::size_t count, std::string_view noun, std::string_view plural = {});
/// Truncates `text` to `max_bytes` at a UTF-8 character boundary. Truncated text ends in "…".
std::string truncate_text(std::string_view text, std::size_t max_bytes);
/// Returns `text` as one terminal-safe line: control characters, bidirectional overrides and
/// invalid UTF-8 bytes are escaped as backslash sequences, such as `\x1b` or `\u202e`.
std::string escape_control_characters(std::string_view text);
/// Quotes `text`, if necessary, so that a shell parses it as one word.
std::string quote_shell_word(std::string_view text);
/// Returns the entry of `choices` with the smallest edit distance to `input`, if one is close.
std::optional<std::string_view> find_closest_match(std::string_view input,
                                                   std::span<const std::string_view> choices);

} // namespace gatehouse::kit
