#include "plan/builder/resolved_config.hpp"

#include "config/trust/hold_options.hpp"
#include "config/trust/third_party.hpp"
#include "plan/builder/bundled.hpp"
#include "plan/builder/launchers.hpp"
#include "plan/builder/managed_layer.hpp"
#include "plan/builder/saved_checks.hpp"
#include "plan/builder/secret_detector.hpp"

#include <gatehouse/kit/text.hpp>

#include <ranges>

namespace gatehouse::plan {
namespace {

/// Saves the checks of `plugin` if its `declare` succeeded, or else restores the saved checks into
/// `declared`.
void sync_saved_checks(const trust::ThirdPartyPlugin& plugin, PluginDeclaration& declared) {
    if (plugin.library.empty() && plugin.error.empty()) {
        return;
    }
    if (!plugin.library.empty() && declared.failure.empty()) {
        // A write failure is ignored: it does not affect the verdicts of a working plugin.
        std::ignore = save_checks(plugin.name, plugin.layers.front().file, declared.checks);
        return;
    }
    auto saved = read_saved_checks(plugin.name, plugin.config_files);
    if (!saved) {
        declared.warnings.emplace_back(plugin.source, 0, saved.error().message);
    } else if (!saved->empty()) {
        declared.checks.append_range(std::move(*saved));
        if (declared.failure.empty()) {
            declared.failure = plugin.error;
        }
    }
}

std::vector<std::string_view> list_plugin_names(const ResolvedConfig& resolved_config) {
    return sdk::abi::each(resolved_config.plugins,
                          [](const PluginEntry& plugin) { return std::string_view(plugin.name); });
}

void declare_third_party_plugins(ResolvedConfig& resolved_config, trust::TrustStore& trust_store,
                                 std::vector<SharedFact>& facts) {
    const auto bundled_names = list_plugin_names(resolved_config);
    for (const auto& third_party : trust::find_third_party_plugins(
             resolved_config.config, bundled_names, trust_store, resolved_config.inputs)) {
        PluginEntry plugin{.name = third_party.name,
                           .source = third_party.source,
                           .library = third_party.library,
                           .status_message = third_party.status_message,
                           .unloaded_reason = third_party.unloaded_reason};
        if (!third_party.library.empty()) {
            plugin.declaration =
                declare_plugin({.name = third_party.name,
                                .library = third_party.library,
                                .layers = third_party.layers,
                                .rule_directories = resolved_config.config.rule_directories,
                                .config_directories = resolved_config.config.config_directories,
                                .is_managed_only = resolved_config.is_managed_only,
                                .facts = facts});
        }
        sync_saved_checks(third_party, plugin.declaration);
        facts.append_range(plugin.declaration.facts);
        resolved_config.plugins.push_back(std::move(plugin));
    }
}

void add_pending_trust_warnings(ResolvedConfig& resolved_config) {
    constexpr std::size_t k_max_summary_length = 300;
    std::map<std::string_view, std::vector<std::string>> pending_by_file;
    for (const trust::TrustRequest& request : resolved_config.requests) {
        if (!request.is_approved) {
            pending_by_file[request.file].push_back(kit::concat(
                request.subject, ": ", kit::join(kit::split_lines(request.description), ", ")));
        }
    }
    for (const auto& [file, descriptions] : pending_by_file) {
        resolved_config.config.warnings.emplace_back(
            std::string(file), 0,
            kit::concat("part of this file waits until you run `gatehouse trust` (",
                        kit::truncate_text(kit::join(descriptions, "; "), k_max_summary_length),
                        ')'));
    }
}

void resolve_loaded_config(ResolvedConfig& resolved_config) {
    trust::TrustStore trust_store(resolved_config.inputs);
    resolved_config.settings = trust::resolve_settings(resolved_config.config, trust_store);
    resolved_config.launchers = compile_launchers(resolved_config, trust_store);
    resolved_config.secret_formats = parse_configured_formats(resolved_config.config);
    std::vector<SharedFact> facts;
    declare_bundled_plugins(resolved_config, facts);
    declare_third_party_plugins(resolved_config, trust_store, facts);

    resolved_config.requests = trust_store.get_requests();
    for (const PluginEntry& plugin : resolved_config.plugins) {
        resolved_config.requests.append_range(plugin.declaration.requests);
        resolved_config.config.warnings.append_range(plugin.declaration.warnings);
        // A missing library has its own warning.
        if (!plugin.declaration.failure.empty() && !plugin.library.empty()) {
            resolved_config.config.warnings.emplace_back(
                plugin.source, 0,
                kit::concat("the plugin ", plugin.name, " failed: ", plugin.declaration.failure));
        }
    }
    resolved_config.config.warnings.append_range(trust::list_hold_option_problems(
        resolved_config.config.layers, list_plugin_names(resolved_config)));
    add_pending_trust_warnings(resolved_config);
}

} // namespace

const PluginEntry* ResolvedConfig::find_managed_plugin(std::string_view name) const {
    if (!managed) {
        return nullptr;
    }
    const auto found = std::ranges::find(managed->plugins, name, &PluginEntry::name);
    return found == managed->plugins.end() || found->declaration.checks.empty() ? nullptr : &*found;
}

ResolvedConfig resolve_config(std::string_view directory) {
    ResolvedConfig resolved_config;
    resolved_config.config =
        config::load_config(directory, resolved_config.inputs, resolved_config.arena);
    resolve_loaded_config(resolved_config);
    if (resolved_config.config.has_managed_layer()) {
        resolved_config.managed = std::make_unique<ResolvedConfig>(resolve_managed_config());
        enforce_managed_layer(resolved_config);
    }
    return resolved_config;
}

ResolvedConfig resolve_managed_config() {
    ResolvedConfig resolved_config;
    resolved_config.is_managed_only = true;
    resolved_config.config =
        config::load_managed_config(resolved_config.inputs, resolved_config.arena);
    resolve_loaded_config(resolved_config);
    remove_unmanaged_defaults(resolved_config);
    return resolved_config;
}

} // namespace gatehouse::plan
