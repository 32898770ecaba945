// Finds the third-party plugins that a config names, and determines which may be loaded.
#pragma once

#include "config/trust/trust.hpp"

namespace gatehouse::trust {

/// Why a plugin has no library to load.
enum class UnloadedReason : std::uint8_t { failed, disabled, pending_trust };

struct ThirdPartyPlugin {
    std::string name;
    /// The library's original path. Empty if none was found.
    std::string source;
    /// The path to load. Empty if the plugin must not be loaded; `status_message` gives the reason.
    std::string library;
    std::string status_message;
    UnloadedReason unloaded_reason = UnloadedReason::failed;
    /// The user's or approved layers that name the plugin, nearest first, each marked as trusted.
    std::vector<config::ConfigLayer> layers;
    /// The reason why `library` is empty, unless the plugin is disabled or awaiting trust.
    std::string error;
    /// The config files that reference the plugin, nearest first.
    std::vector<std::string> config_files;
};

inline constexpr std::string_view k_plugin_name_rule =
    "a plugin's name is a letter or digit, then up to 63 letters, digits, dots, dashes or "
    "underscores";

bool is_plugin_name(std::string_view name);

/// Returns true if a repository layer of `config` has `real_path` as a plugin's `path`.
bool is_repository_plugin_path(const config::Config& config, std::string_view real_path);

/// Returns each plugin that a layer names, except `bundled_names`. Adds errors to config.warnings.
std::vector<ThirdPartyPlugin>
find_third_party_plugins(config::Config& config, std::span<const std::string_view> bundled_names,
                         TrustStore& trust_store, support::InputTracker& inputs);

} // namespace gatehouse::trust
