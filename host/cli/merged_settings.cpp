#include "cli/merged_settings.hpp"

#include "config/schema.hpp"

#include <gatehouse/kit/text.hpp>

#include <functional>

namespace gatehouse::cli {
namespace {

using config::ConfigLayer;
using config::ConfigSchema;
using config::MergeRule;
using kit::concat;
using sdk::Value;

/// Returns the members of `map` by key. The last member with a duplicate key takes precedence.
std::map<std::string_view, Value> index_members_by_key(Value map) {
    std::map<std::string_view, Value> members;
    for (const Value member : map.members()) {
        members[member.key()] = member;
    }
    return members;
}

class SettingsMerger {
public:
    explicit SettingsMerger(plan::ResolvedConfig& resolved_config)
        : m_resolved_config(&resolved_config) {}

    std::vector<MergedSetting> merge_layers() && {
        add_nearest_setting("name", "name", "\"\"", [](Value root) { return root["name"]; });
        add_nearest_setting("teaching", "teaching", "false",
                            [](Value root) { return root["teaching"]; });
        add_resolved_setting(
            "hold", "via",
            concat('"', trust::get_channel_name(m_resolved_config->settings.via), '"'));
        add_resolved_setting("hold", "timeoutSeconds",
                             concat(m_resolved_config->settings.timeout_seconds));
        add_hold_options();
        add_checkpoint_settings();
        for (const plan::PluginEntry& plugin : m_resolved_config->plugins) {
            add_plugin_settings(plugin);
        }
        return std::move(m_settings);
    }

private:
    bool has_pending_request(const ConfigLayer& layer, std::string_view subject) const {
        return !layer.is_trusted && std::ranges::any_of(m_resolved_config->requests,
                                                        [&](const trust::TrustRequest& request) {
                                                            return !request.is_approved &&
                                                                   request.file == layer.file &&
                                                                   request.subject == subject;
                                                        });
    }

    void add_default_setting(const std::string& key, std::string_view json_text) {
        m_settings.push_back({key, json::parse_jsonc(json_text, m_resolved_config->arena).value()});
    }

    /// Adds the nearest effective value of `key`, preceded by any nearer untrusted values and
    /// followed by the managed value.
    void add_nearest_setting(const std::string& key, std::string_view subject,
                             std::string_view default_json,
                             const std::function<Value(Value)>& find_value) {
        bool is_resolved = false;
        for (const ConfigLayer& layer : m_resolved_config->config.layers) {
            if (const Value value = find_value(layer.value);
                !value.is_null() && (!is_resolved || layer.is_managed)) {
                m_settings.push_back(
                    {key, value, &layer, false, has_pending_request(layer, subject)});
                is_resolved = !m_settings.back().is_untrusted;
                if (layer.is_managed) {
                    return;
                }
            }
        }
        if (!is_resolved) {
            add_default_setting(key, default_json);
        }
    }

    /// An untrusted `section` may be partly effective, so layers are compared to the resolved
    /// value. An empty `name` selects the section's own on or off state.
    void add_resolved_setting(std::string_view section, std::string_view name,
                              std::string_view json_text) {
        const std::string key = concat(section, name.empty() ? "" : ".", name);
        const Value resolved_value = json::parse_jsonc(json_text, m_resolved_config->arena).value();
        for (const ConfigLayer& layer : m_resolved_config->config.layers) {
            const Value value = name.empty() ? layer.value[section] : layer.value[section][name];
            const bool is_effective = value.text() == resolved_value.text();
            const bool is_untrusted = !is_effective && has_pending_request(layer, section);
            if (is_effective || (is_untrusted && value.is_scalar())) {
                m_settings.push_back({key, value, &layer, false, is_untrusted});
            }
            if (is_effective) {
                return;
            }
        }
        m_settings.push_back({key, resolved_value});
    }

    void add_hold_options() {
        const support::Settings& settings = m_resolved_config->settings;
        add_nearest_setting("hold.recoverable", "hold.recoverable", "\"hold\"", [](Value root) {
            const Value mode = root["hold"]["recoverable"];
            return kit::is_one_of(mode.text(), {"hold", "save"}) ? mode : Value();
        });
        bool has_notify = false;
        for (const ConfigLayer& layer : m_resolved_config->config.layers) {
            const bool is_untrusted = has_pending_request(layer, "hold.except");
            for (const Value entry : layer.value["hold"]["except"].items()) {
                if (is_untrusted ||
                    std::ranges::any_of(settings.exceptions, [&](const auto& exception) {
                        return exception.rule.data() == entry["rule"].text().data();
                    })) {
                    m_settings.push_back({"hold.except", entry, &layer, true, is_untrusted});
                }
            }
            const Value notify = layer.value["hold"]["notify"];
            if (!has_notify && layer.is_trusted && notify.is_list() &&
                notify.strings() == settings.notify_command) {
                has_notify = true;
                m_settings.push_back({"hold.notify", notify, &layer});
            }
        }
    }

    void add_checkpoint_settings() {
        const support::CheckpointOptions& options = m_resolved_config->settings.checkpoints;
        add_resolved_setting("checkpoints", "", options.is_enabled ? "true" : "false");
        add_resolved_setting("checkpoints", "maxFileMiB", concat(options.max_file_mebibytes));
        for (const ConfigLayer& layer : m_resolved_config->config.layers) {
            for (const Value glob : layer.value["checkpoints"]["exclude"].items()) {
                m_settings.push_back({"checkpoints.exclude", glob, &layer, true,
                                      !std::ranges::contains(options.exclude, glob.text()) &&
                                          has_pending_request(layer, "checkpoints")});
            }
        }
    }

    void add_plugin_settings(const plan::PluginEntry& plugin) {
        const std::string key = "plugins." + plugin.name;
        const ConfigSchema schema = ConfigSchema::get_plugin_schema(plugin.name);
        if (schema.get_merge_rule() == MergeRule::members) {
            add_merged_options(key, plugin.name, schema);
            return;
        }
        add_nearest_setting(key, plugin.name, plugin.is_bundled ? "true" : "false",
                            [&](Value root) { return root["plugins"][plugin.name]; });
        for (const std::string_view option : schema.list_keys()) {
            const auto option_schema = schema.find_member_schema(option);
            if (option_schema && option_schema->get_merge_rule() == MergeRule::append) {
                add_appended_option(concat(key, '.', option), plugin.name, option);
            }
        }
    }

    void add_appended_option(const std::string& key, std::string_view plugin,
                             std::string_view option) {
        for (const ConfigLayer& layer : m_resolved_config->config.layers) {
            for (const Value item : layer.value["plugins"][plugin][option].items()) {
                m_settings.push_back({key, item, &layer, true});
            }
        }
    }

    void add_merged_options(const std::string& key, std::string_view plugin,
                            const ConfigSchema& schema) {
        const std::size_t first_index = m_settings.size();
        std::set<std::string_view> disabled_directories;
        for (const ConfigLayer& layer : m_resolved_config->config.layers) {
            const Value options = layer.value["plugins"][plugin];
            if (!disabled_directories.contains(layer.directory)) {
                const bool is_untrusted = has_pending_request(layer, plugin);
                add_merged_option({key, options, &layer, false, is_untrusted}, schema);
                if (options.is_false() && !is_untrusted) {
                    disabled_directories.insert(layer.directory);
                }
            }
        }
        if (m_settings.size() == first_index) {
            add_default_setting(key, "true");
        }
        std::ranges::stable_sort(std::span(m_settings).subspan(first_index), {},
                                 &MergedSetting::key);
    }

    void add_merged_option(MergedSetting setting, const std::optional<ConfigSchema>& schema) {
        if (setting.value.is_null() || !schema || schema->find_unmet_constraint(setting.value)) {
            return;
        }
        const MergeRule rule = schema->get_merge_rule();
        if (rule == MergeRule::ignore) {
            return;
        }
        if (rule == MergeRule::append || (rule == MergeRule::by_type && setting.value.is_list())) {
            for (const Value item :
                 setting.value.is_list() ? setting.value.items() : std::vector{setting.value}) {
                m_settings.push_back(
                    {setting.key, item, setting.layer, true, setting.is_untrusted});
            }
        } else if (setting.value.is_map() && rule != MergeRule::replace) {
            for (const auto& [member_name, member] : index_members_by_key(setting.value)) {
                add_merged_option({concat(setting.key, '.', member_name), member, setting.layer,
                                   false, setting.is_untrusted},
                                  schema->find_member_schema(member_name));
            }
        } else if (const std::pair key(setting.key, setting.layer->is_managed);
                   !m_resolved_keys.contains(key)) {
            if (!setting.is_untrusted) {
                m_resolved_keys.insert(key);
            }
            m_settings.push_back(std::move(setting));
        }
    }

    plan::ResolvedConfig* m_resolved_config;
    std::vector<MergedSetting> m_settings;
    /// The option keys that a nearer layer has already set, and whether that layer is managed.
    std::set<std::pair<std::string, bool>> m_resolved_keys;
};

} // namespace

std::vector<MergedSetting> merge_settings(plan::ResolvedConfig& resolved_config) {
    return SettingsMerger(resolved_config).merge_layers();
}

} // namespace gatehouse::cli
