// Evaluates an event with the plan's checks. Used by both the hook and `explain`.
#pragma once

#include "engine/analyzed_event.hpp"
#include "engine/check_results.hpp"
#include "plan/reader/plan.hpp"

namespace gatehouse::engine {

struct Evaluation {
    AnalyzedEvent analyzed_event{};
    /// Nullopt if the event exceeded a limit or no plan could be built. `results` then has the
    /// error.
    std::optional<plan::Plan> plan{};
    CheckResults results{};

    support::Settings get_settings() const {
        return plan ? plan->get_index().settings : support::Settings{};
    }
};

/// Returns an `ask` for each unusable config file of a plan.
std::vector<PluginFinding> make_config_error_findings(const plan::PlanIndex& index);

/// The result points into `event` and `arena`.
Evaluation evaluate_event(const Event& event, sdk::Event kind, kit::Arena& arena,
                          OriginReader read_origins = nullptr);

} // namespace gatehouse::engine
