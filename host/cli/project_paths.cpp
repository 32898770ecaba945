#include "cli/project_paths.hpp"

#include "support/state/directories.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/files.hpp>

#include <filesystem>
#include <stdexcept>

namespace gatehouse::cli {
namespace {

std::optional<std::string> find_working_directory() {
    std::error_code error;
    const std::string directory = std::filesystem::current_path(error);
    return error ? std::nullopt : std::optional(directory);
}

bool is_home_directory(std::string_view directory) {
    const std::string& home = state::get_directories().home;
    return !home.empty() && directory == kit::resolve_path(home);
}

} // namespace

std::string get_working_directory() {
    if (const auto directory = find_working_directory()) {
        return *directory;
    }
    throw std::runtime_error("the working directory has been removed; change to one that exists");
}

std::string get_last_working_directory() {
    return find_working_directory().value_or(
        kit::resolve_path(kit::make_absolute_path("/", kit::get_environment_variable("PWD"))));
}

std::string find_project_root(const std::string& directory) {
    // A home directory that is a git work tree is not the project root of its subdirectories.
    const auto work_tree = kit::find_ancestor_containing(directory, ".git");
    return work_tree && !is_home_directory(*work_tree) ? *work_tree : directory;
}

bool is_same_project(std::string_view project, std::string_view location) {
    // An agent may have been started in a subdirectory, or may have removed the whole project.
    const auto repository = kit::find_ancestor_containing(location, ".git");
    return kit::is_in_directory(location, project) ||
           (kit::is_in_directory(project, location) && !kit::is_directory(project)) ||
           (repository && repository == kit::find_ancestor_containing(project, ".git"));
}

bool is_same_repository(std::string_view root, std::string_view directory) {
    return is_home_directory(root) ? root == directory : is_same_project(root, directory);
}

std::string get_config_directory(bool for_user) {
    if (!for_user) {
        // The .gatehouse in the home directory is never read.
        if (const std::string project = find_project_root(get_working_directory());
            !is_home_directory(project)) {
            return kit::join_path(project, ".gatehouse");
        }
    }
    if (state::get_directories().config.empty()) {
        throw std::runtime_error("you have no config directory: set HOME or XDG_CONFIG_HOME");
    }
    return state::get_directories().config;
}

} // namespace gatehouse::cli
