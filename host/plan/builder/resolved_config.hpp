// The config that applies in a directory, and each plugin's declaration for it. A plan is this
// data with compiled patterns. The commands that report on the configuration read it directly.
#pragma once

#include "config/trust/third_party.hpp"
#include "plan/builder/declaration.hpp"
#include "secrets/formats/formats.hpp"

#include <memory>

namespace gatehouse::plan {

struct PluginEntry {
    std::string name;
    bool is_bundled = false;
    bool may_allow = false;
    /// Its refusals ask the agent to send the steps of a call separately.
    bool splits_calls = false;
    /// `hold.recoverable` can lift its holds.
    bool has_recoverable_holds = false;
    /// The environment variable that disables the plugin when set to `off`, or empty.
    std::string disable_variable{};
    /// The library's original path.
    std::string source{};
    /// The path to load. Empty if the plugin must not be loaded; `status_message` gives the reason.
    std::string library{};
    std::string status_message{};
    trust::UnloadedReason unloaded_reason = trust::UnloadedReason::failed;
    PluginDeclaration declaration{};
};

struct ResolvedConfig {
    kit::Arena arena;
    support::InputTracker inputs;
    /// Its warnings include plugin warnings and pending trust requests.
    config::Config config;
    support::Settings settings;
    /// A compiled analysis::LauncherTable.
    std::string launchers;
    /// The formats that config files add to the bundled ones.
    std::vector<secrets::Format> secret_formats;
    /// Bundled plugins come first.
    std::vector<PluginEntry> plugins;
    /// Every request for trust, approved or not.
    std::vector<trust::TrustRequest> requests;
    /// It has only the managed layer, and checks only for the plugins that this layer configures.
    bool is_managed_only = false;
    /// The managed layer alone, whose checks run beside these. Null if there is no such layer.
    std::unique_ptr<ResolvedConfig> managed;

    /// Returns the entry of `managed` for the plugin `name`, or null unless it has checks.
    const PluginEntry* find_managed_plugin(std::string_view name) const;
};

ResolvedConfig resolve_config(std::string_view directory);
/// Resolves the managed layer as if there were no other config.
ResolvedConfig resolve_managed_config();

} // namespace gatehouse::plan
