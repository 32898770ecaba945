#include "protected_paths.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>

namespace gatehouse::self_guard {
namespace {

using kit::concat;
using kit::join_path;

constexpr std::string_view k_gatehouse_directory = ".gatehouse";

/// The protected names that no client descriptor lists.
constexpr std::array k_builtin_protected_names = std::to_array<ProtectedName>({
    {k_gatehouse_directory, "config.json", ProtectedPathKind::config},
    {k_gatehouse_directory, "rules", ProtectedPathKind::rules},
    {k_gatehouse_directory, "commands", ProtectedPathKind::rules},
    {k_gatehouse_directory, "plugins", ProtectedPathKind::plugins},
    {"", ".shipd-config.json", ProtectedPathKind::shipd_config},
    {".shipd", "rules", ProtectedPathKind::rules},
    {".claude", "fencepost.yaml", ProtectedPathKind::config},
    {".claude", "fencepost/config", ProtectedPathKind::config},
});

ProtectedPathKind get_path_kind(const ClientFile& file) {
    switch (file.format) {
    case sdk::SettingsFormat::strict_json: return ProtectedPathKind::claude_settings;
    case sdk::SettingsFormat::toml: return ProtectedPathKind::client_toml;
    case sdk::SettingsFormat::dotenv:
        return file.overrides_variables ? ProtectedPathKind::overriding_dotenv
                                        : ProtectedPathKind::dotenv;
    case sdk::SettingsFormat::trust_list: return ProtectedPathKind::trust_list;
    case sdk::SettingsFormat::script: return ProtectedPathKind::client_script;
    case sdk::SettingsFormat::json: break;
    }
    return file.name.ends_with("/*.json") ? ProtectedPathKind::hook_directory
                                          : ProtectedPathKind::client_settings;
}

std::string escape_regex(std::string_view text) {
    std::string pattern;
    for (const char c : text) {
        pattern.append(std::string_view(R"(\.^$|?*+()[]{})").contains(c) ? "\\" : "").push_back(c);
    }
    return pattern;
}

/// Returns the kind of `relative_path` under a protected path of `path_kind`, or nullopt if it is
/// unprotected.
std::optional<ProtectedPathKind> find_descendant_kind(ProtectedPathKind path_kind,
                                                      std::string_view relative_path) {
    // A directory named .env is a Python virtual environment.
    if (is_dotenv(path_kind) && !relative_path.empty()) {
        return std::nullopt;
    }
    if (path_kind != ProtectedPathKind::hook_directory || relative_path.empty()) {
        return path_kind;
    }
    return relative_path.ends_with(".json") ? std::optional(ProtectedPathKind::client_settings)
                                            : std::nullopt;
}

/// `name.name` starts with `*`.
bool matches_suffix(const ProtectedName& name, std::string_view path) {
    const std::string_view parent = kit::get_parent_path(path);
    return path.ends_with(name.name.substr(1)) &&
           (kit::get_base_name(parent) == name.directory ||
            (name.relocatable_file != nullptr &&
             parent == find_override_directory(*name.relocatable_file)));
}

} // namespace

std::string ProtectedName::get_path() const {
    return directory.empty() ? std::string(name) : join_path(directory, name);
}

ProtectedPaths::ProtectedPaths(const sdk::Places& directories, const ClientFacts& facts,
                               const ConfigPaths& config_paths,
                               std::vector<std::string> root_directories)
    : m_names(std::from_range, k_builtin_protected_names) {
    for (const ProtectedName& name : k_builtin_protected_names) {
        if (name.directory == k_gatehouse_directory) {
            add_path(directories.config, name.name, name.kind);
            for (const std::string_view directory : config_paths.extended_directories) {
                add_path(directory, name.name, name.kind);
            }
        }
    }
    add_path(directories.managed, "", ProtectedPathKind::config);
    for (const ClientFile& file : facts.files) {
        add_client_file(file);
        if (constexpr std::string_view k_prefix = ".config/";
            file.directory.starts_with(k_prefix) && !directories.config.empty()) {
            // XDG_CONFIG_HOME moves the file, as it does gatehouse's own config.
            add_path(join_path(kit::get_parent_path(directories.config),
                               file.directory.substr(k_prefix.size())),
                     file.name, get_path_kind(file));
        }
    }
    // In descending order, a name without a directory is tried last.
    std::ranges::stable_sort(m_names, std::greater(), &ProtectedName::directory);
    add_path(directories.state, "", ProtectedPathKind::state);
    add_path(directories.cache, "", ProtectedPathKind::cache);
    add_path(directories.prefix, "bin/gatehouse", ProtectedPathKind::program);
    add_path(directories.prefix, GATEHOUSE_PRIVATE_DIR, ProtectedPathKind::program);
    add_path(directories.rules, "", ProtectedPathKind::program);
    for (const std::string_view directory : config_paths.rule_directories) {
        if (!find_kind_by_name(directory)) {
            add_path(directory, "", ProtectedPathKind::rules);
        }
    }
    std::erase(root_directories, "");
    std::ranges::sort(root_directories);
    root_directories.erase(std::ranges::unique(root_directories).begin(), root_directories.end());
    for (const std::string& root_directory : root_directories) {
        add_root_symlink_targets(root_directory);
    }
}

void ProtectedPaths::add_client_file(const ClientFile& file) {
    const ProtectedPathKind path_kind = get_path_kind(file);
    const std::string_view name = path_kind == ProtectedPathKind::hook_directory
                                      ? kit::get_parent_path(file.name)
                                      : file.name;
    if (const auto path = kit::get_environment_variable(std::string(file.path_variable).c_str());
        path.starts_with('/')) {
        add_path(path, "", path_kind);
    }
    if (file.directory.starts_with('/')) {
        m_paths.push_back({join_path(file.directory, name), path_kind});
        return;
    }
    add_path(find_override_directory(file), name, path_kind);
    if (std::ranges::none_of(m_names, [&](const ProtectedName& other) {
            return other.directory == file.directory && other.name == name;
        })) {
        m_names.push_back(
            {file.directory, name, path_kind, file.directory_variable.empty() ? nullptr : &file});
    }
}

void ProtectedPaths::add_root_symlink_targets(const std::string& root_directory) {
    std::string directory;
    std::optional<struct stat> status;
    for (const ProtectedName& name : m_names) {
        if (std::string next_directory = kit::make_absolute_path(root_directory, name.directory);
            next_directory != directory) {
            directory = std::move(next_directory);
            status = kit::get_link_status(directory);
        }
        if (status && S_ISLNK(status->st_mode)) {
            add_path(directory, name.name, name.kind);
        } else if (status) {
            add_symlink_targets(join_path(directory, name.name), name.kind);
        }
    }
}

std::optional<ProtectedPathKind> ProtectedPaths::find_kind_by_name(std::string_view path) const {
    const std::string terminated_path = concat(path, "/");
    for (const ProtectedName& name : m_names) {
        const std::string name_suffix = concat("/", name.get_path());
        const std::size_t index = terminated_path.rfind(name_suffix + "/");
        if (const auto path_kind =
                index == std::string::npos
                    ? std::nullopt
                    : find_descendant_kind(name.kind, path.substr(index + name_suffix.size()))) {
            return path_kind;
        }
    }
    return std::nullopt;
}

void ProtectedPaths::add_path(std::string_view directory, std::string_view name,
                              ProtectedPathKind path_kind) {
    if (directory.empty()) {
        return;
    }
    // Protect both paths: a symlink component can be removed, and its target can be written.
    const std::string path = kit::make_absolute_path(directory, name);
    m_paths.push_back({path, path_kind});
    if (std::string resolved_path = kit::resolve_path(path); resolved_path != path) {
        m_paths.push_back({std::move(resolved_path), path_kind});
    }
    if (path_kind == ProtectedPathKind::rules || path_kind == ProtectedPathKind::plugins) {
        add_symlink_targets(path, path_kind);
    }
}

void ProtectedPaths::add_symlink_targets(const std::string& path, ProtectedPathKind path_kind) {
    const auto status = kit::get_link_status(path);
    if (status && S_ISLNK(status->st_mode)) {
        m_paths.push_back({kit::resolve_path(path), path_kind});
    }
    if (!status || S_ISREG(status->st_mode) || is_dotenv(path_kind)) {
        return;
    }
    const auto entries = kit::read_directory(path);
    if (!entries) {
        return; // Nothing is loaded from an unreadable directory, so its symlinks have no effect.
    }
    for (const auto& entry : *entries) {
        if (const auto entry_kind = find_descendant_kind(path_kind, entry.name);
            entry_kind && S_ISLNK(entry.type)) {
            m_paths.push_back({kit::resolve_path(join_path(path, entry.name)), *entry_kind});
        }
    }
}

std::optional<ProtectedPathKind> ProtectedPaths::find_path_kind(std::string_view path) const {
    for (const ProtectedPath& protected_path : m_paths) {
        if (kit::is_in_directory(path, protected_path.path)) {
            return find_descendant_kind(protected_path.kind,
                                        path.substr(protected_path.path.size()));
        }
    }
    for (const ProtectedName& name : m_names) {
        if (name.name.starts_with('*') && matches_suffix(name, path)) {
            return name.kind;
        }
    }
    // Every directory in `m_names` starts with a dot.
    const bool may_match =
        path.contains("/.") ||
        std::ranges::contains(m_names, kit::get_base_name(path), &ProtectedName::name);
    return may_match ? find_kind_by_name(path) : std::nullopt;
}

std::vector<ProtectedPath> ProtectedPaths::list_descendants(std::string_view directory) const {
    std::vector<ProtectedPath> descendants;
    const auto add_if_descendant = [&](ProtectedPath protected_path) {
        if (kit::is_in_directory(protected_path.path, directory)) {
            descendants.push_back(std::move(protected_path));
        }
    };
    std::ranges::for_each(m_paths, add_if_descendant);
    for (const ProtectedName& name : m_names) {
        // `directory` may end with any leading components of the name's path.
        const std::string path = concat('/', name.get_path());
        for (std::size_t end = path.find('/', 1); end != std::string::npos;
             end = path.find('/', end + 1)) {
            if (directory.ends_with(std::string_view(path).substr(0, end))) {
                descendants.push_back({concat(directory, path.substr(end)), name.kind});
            }
        }
        if (!name.directory.empty() && directory.ends_with(path)) {
            descendants.push_back({std::string(directory), name.kind});
        }
    }
    return descendants;
}

void ProtectedPaths::watch_paths(const sdk::Check& check) const {
    std::vector<std::string> patterns;
    for (const ProtectedName& name : m_names) {
        // The plan may have been built while no variable overrode this directory.
        const std::string path =
            name.relocatable_file == nullptr ? name.get_path() : std::string(name.name);
        const std::string pattern_prefix =
            path.starts_with('*') ? escape_regex(path.substr(1)) : "/" + escape_regex(path);
        const std::string_view file_ending = is_dotenv(name.kind) ? "$" : "(?:/|$)";
        patterns.push_back(concat(pattern_prefix, name.kind == ProtectedPathKind::hook_directory
                                                      ? R"(/.*\.json$)"
                                                      : file_ending));
    }
    for (const ProtectedPath& protected_path : m_paths) {
        patterns.push_back(concat("^", escape_regex(protected_path.path), "(?:/|$)"));
    }
    std::ranges::sort(patterns);
    patterns.erase(std::ranges::unique(patterns).begin(), patterns.end());
    for (const std::string& pattern : patterns) {
        check.watch(sdk::Stream::paths, pattern);
    }
}

std::vector<std::string> list_claude_settings_files(const ClientFacts& facts, std::string_view home,
                                                    std::string_view project) {
    std::vector<std::string> paths;
    for (const ClientFile& file : facts.files) {
        if (get_path_kind(file) == ProtectedPathKind::claude_settings &&
            !file.directory.starts_with('/')) {
            paths.push_back(join_path(file.directory_variable.empty()
                                          ? join_path(project, file.directory)
                                          : get_user_directory(file, home),
                                      file.name));
        }
    }
    return paths;
}

} // namespace gatehouse::self_guard
