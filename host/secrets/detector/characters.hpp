// Byte classes and bounded scans. All are ASCII only.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace gatehouse::secrets {

/// Byte offsets in a text.
struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;
};

struct ByteSet {
    std::uint64_t low = 0;
    std::uint64_t high = 0;

    constexpr void insert(char c) { (c < 64 ? low : high) |= 1ULL << (c & 63); }
    constexpr bool contains(char c) const {
        const auto byte = static_cast<unsigned char>(c);
        return byte < 128 && (((byte < 64 ? low : high) >> (byte & 63)) & 1) != 0;
    }
    constexpr ByteSet operator|(ByteSet other) const {
        return {low | other.low, high | other.high};
    }
    constexpr ByteSet operator-(ByteSet other) const {
        return {low & ~other.low, high & ~other.high};
    }
};

/// `ranges` is written like a bracket expression's content: `a-f0-9_-`.
constexpr ByteSet parse_byte_set(std::string_view ranges) {
    ByteSet set;
    while (!ranges.empty()) {
        const bool is_range = ranges.size() >= 3 && ranges[1] == '-';
        for (int c = 0; c < 128; ++c) {
            if (c >= ranges[0] && c <= ranges[is_range ? 2 : 0]) {
                set.insert(static_cast<char>(c));
            }
        }
        ranges.remove_prefix(is_range ? 3 : 1);
    }
    return set;
}

consteval ByteSet make_byte_set(std::string_view ranges) {
    return parse_byte_set(ranges);
}

inline constexpr ByteSet k_digits = make_byte_set("0-9");
inline constexpr ByteSet k_lowercase = make_byte_set("a-z");
inline constexpr ByteSet k_uppercase = make_byte_set("A-Z");
inline constexpr ByteSet k_letters = k_lowercase | k_uppercase;
inline constexpr ByteSet k_alphanumeric = k_letters | k_digits;
inline constexpr ByteSet k_hexadecimal = make_byte_set("0-9a-fA-F");
inline constexpr ByteSet k_base64 = k_alphanumeric | make_byte_set("+/");
inline constexpr ByteSet k_base64url = k_alphanumeric | make_byte_set("_-");
inline constexpr ByteSet k_graphic = make_byte_set("!-~");
inline constexpr ByteSet k_blanks = make_byte_set(" \t");
inline constexpr ByteSet k_whitespace = make_byte_set(" \t\r\n");
inline constexpr ByteSet k_quotes = make_byte_set("\"'`");

/// Returns NUL when `index` is out of range, which includes an index that wrapped below zero.
constexpr char get_byte(std::string_view text, std::size_t index) {
    return index < text.size() ? text[index] : '\0';
}

/// Returns the end of the run of `set` that starts at `offset` and has at most `limit` bytes.
constexpr std::size_t skip_forward(std::string_view text, std::size_t offset, ByteSet set,
                                   std::size_t limit = std::string_view::npos) {
    for (; limit > 0 && offset < text.size() && set.contains(text[offset]); --limit) {
        ++offset;
    }
    return offset;
}

/// Returns the start of the run of `set` that ends at `offset` and has at most `limit` bytes.
constexpr std::size_t skip_backward(std::string_view text, std::size_t offset, ByteSet set,
                                    std::size_t limit = std::string_view::npos) {
    for (; limit > 0 && offset > 0 && set.contains(text[offset - 1]); --limit) {
        --offset;
    }
    return offset;
}

/// Returns up to `length` bytes that end at `offset`.
constexpr std::string_view get_text_before(std::string_view text, std::size_t offset,
                                           std::size_t length) {
    length = std::min(length, offset);
    return text.substr(offset - length, length);
}

constexpr bool has_any(std::string_view text, ByteSet set) {
    return std::ranges::any_of(text, [set](char c) { return set.contains(c); });
}

constexpr bool has_only(std::string_view text, ByteSet set) {
    return skip_forward(text, 0, set) == text.size();
}

constexpr char to_lowercase(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c;
}

constexpr bool has_caseless_prefix(std::string_view text, std::string_view lowercase_prefix) {
    return std::ranges::equal(text.substr(0, lowercase_prefix.size()), lowercase_prefix, {},
                              to_lowercase);
}

constexpr bool has_substring(std::string_view text,
                             std::initializer_list<std::string_view> substrings) {
    return std::ranges::any_of(substrings, [text](auto part) { return text.contains(part); });
}

constexpr bool has_any_suffix(std::string_view text,
                              std::initializer_list<std::string_view> suffixes) {
    return std::ranges::any_of(suffixes, [text](auto suffix) { return text.ends_with(suffix); });
}

} // namespace gatehouse::secrets
