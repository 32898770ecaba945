// The managed layer is a floor because each plugin that it configures is declared twice: with that
// layer alone, and with every layer. The checks of both declarations run and the strictest finding
// decides, so no plugin needs to know which of its options weaken it.
#pragma once

#include "plan/builder/resolved_config.hpp"

namespace gatehouse::plan {

/// Returns the nearest managed layer of `config` that names `plugin`, or null.
const config::ConfigLayer* find_locking_layer(const config::Config& config,
                                              std::string_view plugin);

/// Disables, in `managed`, the plugins and checkpoints that are on only by default.
void remove_unmanaged_defaults(ResolvedConfig& managed);

/// Applies `resolved_config.managed` to the settings and the listed rules, and adds a warning for
/// each attempt to lift it.
void enforce_managed_layer(ResolvedConfig& resolved_config);

/// Returns true if `first` and `second` would give the same findings for every event.
bool has_same_checks(const PluginEntry& first, const PluginEntry& second);

} // namespace gatehouse::plan
