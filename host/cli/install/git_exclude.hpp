// Excludes a project's registration from commits. It contains a machine-specific program path, and
// would block the calls of a user who lacks that program.
#pragma once

#include <gatehouse/kit/files.hpp>

namespace gatehouse::cli {

/// `relative_path` is relative to `project`. These functions do nothing outside a repository.
bool is_tracked(const std::string& project, std::string_view relative_path);
/// Adds `relative_path` to .git/info/exclude unless git already ignores it. Returns whether it was
/// added.
kit::Result<bool> add_git_exclude(const std::string& project, std::string_view relative_path);
/// Removes the entry that `add_git_exclude` added.
kit::Result<> remove_git_exclude(const std::string& project, std::string_view relative_path);

} // namespace gatehouse::cli
