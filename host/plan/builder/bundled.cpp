#include "plan/builder/bundled.hpp"

#include "clients/guard_facts.hpp"
#include "plan/builder/declaration_cache.hpp"
#include "support/json/reader.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/text.hpp>

#include <stdexcept>

namespace gatehouse::plan {
namespace {

/// Returns checks for a guard plugin that failed to declare, from the approximate patterns in its
/// manifest `entry`. These checks always fail, which refuses the matching calls.
std::vector<DeclaredCheck> make_fallback_checks(sdk::Value entry, const config::Config& config) {
    const auto get_plugin_value = [&](const config::ConfigLayer& layer) {
        return layer.value["plugins"][entry.key()];
    };
    const auto has_plugin_value = [&](const config::ConfigLayer& layer) {
        return !get_plugin_value(layer).is_null();
    };
    const auto nearest_layer = std::ranges::find_if(config.layers, has_plugin_value);
    const bool is_configured = nearest_layer != config.layers.end();
    if (is_configured && nearest_layer->is_trusted && get_plugin_value(*nearest_layer).is_false()) {
        return {};
    }
    DeclaredCheck check{.events = GH_BEFORE_SHELL | GH_BEFORE_EDIT, .flags = GH_CHECK_GUARDS};
    const auto add_pattern = [&](std::uint32_t stream, sdk::Value pattern) {
        if (pattern.is_string()) {
            check.patterns.emplace_back(
                stream, match::translate_pattern(pattern.text(), sdk::Syntax::python).value());
        }
    };
    const sdk::Value fallback = entry["fallback"];
    add_pattern(GH_STREAM_COMMANDS, fallback["commands"]);
    add_pattern(GH_STREAM_COMMANDS,
                is_configured ? fallback["commandsIfConfigured"] : sdk::Value());
    add_pattern(GH_STREAM_PATHS, fallback["paths"]);
    if (fallback["guardsClientSettings"].boolean() == true) {
        check.patterns.emplace_back(
            GH_STREAM_PATHS,
            match::translate_pattern(clients::format_settings_pattern(), sdk::Syntax::python)
                .value());
    }
    return {check};
}

} // namespace

sdk::Value read_bundled_manifests(support::InputTracker& inputs, kit::Arena& arena) {
    const std::string path = state::get_directories().get_plugins_directory() + "/manifests.json";
    const auto manifest = inputs.read_file(path).and_then(
        [&](std::string_view text) { return json::parse_jsonc(text, arena); });
    if (!manifest) {
        throw std::runtime_error(kit::concat(path, ": ", manifest.error().message));
    }
    return *manifest;
}

std::vector<SharedFact> list_host_facts() {
    return {{std::string(sdk::k_client_facts_name), kit::pack(clients::make_client_facts())}};
}

void declare_bundled_plugins(ResolvedConfig& resolved_config, std::vector<SharedFact>& facts) {
    facts.append_range(list_host_facts());
    const sdk::Value manifests =
        read_bundled_manifests(resolved_config.inputs, resolved_config.arena);
    for (const sdk::Value entry : manifests.members()) {
        const std::string library =
            kit::concat(state::get_directories().get_plugins_directory(), '/', entry.key(), ".so");
        resolved_config.inputs.watch_content(library);
        PluginEntry plugin{.name = std::string(entry.key()),
                           .is_bundled = true,
                           .may_allow = entry["mayAllow"].boolean() == true,
                           .splits_calls = entry["splitsCalls"].boolean() == true,
                           .has_recoverable_holds = entry["recoverableHolds"].boolean() == true,
                           .disable_variable = std::string(
                               resolved_config.is_managed_only ? "" : entry["offSwitch"].text()),
                           .source = library,
                           .library = library,
                           .declaration = load_or_declare_plugin(
                               {.name = entry.key(),
                                .library = library,
                                .is_bundled = true,
                                .layers = resolved_config.config.layers,
                                .rule_directories = resolved_config.config.rule_directories,
                                .config_directories = resolved_config.config.config_directories,
                                .is_managed_only = resolved_config.is_managed_only,
                                .facts = facts})};
        if (!plugin.declaration.failure.empty()) {
            plugin.declaration.checks = make_fallback_checks(entry, resolved_config.config);
        }
        facts.append_range(plugin.declaration.facts);
        resolved_config.plugins.push_back(std::move(plugin));
    }
}

} // namespace gatehouse::plan
