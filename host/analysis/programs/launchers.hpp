// Evaluates the command that a wrapper or launcher runs, as its entry in the table describes.
#pragma once

#include "analysis/programs/launcher_table.hpp"
#include "analysis/programs/package_scripts.hpp"

namespace gatehouse::analysis {

/// Applies the first of `launchers` that matches `call`. Returns nullopt if `call` runs no command.
std::optional<ExecutionOutcome> run_launcher(shell::Interpreter& interpreter,
                                             const CommandCall& call,
                                             std::span<const Launcher> launchers,
                                             PackageCache& packages);

} // namespace gatehouse::analysis
