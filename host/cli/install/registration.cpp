#include "cli/install/registration.hpp"

#include "analysis/programs/resolver.hpp"
#include "cli/install/script.hpp"
#include "match/runtime/utf8.hpp"
#include "support/json/reader.hpp"
#include "support/json/writer.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/kit/toml.hpp>

#include <algorithm>
#include <set>

namespace gatehouse::cli {
namespace {

using kit::concat;

JsonPath make_child_path(JsonPath json_path, std::size_t index) {
    json_path.push_back(index);
    return json_path;
}

/// Copilot runs the hooks in a project's Claude Code settings, and Cursor also those in the user's.
/// Both pass only `command` to a shell, where a path that needs quoting could cause a blocking
/// error.
bool uses_direct_execution(const Client& client, SettingsScope scope) {
    const std::string program = state::get_directories().get_program_path();
    if (client.has_script_registration()) {
        return true;
    }
    return client.hook_file_format.supports_args && scope != SettingsScope::project &&
           kit::quote_shell_word(program) == program;
}

std::string format_hook_shell_command(const Client& client) {
    std::string command = client.hook_file_format.is_command_marked
                              ? concat(clients::k_registration_variable, '=', client.name, ' ')
                              : "";
    // Gemini and Qwen Code expand `$NAME` in their settings, even between quotes.
    for (const char byte : kit::quote_shell_word(state::get_directories().get_program_path())) {
        command.append(1, byte).append(byte == '$' ? "''" : "");
    }
    return command + " hook";
}

/// Returns the JSON of the list item that registers `hook` for its event.
std::string format_hook_entry(const HookDefinition& hook, const Client& client,
                              SettingsScope scope) {
    const HookFileFormat& file_format = client.hook_file_format;
    json::JsonWriter out;
    if (file_format.has_matcher_groups) {
        out.open_map()
            .write_nonempty_member("matcher", hook.matcher)
            .write_key("hooks")
            .open_list();
    }
    out.open_map().write_key("type").write_string("command").write_key(file_format.command_key);
    if (uses_direct_execution(client, scope)) {
        out.write_string(state::get_directories().get_program_path())
            .write_key("args")
            .open_list()
            .write_string("hook")
            .close_container();
    } else {
        out.write_string(format_hook_shell_command(client));
    }
    if (hook.may_wait_for_approval) {
        out.write_key(file_format.timeout_key)
            .write_integer(k_hook_timeout_seconds * file_format.timeout_units_per_second);
    }
    out.write_nonempty_member("onFailure", hook.blocks_on_failure ? "block" : "").close_container();
    return file_format.has_matcher_groups ? out.close_container().close_container().take_json()
                                          : out.take_json();
}

/// Returns whether `handler` implements `hook`. A longer timeout and additional keys, such as a
/// status message, are accepted.
bool matches_hook_definition(const HookHandler& handler, const HookDefinition& hook,
                             const Client& client, SettingsScope scope) {
    const sdk::Value value = handler.value;
    const sdk::Value timeout = value[client.hook_file_format.timeout_key];
    return handler.event == hook.event && handler.get_matcher() == hook.matcher &&
           handler.get_command_line() == make_hook_command_line(client, scope) &&
           !timeout.is_string() &&
           (!hook.may_wait_for_approval ||
            handler.get_timeout_seconds(client.hook_file_format) >= k_hook_timeout_seconds) &&
           (value["onFailure"].text() == "block") == hook.blocks_on_failure &&
           value["type"].text() == "command" && handler.is_unconditional();
}

/// Returns the keys that lead to `json_path`, joined by dots.
std::string format_key_path(const JsonDocument& document, const JsonPath& json_path) {
    std::vector<std::string_view> keys;
    for (auto end = json_path.begin(); end != json_path.end();) {
        keys.push_back(document.get_value(JsonPath(json_path.begin(), ++end)).key());
    }
    return kit::join(keys, ".");
}

/// Removes the handler at `json_path`, and then its group, its event and `hooks` if they become
/// empty.
void remove_handler(JsonDocument& document, JsonPath json_path,
                    std::span<const std::string> preserved_key_paths) {
    constexpr std::size_t k_group_list_depth = 4;
    for (bool is_container_empty = true; is_container_empty;) {
        document.remove_value(json_path);
        json_path.pop_back();
        is_container_empty =
            !json_path.empty() && document.is_empty_container(json_path) &&
            !std::ranges::contains(preserved_key_paths, format_key_path(document, json_path));
        if (json_path.size() == k_group_list_depth) {
            json_path.pop_back();
        }
    }
}

/// Removes `handlers` in reverse order, so that the remaining JSON paths stay valid.
void remove_handlers(JsonDocument& document, const std::vector<HookHandler>& handlers,
                     std::span<const std::string> preserved_key_paths = {}) {
    for (const HookHandler& handler : std::views::reverse(handlers)) {
        remove_handler(document, handler.json_path, preserved_key_paths);
    }
}

std::vector<HookHandler> list_gatehouse_handlers(const JsonDocument& document,
                                                 const Client& client) {
    std::vector<HookHandler> handlers = list_handlers(document, client.hook_file_format);
    std::erase_if(handlers,
                  [](const HookHandler& handler) { return !handler.is_gatehouse_handler(); });
    return handlers;
}

/// Returns the path of the member `name` of `map`, adding it as `empty_container` if it is missing.
kit::Result<JsonPath> find_or_add_container(JsonDocument& document, const JsonPath& map,
                                            std::string_view name,
                                            const gh_value& empty_container) {
    const auto json_path = document.find_member(map, name);
    if (!json_path) {
        return document.append_value(map, name, sdk::Value(&empty_container));
    }
    if (const sdk::Value existing_value = document.get_value(*json_path);
        existing_value.raw().type != empty_container.type) {
        return kit::make_error(std::errc::invalid_argument, "line ", existing_value.line(), ": \"",
                               name, "\" is not ",
                               empty_container.type == GH_MAP ? "an object" : "a list");
    }
    return *json_path;
}

bool is_utf8(std::string_view text) {
    while (!text.empty()) {
        if (const char32_t code_point = match::consume_code_point(text);
            code_point >= 0xd800 && code_point <= 0xdfff) {
            return false;
        }
    }
    return true;
}

/// Returns the first member with a duplicate key at any depth of `value`.
std::optional<sdk::Value> find_duplicate_member(sdk::Value value) {
    std::set<std::string_view> keys;
    for (const sdk::Value child : value.is_map() ? value.members() : value.items()) {
        if (value.is_map() && !keys.insert(child.key()).second) {
            return child;
        }
        if (const auto duplicate = find_duplicate_member(child)) {
            return duplicate;
        }
    }
    return std::nullopt;
}

} // namespace

std::vector<std::string> HookHandler::get_command_line() const {
    const auto get_command_text = [&](std::string_view key) {
        return std::string((value[key].is_string() ? value[key] : value["command"]).text());
    };
    if (!value["args"].is_list()) {
        return {"/bin/sh", "-c", get_command_text("bash")};
    }
    std::vector<std::string> arguments{get_command_text("exec")};
    for (const std::string_view argument : value["args"].strings()) {
        arguments.emplace_back(argument);
    }
    return arguments;
}

bool HookHandler::is_gatehouse_handler() const {
    const std::string text =
        kit::join(get_command_line() | std::views::transform(kit::quote_shell_word), " ");
    kit::Arena arena;
    // Without the table, a handler is recognized unless it is behind a wrapper such as `env`.
    const auto launchers =
        analysis::read_launcher_table(state::get_directories().get_rules_directory(), arena);
    const auto analysis = analysis::resolve_script(
        text, {}, {.launchers = launchers.value_or(analysis::LauncherTable())}, arena);
    if (!analysis || !analysis->script.unread.empty()) {
        return false;
    }
    const auto runs_hook = [](const sdk::Command& command) {
        return command.program() == "gatehouse" &&
               (command.words.size() == 1 || command.words[1].is("hook"));
    };
    // The program's name identifies the handler, whatever a script of that name contains.
    std::vector<sdk::Command> commands = analysis->script.commands;
    std::erase_if(commands, [](const sdk::Command& command) {
        return !command.launch.get_script_file().empty();
    });
    return std::ranges::any_of(commands, runs_hook) &&
           std::ranges::all_of(commands, [&](auto& script_command) {
               return script_command.wraps || runs_hook(script_command);
           });
}

std::int64_t HookHandler::get_timeout_seconds(const HookFileFormat& file_format) const {
    const sdk::Value timeout_value = value[file_format.timeout_key];
    const std::string_view digits =
        (timeout_value.is_null() ? value["timeout"] : timeout_value).text();
    std::int64_t units = file_format.default_timeout_seconds * file_format.timeout_units_per_second;
    std::from_chars(digits.begin(), digits.end(), units);
    return units / file_format.timeout_units_per_second;
}

kit::Result<JsonDocument> load_settings(const Client& client, const std::string& path) {
    const bool is_missing = !kit::get_file_status(path) && errno == ENOENT;
    const CommentPolicy comment_policy = kit::get_parent_path(path).ends_with("/hooks")
                                             ? CommentPolicy::rejected
                                             : client.hook_file_format.comment_policy;
    return (is_missing ? kit::Result<std::string>() : kit::read_file(path))
        .and_then([&](std::string&& text) {
            if (path.ends_with(".js")) {
                return convert_script_to_json(client, text);
            }
            return path.ends_with(".toml")
                       ? kit::convert_toml_to_json(text, state::get_directories().prefix)
                       : kit::Result<std::string>(std::move(text));
        })
        .and_then([&](std::string&& text) {
            return JsonDocument::parse(std::move(text), comment_policy);
        });
}

std::optional<std::string> find_format_error(const JsonDocument& document,
                                             const HookFileFormat& file_format) {
    const std::string_view text = document.get_text();
    if (!file_format.allows_byte_order_mark && kit::strip_bom(text).size() != text.size()) {
        return "the file starts with a byte-order mark";
    }
    if (!file_format.is_strict) {
        return std::nullopt;
    }
    if (!is_utf8(text)) {
        return "the file is not UTF-8";
    }
    for (const sdk::Value member : document.get_value().members()) {
        if (!kit::is_one_of(member.key(), {"description", "hooks"})) {
            return concat("line ", member.line(), " has the unknown key \"", member.key(), '"');
        }
    }
    return find_duplicate_member(document.get_value()).transform([](sdk::Value member) {
        return concat("line ", member.line(), " repeats the key \"", member.key(), '"');
    });
}

std::vector<HookHandler> list_handlers(const JsonDocument& document,
                                       const HookFileFormat& file_format) {
    std::vector<HookHandler> handlers;
    const auto hooks = document.find_member({}, "hooks");
    if (!hooks) {
        return handlers;
    }
    for (std::size_t event_index = 0;
         const sdk::Value event : document.get_value(*hooks).members()) {
        const JsonPath list = make_child_path(*hooks, event_index++);
        const std::size_t entry_count =
            document.find_member(*hooks, event.key()) == list && event.is_list() ? event.raw().count
                                                                                 : 0;
        for (std::size_t index = 0; index < entry_count; ++index) {
            const JsonPath entry = make_child_path(list, index);
            const sdk::Value group = document.get_value(entry);
            if (!file_format.has_matcher_groups) {
                handlers.push_back({event.key(), group, group, entry});
                continue;
            }
            for (std::size_t handler_index = 0; const sdk::Value handler : group["hooks"].items()) {
                handlers.push_back(
                    {event.key(), group, handler,
                     make_child_path(*document.find_member(entry, "hooks"), handler_index++)});
            }
        }
    }
    return handlers;
}

std::vector<std::string> make_hook_command_line(const Client& client, SettingsScope scope) {
    if (uses_direct_execution(client, scope)) {
        return {state::get_directories().get_program_path(), "hook"};
    }
    return {"/bin/sh", "-c", format_hook_shell_command(client)};
}

kit::Result<> add_hooks(JsonDocument& document, const Client& client, SettingsScope scope) {
    static constexpr gh_value k_map{.type = GH_MAP};
    static constexpr gh_value k_list{.type = GH_LIST};
    static constexpr gh_value k_one{.type = GH_NUMBER, .text = {"1", 1}};

    std::vector<HookHandler> stale_handlers = list_gatehouse_handlers(document, client);
    std::vector<const HookDefinition*> missing_hooks;
    for (const HookDefinition& hook : client.hooks) {
        const auto matching_handler =
            std::ranges::find_if(stale_handlers, [&](const HookHandler& handler) {
                return matches_hook_definition(handler, hook, client, scope);
            });
        if (matching_handler == stale_handlers.end()) {
            missing_hooks.push_back(&hook);
        } else {
            stale_handlers.erase(matching_handler);
        }
    }
    remove_handlers(document, stale_handlers);
    if (!client.hook_file_format.has_matcher_groups && !document.find_member({}, "version")) {
        document.append_value({}, "version", sdk::Value(&k_one));
    }
    kit::Arena arena;
    for (const HookDefinition* hook : missing_hooks) {
        const auto list =
            find_or_add_container(document, {}, "hooks", k_map).and_then([&](const JsonPath& map) {
                return find_or_add_container(document, map, hook->event, k_list);
            });
        if (!list) {
            return std::unexpected(list.error());
        }
        document.append_value(
            *list, "", json::parse_jsonc(format_hook_entry(*hook, client, scope), arena).value());
    }
    return {};
}

void remove_hooks(JsonDocument& document, const Client& client,
                  std::span<const std::string> preserved_key_paths) {
    remove_handlers(document, list_gatehouse_handlers(document, client), preserved_key_paths);
}

} // namespace gatehouse::cli
