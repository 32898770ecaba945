// Merges `hold.recoverable`, `hold.except` and `hold.notify` across config layers.
#pragma once

#include "config/trust/trust.hpp"

namespace gatehouse::trust {

/// Applies `layer` on top of `settings`. A repository layer needs trust to let more holds pass, and
/// cannot set `hold.notify`.
void merge_hold_options(support::Settings& settings, const config::ConfigLayer& layer,
                        TrustStore& trust_store);

/// Returns a warning for each entry of `hold.except` and each `hold.notify` in `layers` that has no
/// effect. `plugin_names` lists the known plugins.
std::vector<config::ConfigProblem>
list_hold_option_problems(std::span<const config::ConfigLayer> layers,
                          std::span<const std::string_view> plugin_names);

} // namespace gatehouse::trust
