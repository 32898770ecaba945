#include "config/trust/managed_settings.hpp"

#include "config/trust/trust.hpp"

#include <gatehouse/kit/key_paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <functional>

namespace gatehouse::trust {
namespace {

class ManagedSettingsEnforcer {
public:
    ManagedSettingsEnforcer(support::Settings& settings, const support::Settings& managed,
                            config::Config& config)
        : m_settings(&settings), m_managed(&managed), m_config(&config) {}

    void enforce_prompt_settings() {
        if (m_managed->teaching && check_key("teaching", &sdk::Value::is_false)) {
            m_settings->teaching = true;
        }
        const auto is_softer_channel = [&](std::string_view name) {
            return is_softer_channel_name(name, m_managed->via);
        };
        if (check_key("hold.via", [&](sdk::Value via) { return is_softer_channel(via.text()); }) &&
            is_softer_channel(get_channel_name(m_settings->via))) {
            m_settings->via = m_managed->via;
        }
        if (check_key("hold.timeoutSeconds", [&](sdk::Value seconds) {
                return seconds.integer() > m_managed->timeout_seconds;
            })) {
            m_settings->timeout_seconds =
                std::min(m_settings->timeout_seconds, m_managed->timeout_seconds);
        }
    }

    void enforce_hold_options() {
        if (!m_managed->save_recoverable &&
            check_key("hold.recoverable", [](sdk::Value mode) { return mode.text() == "save"; })) {
            m_settings->save_recoverable.reset();
        }
        if (!m_managed->notify_command.empty() && check_key("hold.notify", [&](sdk::Value command) {
                return command.strings() != m_managed->notify_command;
            })) {
            m_settings->notify_command = m_managed->notify_command;
        }
    }

    void enforce_checkpoint_options() {
        const support::CheckpointOptions& floor = m_managed->checkpoints;
        const auto saves_less = [&](sdk::Value value) {
            return value.is_false() ||
                   value["maxFileMiB"].integer().value_or(floor.max_file_mebibytes) <
                       floor.max_file_mebibytes ||
                   std::ranges::any_of(
                       value["exclude"].strings(),
                       [&](std::string_view glob) {
                           return !std::ranges::contains(floor.exclude, glob);
                       });
        };
        if (floor.is_enabled && check_key("checkpoints", saves_less)) {
            support::CheckpointOptions& options = m_settings->checkpoints;
            options.is_enabled = true;
            options.max_file_mebibytes =
                std::max(options.max_file_mebibytes, floor.max_file_mebibytes);
            options.exclude = floor.exclude;
        }
    }

private:
    /// Returns true if a managed layer sets `key`, and then warns of each value that `is_weaker`.
    bool check_key(std::string_view key, const std::function<bool(sdk::Value)>& is_weaker) {
        const config::ConfigLayer* managed_layer = find_managed_layer(*m_config, key);
        if (managed_layer == nullptr) {
            return false;
        }
        for (const config::ConfigLayer& layer : m_config->layers) {
            if (const sdk::Value value = kit::get_nested_value(layer.value, key);
                !layer.is_managed && !value.is_null() && is_weaker(value)) {
                m_config->warnings.push_back(
                    make_managed_conflict(layer.file, value.line(), key, managed_layer->file));
            }
        }
        return true;
    }

    support::Settings* m_settings;
    const support::Settings* m_managed;
    config::Config* m_config;
};

} // namespace

config::ConfigProblem make_managed_conflict(std::string_view file, std::uint32_t line,
                                            std::string_view attempt,
                                            std::string_view managed_file) {
    return {std::string(file), line,
            kit::concat(attempt, " cannot lift what ", managed_file, " sets")};
}

const config::ConfigLayer* find_managed_layer(const config::Config& config, std::string_view key) {
    const auto found = std::ranges::find_if(config.layers, [&](const config::ConfigLayer& layer) {
        return layer.is_managed && !kit::get_nested_value(layer.value, key).is_null();
    });
    return found == config.layers.end() ? nullptr : &*found;
}

void enforce_managed_settings(support::Settings& settings, const support::Settings& managed,
                              config::Config& config) {
    ManagedSettingsEnforcer enforcer(settings, managed, config);
    enforcer.enforce_prompt_settings();
    enforcer.enforce_hold_options();
    enforcer.enforce_checkpoint_options();
}

} // namespace gatehouse::trust
