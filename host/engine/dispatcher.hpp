#pragma once

#include "engine/call_host.hpp"
#include "engine/check_results.hpp"
#include "engine/secret_search.hpp"

#include <map>

namespace gatehouse::engine {

/// The rule of the finding that a failed check gets.
inline constexpr std::string_view k_plugin_failure_rule = "plugin-failed";

/// Which of a plan's checks run.
enum class CheckSelection : std::uint8_t { all, managed, unmanaged };

/// Scans an event for every plugin's patterns, and runs only the checks that matched. An instance
/// handles any number of events, on a single thread.
class CheckDispatcher {
public:
    explicit CheckDispatcher(const plan::Plan& plan) : m_plan(&plan), m_secret_search(plan) {}

    /// Returns `prior_results` with the findings of the selected checks, except those that repeat
    /// one from another source. Throws `plan::CorruptPlanError`.
    CheckResults dispatch_event(const AnalyzedEvent& analyzed_event,
                                CheckSelection selection = CheckSelection::all,
                                CheckResults prior_results = {});
    /// Returns the plan's launchers and guard patterns. The result refers to this object. This
    /// function and the result's callback throw `plan::CorruptPlanError`.
    analysis::ResolverOptions make_resolver_options();

private:
    class EventDispatch;

    PatternDatabase& get_pattern_database(const plan::PatternDatabase& database);

    const plan::Plan* m_plan;
    SecretSearch m_secret_search;
    std::map<const plan::PatternDatabase*, PatternDatabase> m_open_databases;
};

} // namespace gatehouse::engine
