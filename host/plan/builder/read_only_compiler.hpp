#pragma once

#include <string>

namespace gatehouse::plan {

/// Returns the entries of rules/read-only.yaml as a kit::PackedTable of `ReadOnlyRule`. The file is
/// embedded in the program, so it is not an input that each event would have to check.
std::string compile_read_only_rules();

} // namespace gatehouse::plan
