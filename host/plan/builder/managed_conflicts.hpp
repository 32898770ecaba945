// Finds the settings that try to lift what the managed layer sets. No verdict depends on this.
#pragma once

#include "plan/builder/resolved_config.hpp"

namespace gatehouse::plan {

/// Returns a warning, which names both files, for each setting of a user or repository that a
/// managed plugin ignores. `resolved_config.managed` must be set.
std::vector<config::ConfigProblem> find_managed_conflicts(const ResolvedConfig& resolved_config);

} // namespace gatehouse::plan
