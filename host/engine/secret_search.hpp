// The secret detector with a plan's formats and settings.
#pragma once

#include "engine/analyzed_event.hpp"
#include "plan/reader/plan.hpp"
#include "secrets/detector/detector.hpp"
#include "secrets/detector/machine_values.hpp"

#include <list>

namespace gatehouse::engine {

/// Reads the plan's sections and this machine's values on first use.
class SecretSearch {
public:
    explicit SecretSearch(const plan::Plan& plan) : m_plan(&plan) {}

    /// Returns the secrets in `text`, without those of disabled names. Their names are valid for
    /// the lifetime of this object. Throws `plan::CorruptPlanError`.
    std::vector<sdk::Secret> find_secrets(std::string_view text, sdk::KnownValues values,
                                          const AnalyzedEvent& analyzed_event);
    /// Throws `plan::CorruptPlanError`.
    const secrets::Detector& load_detector();
    /// Returns and clears the errors from reading this machine's values.
    std::vector<std::string> take_errors();

private:
    std::span<const secrets::KnownValue> load_known_values(std::string_view text,
                                                           sdk::KnownValues values,
                                                           const AnalyzedEvent& analyzed_event);

    const plan::Plan* m_plan;
    std::optional<secrets::Detector> m_detector;
    plan::SecretSettings m_settings;
    std::optional<secrets::MachineValues> m_machine_values;
    /// For each credential file that was searched, its values followed by the machine's.
    std::list<std::vector<secrets::KnownValue>> m_file_values;
};

gh_secrets marshal_secrets(std::span<const sdk::Secret> secrets, kit::Arena& arena);

} // namespace gatehouse::engine
