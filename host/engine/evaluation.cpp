#include "engine/evaluation.hpp"

#include "engine/dispatcher.hpp"
#include "engine/managed_checks.hpp"
#include "engine/other_repositories.hpp"
#include "plan/reader/cache.hpp"
#include "platform/resource_limits.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <climits>

namespace gatehouse::engine {
namespace {

/// Without a plan nothing can be checked. File tools still work, so that the cause can be repaired,
/// unless that is a memory limit, which no edit lifts.
void record_plan_failure(Evaluation& evaluation, std::string_view cause) {
    std::string message =
        kit::concat("gatehouse is not working: ", cause, platform::format_memory_limit(), '.');
    if (evaluation.analyzed_event.kind == sdk::Event::before_shell ||
        (evaluation.analyzed_event.is_blockable() && platform::has_low_memory_limit())) {
        evaluation.results.findings.push_back(
            make_host_finding(sdk::Verdict::refuse, "broken install", std::move(message)));
    } else {
        evaluation.results.failures.push_back(std::move(message));
    }
}

/// Adds a caveat to each hold that follows a working step, since impact is measured before that
/// runs.
void annotate_later_holds(Evaluation& evaluation) {
    const sdk::Script& script = evaluation.analyzed_event.script;
    const auto first_work_step =
        std::ranges::find(script.steps, sdk::Step::Role::works, &sdk::Step::role);
    for (sdk::Finding& finding :
         evaluation.results.findings | std::views::transform(&PluginFinding::finding)) {
        if (finding.verdict == sdk::Verdict::hold && finding.command &&
            script.commands[*finding.command].step > first_work_step - script.steps.begin()) {
            // A short prompt may omit the reason, but never the impact.
            if (finding.impact.empty()) {
                finding.reason += " Note that earlier steps may change what it would destroy.";
            } else {
                finding.impact += " (earlier steps may change this)";
            }
        }
    }
}

/// Returns false if `plan` is corrupt.
bool evaluate_with_plan(kit::Result<plan::Plan> plan, Evaluation& evaluation) try {
    if (!plan) {
        record_plan_failure(evaluation, plan.error().message);
        return true;
    }
    // These come first, so that the checks that run last see them.
    CheckResults prior_results = check_with_managed_launchers(*plan, evaluation.analyzed_event);
    check_other_repositories(evaluation.analyzed_event, prior_results);
    // Secrets are masked with the formats of this plan, not those of another repository.
    plan::select_loaded_plan(*plan);
    evaluation.results = CheckDispatcher(*plan).dispatch_event(
        evaluation.analyzed_event, CheckSelection::all, std::move(prior_results));
    evaluation.plan = std::move(*plan);
    if (evaluation.analyzed_event.kind == sdk::Event::before_shell) {
        evaluation.results.findings.append_range(
            make_config_error_findings(evaluation.plan->get_index()));
        annotate_later_holds(evaluation);
    }
    return true;
} catch (const plan::CorruptPlanError&) {
    return false;
}

/// Analyzes the shell command of `event` with the launchers of `plan`, which is rebuilt if it is
/// corrupt.
kit::Result<AnalyzedEvent> analyze_with_plan(kit::Result<plan::Plan>& plan, const Event& event,
                                             sdk::Event kind, kit::Arena& arena) {
    for (int attempt = 0; attempt < 2 && plan; ++attempt) {
        try {
            CheckDispatcher dispatcher(*plan);
            return analyze_event(event, kind, arena, dispatcher.make_resolver_options());
        } catch (const plan::CorruptPlanError&) {
            plan = attempt == 0 ? plan::rebuild_plan(event.directory)
                                : kit::make_error(std::errc::bad_message, "its plan is damaged");
        }
    }
    return analyze_event(event, kind, arena);
}

} // namespace

std::vector<PluginFinding> make_config_error_findings(const plan::PlanIndex& index) {
    return sdk::abi::each(index.config_errors, [](std::string_view config_error) {
        return make_host_finding(
            sdk::Verdict::ask, "broken config",
            kit::concat(config_error, "\nUntil that file is repaired, every shell command asks."));
    });
}

Evaluation evaluate_event(const Event& event, sdk::Event kind, kit::Arena& arena,
                          OriginReader read_origins) {
    Evaluation evaluation;
    std::optional<kit::Result<plan::Plan>> loaded_plan;
    if (event.command && event.directory.size() < PATH_MAX) {
        loaded_plan = plan::load_or_build_plan(event.directory, plan::InputScope::config);
    }
    auto analyzed_event = loaded_plan ? analyze_with_plan(*loaded_plan, event, kind, arena)
                                      : analyze_event(event, kind, arena);
    if (!analyzed_event) {
        if (event.phase == HookPhase::before_tool) {
            evaluation.results.findings.push_back(
                make_limit_refusal(analyzed_event.error().message));
        }
        return evaluation;
    }
    evaluation.analyzed_event = std::move(*analyzed_event);
    evaluation.analyzed_event.read_origins = read_origins;
    // A start event reports every warning to the user, including warnings about rule files.
    const plan::InputScope requirement =
        evaluation.analyzed_event.has_added_lines() || kind == sdk::Event::start
            ? plan::InputScope::config_and_rules
            : plan::InputScope::config;
    if (!loaded_plan || (*loaded_plan && requirement != plan::InputScope::config &&
                         !plan::has_current_rules(**loaded_plan))) {
        loaded_plan = plan::load_or_build_plan(event.directory, requirement);
    }
    if (!evaluate_with_plan(std::move(*loaded_plan), evaluation) &&
        !evaluate_with_plan(plan::rebuild_plan(event.directory), evaluation)) {
        record_plan_failure(evaluation, "the plan is corrupt");
    }
    return evaluation;
}

} // namespace gatehouse::engine
