// Merges the config layers of a plugin that holds commands.
#pragma once

#include <gatehouse/sdk/declare.hpp>

#include <initializer_list>
#include <ranges>
#include <string>

namespace gatehouse::sdk {

struct HoldSettings {
    bool enabled = true;
    /// The options of the layer that takes precedence.
    Value options{};
};

/// Returns one line for each way in which `to` holds fewer commands than `from`.
inline std::string format_relaxations(const HoldSettings& from, const HoldSettings& to,
                                      std::initializer_list<std::string_view> relaxing_options) {
    if (!from.enabled) {
        return "";
    }
    if (!to.enabled) {
        return "switch its holds off";
    }
    std::string lines;
    for (const std::string_view key : relaxing_options) {
        if (to.options[key].boolean() == true && from.options[key].boolean() != true) {
            lines.append(lines.empty() ? "" : "\n").append("turn on ").append(key);
            lines += ", so that fewer commands are held";
        }
    }
    return lines;
}

/// For a plugin that sets GH_PLUGIN_MERGES_LAYERS. The nearest layer replaces the others entirely.
/// A repository layer may always be stricter, but needs trust to disable the plugin or to enable
/// one of the boolean `relaxing_options`.
inline HoldSettings
merge_hold_settings(Declare& plan, std::initializer_list<std::string_view> relaxing_options = {}) {
    HoldSettings merged;
    const auto layers = plan.layers();
    for (const Layer& layer : layers | std::views::reverse) {
        const HoldSettings requested{.enabled = !layer.value.is_false(), .options = layer.value};
        const std::string relaxations = format_relaxations(merged, requested, relaxing_options);
        if (relaxations.empty() || plan.ask_trust(layer, relaxations)) {
            merged = requested;
        }
    }
    return merged;
}

} // namespace gatehouse::sdk
