// Reads manifests.json, which the build assembles from each bundled plugin's manifest.json.
#pragma once

#include "plan/builder/resolved_config.hpp"

namespace gatehouse::plan {

/// Returns a map from each bundled plugin's name to its manifest. Throws if it cannot be read.
sdk::Value read_bundled_manifests(support::InputTracker& inputs, kit::Arena& arena);

/// Returns the facts that the host shares with every plugin.
std::vector<SharedFact> list_host_facts();

/// Declares each bundled plugin, in order. Throws if the manifests cannot be read.
void declare_bundled_plugins(ResolvedConfig& resolved_config, std::vector<SharedFact>& facts);

} // namespace gatehouse::plan
