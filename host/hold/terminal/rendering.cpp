#include "hold/terminal/rendering.hpp"

#include "hold/terminal/display_width.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::hold {
namespace {

using kit::concat;

constexpr std::size_t k_label_width = 10;
/// One border column and one space on each side.
constexpr std::size_t k_margin_width = 4;
/// The two borders, the choices and the scroll position row.
constexpr std::size_t k_frame_row_count = 4;
constexpr std::size_t k_min_render_width = 24;
constexpr std::size_t k_max_call_row_count = 4;

struct DisplayRow {
    std::string label{};
    std::string text{};
    std::string_view style{};
};

using DisplayRows = std::vector<DisplayRow>;

class SummaryLayout {
public:
    SummaryLayout(const HoldSummary& summary, std::size_t columns)
        : m_width(columns - k_label_width) {
        DisplayRows call;
        for (const std::string& line : summary.call_lines) {
            add_wrapped_rows(call, call.empty() ? summary.label : "", line, style::bold);
        }
        // A long script is truncated here and repeated below, so that the impact stays visible.
        const bool is_long = call.size() > k_max_call_row_count;
        m_body_rows.append_range(
            std::span(call).first(is_long ? k_max_call_row_count - 1 : call.size()));
        if (is_long) {
            m_body_rows.push_back({"", "… the whole of it is below", style::dim});
        }
        for (const HoldSummary::FindingSummary& finding : summary.findings) {
            add_finding_rows(finding);
        }
        if (is_long) {
            m_body_rows.append_range(call);
        }
        add_wrapped_rows(m_footer_rows, "Changed", summary.change_notice, style::warning);
        add_wrapped_rows(m_footer_rows, "Why", summary.lesson);
        add_wrapped_rows(m_footer_rows, "Instead", summary.alternative);
        add_wrapped_rows(m_footer_rows, "Rule", summary.rule_text);
        add_wrapped_rows(m_footer_rows, "Undo", summary.undo_text,
                         summary.has_no_undo() ? style::warning : style::plain);
        add_wrapped_rows(m_footer_rows, "Not saved", summary.unsaved_text, style::warning);
    }

    /// The body scrolls. The footer is fixed below it.
    DisplayRows& get_body_rows() { return m_body_rows; }
    DisplayRows& get_footer_rows() { return m_footer_rows; }

private:
    void add_finding_rows(const HoldSummary::FindingSummary& finding) {
        add_wrapped_rows(m_body_rows, "Would", finding.impact);
        for (const std::string& item : finding.items) {
            add_wrapped_rows(m_body_rows, "", item, style::plain, "  ");
        }
        if (finding.omitted_item_count != 0) {
            add_wrapped_rows(m_body_rows, "", concat("and ", finding.omitted_item_count, " more"),
                             style::dim, "  ");
        }
        if (!finding.can_omit_reason) {
            add_wrapped_rows(m_body_rows, "Reason", finding.reason);
        }
    }

    /// Appends `text` to `rows`, wrapping at a space if the second half of the row has one.
    void add_wrapped_rows(DisplayRows& rows, std::string_view label, std::string_view text,
                          std::string_view text_style = style::plain,
                          std::string_view indent = {}) const {
        while (!text.empty()) {
            std::size_t size = measure_prefix(text, m_width - indent.size()).bytes;
            const std::size_t space_offset = text.substr(0, size + 1).rfind(' ');
            const bool breaks_at_space =
                size < text.size() && space_offset != std::string::npos && space_offset > size / 2;
            size = breaks_at_space ? space_offset : size;
            rows.push_back({std::string(std::exchange(label, "")),
                            concat(indent, text.substr(0, size)), text_style});
            text.remove_prefix(size + (breaks_at_space ? 1 : 0));
        }
    }

    std::size_t m_width;
    DisplayRows m_body_rows;
    DisplayRows m_footer_rows;
};

std::string format_row_label(const DisplayRow& row) {
    return pad_text(row.label, k_label_width - 1) + ' ';
}

class FrameRenderer {
public:
    explicit FrameRenderer(const PaneViewState& view)
        : m_view(view), m_inner_width(std::max(view.columns, k_min_render_width) - k_margin_width) {
    }

    std::size_t get_inner_width() const { return m_inner_width; }
    std::size_t get_content_row_count() const {
        return std::max(m_view.rows, k_frame_row_count + 1) - k_frame_row_count;
    }

    std::string render_top_border(std::string_view heading) const {
        const std::string title = clip_text(heading, m_inner_width);
        return concat(
            apply_style("┌ ", style::border), apply_style(title, style::bold),
            apply_style(pad_text(" ", m_inner_width + 1 - get_display_width(title), "─") + "┐",
                        style::border));
    }

    std::string render_bottom_border() const {
        return apply_style(concat("└", pad_text("", m_inner_width + 2, "─"), "┘"), style::border);
    }

    std::string render_row(const DisplayRow& row) const {
        return add_side_borders(
            apply_style(format_row_label(row), style::dim) +
            apply_style(pad_text(row.text, m_inner_width - k_label_width), row.style));
    }

    std::string render_full_row(const StyledText& row) const {
        return add_side_borders(apply_style(pad_text(row.text, m_inner_width), row.style));
    }

    /// Appends the scroll position, the choices and the bottom border, and fits `lines` to the
    /// view.
    void finish_frame(std::vector<std::string>& lines, std::size_t visible_row_count,
                      std::size_t row_count) const {
        const std::string position =
            concat("↑↓ rows ", m_view.scroll_offset + 1, "–",
                   m_view.scroll_offset + visible_row_count, " of ", row_count);
        lines.push_back(
            render_row({"", visible_row_count < row_count ? position : "", style::dim}));
        lines.push_back(render_choices());
        lines.push_back(render_bottom_border());
        // The choices row is removed last.
        while (lines.size() > std::max(m_view.rows, 1UZ)) {
            lines.erase(lines.end() - (lines.size() == 2 ? 1 : 3));
        }
    }

private:
    std::string render_choices() const {
        constexpr std::string_view k_proceed = "  1 Proceed   ";
        constexpr std::string_view k_cancel = "▸ 2 Cancel";
        const std::size_t choices_width =
            get_display_width(k_proceed) + get_display_width(k_cancel);
        const std::size_t free_width = m_inner_width - std::min(m_inner_width, choices_width);
        const std::string time_text = format_countdown(m_view.remaining_time);
        std::string countdown;
        for (const std::string& candidate :
             {time_text, concat("cancels itself in ", time_text, "   ")}) {
            countdown = candidate.size() < free_width ? candidate : countdown;
        }
        return add_side_borders(concat(
            apply_style(k_proceed, m_view.is_proceed_enabled ? style::plain : style::dim),
            apply_style(k_cancel, style::selected), std::string(free_width - countdown.size(), ' '),
            apply_style(countdown, style::dim)));
    }

    std::string apply_style(std::string_view text, std::string_view text_style) const {
        return format_styled_text(text, text_style, m_view.uses_color);
    }

    std::string add_side_borders(std::string_view content) const {
        return concat(apply_style("│ ", style::border), content, apply_style(" │", style::border));
    }

    const PaneViewState& m_view;
    std::size_t m_inner_width;
};

} // namespace

std::vector<std::string> render_pane(const HoldSummary& summary, PaneViewState& view) {
    const FrameRenderer frame(view);
    SummaryLayout layout(summary, frame.get_inner_width());
    DisplayRows& body_rows = layout.get_body_rows();
    DisplayRows& footer_rows = layout.get_footer_rows();
    const std::size_t content_row_count = frame.get_content_row_count();
    // If the pane is too short, footer entries move into the scrolling body: the lesson, then undo.
    while (!footer_rows.empty() &&
           std::min(body_rows.size(), k_max_call_row_count) + footer_rows.size() >
               content_row_count) {
        const auto next =
            std::ranges::find_if_not(footer_rows.begin() + 1, footer_rows.end(),
                                     [](const DisplayRow& row) { return row.label.empty(); });
        body_rows.insert(body_rows.end(), footer_rows.begin(), next);
        footer_rows.erase(footer_rows.begin(), next);
    }
    const std::size_t visible_row_count =
        std::min(body_rows.size(), content_row_count - footer_rows.size());
    view.scroll_offset = std::min(view.scroll_offset, body_rows.size() - visible_row_count);

    std::vector<std::string> lines{frame.render_top_border(summary.heading)};
    for (const auto rows : {std::span(body_rows).subspan(view.scroll_offset, visible_row_count),
                            std::span(footer_rows)}) {
        for (const DisplayRow& row : rows) {
            lines.push_back(frame.render_row(row));
        }
    }
    frame.finish_frame(lines, visible_row_count, body_rows.size());
    return lines;
}

std::vector<std::string> render_text_pane(std::string_view heading,
                                          std::span<const StyledText> text_lines,
                                          PaneViewState& view) {
    const FrameRenderer frame(view);
    std::vector<StyledText> rows;
    for (const StyledText& line : text_lines) {
        std::string_view text = line.text;
        do { // An empty line has a row too.
            const std::size_t size = measure_prefix(text, frame.get_inner_width()).bytes;
            rows.push_back({std::string(text.substr(0, size)), line.style});
            text.remove_prefix(size);
        } while (!text.empty());
    }
    const std::size_t visible_row_count = std::min(rows.size(), frame.get_content_row_count());
    view.scroll_offset = std::min(view.scroll_offset, rows.size() - visible_row_count);
    std::vector<std::string> lines{frame.render_top_border(heading)};
    for (const StyledText& row : std::span(rows).subspan(view.scroll_offset, visible_row_count)) {
        lines.push_back(frame.render_full_row(row));
    }
    frame.finish_frame(lines, visible_row_count, rows.size());
    return lines;
}

std::chrono::seconds get_remaining_seconds(kit::Deadline deadline) {
    return std::chrono::ceil<std::chrono::seconds>(
        std::max(deadline - std::chrono::steady_clock::now(), kit::Deadline::duration()));
}

std::string format_countdown(std::chrono::seconds remaining_time) {
    const auto seconds = remaining_time.count();
    return concat(seconds / 60, seconds % 60 < 10 ? ":0" : ":", seconds % 60);
}

std::size_t count_required_rows(const HoldSummary& summary, std::size_t columns) {
    return render_plain_rows(summary, std::max(columns, k_min_render_width) - k_margin_width)
               .size() +
           k_frame_row_count;
}

std::vector<std::string> render_plain_rows(const HoldSummary& summary, std::size_t columns) {
    SummaryLayout layout(summary, columns);
    layout.get_body_rows().append_range(layout.get_footer_rows());
    return sdk::abi::each(layout.get_body_rows(),
                          [](const DisplayRow& row) { return format_row_label(row) + row.text; });
}

} // namespace gatehouse::hold
