// Lays out the screen of `watch`: a header, the waiting holds, the selected one, the feed and the
// key hints.
#pragma once

#include "cli/watch/feed.hpp"
#include "hold/terminal/rendering.hpp"
#include "hold/terminal/screen.hpp"
#include "hold/terminal/waiting_hold.hpp"

namespace gatehouse::watch {

struct WatchView {
    hold::ScreenSize size{};
    /// Oldest first.
    std::vector<hold::WaitingHold> holds{};
    std::size_t selected_index = 0;
    /// The state of the selected hold's frame. `render_watch` sets its size and remaining time.
    hold::PaneViewState pane{};
    /// If not empty, it replaces the selected hold's summary.
    std::vector<hold::StyledText> diff_lines{};
    bool is_help_open = false;
    /// The index of the first visible feed item. `render_watch` clamps it.
    std::size_t feed_offset = 0;
    hold::StyledText notice{};
};

/// Returns at most `view.size.rows` lines.
std::vector<std::string> render_watch(WatchView& view, std::span<const FeedItem> feed);

} // namespace gatehouse::watch
