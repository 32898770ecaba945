#include "hold/hold_summary.hpp"

#include "engine/log/log.hpp"
#include "support/json/writer.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <charconv>
#include <ranges>

namespace gatehouse::hold {
namespace {

using kit::concat;

constexpr std::size_t k_max_call_length = 64UZ * 1024;
constexpr std::size_t k_max_line_length = 600;
constexpr std::size_t k_max_finding_count = 50;
constexpr std::size_t k_max_item_count = 5000;
constexpr std::size_t k_prompt_line_count = 9;

std::string format_display_line(std::string_view text) {
    const std::string masked_text = log::make_masked_excerpt(kit::trim(text), k_max_line_length);
    return kit::escape_control_characters(masked_text);
}

/// Joins the lines of `text` into one display line.
std::string format_paragraph(std::string_view text) {
    return format_display_line(kit::join(kit::split_lines(text), " "));
}

std::string format_call(const Event& event) {
    if (event.command) {
        return std::string(*event.command);
    }
    if (event.writes.empty()) {
        return json::JsonWriter().write_value(event.tool_input).take_json();
    }
    return kit::join(sdk::abi::each(event.writes,
                                    [&](const sdk::Write& write) {
                                        return kit::relative_to(write.path, event.directory);
                                    }),
                     "\n");
}

/// Returns N if `item` is "and N more", which a plugin appends to a truncated list.
std::optional<std::uint64_t> parse_omitted_count(std::string_view item) {
    constexpr std::string_view k_prefix = "and ";
    std::uint64_t count = 0;
    if (!item.starts_with(k_prefix)) {
        return std::nullopt;
    }
    const char* end = std::from_chars(item.begin() + k_prefix.size(), item.end(), count).ptr;
    return std::string_view(end, item.end()) == " more" ? std::optional(count) : std::nullopt;
}

HoldSummary::FindingSummary make_finding_summary(const sdk::Finding& finding) {
    std::span<const std::string> items = finding.impact_items;
    const auto omitted_count = items.empty() ? std::nullopt : parse_omitted_count(items.back());
    items = items.first(items.size() - (omitted_count ? 1 : 0));
    const std::size_t listed_count = std::min(items.size(), k_max_item_count);
    return {.reason = format_paragraph(finding.reason),
            .impact = format_paragraph(finding.impact),
            .items = sdk::abi::each(items.first(listed_count), format_display_line),
            .omitted_item_count = omitted_count.value_or(0) + items.size() - listed_count,
            .can_omit_reason = !finding.impact.empty() &&
                               std::ranges::any_of(finding.stakes, [](const auto& stake) {
                                   return stake.kind != sdk::Stake::Kind::unsavable;
                               })};
}

/// Formats the items in at most `max_line_count` lines: one per line if they fit, otherwise
/// comma-separated.
std::vector<std::string> format_item_lines(const HoldSummary::FindingSummary& finding_summary,
                                           std::size_t max_line_count, std::size_t width) {
    constexpr std::size_t k_count_suffix_width = 16;
    const bool has_line_per_item =
        finding_summary.items.size() + (finding_summary.omitted_item_count == 0 ? 0 : 1) <=
        max_line_count;
    std::vector<std::string> output_lines;
    std::size_t displayed_count = 0;
    for (const std::string& item : finding_summary.items) {
        const bool is_last_line = output_lines.size() == max_line_count;
        const bool needs_count = is_last_line && (&item != &finding_summary.items.back() ||
                                                  finding_summary.omitted_item_count != 0);
        if (!has_line_per_item && !output_lines.empty() &&
            output_lines.back().size() + item.size() + (needs_count ? k_count_suffix_width : 2) <=
                width) {
            output_lines.back() += ", " + item;
        } else if (!is_last_line) {
            output_lines.push_back("  " + item);
        } else {
            break;
        }
        ++displayed_count;
    }
    const std::uint64_t remaining_count =
        finding_summary.items.size() - displayed_count + finding_summary.omitted_item_count;
    if (remaining_count != 0 && !output_lines.empty()) {
        output_lines.back() += concat(", and ", remaining_count, " more");
    }
    return output_lines;
}

std::string format_finding_summary(const HoldSummary::FindingSummary& finding_summary) {
    if (finding_summary.impact.empty()) {
        return finding_summary.reason;
    }
    return concat(finding_summary.can_omit_reason || finding_summary.reason.empty()
                      ? ""
                      : finding_summary.reason + " ",
                  "It would ", finding_summary.impact, finding_summary.items.empty() ? "." : ":");
}

} // namespace

HoldSummary make_hold_summary(const Event& event, engine::FindingSpan findings,
                              const support::Settings& settings) {
    const engine::PluginFinding& first = *findings.front();
    const std::string call = log::make_masked_excerpt(format_call(event), k_max_call_length);
    const std::string_view tool = event.tool.empty() ? "File" : event.tool;
    HoldSummary summary{
        .heading = concat(
            engine::format_heading(settings), " · ",
            format_display_line(first.finding.title.empty() ? first.plugin : first.finding.title)),
        .label = event.command ? "Command" : format_display_line(tool),
        .call_lines = sdk::abi::each(kit::split_lines(call), kit::escape_control_characters),
        .rule_text = format_display_line(engine::format_rule_text(findings))};
    for (const engine::PluginFinding* plugin_finding :
         findings | std::views::take(k_max_finding_count)) {
        summary.findings.push_back(make_finding_summary(plugin_finding->finding));
    }
    if (findings.size() > k_max_finding_count) {
        summary.findings.push_back(
            {.reason = concat("And ", findings.size() - k_max_finding_count, " more.")});
    }
    if (settings.teaching) {
        summary.lesson = format_paragraph(first.finding.lesson);
        summary.alternative = format_paragraph(first.finding.alternative);
    }
    return summary;
}

std::string format_prompt_text(const HoldSummary& summary, std::size_t columns) {
    constexpr std::size_t k_max_summary_count = 3;
    const std::size_t width = std::clamp(columns, 40UZ, 200UZ) - 6;
    std::vector<std::string> footer_lines;
    const auto add_footer_line = [&](std::string_view label, std::string_view text) {
        if (!text.empty()) {
            footer_lines.push_back(concat(label, text));
        }
    };
    add_footer_line("Changed: ", summary.change_notice);
    add_footer_line("Undo: ", summary.undo_text);
    add_footer_line("Not saved: ", summary.unsaved_text);
    add_footer_line("Why: ", summary.lesson);
    add_footer_line("Instead: ", summary.alternative);
    add_footer_line("Rule: ", summary.rule_text);
    // Two lines are for the heading and the count of the other findings.
    const auto displayed_findings =
        std::span(summary.findings)
            .first(std::min({summary.findings.size(), k_max_summary_count,
                             k_prompt_line_count - 2 - footer_lines.size()}));
    if (displayed_findings.size() < summary.findings.size()) {
        footer_lines.insert(
            footer_lines.begin(),
            "And " + kit::format_count(summary.findings.size() - displayed_findings.size(),
                                       "more finding"));
    }

    // A wrapped line counts as several, but one line stays reserved for each finding's items.
    const std::vector<std::string> summaries =
        sdk::abi::each(displayed_findings, format_finding_summary);
    std::size_t free_line_count = k_prompt_line_count - 1 - summaries.size() - footer_lines.size();
    std::size_t wrapped_line_count = summary.heading.size() / width;
    for (const std::string& line : std::array{summaries, footer_lines} | std::views::join) {
        wrapped_line_count += line.size() / width;
    }
    free_line_count -= std::min(
        wrapped_line_count, free_line_count - std::min(free_line_count, displayed_findings.size()));

    std::vector<std::string> lines{summary.heading};
    for (std::size_t i = 0; i < displayed_findings.size(); ++i) {
        const std::size_t remaining_finding_count = displayed_findings.size() - i;
        const auto items = format_item_lines(
            displayed_findings[i],
            (free_line_count + remaining_finding_count - 1) / remaining_finding_count, width);
        lines.push_back(summaries[i]);
        lines.append_range(items);
        free_line_count -= items.size();
    }
    const HoldSummary::FindingSummary& first = displayed_findings.front();
    if (first.can_omit_reason && !first.reason.empty() &&
        first.reason.size() / width < free_line_count) {
        lines.insert(lines.begin() + 1, first.reason);
    }
    lines.append_range(footer_lines);
    return kit::join(lines, "\n");
}

std::string format_impact(const HoldSummary& summary) {
    const HoldSummary::FindingSummary& first = summary.findings.at(0);
    return first.impact.empty() ? first.reason
                                : concat("It would ", first.impact, first.items.empty() ? "" : ": ",
                                         format_truncated_list(first.items), '.');
}

std::string format_truncated_list(std::span<const std::string> names) {
    const auto listed_names = names.first(std::min(names.size(), 3UZ));
    return format_display_line(kit::join(listed_names, ", ")) +
           (listed_names.size() < names.size()
                ? concat(" and ", names.size() - listed_names.size(), " more")
                : "");
}

} // namespace gatehouse::hold
