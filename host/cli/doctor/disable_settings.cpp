#include "cli/doctor/diagnostics.hpp"
#include "cli/install/managed.hpp"
#include "clients/environment.hpp"
#include "clients/installation.hpp"
#include "config/trust/records.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/dotenv.hpp>
#include <gatehouse/kit/key_paths.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::cli {
namespace {

using kit::concat;

using clients::LaunchSwitch;
using clients::OffSwitch;
using sdk::OffCondition;

DiagnosticResult make_disabled_check(std::string_view path, std::string_view name,
                                     std::string_view value) {
    return {
        DiagnosticStatus::failed,
        concat(abbreviate_home_path(path), " sets ", name, " to ", value, ", so gatehouse is off"),
        "Remove that setting."};
}

bool is_managed_hook(const RegisteredHandler& hook) {
    return hook.source->get_scope() == SettingsScope::managed;
}

bool is_project_hook(const RegisteredHandler& hook) {
    return hook.source->get_scope() == SettingsScope::project;
}

struct SourcedSetting {
    const SettingsSource* source;
    kit::Setting setting;
};

/// Returns the values at `keys` that apply to some session: the one with the highest precedence,
/// those in profiles, and the items of lists, which are merged.
std::vector<SourcedSetting> find_effective_settings(std::span<const std::string_view> keys,
                                                    std::span<const SettingsSource> sources,
                                                    std::span<const RegisteredHandler> registered) {
    std::vector<SourcedSetting> effective_settings;
    std::optional<SourcedSetting> highest_precedence;
    for (const SettingsSource& source : sources) {
        // A switch in a hook file applies only to that file.
        if (kit::get_parent_path(source.path).ends_with("/hooks") &&
            !std::ranges::contains(registered, &source, &RegisteredHandler::source)) {
            continue;
        }
        for (const std::string_view key : keys) {
            const bool is_overridable = source.file->role != SettingsFile::Role::profile &&
                                        source.get_setting(key).is_scalar();
            for (kit::Setting& setting : kit::find_settings(source.document.get_value(), key)) {
                if (is_overridable) {
                    highest_precedence.emplace(&source, std::move(setting));
                } else {
                    effective_settings.emplace_back(&source, std::move(setting));
                }
            }
        }
    }
    if (highest_precedence) {
        effective_settings.push_back(std::move(*highest_precedence));
    }
    return effective_settings;
}

clients::InstalledHook make_installed_hook(const RegisteredHandler& hook) {
    // The path starts with the indexes of `hooks`, of the event and of the group.
    constexpr std::size_t k_group_depth = 2;
    return {.path = hook.source->path,
            .scope = hook.source->get_scope(),
            .event = hook.handler.event,
            .matcher = hook.handler.get_matcher(),
            .handler = hook.handler.value,
            .group_index = hook.handler.json_path.at(k_group_depth),
            .handler_index = hook.handler.json_path.back()};
}

void check_off_switch(const OffSwitch& entry, std::span<const SettingsSource> sources,
                      std::span<const RegisteredHandler> registered,
                      std::vector<DiagnosticResult>& checks) {
    if (entry.exempts_managed_hooks && std::ranges::all_of(registered, is_managed_hook)) {
        return;
    }
    for (const auto& [source, setting] : find_effective_settings(entry.keys, sources, registered)) {
        if (entry.is_limited_to_project_hooks && source->get_scope() == SettingsScope::project &&
            std::ranges::none_of(registered, is_project_hook)) {
            continue;
        }
        const std::string_view value = setting.value.text();
        const auto is_named = [&](const RegisteredHandler& hook) {
            const HookHandler& handler = hook.handler;
            return entry.condition == OffCondition::lists_hashes
                       ? value == entry.compute_hook_key(make_installed_hook(hook),
                                                         trust::compute_sha256)
                       : value == handler.value["command"].text() ||
                             value == handler.value["name"].text();
        };
        const bool is_list = entry.condition == OffCondition::lists_hashes ||
                             entry.condition == OffCondition::lists_gatehouse;
        if (is_list ? std::ranges::any_of(registered, is_named)
                    : sdk::is_off_value(value, entry.condition)) {
            checks.push_back(make_disabled_check(source->path, setting.key_path, value));
        }
    }
}

/// Checks the `env` setting, and the environment that a client started from here would inherit.
void check_variables(const Client& client, std::span<const SettingsSource> sources,
                     std::span<const RegisteredHandler> registered,
                     std::vector<DiagnosticResult>& checks) {
    std::vector<LaunchSwitch> variables{clients::k_control_variables.front()};
    const bool is_pinned =
        std::ranges::all_of(registered, is_managed_hook) && !has_managed_bypass(client);
    const std::span<const LaunchSwitch> off_variables =
        is_pinned ? std::span<const LaunchSwitch>() : client.off_variables;
    variables.append_range(off_variables);
    for (const auto& [name, condition, operand] : variables) {
        const std::string key = concat("env.", name);
        for (const auto& [source, setting] :
             find_effective_settings(std::array{std::string_view(key)}, sources, registered)) {
            if (sdk::is_off_value(setting.value.text(), condition, operand)) {
                checks.push_back(make_disabled_check(source->path, key, setting.value.text()));
            }
        }
    }
    for (const auto& [name, condition, operand] : off_variables) {
        const std::string_view value = kit::get_environment_variable(std::string(name).c_str());
        if (sdk::is_off_value(value, condition, operand)) {
            checks.push_back({DiagnosticStatus::failed,
                              concat(name, '=', value, " is set, so no hook runs"),
                              "Unset it before you start the agent."});
        }
    }
}

void check_client_conditions(const Client& client, std::span<const SettingsSource> sources,
                             std::span<const RegisteredHandler> registered,
                             std::string_view project, std::vector<DiagnosticResult>& checks) {
    clients::Installation installation{.project = project,
                                       .settings = list_loaded_settings(sources),
                                       .compute_sha256 = trust::compute_sha256};
    for (const RegisteredHandler& hook : registered) {
        installation.hooks.push_back(make_installed_hook(hook));
    }
    const auto reason = client.find_skip_reason(installation);
    if (!reason) {
        return;
    }
    if (reason->setting.is_null()) {
        checks.push_back({reason->is_failure ? DiagnosticStatus::failed : DiagnosticStatus::note,
                          std::string(reason->message), std::string(reason->repair_hint)});
    } else {
        checks.push_back(
            make_disabled_check(reason->path, reason->setting.key(), reason->setting.text()));
    }
}

} // namespace

std::vector<DiagnosticResult> check_off_switches(const Client& client,
                                                 std::span<const SettingsSource> sources,
                                                 std::span<const RegisteredHandler> registered,
                                                 const std::string& project) {
    std::vector<DiagnosticResult> checks;
    for (const OffSwitch& entry : client.off_switches) {
        check_off_switch(entry, sources, registered, checks);
    }
    check_variables(client, sources, registered, checks);
    if (client.find_skip_reason != nullptr) {
        check_client_conditions(client, sources, registered, project, checks);
    }
    return checks;
}

std::vector<DiagnosticResult> check_dotenv_files(const Client& client, const std::string& project) {
    std::vector<LaunchSwitch> variables(std::from_range, clients::k_control_variables);
    if (client.dotenv_overrides) {
        variables.push_back({"HOME"});
    }
    const std::string directory = state::make_absolute_path(".");
    std::vector<DiagnosticResult> checks;
    for (const std::string& path : clients::list_dotenv_paths(
             client, kit::is_in_directory(directory, project) ? directory : project)) {
        const std::string text = kit::read_file(path).value_or("");
        const auto report_if_set = [&](const LaunchSwitch& variable, std::string_view effect) {
            if (std::ranges::any_of(kit::find_dotenv_values(text, variable.name), [&](auto value) {
                    return !value.is_literal ||
                           sdk::is_off_value(value.text, variable.condition, variable.operand);
                })) {
                checks.push_back(
                    {DiagnosticStatus::failed,
                     concat(abbreviate_home_path(path), " sets ", variable.name, effect),
                     "Remove that line. If you want the variable, set it in your shell."});
            }
        };
        for (const LaunchSwitch& variable : variables) {
            report_if_set(variable, ", which gatehouse ignores when it comes from that file");
        }
        for (const LaunchSwitch& variable : client.off_variables) {
            report_if_set(variable, ", which turns hooks off");
        }
    }
    return checks;
}

} // namespace gatehouse::cli
