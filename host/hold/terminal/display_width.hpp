// Measures text in terminal columns. Style escape sequences have no width.
#pragma once

#include <string_view>

namespace gatehouse::hold {

struct TextExtent {
    std::size_t bytes = 0;
    std::size_t columns = 0;
};

/// Returns the extent of the longest prefix of `text` that fits in `columns`.
TextExtent measure_prefix(std::string_view text, std::size_t columns);
std::size_t get_display_width(std::string_view text);

} // namespace gatehouse::hold
