// Locates the user's working directory, project root and config directory.
#pragma once

#include <string>
#include <string_view>

namespace gatehouse::cli {

/// Returns the working directory with symlinks resolved. Throws if it has been removed.
std::string get_working_directory();
/// Like `get_working_directory`, but falls back to $PWD, so `undo` works in a removed directory.
std::string get_last_working_directory();

/// Returns the root of the work tree that contains `directory`, or else `directory`.
std::string find_project_root(const std::string& directory);
/// Returns true if `project` is the current project at `location`. Both must be resolved paths.
bool is_same_project(std::string_view project, std::string_view location);
/// As `is_same_project`, for the repository at `root`. A repository at the home directory does not
/// match its subdirectories.
bool is_same_repository(std::string_view root, std::string_view directory);

/// Returns the directory for a new config file or rule: the user's config directory if
/// `for_user`, or else the project's .gatehouse.
std::string get_config_directory(bool for_user);

} // namespace gatehouse::cli
