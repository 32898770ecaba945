// Path operations on strings. <filesystem> would link locale support into every plugin.
#pragma once

#include <string>
#include <string_view>

namespace gatehouse::kit {

/// Joins `path` to the absolute `directory`, and normalizes `.`, `..` and `//` lexically.
std::string make_absolute_path(std::string_view directory, std::string_view path);
/// Resolves the absolute `path` as the kernel would. Symlinks are followed, including dangling
/// ones, and components that do not exist are left unchanged.
std::string resolve_path(std::string_view path);
/// The parent of "/" is "/".
std::string_view get_parent_path(std::string_view path);
std::string_view get_base_name(std::string_view path);
/// Returns true if `path` is `directory` or a descendant of it. False if `directory` is empty.
bool is_in_directory(std::string_view path, std::string_view directory);
/// Returns `path` relative to `directory` if it is inside it, else `path` unchanged.
std::string_view relative_to(std::string_view path, std::string_view directory);
/// Returns the usual name of a resolved macOS path: `/tmp/a` for `/private/tmp/a`, and `/Users` for
/// `/System/Volumes/Data/Users`.
std::string_view remove_volume_prefix(std::string_view path);
/// Returns true if `path` is a descendant of /tmp, /var/tmp or $TMPDIR.
bool is_temporary_path(std::string_view path);
/// Matches `text` against `glob` with fnmatch(3). `*` matches slashes, and a backslash is literal.
bool glob_matches(std::string_view glob, std::string_view text);
/// Returns the value of the environment variable `name`, or an empty string if it is unset.
std::string_view get_environment_variable(const char* name);

} // namespace gatehouse::kit
