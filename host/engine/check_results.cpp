#include "engine/check_results.hpp"

#include <gatehouse/kit/text.hpp>

#include <array>
#include <utility>

namespace gatehouse::engine {

sdk::Verdict CheckResults::get_strictest_verdict() const {
    sdk::Verdict strictest = sdk::Verdict::none;
    for (const sdk::Finding& finding : findings | std::views::transform(&PluginFinding::finding)) {
        if (!finding.pass_if_saved) {
            strictest = std::max(strictest, finding.verdict);
        }
    }
    return strictest;
}

std::vector<const PluginFinding*> CheckResults::filter_by_verdict(sdk::Verdict level) const {
    std::vector<const PluginFinding*> matching_findings;
    for (const PluginFinding& plugin_finding : findings) {
        if (plugin_finding.finding.verdict == level) {
            matching_findings.push_back(&plugin_finding);
        }
    }
    return matching_findings;
}

PluginFinding make_host_finding(sdk::Verdict verdict, std::string_view rule, std::string reason) {
    return {"gatehouse",
            {.verdict = verdict,
             .rule = std::string(rule),
             .title = std::string(rule),
             .reason = std::move(reason)}};
}

PluginFinding make_limit_refusal(std::string_view cause) {
    return make_host_finding(sdk::Verdict::refuse, "past a limit",
                             kit::concat("It cannot be checked: ", cause, '.'));
}

std::string_view get_verdict_name(sdk::Verdict verdict) {
    constexpr std::array k_names{"none", "remind", "allow", "ask", "hold", "refuse"};
    return k_names.at(std::to_underlying(verdict));
}

} // namespace gatehouse::engine
