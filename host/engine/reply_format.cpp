#include "engine/reply_format.hpp"

#include "engine/hold_waivers.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>
#include <ranges>

namespace gatehouse::engine {
namespace {

constexpr std::size_t k_max_impact_item_count = 15;
constexpr std::size_t k_max_impact_item_length = 200;
/// The minimum size that is needed to identify a finding.
constexpr std::size_t k_min_finding_bytes = 120;

std::string escape_lines(std::string_view text) {
    return kit::join(sdk::abi::each(kit::split_lines(text), kit::escape_control_characters), "\n");
}

std::string format_impact(const sdk::Finding& finding) {
    std::string text =
        kit::concat("\nIt would ", finding.impact, finding.impact_items.empty() ? "." : ":");
    for (const std::string& item :
         finding.impact_items | std::views::take(k_max_impact_item_count)) {
        text += "\n  " +
                kit::truncate_text(kit::escape_control_characters(item), k_max_impact_item_length);
    }
    if (finding.impact_items.size() > k_max_impact_item_count) {
        text +=
            kit::concat("\n  and ", finding.impact_items.size() - k_max_impact_item_count, " more");
    }
    return text;
}

std::string format_finding(const PluginFinding& plugin_finding, const support::Settings& settings) {
    const sdk::Finding& finding = plugin_finding.finding;
    const bool is_untitled = finding.verdict == sdk::Verdict::remind && finding.title.empty();
    std::string text =
        is_untitled
            ? ""
            : kit::concat('[', finding.title.empty() ? plugin_finding.plugin : finding.title, "] ");
    text += kit::trim(finding.reason);
    if (!finding.impact.empty()) {
        text += format_impact(finding);
    }
    if (finding.verdict == sdk::Verdict::hold) {
        text += "\nRule: " + format_rule_text(std::array{&plugin_finding});
    }
    if (settings.teaching && !finding.lesson.empty()) {
        text += "\nWhy: " + finding.lesson;
    }
    if ((settings.teaching || finding.verdict != sdk::Verdict::hold) &&
        !finding.alternative.empty()) {
        text += "\nInstead: " + finding.alternative;
    }
    return escape_lines(kit::truncate_text(text, k_max_reply_text_bytes));
}

/// Returns the largest per-text length limit at which all `texts` fit in `max_bytes`. Capacity that
/// shorter texts do not use goes to the longer ones.
std::size_t compute_max_text_length(std::span<const std::string> texts, std::size_t max_bytes) {
    std::vector<std::size_t> sizes = sdk::abi::each(texts, std::ranges::size);
    std::ranges::sort(sizes);
    for (std::size_t remaining_count = sizes.size(); const std::size_t size : sizes) {
        if ((size + 1) * remaining_count > max_bytes) {
            return std::max(max_bytes / remaining_count, std::size_t{1}) - 1;
        }
        max_bytes -= size + 1;
        --remaining_count;
    }
    return std::string::npos;
}

std::string format_findings_with_heading(std::string_view summary, FindingSpan findings,
                                         const support::Settings& settings) {
    const std::string prefix =
        kit::concat(format_heading(settings), ' ', summary, findings.size() == 1 ? " " : "\n");
    return prefix + format_findings(findings, settings, k_max_reply_text_bytes - prefix.size());
}

} // namespace

std::string format_heading(const support::Settings& settings) {
    constexpr std::size_t k_max_name_length = 80;
    return settings.name.empty()
               ? "gatehouse"
               : "gatehouse · " + kit::truncate_text(kit::escape_control_characters(settings.name),
                                                     k_max_name_length);
}

std::string format_rule_text(FindingSpan findings) {
    constexpr std::size_t k_max_rule_count = 3;
    std::vector<std::string> names;
    for (const PluginFinding* plugin_finding : findings) {
        if (std::string name = format_rule_name(*plugin_finding);
            names.size() < k_max_rule_count && !std::ranges::contains(names, name)) {
            names.push_back(std::move(name));
        }
    }
    const std::string& setting = findings.front()->finding.passing_setting;
    const bool has_common_setting =
        !setting.empty() && std::ranges::all_of(findings, [&](const PluginFinding* other) {
            return other->finding.pass_if_saved || other->finding.passing_setting == setting;
        });
    return kit::join(names, ", ") + (has_common_setting ? "; passes with " + setting : "");
}

std::string format_findings(FindingSpan findings, const support::Settings& settings,
                            std::size_t max_bytes) {
    const std::size_t max_finding_count =
        std::max(max_bytes / k_min_finding_bytes, std::size_t{2}) - 1;
    std::vector<std::string> texts;
    std::size_t omitted_count = 0;
    for (const PluginFinding* plugin_finding : findings) {
        if (texts.size() == max_finding_count) {
            ++omitted_count;
        } else if (auto text = format_finding(*plugin_finding, settings);
                   !std::ranges::contains(texts, text)) {
            texts.push_back(std::move(text));
        }
    }
    if (omitted_count != 0) {
        texts.push_back(kit::concat("And ", kit::format_count(omitted_count, "more finding"), '.'));
    }
    const std::size_t max_text_length = compute_max_text_length(texts, max_bytes);
    return kit::join(
        sdk::abi::each(texts,
                       [&](const auto& text) { return kit::truncate_text(text, max_text_length); }),
        "\n");
}

Reply make_reply(const CheckResults& results, const support::Settings& settings) {
    using enum sdk::Verdict;
    Reply reply{.context = format_findings(results.filter_by_verdict(remind), settings),
                .rewrites = results.rewrites};
    if (const auto refusals = results.filter_by_verdict(refuse); !refusals.empty()) {
        reply.decision = Decision::deny;
        reply.reason = format_findings_with_heading("refused this call.", refusals, settings);
        reply.rewrites.clear();
    } else if (const auto ask_findings = results.filter_by_verdict(ask); !ask_findings.empty()) {
        reply.decision = Decision::ask;
        reply.reason = format_findings_with_heading("asks for approval.", ask_findings, settings);
    } else if (const auto allow_findings = results.filter_by_verdict(allow);
               !allow_findings.empty()) {
        reply.decision = Decision::allow;
        reply.reason =
            kit::concat(format_heading(settings), ": ", format_findings(allow_findings, settings));
    }
    return reply;
}

} // namespace gatehouse::engine
