// Flattens the config layers into one list for display. Plugins merge their own layers, so no
// verdict depends on this.
#pragma once

#include "plan/builder/resolved_config.hpp"

namespace gatehouse::cli {

struct MergedSetting {
    /// A dotted path in config.json.
    std::string key;
    sdk::Value value;
    /// Null for a default value.
    const config::ConfigLayer* layer = nullptr;
    /// The value is one item of a list or map that accumulates across layers.
    bool is_additive = false;
    /// The layer has an unapproved trust request for the same plugin or top-level key.
    bool is_untrusted = false;

    /// Returns the line number in the layer's file, or 0 if the value is not written there.
    std::uint32_t get_line() const {
        return layer != nullptr && layer->preset.empty() ? value.line() : 0;
    }
};

/// Returns the settings, nearest layer first for each key. They point into `resolved_config`.
std::vector<MergedSetting> merge_settings(plan::ResolvedConfig& resolved_config);

} // namespace gatehouse::cli
