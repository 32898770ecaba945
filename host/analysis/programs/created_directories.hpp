#pragma once

#include "shell/interpreter/program_handler.hpp"

namespace gatehouse::analysis {

/// Adds the directories that `command` may create to `created_directories`.
void record_created_directories(const sdk::Command& command,
                                shell::CreatedDirectories& created_directories);

} // namespace gatehouse::analysis
