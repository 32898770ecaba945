#include "push_settings.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::git {
namespace {

std::string make_home_path(std::string_view path) {
    return kit::join_path(kit::get_environment_variable("HOME"), path);
}

std::string get_variable_or_default(const char* name, std::string default_value) {
    const std::string_view value = kit::get_environment_variable(name);
    return value.empty() ? std::move(default_value) : std::string(value);
}

/// Returns the directory that `file` specifies after `prefix`, or `default_directory` if there is
/// none.
std::string read_directory_pointer(const std::string& file, std::string_view prefix,
                                   const std::string& default_directory) {
    const auto text = kit::read_file(file);
    return text && text->starts_with(prefix)
               ? kit::make_absolute_path(kit::get_parent_path(file),
                                         kit::trim(text->substr(prefix.size())))
               : default_directory;
}

std::vector<std::string> list_config_files(const std::string& directory) {
    std::vector<std::string> files{
        get_variable_or_default("GIT_CONFIG_SYSTEM", "/etc/gitconfig"),
        get_variable_or_default("GIT_CONFIG_GLOBAL", make_home_path(".gitconfig")),
        get_variable_or_default("XDG_CONFIG_HOME", make_home_path(".config")) + "/git/config"};
    if (kit::get_link_status(kit::join_path(directory, "HEAD"))) {
        files.push_back(kit::join_path(directory, "config")); // The config of a bare repository.
    }
    if (const auto work_tree_root =
            kit::find_ancestor_containing(kit::resolve_path(directory), ".git")) {
        const std::string dot_git = kit::join_path(*work_tree_root, ".git");
        const std::string git_directory = read_directory_pointer(dot_git, "gitdir:", dot_git);
        files.push_back(git_directory + "/config.worktree");
        files.push_back(read_directory_pointer(git_directory + "/commondir", "", git_directory) +
                        "/config");
    }
    return files;
}

std::string resolve_include_path(std::string_view value, std::string_view including_file) {
    value = kit::trim(value);
    const std::string_view path = value.starts_with('"')
                                      ? value.substr(1, value.find('"', 1) - 1)
                                      : kit::trim(value.substr(0, value.find_first_of("#;")));
    return path.starts_with("~/")
               ? make_home_path(path.substr(2))
               : kit::make_absolute_path(kit::get_parent_path(including_file), path);
}

} // namespace

bool may_config_force_push(const kit::GitLocation& location) {
    constexpr std::size_t k_max_config_file_count = 64;
    const auto is_remote_or_include_option = [](const std::string& option) {
        const std::string setting = kit::to_lowercase(option);
        return setting.starts_with("remote.") || setting.starts_with("include");
    };
    if (!location.environment.empty() ||
        std::ranges::any_of(location.options, is_remote_or_include_option)) {
        return true;
    }
    std::vector<std::string> files = list_config_files(location.directory);
    for (std::size_t index = 0; index < files.size() && files.size() < k_max_config_file_count;
         ++index) {
        const std::string text = kit::read_file(files[index]).value_or("");
        for (std::string_view value : kit::split_lines(text)) {
            // A section header may precede the key on the same line.
            const std::string_view key_text = kit::take_field(value, '=');
            const std::string name =
                kit::to_lowercase(kit::trim(key_text.substr(key_text.rfind(']') + 1)));
            if (name.starts_with("mirror") ||
                (name == "push" && (value.contains('+') || kit::trim(value).starts_with(':')))) {
                return true;
            }
            if (name == "path") {
                files.push_back(resolve_include_path(value, files[index]));
            }
        }
    }
    return files.size() >= k_max_config_file_count;
}

} // namespace gatehouse::git
