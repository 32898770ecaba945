// The globs with which settings name files.
#pragma once

#include <string_view>

namespace gatehouse::kit {

/// Matches the absolute `path` against `glob`, which is absolute, starts with `~/` for
/// `home_directory`, or is relative to `root_directory`. `*` matches slashes, `**/` also matches no
/// directory, and `dir/**` also matches `dir`. A glob without a slash also matches a base name.
bool matches_path_glob(std::string_view glob, std::string_view path,
                       std::string_view root_directory, std::string_view home_directory = {});

} // namespace gatehouse::kit
