#include "plan/builder/managed_conflicts.hpp"

#include "config/trust/managed_settings.hpp"
#include "plan/builder/bundled.hpp"
#include "plan/builder/managed_layer.hpp"
#include "support/json/writer.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <map>

namespace gatehouse::plan {
namespace {

using config::ConfigLayer;
using config::ConfigProblem;
using kit::concat;

/// Returns true if `name` is the rule `rule`, or a group that contains it.
bool is_rule_or_group(std::string_view name, std::string_view rule) {
    return rule == name || rule.starts_with(concat(name, '/'));
}

std::string_view get_file_stem(std::string_view path) {
    const std::string_view name = kit::get_base_name(path);
    return name.substr(0, name.rfind('.'));
}

std::string format_compact_json(sdk::Value value) {
    return json::JsonWriter().write_value(value).take_json();
}

/// Compares one managed plugin with the other layers.
class PluginConflictFinder {
public:
    PluginConflictFinder(const ResolvedConfig& resolved_config, const PluginEntry& plugin,
                         const PluginEntry& managed_plugin, std::vector<ConfigProblem>& conflicts)
        : m_resolved_config(&resolved_config), m_plugin(&plugin), m_managed_plugin(&managed_plugin),
          m_locking_layer(find_locking_layer(resolved_config.config, plugin.name)),
          m_key("plugins." + plugin.name), m_conflicts(&conflicts) {
        for (const sdk::RuleEntry& rule : managed_plugin.declaration.rules) {
            if (rule.state == sdk::RuleEntry::State::active) {
                m_managed_rules.push_back(&rule);
            }
        }
    }

    void check_layer(const ConfigLayer& layer) {
        const sdk::Value value = layer.value["plugins"][m_plugin->name];
        if (value.is_false()) {
            add_conflict(layer, value, concat(m_key, ": false"), get_managed_file());
        } else if (value.is_map()) {
            check_disabled_names(layer, value["disable"]);
            check_options(layer, value);
        }
        check_hold_waivers(layer);
    }

    /// Rule files replace each other by name, and are listed nearest first.
    void check_replaced_rules() {
        std::map<std::string_view, std::string_view> nearest_file_by_stem;
        for (const sdk::RuleEntry& rule : m_plugin->declaration.rules) {
            if (rule.state == sdk::RuleEntry::State::active) {
                nearest_file_by_stem.try_emplace(get_file_stem(rule.file), rule.file);
            }
        }
        for (const sdk::RuleEntry* rule : m_managed_rules) {
            const auto nearest = nearest_file_by_stem.find(get_file_stem(rule->file));
            if (nearest != nearest_file_by_stem.end() && nearest->second != rule->file) {
                m_conflicts->push_back(trust::make_managed_conflict(
                    nearest->second, 0, "a rule file of the same name", get_managed_file(rule)));
            }
        }
    }

private:
    /// Returns the managed file that has `rule`, or else the one that configures the plugin.
    std::string_view get_managed_file(const sdk::RuleEntry* rule = nullptr) const {
        if (rule != nullptr &&
            config::is_managed_path(m_resolved_config->config.config_directories, rule->file)) {
            return rule->file;
        }
        return m_locking_layer != nullptr ? m_locking_layer->file : m_managed_rules.front()->file;
    }

    const sdk::RuleEntry* find_managed_rule(std::string_view name) const {
        const auto found = std::ranges::find_if(m_managed_rules, [&](const sdk::RuleEntry* rule) {
            return is_rule_or_group(name, rule->name);
        });
        return found == m_managed_rules.end() ? nullptr : *found;
    }

    void add_conflict(const ConfigLayer& layer, sdk::Value value, std::string_view attempt,
                      std::string_view managed_file) {
        m_conflicts->push_back(
            trust::make_managed_conflict(layer.file, value.line(), attempt, managed_file));
    }

    void check_disabled_names(const ConfigLayer& layer, sdk::Value names) {
        for (const sdk::Value name : names.items()) {
            if (const sdk::RuleEntry* rule = find_managed_rule(name.text())) {
                add_conflict(layer, name, concat("disabling ", name.text()),
                             get_managed_file(rule));
            }
        }
    }

    /// Returns true if `options` only disables listed rules, which `check_disabled_names` covers.
    bool has_only_rule_names(sdk::Value options) const {
        return options.members().size() == 1 && options["disable"].is_list() &&
               std::ranges::all_of(options["disable"].strings(), [&](std::string_view name) {
                   return std::ranges::any_of(m_plugin->declaration.rules,
                                              [&](const sdk::RuleEntry& rule) {
                                                  return is_rule_or_group(name, rule.name);
                                              });
               });
    }

    void check_options(const ConfigLayer& layer, sdk::Value options) {
        // Most allow rules conflict with nothing, so a plugin that has them reports for itself.
        if (m_locking_layer == nullptr || m_plugin->may_allow || has_only_rule_names(options)) {
            return;
        }
        if (sdk::abi::has(m_managed_plugin->declaration.flags, GH_PLUGIN_MERGES_LAYERS)) {
            check_trust_requests(layer, options);
            return;
        }
        // Which values weaken a third-party plugin is not known.
        const sdk::Value managed_options = m_locking_layer->value["plugins"][m_plugin->name];
        for (const sdk::Value option : options.members()) {
            if ((option.is_false() || !m_plugin->is_bundled) &&
                format_compact_json(option) != format_compact_json(managed_options[option.key()])) {
                add_conflict(layer, option, concat(m_key, '.', option.key()), get_managed_file());
            }
        }
    }

    /// What `layer` would need trust for, directly above the managed layer, is what weakens it.
    void check_trust_requests(const ConfigLayer& layer, sdk::Value options) {
        const ResolvedConfig& managed = *m_resolved_config->managed;
        std::vector<ConfigLayer> layers{layer};
        layers.front().is_trusted = false;
        layers.append_range(managed.config.layers);
        std::vector<SharedFact> facts = list_host_facts();
        for (const PluginEntry& plugin : managed.plugins) {
            facts.append_range(plugin.declaration.facts);
        }
        const PluginDeclaration declaration =
            declare_plugin({.name = m_plugin->name,
                            .library = m_managed_plugin->library,
                            .is_bundled = m_plugin->is_bundled,
                            .layers = layers,
                            .rule_directories = managed.config.rule_directories,
                            .config_directories = managed.config.config_directories,
                            .facts = facts});
        for (const trust::TrustRequest& request : declaration.requests) {
            add_conflict(
                layer, options,
                concat(m_key, " (", kit::join(kit::split_lines(request.description), "; "), ')'),
                get_managed_file());
        }
    }

    void check_hold_waivers(const ConfigLayer& layer) {
        for (const sdk::Value entry : layer.value["hold"]["except"].items()) {
            std::string_view name = entry["rule"].text();
            if (kit::take_field(name, '/') != m_plugin->name) {
                continue;
            }
            const sdk::RuleEntry* rule = find_managed_rule(name);
            if (name.empty() || rule != nullptr ||
                (m_locking_layer != nullptr && m_managed_rules.empty())) {
                add_conflict(layer, entry, concat("hold.except for ", entry["rule"].text()),
                             get_managed_file(rule));
            }
        }
        // A managed `hold.recoverable` has its own warning.
        if (const sdk::Value mode = layer.value["hold"]["recoverable"];
            mode.text() == "save" && m_plugin->has_recoverable_holds &&
            trust::find_managed_layer(m_resolved_config->config, "hold.recoverable") == nullptr) {
            add_conflict(layer, mode, concat("for ", m_plugin->name, ", hold.recoverable"),
                         get_managed_file());
        }
    }

    const ResolvedConfig* m_resolved_config;
    const PluginEntry* m_plugin;
    const PluginEntry* m_managed_plugin;
    /// Null if the managed layer has only rule files for the plugin.
    const ConfigLayer* m_locking_layer;
    std::string m_key;
    std::vector<const sdk::RuleEntry*> m_managed_rules;
    std::vector<ConfigProblem>* m_conflicts;
};

/// Managed plugins read commands without the launcher entries of `layer`. Only an entry that hides
/// a command is reported: a text program, or a launcher that the managed layer defines.
void find_launcher_conflicts(const ConfigLayer& layer, const ResolvedConfig& managed,
                             std::vector<ConfigProblem>& conflicts) {
    if (const sdk::Value programs = layer.value["textPrograms"]; !programs.items().empty()) {
        conflicts.push_back(trust::make_managed_conflict(
            layer.file, programs.line(), "textPrograms",
            managed.config.layers.empty() ? managed.config.config_directories.front().path
                                          : managed.config.layers.front().file));
    }
    for (const ConfigLayer& managed_layer : managed.config.layers) {
        const auto managed_programs =
            sdk::abi::each(managed_layer.value["launchers"].items(),
                           [](sdk::Value entry) { return entry["program"].text(); });
        for (const sdk::Value entry : layer.value["launchers"].items()) {
            if (std::ranges::contains(managed_programs, entry["program"].text())) {
                conflicts.push_back(trust::make_managed_conflict(
                    layer.file, entry.line(), concat("the launcher ", entry["program"].text()),
                    managed_layer.file));
            }
        }
    }
}

} // namespace

std::vector<ConfigProblem> find_managed_conflicts(const ResolvedConfig& resolved_config) {
    std::vector<ConfigProblem> conflicts;
    auto other_layers =
        resolved_config.config.layers | std::views::filter([](const ConfigLayer& layer) {
            return !layer.is_managed && layer.preset.empty();
        });
    for (const PluginEntry& plugin : resolved_config.plugins) {
        if (const PluginEntry* managed_plugin = resolved_config.find_managed_plugin(plugin.name)) {
            PluginConflictFinder finder(resolved_config, plugin, *managed_plugin, conflicts);
            for (const ConfigLayer& layer : other_layers) {
                finder.check_layer(layer);
            }
            finder.check_replaced_rules();
        }
    }
    for (const ConfigLayer& layer : other_layers) {
        find_launcher_conflicts(layer, *resolved_config.managed, conflicts);
    }
    return conflicts;
}

} // namespace gatehouse::plan
