// Claude Code's ExitWorktree tool, which removes a work tree without a shell command.
#pragma once

#include "repository.hpp"

#include <gatehouse/sdk/call.hpp>

namespace gatehouse::git {

/// Returns the git commands that have the same effect as `call`, or nothing if it removes no work
/// tree. Throws `MeasurementError` if git fails. The result refers to its source, stored in `text`.
std::optional<sdk::Script> translate_exit_worktree(const sdk::Call& call, std::string& text,
                                                   kit::Deadline deadline);

} // namespace gatehouse::git
