#include "cli/watch/view.hpp"

#include "cli/log_format.hpp"
#include "cli/pending_holds.hpp"
#include "cli/terminal.hpp"
#include "hold/terminal/display_width.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <array>
#include <set>

namespace gatehouse::watch {
namespace {

using hold::get_display_width;
using hold::pad_text;
using hold::StyledText;
using kit::concat;
namespace style = hold::style;

/// Below this height, a hold's frame has the whole screen.
constexpr std::size_t k_min_full_layout_row_count = 11;
constexpr std::size_t k_feed_item_row_count = 2;
constexpr std::size_t k_time_column_width = 6;
constexpr std::size_t k_status_column_width = 10;
constexpr std::size_t k_client_column_width = 11;
constexpr std::size_t k_min_client_column_screen_width = 80;

constexpr auto k_key_help = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"1", "Proceed with the selected hold"},
    {"2  Enter  Esc", "Cancel it"},
    {"d", "Show or hide the diff of what would be lost"},
    {"Tab  → ←", "Select the next or previous hold"},
    {"↑ ↓  j k", "Scroll the hold, the diff or the feed"},
    {"PgUp  PgDn", "Scroll by a page; also Space, Home, End"},
    {"q", "Quit; a hold with no other prompt cancels"},
    {"Ctrl-C", "Cancel the selected hold, and quit"},
    {"Ctrl-Z", "Suspend"},
    {"Ctrl-L", "Redraw"},
});

std::string_view get_status_style(const FeedItem& item) {
    if (item.is_alert() || kit::is_one_of(item.status, {"refused", "failed"})) {
        return style::warning;
    }
    if (kit::is_one_of(item.status, {"proceeded", "approved", "approved later"})) {
        return style::success;
    }
    return item.hold_id.empty() || kit::is_one_of(item.status, {"saved", "excepted"})
               ? style::dim
               : style::border;
}

class WatchRenderer {
public:
    WatchRenderer(WatchView& view, std::span<const FeedItem> feed)
        : m_view(view), m_feed(feed), m_columns(view.size.columns) {}

    std::vector<std::string> render_screen() {
        const std::size_t row_count = m_view.size.rows;
        const bool is_hold_visible = !m_view.holds.empty() && !m_view.is_help_open;
        if (is_hold_visible && row_count < k_min_full_layout_row_count) {
            add_hold_frame(row_count);
            return std::move(m_lines);
        }
        const bool has_notice = !m_view.notice.text.empty();
        m_body_end = row_count - std::min(row_count, has_notice ? 2UZ : 1UZ);
        add_header();
        if (m_view.is_help_open) {
            add_help();
        } else {
            if (is_hold_visible) {
                add_hold_list();
                add_hold_frame(count_free_rows());
            }
            add_feed();
        }
        m_lines.resize(m_body_end);
        if (has_notice) {
            add_row({{" "}, m_view.notice});
        }
        add_row({{get_key_hints(), style::dim}});
        m_lines.resize(row_count);
        return std::move(m_lines);
    }

private:
    std::size_t count_free_rows() const {
        return m_body_end - std::min(m_body_end, m_lines.size());
    }

    /// Appends a line of `cells`, clipped to the screen's width.
    void add_row(std::initializer_list<StyledText> cells) {
        std::string& line = m_lines.emplace_back();
        std::size_t free_width = m_columns;
        for (const StyledText& cell : cells) {
            const std::string text = hold::clip_text(cell.text, free_width);
            free_width -= get_display_width(text);
            line += hold::format_styled_text(text, cell.style, m_view.pane.uses_color);
        }
    }

    void add_header() {
        constexpr std::string_view k_title = " gatehouse watch";
        const std::size_t count = m_view.holds.size();
        const std::string status =
            count == 0 ? "no hold is waiting " : kit::format_count(count, "hold") + " waiting ";
        const std::size_t title_width =
            std::max(m_columns - std::min(m_columns, status.size()), k_title.size() + 1);
        add_row({{pad_text(k_title, title_width), style::bold},
                 {status, count == 0 ? style::dim : style::border}});
    }

    void add_help() {
        constexpr std::size_t k_key_column_width = 15;
        add_row({});
        for (const auto& [keys, effect] : k_key_help) {
            add_row({{" " + pad_text(keys, k_key_column_width), style::identifier},
                     {std::string(effect)}});
        }
        add_row({});
        add_row({{" An answer counts once the hold has been shown, and"}});
        add_row({{" nothing else typed or pasted, for 0.75 seconds."}});
    }

    void add_hold_list() {
        const std::size_t max_count = m_view.diff_lines.empty() ? count_free_rows() / 5 : 1;
        const std::size_t count = std::min(m_view.holds.size(), std::max(max_count, 1UZ));
        const std::size_t first_index =
            std::min(m_view.selected_index - std::min(m_view.selected_index, count / 2),
                     m_view.holds.size() - count);
        std::vector<std::string> directories;
        std::size_t directory_width = 0;
        for (const hold::WaitingHold& waiting :
             std::span(m_view.holds).subspan(first_index, count)) {
            directories.push_back(format_short_path(waiting.request.record.directory));
            directory_width = std::max(directory_width, get_display_width(directories.back()));
        }
        for (std::size_t row = 0; row < count; ++row) {
            add_hold_row(first_index + row, pad_text(directories[row], directory_width + 2));
        }
    }

    /// Keeps the end of `path`, which tells projects apart, in a third of the screen's width.
    std::string format_short_path(std::string_view path) const {
        const std::string text = cli::format_path(path);
        const std::size_t max_width = std::max(m_columns / 3, 2UZ);
        const std::size_t width = get_display_width(text);
        return width <= max_width
                   ? text
                   : "…" + text.substr(hold::measure_prefix(text, width - max_width + 1).bytes);
    }

    void add_hold_row(std::size_t index, std::string directory) {
        const hold::ApprovalRequest& request = m_view.holds[index].request;
        const bool is_selected = index == m_view.selected_index;
        const std::string countdown =
            hold::format_countdown(hold::get_remaining_seconds(request.get_deadline()));
        const std::string client = kit::escape_control_characters(request.record.client);
        add_row(
            {{is_selected ? " ▸ " : "   ", style::border},
             {pad_text(countdown, k_time_column_width), style::dim},
             {std::move(directory), style::identifier},
             {m_columns < k_min_client_column_screen_width
                  ? ""
                  : pad_text(client, k_client_column_width) + "  ",
              style::dim},
             {cli::format_held_call(request.record), is_selected ? style::bold : style::plain}});
    }

    void add_hold_frame(std::size_t row_count) {
        const hold::ApprovalRequest& request = m_view.holds[m_view.selected_index].request;
        hold::PaneViewState& pane = m_view.pane;
        pane.columns = m_columns;
        pane.rows = row_count;
        pane.remaining_time = hold::get_remaining_seconds(request.get_deadline());
        m_lines.append_range(
            m_view.diff_lines.empty()
                ? hold::render_pane(request.record.summary, pane)
                : hold::render_text_pane("What would be lost", m_view.diff_lines, pane));
    }

    void add_feed() {
        if (count_free_rows() <= k_feed_item_row_count) {
            return;
        }
        const std::size_t count =
            std::min(m_feed.size(), (count_free_rows() - 1) / k_feed_item_row_count);
        m_view.feed_offset = std::min(m_view.feed_offset, m_feed.size() - count);
        const std::string title = m_view.feed_offset == 0
                                      ? "─ Feed "
                                      : concat("─ Feed, ", m_view.feed_offset, " newer above ");
        add_row({{pad_text(title, m_columns, "─"), style::dim}});
        if (m_feed.empty()) {
            add_row({{" Findings and losses of all your agents appear here.", style::dim}});
        }
        const auto items = m_feed.subspan(m_view.feed_offset, count);
        std::size_t project_width = 0;
        for (const FeedItem& item : items) {
            project_width = std::max(project_width, get_display_width(item.project_name));
        }
        std::set<std::string_view> waiting_ids;
        for (const hold::WaitingHold& waiting : m_view.holds) {
            waiting_ids.insert(hold::get_hold_id(waiting.request.record.key));
        }
        for (const FeedItem& item : items) {
            add_feed_item(item, std::min(project_width, m_columns / 5),
                          item.status == "unanswered" && waiting_ids.contains(item.hold_id));
        }
    }

    void add_feed_item(const FeedItem& item, std::size_t project_width, bool is_waiting) {
        const bool is_recent =
            cli::make_timestamp(state::get_current_time()) - item.time < std::chrono::days(1);
        const std::string time = cli::format_local_time(item.time, is_recent ? "%R" : "%m-%d");
        const std::string status = is_waiting ? "waiting" : item.status;
        add_row({{" " + pad_text(time, k_time_column_width), style::dim},
                 {pad_text(status, std::max(k_status_column_width, status.size()) + 1),
                  get_status_style(item)},
                 {pad_text(item.project_name, project_width) + "  ", style::identifier},
                 {item.call}});
        add_row({{std::string(k_time_column_width + 1, ' ')},
                 {item.detail, item.is_alert() ? style::plain : style::dim}});
    }

    std::string get_key_hints() const {
        if (m_view.is_help_open) {
            return " Press any key to close the help";
        }
        if (m_view.holds.empty()) {
            return " ↑↓ scroll  ? help  q quit";
        }
        return concat(" 1 proceed  2 cancel  ", m_view.diff_lines.empty() ? "d diff" : "d back",
                      m_view.holds.size() > 1 ? "  Tab next" : "", "  ? help  q quit");
    }

    WatchView& m_view;
    std::span<const FeedItem> m_feed;
    std::size_t m_columns;
    /// The index of the first row of the notice and the key hints.
    std::size_t m_body_end = 0;
    std::vector<std::string> m_lines;
};

} // namespace

std::vector<std::string> render_watch(WatchView& view, std::span<const FeedItem> feed) {
    return WatchRenderer(view, feed).render_screen();
}

} // namespace gatehouse::watch
