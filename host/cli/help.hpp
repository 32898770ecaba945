#pragma once

#include "cli/parse.hpp"

namespace gatehouse::cli {

/// Returns the usage line of `selection`: "gatehouse undo [flags] [ID]".
std::string format_usage(const CommandSelection& selection);

void print_help(const CommandSelection& selection);

} // namespace gatehouse::cli
