#include "managed_conflicts.hpp"

#include "policy/rule_parser.hpp"
#include "team/team.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::shellgate {
namespace {

using policy::Decision;
using policy::PolicyRule;
using policy::RuleKind;

bool is_command_rule(const PolicyRule& rule) {
    return rule.kind == RuleKind::prefix || rule.kind == RuleKind::normalise ||
           rule.kind == RuleKind::arguments;
}

/// Returns true if `relaxation` visibly covers calls that `restriction` covers. A wider prefix does
/// not count: allowing `git` beside a managed deny of `git push` is ordinary use.
bool is_overlapping_rule(const PolicyRule& relaxation, const PolicyRule& restriction) {
    if (is_command_rule(relaxation) && is_command_rule(restriction)) {
        const std::string subject = kit::concat(relaxation.subject, ' ');
        const std::string restricted_subject = kit::concat(restriction.subject, ' ');
        return subject.starts_with(restricted_subject) ||
               (relaxation.kind != RuleKind::prefix && restricted_subject.starts_with(subject));
    }
    if (relaxation.kind == RuleKind::check) {
        return !restriction.subject.empty() && is_command_rule(restriction) &&
               policy::describe_rule(relaxation).contains(restriction.subject);
    }
    return relaxation.kind == restriction.kind && relaxation.language == restriction.language &&
           kit::glob_matches(restriction.subject, relaxation.subject);
}

bool is_relaxing_rule(const PolicyRule& rule) {
    return rule.decision == Decision::allow || rule.kind == RuleKind::normalise ||
           rule.kind == RuleKind::writes;
}

class ConflictReporter {
public:
    ConflictReporter(sdk::Declare& plan, LayerSpan managed_layers)
        : m_plan(&plan), m_managed_layers(managed_layers) {
        for (const sdk::Layer& layer : managed_layers) {
            for (PolicyRule& rule : policy::parse_rules(layer.value).rules) {
                m_managed_rules.emplace_back(std::move(rule), layer.file);
            }
        }
    }

    void check_layer(const sdk::Layer& layer) const {
        for (const sdk::Value value : team::find_managed_conflicts(layer, m_managed_layers)) {
            report_conflict(layer, value.line(), value.key(), m_managed_layers.front().file);
        }
        for (const std::string_view key : {"default", "onError"}) {
            const sdk::Layer* managed_layer = find_restricting_layer(key);
            // A value without a line is implied by a fencepost file.
            if (const sdk::Value value = layer.value[key];
                managed_layer != nullptr && value.line() != 0 &&
                policy::parse_decision(value) < policy::parse_decision(managed_layer->value[key])) {
                report_conflict(layer, value.line(), key, managed_layer->file);
            }
        }
        for (const PolicyRule& rule : policy::parse_rules(layer.value).rules) {
            if (const auto file = is_relaxing_rule(rule) ? find_conflicting_file(rule) : "";
                !file.empty()) {
                report_conflict(layer, layer.value["tools"].line(),
                                "the rule for " + policy::describe_rule(rule), file);
            }
        }
    }

    /// A preset has many rules that the user did not write, so only its `import` is reported.
    void check_preset(const sdk::Layer& layer) const {
        const sdk::Layer* managed_layer = find_restricting_layer("default");
        if (managed_layer != nullptr &&
            !std::ranges::contains(m_managed_layers, layer.preset, &sdk::Layer::preset) &&
            std::ranges::contains(policy::parse_rules(layer.value).rules, Decision::allow,
                                  &PolicyRule::decision)) {
            report_conflict(layer, 0, kit::concat("the preset ", layer.preset),
                            managed_layer->file);
        }
    }

private:
    /// Returns the nearest managed layer that sets `key`, if its value is ask or deny.
    const sdk::Layer* find_restricting_layer(std::string_view key) const {
        const auto found = std::ranges::find_if(
            m_managed_layers, [&](const sdk::Layer& layer) { return !layer.value[key].is_null(); });
        return found != m_managed_layers.end() &&
                       policy::parse_decision(found->value[key]) >= Decision::ask
                   ? &*found
                   : nullptr;
    }

    std::string_view find_conflicting_file(const PolicyRule& rule) const {
        bool is_allowed = false;
        // A list of allowed hosts makes every other host ask.
        std::string_view host_list_file;
        for (const auto& [managed_rule, file] : m_managed_rules) {
            if (rule.kind == RuleKind::host && managed_rule.kind == RuleKind::host &&
                managed_rule.decision == Decision::allow) {
                host_list_file = file;
            }
            if (is_overlapping_rule(rule, managed_rule)) {
                if (managed_rule.decision >= Decision::ask) {
                    return file;
                }
                is_allowed = is_allowed || managed_rule.decision == Decision::allow;
            }
        }
        if (is_allowed || rule.decision != Decision::allow) {
            return "";
        }
        const sdk::Layer* layer = find_restricting_layer("default");
        return layer == nullptr ? host_list_file : layer->file;
    }

    void report_conflict(const sdk::Layer& layer, std::uint32_t line, std::string_view attempt,
                         std::string_view managed_file) const {
        m_plan->warn(layer.file, line,
                     kit::concat(attempt, " cannot lift what ", managed_file, " sets"));
    }

    sdk::Declare* m_plan;
    LayerSpan m_managed_layers;
    /// Each with its file.
    std::vector<std::pair<PolicyRule, std::string_view>> m_managed_rules;
};

} // namespace

void warn_about_managed_conflicts(sdk::Declare& plan) {
    const std::vector<sdk::Layer> layers = plan.layers();
    const auto first_managed = std::ranges::find_if(layers, &sdk::Layer::managed);
    if (first_managed == layers.end()) {
        return;
    }
    const ConflictReporter reporter(plan, LayerSpan(first_managed, layers.end()));
    for (const sdk::Layer& layer : LayerSpan(layers.begin(), first_managed)) {
        if (layer.preset.empty()) {
            reporter.check_layer(layer);
        } else {
            reporter.check_preset(layer);
        }
    }
}

} // namespace gatehouse::shellgate
