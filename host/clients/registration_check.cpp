#include "clients/registration_check.hpp"

#include "support/json/reader.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::clients {
namespace {

/// Returns true if `value`, a handler or a container of handlers, runs the hook.
bool has_gatehouse_handler(sdk::Value value, std::string_view command_key) {
    std::string_view command = kit::trim(value[command_key].text());
    if (command.ends_with(" hook")) {
        command = command.substr(0, command.rfind(' '));
    }
    if (kit::is_one_of(kit::get_base_name(command), {"gatehouse", "gatehouse'", "gatehouse\""})) {
        return true;
    }
    return std::ranges::any_of(
        (value.is_list() ? value : value["hooks"]).items(),
        [&](sdk::Value item) { return has_gatehouse_handler(item, command_key); });
}

/// Returns whether the file at `path` runs the marked command of `client` for every `event_name`.
bool has_marked_handler(const Client& client, const std::string& path,
                        std::string_view event_name) {
    const std::string text = kit::read_file(path).value_or("");
    kit::Arena arena;
    const sdk::Value hooks = json::parse_jsonc(text, arena).value_or(sdk::Value())["hooks"];
    const std::string_view command_key = client.hook_file_format.command_key;
    const std::string mark = kit::concat(k_registration_variable, '=', client.name, ' ');
    return std::ranges::any_of(hooks[event_name].items(), [&](sdk::Value handler) {
        return handler[command_key].text().starts_with(mark) && handler["matcher"].text().empty() &&
               has_gatehouse_handler(handler, command_key);
    });
}

/// Returns true if `entries` run the hook for `event`, and for every tool if `client` needs that.
bool has_current_handler(sdk::Value entries, std::string_view event, const Client& client) {
    const bool needs_all_tools =
        std::ranges::find(client.hooks, event, &HookDefinition::event)->matcher.empty();
    return std::ranges::any_of(entries.items(), [&](sdk::Value entry) {
        return has_gatehouse_handler(entry, client.hook_file_format.command_key) &&
               (!needs_all_tools || kit::is_one_of(entry["matcher"].text(), {"", "*", ".*"}));
    });
}

} // namespace

std::optional<std::string> find_outdated_registration(const Client& client,
                                                      std::string_view project) {
    if (!kit::get_environment_variable("HOME").starts_with('/')) {
        return std::nullopt;
    }
    std::vector<std::string_view> missing_events;
    for (const HookDefinition& hook : client.hooks) {
        if (!std::ranges::contains(missing_events, hook.event)) {
            missing_events.push_back(hook.event);
        }
    }
    std::optional<SettingsScope> registered_scope;
    for (const SettingsScope scope : {SettingsScope::user, SettingsScope::project}) {
        const auto text =
            kit::read_file(client.resolve_path(client.get_registration_file(scope), project));
        if (!text) {
            continue;
        }
        kit::Arena arena;
        const sdk::Value hooks = json::parse_jsonc(*text, arena).value_or(sdk::Value())["hooks"];
        const auto is_registered = [&](std::string_view event) {
            return has_current_handler(hooks[event], event, client);
        };
        if (std::erase_if(missing_events, is_registered) > 0 && !registered_scope) {
            registered_scope = scope;
        }
        if (missing_events.empty()) {
            return std::nullopt;
        }
    }
    return registered_scope.transform([&](SettingsScope scope) {
        return kit::concat(
            "gatehouse: its registration with ", client.title,
            " is out of date (missing or incomplete: ", kit::join(missing_events, ", "),
            "), so losses and secrets may be missed. Run: ",
            client.format_command("install", scope));
    });
}

bool is_duplicate_invocation(const Client& client, std::string_view event_name) {
    if (kit::get_environment_variable(k_registration_variable) == client.name ||
        !kit::get_environment_variable("HOME").starts_with('/')) {
        return false;
    }
    // A project's file does not count, since the client skips it unless the project is trusted.
    return std::ranges::any_of(client.files, [&](const SettingsFile& file) {
        return file.role == SettingsFile::Role::registration &&
               file.scope != SettingsScope::project &&
               has_marked_handler(client, client.resolve_path(file, ""), event_name);
    });
}

} // namespace gatehouse::clients
