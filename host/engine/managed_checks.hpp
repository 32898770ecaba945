// Keeps the inputs that a user controls from hiding a call from the managed layer's checks.
#pragma once

#include "engine/analyzed_event.hpp"
#include "engine/check_results.hpp"
#include "plan/reader/plan.hpp"

namespace gatehouse::engine {

/// Unsets TMPDIR for its lifetime, since checks exempt what is below that directory.
class ManagedEnvironmentScope {
public:
    /// Does nothing unless `is_active`.
    explicit ManagedEnvironmentScope(bool is_active);
    ManagedEnvironmentScope(const ManagedEnvironmentScope&) = delete;
    ManagedEnvironmentScope& operator=(const ManagedEnvironmentScope&) = delete;
    ~ManagedEnvironmentScope();

private:
    std::string m_saved_directory;
};

/// If other layers of `plan` have launcher entries, which may hide a command, analyzes the event
/// again without them and returns the managed checks' findings. Throws `plan::CorruptPlanError`.
CheckResults check_with_managed_launchers(const plan::Plan& plan,
                                          const AnalyzedEvent& analyzed_event);

} // namespace gatehouse::engine
