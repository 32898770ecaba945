// UTF-8 decoding with Python's "surrogatepass" and "surrogateescape" semantics, which accept any
// bytes.
#pragma once

#include <array>
#include <bit>
#include <string_view>

namespace gatehouse::match {

/// An invalid UTF-8 byte decodes to this surrogate plus the byte's value.
inline constexpr char32_t k_surrogate_escape_base = 0xdc00;

/// Removes and returns the first code point of `text`, which must not be empty.
inline char32_t consume_code_point(std::string_view& text) {
    constexpr std::array<char32_t, 5> k_min_code_points{0, 0, 0x80, 0x800, 0x10000};
    const auto lead = static_cast<unsigned char>(text.front());
    const auto size = static_cast<std::size_t>(std::countl_one(lead));
    char32_t character = lead & (0x7fU >> size);
    bool valid = size >= 2 && size <= 4 && size <= text.size();
    for (std::size_t i = 1; valid && i < size; ++i) {
        const auto next = static_cast<unsigned char>(text[i]);
        valid = (next & 0xc0U) == 0x80;
        character = character << 6U | (next & 0x3fU);
    }
    if (valid && character >= k_min_code_points[size] && character <= 0x10ffff) {
        text.remove_prefix(size);
        return character;
    }
    text.remove_prefix(1);
    return size == 0 ? lead : k_surrogate_escape_base + lead;
}

} // namespace gatehouse::match
