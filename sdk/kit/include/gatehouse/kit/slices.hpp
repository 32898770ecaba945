#pragma once

#include <string_view>

namespace gatehouse::kit {

/// Returns the part of `text` before the first of `delimiters`, or all of it.
inline std::string_view slice_before(std::string_view text, std::string_view delimiters) {
    return text.substr(0, text.find_first_of(delimiters));
}

/// Returns the part of `text` after the first of `delimiters`, or an empty view if it has none.
inline std::string_view slice_after(std::string_view text, std::string_view delimiters) {
    const std::size_t offset = text.find_first_of(delimiters);
    return text.substr(offset == std::string_view::npos ? text.size() : offset + 1);
}

} // namespace gatehouse::kit
