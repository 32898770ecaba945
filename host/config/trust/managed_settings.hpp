// Keeps the top-level settings at least as strict as the managed layer makes them.
#pragma once

#include "config/config.hpp"
#include "support/settings.hpp"

namespace gatehouse::trust {

/// Returns the warning that `attempt`, at `line` of `file`, does not lift what `managed_file` sets.
config::ConfigProblem make_managed_conflict(std::string_view file, std::uint32_t line,
                                            std::string_view attempt,
                                            std::string_view managed_file);

/// Returns the nearest managed layer of `config` that sets the dotted `key`, or null.
const config::ConfigLayer* find_managed_layer(const config::Config& config, std::string_view key);

/// Raises `settings` to `managed` for each key that a managed layer of `config` sets, and adds a
/// warning to `config` for each other layer that asks for less.
void enforce_managed_settings(support::Settings& settings, const support::Settings& managed,
                              config::Config& config);

} // namespace gatehouse::trust
