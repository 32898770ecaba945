// What the host's client descriptors say about each agent's settings files and off switches.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gatehouse::sdk {

/// The shared fact that holds a `ClientFacts`, for `kit::unpack`. A new layout gets a new name.
inline constexpr std::string_view k_client_facts_name = "clients/2";

/// The entry of the state directory that records the clients' accepted settings. `gatehouse
/// uninstall` deletes it, after which a hook registration may be removed.
inline constexpr std::string_view k_accepted_settings_name = "accepted-settings";

enum class SettingsFormat : std::uint8_t {
    json,
    /// JSON in which a comment or one mistyped hook disables all of the file's hooks.
    strict_json,
    toml,
    dotenv,
    /// A JSON map from directories to TRUST_FOLDER, TRUST_PARENT or DO_NOT_TRUST.
    trust_list,
    /// A JavaScript module that starts the hook. Any change to it can disable the hook.
    script
};

/// The values of a setting, variable or option with which hooks do not run.
enum class OffCondition : std::uint8_t {
    /// Any value but an empty one.
    is_set,
    is_true,
    is_false,
    /// The value equals the operand.
    equals,
    /// The comma-separated value lacks the operand.
    omits,
    /// A list of hook names or commands that includes gatehouse.
    lists_gatehouse,
    /// A list of hashes, which do not reveal the hooks that they identify.
    lists_hashes,
    /// A list of plugins in which an item with the prefix `-` or `!` removes gatehouse.
    removes_gatehouse,
    // The rest apply to command-line options only.
    /// The option takes no value.
    is_present,
    /// The value is JSON settings, or their path, with an off switch.
    has_json_switch,
    /// The value is a TOML assignment of an off switch.
    has_toml_switch,
    /// The value names a profile file with an off switch.
    selects_profile
};

/// Returns whether the comma-separated `list` contains `item`, ignoring surrounding whitespace.
inline bool has_list_item(std::string_view list, std::string_view item) {
    constexpr std::string_view k_separators = ", \t\n\v\f\r";
    while (!list.empty()) {
        list.remove_prefix(std::min(list.find_first_not_of(k_separators), list.size()));
        const std::string_view field = list.substr(0, list.find(','));
        if (field.substr(0, field.find_last_not_of(k_separators) + 1) == item) {
            return true;
        }
        list.remove_prefix(field.size());
    }
    return false;
}

/// Returns whether `item` is `-` or `!` and then an ID, path or glob that matches gatehouse.js.
inline bool is_gatehouse_exclusion(std::string_view item) {
    constexpr std::string_view k_file_name = "gatehouse.js";
    if (!item.starts_with('-') && !item.starts_with('!')) {
        return false;
    }
    item.remove_prefix(1);
    const std::string_view directory = item.substr(0, item.rfind('/') + 1);
    const std::string_view name = item.substr(directory.size());
    const std::size_t wildcard_index = name.find('*');
    if (wildcard_index == std::string_view::npos) {
        return name == k_file_name || item == "gatehouse";
    }
    return (directory.empty() || directory.ends_with("extensions/") || directory.ends_with("*/")) &&
           k_file_name.starts_with(name.substr(0, wildcard_index)) &&
           k_file_name.ends_with(name.substr(name.rfind('*') + 1));
}

/// Returns whether the scalar `value` meets `condition`.
inline bool is_off_value(std::string_view value, OffCondition condition,
                         std::string_view operand = {}) {
    const auto equals_ignoring_case = [&](std::string_view word) {
        return std::ranges::equal(value, word, {},
                                  [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
    };
    switch (condition) {
    case OffCondition::is_set:
    case OffCondition::lists_hashes: return !value.empty();
    case OffCondition::is_true:
        return std::ranges::none_of(
            std::initializer_list<std::string_view>{"", "0", "false", "no", "off"},
            equals_ignoring_case);
    case OffCondition::is_false: return value == "false";
    case OffCondition::equals: return value == operand;
    case OffCondition::omits: return !has_list_item(value, operand);
    // NOLINTNEXTLINE(readability-container-contains): the SDK supports C++20.
    case OffCondition::lists_gatehouse: return value.find("gatehouse") != std::string_view::npos;
    case OffCondition::removes_gatehouse: return is_gatehouse_exclusion(value);
    default: return false;
    }
}

struct ClientFile {
    SettingsFormat format = SettingsFormat::json;
    /// A path relative to the home directory or a project, an absolute path, or empty.
    std::string_view directory;
    /// Relative to `directory`. The last component may be `*` and a suffix.
    std::string_view name;
    std::string_view path_variable;
    /// Empty unless the file is in the client's user directory.
    std::string_view directory_variable;
    std::string_view variable_subdirectory;
    /// Whether this dotenv file overrides variables that are already set.
    bool overrides_variables = false;
};

struct ClientProgram {
    std::string_view name;
    /// Subcommands that start no session, separated by spaces.
    std::string_view management_commands;
    /// Its other executables and its npm packages, separated by spaces.
    std::string_view aliases;
};

struct OffSwitch {
    /// Empty if the switch applies to every client.
    std::string_view program;
    std::string_view name;
    OffCondition condition = OffCondition::is_set;
    /// For a path variable, its default relative to the home directory.
    std::string_view operand;

    bool is_off_value(std::string_view value) const {
        return sdk::is_off_value(value, condition, operand);
    }
};

struct ClientFacts {
    std::vector<ClientFile> files;
    std::vector<ClientProgram> programs;
    std::vector<OffSwitch> settings;
    std::vector<OffSwitch> variables;
    /// The variables that take effect from a dotenv file.
    std::vector<OffSwitch> dotenv_variables;
    std::vector<OffSwitch> options;
    /// Each name is a list of arguments, separated by spaces.
    std::vector<OffSwitch> commands;
};

} // namespace gatehouse::sdk
