#include "plan/builder/managed_layer.hpp"

#include "config/trust/managed_settings.hpp"
#include "plan/builder/managed_conflicts.hpp"

#include <gatehouse/kit/pack.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace gatehouse::plan {
namespace {

using RuleState = sdk::RuleEntry::State;

/// Lists each managed rule of `plugin` as active, whatever the other layers did to it.
void restore_managed_rules(PluginEntry& plugin, const PluginEntry& managed_plugin) {
    std::vector<sdk::RuleEntry>& rules = plugin.declaration.rules;
    std::map<std::pair<std::string, std::string>, std::size_t> index_by_rule;
    for (std::size_t index = 0; index < rules.size(); ++index) {
        index_by_rule[{rules[index].name, rules[index].file}] = index;
    }
    for (sdk::RuleEntry rule : managed_plugin.declaration.rules) {
        if (rule.state != RuleState::active) {
            continue;
        }
        rule.note.insert(0, "managed: ");
        const auto found = index_by_rule.find({rule.name, rule.file});
        (found == index_by_rule.end() ? rules.emplace_back() : rules[found->second]) =
            std::move(rule);
    }
}

void append_new_warnings(std::vector<config::ConfigProblem>& warnings,
                         std::span<const config::ConfigProblem> candidates) {
    std::set<std::string> messages(
        std::from_range, warnings | std::views::transform(&config::ConfigProblem::format_message));
    for (const config::ConfigProblem& candidate : candidates) {
        if (messages.insert(candidate.format_message()).second) {
            warnings.push_back(candidate);
        }
    }
}

} // namespace

const config::ConfigLayer* find_locking_layer(const config::Config& config,
                                              std::string_view plugin) {
    const auto found = std::ranges::find_if(config.layers, [&](const config::ConfigLayer& layer) {
        return layer.is_managed && !layer.value["plugins"][plugin].is_null();
    });
    return found == config.layers.end() ? nullptr : &*found;
}

void remove_unmanaged_defaults(ResolvedConfig& managed) {
    const auto is_managed_rule = [&](const sdk::RuleEntry& rule) {
        return rule.state == RuleState::active &&
               config::is_managed_path(managed.config.config_directories, rule.file);
    };
    for (PluginEntry& plugin : managed.plugins) {
        if (find_locking_layer(managed.config, plugin.name) == nullptr &&
            std::ranges::none_of(plugin.declaration.rules, is_managed_rule)) {
            plugin.declaration.checks.clear();
        }
    }
    if (trust::find_managed_layer(managed.config, "checkpoints") == nullptr) {
        managed.settings.checkpoints.is_enabled = false;
    }
}

void enforce_managed_layer(ResolvedConfig& resolved_config) {
    const ResolvedConfig& managed = *resolved_config.managed;
    config::Config& config = resolved_config.config;
    trust::enforce_managed_settings(resolved_config.settings, managed.settings, config);
    // A plugin that another layer disables has not reported the errors in its managed files.
    append_new_warnings(config.warnings, managed.config.warnings);
    append_new_warnings(config.warnings, find_managed_conflicts(resolved_config));
    for (PluginEntry& plugin : resolved_config.plugins) {
        if (const PluginEntry* managed_plugin = resolved_config.find_managed_plugin(plugin.name)) {
            restore_managed_rules(plugin, *managed_plugin);
        }
    }
}

bool has_same_checks(const PluginEntry& first, const PluginEntry& second) {
    return first.library == second.library &&
           first.declaration.options == second.declaration.options &&
           first.declaration.failure == second.declaration.failure &&
           kit::pack(first.declaration.facts) == kit::pack(second.declaration.facts) &&
           kit::pack(first.declaration.checks) == kit::pack(second.declaration.checks);
}

} // namespace gatehouse::plan
