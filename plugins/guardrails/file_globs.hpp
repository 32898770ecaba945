// The globs of a rule's `files` key.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gatehouse::guardrails {

/// Python's `fnmatch.fnmatchcase`. Unlike fnmatch(3), it compares code points, negates a set with
/// `!` alone, and has no `[:class:]`.
bool matches_file_glob(std::string_view glob, std::string_view path);

/// Returns a warning, with the correction, for each glob in the comma-separated `globs` that is
/// written in another dialect.
std::vector<std::string> find_glob_warnings(std::string_view globs);

} // namespace gatehouse::guardrails
