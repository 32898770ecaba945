// Finds the config files that apply in a directory, and converts them to the config.json format.
#pragma once

#include "support/inputs.hpp"

#include <gatehouse/sdk/value.hpp>

namespace gatehouse::config {

/// One file, or one preset that a file imports.
struct ConfigLayer {
    /// A map with the structure of config.json, regardless of the file's format.
    sdk::Value value;
    std::string file;
    /// The repository directory or home directory that the file configures.
    std::string directory;
    /// The preset's name, if `file` imports this layer.
    std::string preset;
    /// True for the user's own config files and the managed ones.
    bool is_trusted = false;
    bool is_managed = false;
};

/// A directory that may contain config.json, rules/, commands/ and plugins/.
struct ConfigDirectory {
    std::string path;
    /// The repository directory whose trust it has. Empty for the user's and the managed ones.
    std::string repository{};
    bool is_managed = false;
};

struct ConfigProblem {
    /// Empty if the problem has no associated file.
    std::string file;
    /// 0 if the problem has no line number.
    std::uint32_t line = 0;
    std::string message;

    /// Returns "FILE:LINE: message", with control characters escaped.
    std::string format_message() const;
};

struct Config {
    /// Nearest first.
    std::vector<ConfigLayer> layers;
    /// The repository directories that were searched, nearest first.
    std::vector<std::string> directories;
    /// Nearest first, including those that `extends` names.
    std::vector<ConfigDirectory> config_directories;
    /// The directories that may contain edit rules, nearest first, excluding the built-in rules.
    std::vector<std::string> rule_directories;
    /// A shipd config gives `.shipd` another name.
    bool has_custom_rule_directory = false;
    std::vector<ConfigProblem> warnings;
    /// Errors for unusable files. While there are any, every shell call requires confirmation.
    std::vector<ConfigProblem> errors;

    bool has_managed_layer() const;
    /// Returns the formatted message of each error, followed by that of each warning.
    std::vector<std::string> format_problems() const;
};

/// Loads the config for `directory`. The result points into `arena` and `inputs`.
Config load_config(std::string_view directory, support::InputTracker& inputs, kit::Arena& arena);
/// Loads only the managed layer and what it extends.
Config load_managed_config(support::InputTracker& inputs, kit::Arena& arena);

/// Returns true if `path` is in one of the managed `directories`.
bool is_managed_path(std::span<const ConfigDirectory> directories, std::string_view path);

} // namespace gatehouse::config
