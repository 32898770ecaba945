#include "hold/terminal/display_width.hpp"

#include <unistr.h>
#include <uniwidth.h>

#include <algorithm>
#include <cstdint>

namespace gatehouse::hold {
namespace {

/// Measures the character or style escape sequence at the start of the non-empty `text`.
TextExtent measure_first_element(std::string_view text) {
    if (text.starts_with("\x1b[")) {
        return {.bytes = std::min(text.find('m'), text.size() - 1) + 1};
    }
    ucs4_t code = 0;
    const int size =
        u8_mbtouc(&code, reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
    return {.bytes = static_cast<std::size_t>(size),
            .columns = static_cast<std::size_t>(std::max(uc_width(code, "UTF-8"), 0))};
}

} // namespace

TextExtent measure_prefix(std::string_view text, std::size_t columns) {
    TextExtent extent;
    while (extent.bytes < text.size()) {
        const TextExtent next = measure_first_element(text.substr(extent.bytes));
        if (extent.columns + next.columns > columns) {
            break;
        }
        extent.bytes += next.bytes;
        extent.columns += next.columns;
    }
    return extent;
}

std::size_t get_display_width(std::string_view text) {
    return measure_prefix(text, std::string_view::npos).columns;
}

} // namespace gatehouse::hold
