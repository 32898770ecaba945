// Styles, clips and pads text for the pane and for `watch`.
#pragma once

#include <string>
#include <string_view>

namespace gatehouse::hold {

/// The parameters of SGR escape sequences.
namespace style {
inline constexpr std::string_view plain;
inline constexpr std::string_view bold = "1";
inline constexpr std::string_view dim = "2";
inline constexpr std::string_view selected = "1;7";
inline constexpr std::string_view warning = "1;31";
inline constexpr std::string_view removal = "31";
inline constexpr std::string_view success = "32";
inline constexpr std::string_view border = "33";
inline constexpr std::string_view identifier = "36";
} // namespace style

struct StyledText {
    std::string text{};
    std::string_view style{};
};

std::string format_styled_text(std::string_view text, std::string_view text_style, bool uses_color);
/// Returns `text`, which has no style, in at most `columns`. Clipped text ends in "…".
std::string clip_text(std::string_view text, std::size_t columns);
/// Clips `text`, or pads it with `filler`, to a width of exactly `columns`.
std::string pad_text(std::string_view text, std::size_t columns, std::string_view filler = " ");

} // namespace gatehouse::hold
