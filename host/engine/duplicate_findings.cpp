#include "engine/duplicate_findings.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace gatehouse::engine {
namespace {

/// An unnamed reminder is a list of lines, such as the guidance.
bool is_line_list(const sdk::Finding& finding) {
    return finding.verdict == sdk::Verdict::remind && finding.rule.empty() && finding.title.empty();
}

/// Omits the text of a named rule's finding, in which paths are relative to the source's project.
std::string make_finding_key(const PluginFinding& plugin_finding) {
    const sdk::Finding& finding = plugin_finding.finding;
    std::string key = kit::concat(
        plugin_finding.plugin, '\0', finding.rule, '\0', finding.rule_file, '\0', finding.path,
        '\0', finding.line, ' ', finding.command.value_or(GH_NONE), ' ',
        get_verdict_name(finding.verdict), finding.irreversible ? " irreversible" : "", '\0',
        finding.impact, '\0', finding.rule.empty() && !is_line_list(finding) ? finding.reason : "");
    for (const sdk::Stake& stake : finding.stakes) {
        key += kit::concat('\0', stake.path, '\0', stake.name, '\0', stake.object);
    }
    return key;
}

void append_new_lines(std::string& text, std::string_view other_text) {
    const std::string original_text = text;
    const std::set<std::string_view> lines(std::from_range, kit::split_lines(original_text));
    for (const std::string_view line : kit::split_lines(other_text)) {
        if (!lines.contains(line)) {
            text += kit::concat('\n', line);
        }
    }
}

} // namespace

void remove_duplicate_findings(CheckResults& results, std::size_t prior_count) {
    if (prior_count == 0 && std::ranges::none_of(results.findings, &PluginFinding::is_managed)) {
        return;
    }
    enum class Source : std::uint8_t { prior, managed, unmanaged };
    struct FirstOccurrence {
        std::size_t index;
        Source source;
    };
    std::map<std::string, FirstOccurrence> first_by_key;
    std::vector<PluginFinding> unique_findings;
    for (std::size_t index = 0; PluginFinding& current : results.findings) {
        const Source plan_source = current.is_managed ? Source::managed : Source::unmanaged;
        const Source source = index++ < prior_count ? Source::prior : plan_source;
        const FirstOccurrence first =
            first_by_key.try_emplace(make_finding_key(current), unique_findings.size(), source)
                .first->second;
        if (first.source == source) {
            unique_findings.push_back(std::move(current));
            continue;
        }
        PluginFinding& original = unique_findings[first.index];
        const bool is_managed = original.is_managed || current.is_managed;
        // A hold passes only if every source lets it.
        if (original.finding.pass_if_saved && !current.finding.pass_if_saved) {
            std::swap(original, current);
        }
        original.is_managed = is_managed;
        if (is_line_list(current.finding)) {
            append_new_lines(original.finding.reason, current.finding.reason);
        }
    }
    results.findings = std::move(unique_findings);
}

} // namespace gatehouse::engine
