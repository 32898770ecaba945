#include "hold/terminal/styled_text.hpp"

#include "hold/terminal/display_width.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::hold {

std::string format_styled_text(std::string_view text, std::string_view text_style,
                               bool uses_color) {
    return uses_color && !text_style.empty()
               ? kit::concat("\x1b[", text_style, 'm', text, "\x1b[0m")
               : std::string(text);
}

std::string clip_text(std::string_view text, std::size_t columns) {
    if (columns == 0) {
        return "";
    }
    return measure_prefix(text, columns).bytes == text.size()
               ? std::string(text)
               : kit::concat(text.substr(0, measure_prefix(text, columns - 1).bytes), "…");
}

std::string pad_text(std::string_view text, std::size_t columns, std::string_view filler) {
    std::string line = clip_text(text, columns);
    for (std::size_t width = get_display_width(line); width < columns; ++width) {
        line += filler;
    }
    return line;
}

} // namespace gatehouse::hold
