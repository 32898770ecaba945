// The files that control gatehouse's behavior and whether it runs.
#pragma once

#include "client_facts.hpp"

#include <gatehouse/sdk/declare.hpp>

namespace gatehouse::self_guard {

enum class ProtectedPathKind : std::uint8_t {
    config,
    rules,
    plugins,
    state,
    cache,
    program,
    client_script,
    // In the remaining kinds, only some settings affect gatehouse.
    shipd_config,
    claude_settings,
    client_settings,
    /// A directory in which each JSON file contains client settings.
    hook_directory,
    client_toml,
    trust_list,
    dotenv,
    /// A dotenv file that replaces variables which are already set.
    overriding_dotenv
};

constexpr bool is_shared_settings_file(ProtectedPathKind path_kind) {
    return path_kind >= ProtectedPathKind::shipd_config;
}

constexpr bool is_dotenv(ProtectedPathKind path_kind) {
    return path_kind >= ProtectedPathKind::dotenv;
}

/// A protected file, or a directory that is protected recursively.
struct ProtectedPath {
    std::string path;
    ProtectedPathKind kind = ProtectedPathKind::config;
};

/// A relative path that is protected in any directory.
struct ProtectedName {
    /// The leading components, or empty if `name` is the only one.
    std::string_view directory;
    /// A leading `*` matches any name that ends with the remaining suffix.
    std::string_view name;
    ProtectedPathKind kind = ProtectedPathKind::config;
    /// The client's file, if an environment variable can override `directory`.
    const ClientFile* relocatable_file = nullptr;

    std::string get_path() const;
};

/// The parts of the config that have no fixed name.
struct ConfigPaths {
    std::vector<std::string_view> rule_directories;
    /// The directories that `extends` names.
    std::vector<std::string_view> extended_directories;
};

class ProtectedPaths {
public:
    /// The standard names are protected in any directory. In `root_directories`, their symlink
    /// targets are protected too.
    ProtectedPaths(const sdk::Places& directories, const ClientFacts& facts,
                   const ConfigPaths& config_paths, std::vector<std::string> root_directories);

    /// Returns the kind of `path`, if it is protected. `path` may have an unresolved prefix:
    /// `$ROOT/.gatehouse/config.json`.
    std::optional<ProtectedPathKind> find_path_kind(std::string_view path) const;
    /// Returns the protected paths in `directory`, including nonexistent ones. A project root has
    /// none, because its settings are moved or removed with the project.
    std::vector<ProtectedPath> list_descendants(std::string_view directory) const;
    /// Subscribes `check` to writes to any protected path.
    void watch_paths(const sdk::Check& check) const;

private:
    void add_client_file(const ClientFile& file);
    void add_root_symlink_targets(const std::string& root_directory);
    std::optional<ProtectedPathKind> find_kind_by_name(std::string_view path) const;
    void add_path(std::string_view directory, std::string_view name, ProtectedPathKind path_kind);
    void add_symlink_targets(const std::string& path, ProtectedPathKind path_kind);

    /// Sorted by directory.
    std::vector<ProtectedName> m_names;
    /// The paths that `m_names` does not match, with symlinks resolved.
    std::vector<ProtectedPath> m_paths;
};

/// Returns the path of the user's settings file, then those of the project's two.
std::vector<std::string> list_claude_settings_files(const ClientFacts& facts, std::string_view home,
                                                    std::string_view project);

} // namespace gatehouse::self_guard
