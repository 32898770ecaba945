// Renders a `HoldSummary` as lines of text.
#pragma once

#include "hold/hold_summary.hpp"
#include "hold/terminal/styled_text.hpp"

#include <gatehouse/kit/process.hpp>

#include <chrono>

namespace gatehouse::hold {

struct PaneViewState {
    std::size_t columns = 0;
    std::size_t rows = 0;
    bool uses_color = false;
    /// Whether the `1` key is accepted now.
    bool is_proceed_enabled = true;
    std::chrono::seconds remaining_time{};
    /// The index of the first visible body row. `render_pane` clamps it.
    std::size_t scroll_offset = 0;

    /// Returns the number of rows that a page key scrolls. The others are the frame and the footer.
    std::size_t get_page_size() const { return std::max(rows, 9UZ) - 8; }
};

/// Returns the lines of the pane, including its border.
std::vector<std::string> render_pane(const HoldSummary& summary, PaneViewState& view);
/// As `render_pane`, with `text_lines` in place of a summary.
std::vector<std::string> render_text_pane(std::string_view heading,
                                          std::span<const StyledText> text_lines,
                                          PaneViewState& view);
/// Returns the pane height at which `summary` fits in `columns` without scrolling.
std::size_t count_required_rows(const HoldSummary& summary, std::size_t columns);
/// Returns the rows of `summary` without the border and the choices.
std::vector<std::string> render_plain_rows(const HoldSummary& summary, std::size_t columns);

std::chrono::seconds get_remaining_seconds(kit::Deadline deadline);
/// Returns "9:58".
std::string format_countdown(std::chrono::seconds remaining_time);

} // namespace gatehouse::hold
