// Finds the checkouts whose approvals apply to a linked git worktree.
#pragma once

#include "support/inputs.hpp"

namespace gatehouse::trust {

/// If `directory` is in a linked worktree, returns the same directory in the repository's main
/// checkout or, for a bare repository, in its other worktrees. The repository must list the
/// worktree: any directory can hold a `.git` file that points to it.
std::vector<std::string> find_trust_sources(std::string_view directory,
                                            support::InputTracker& inputs);

} // namespace gatehouse::trust
