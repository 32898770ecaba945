// Finds the commits and stash entries whose changes exist elsewhere. If git fails or the deadline
// is near, the changes count as not retained.
#pragma once

#include "repository.hpp"

namespace gatehouse::git {

/// Returns the commits that only `tip` reaches, if the history of `retained_tips` has all of their
/// changes, as it does after a squash or rebase merge. Otherwise returns none.
StringList find_merged_commits(const Repository& repo, const std::string& tip,
                               const StringList& retained_tips);

/// Returns whether the work tree or HEAD has every change of the stash entry `commit`.
bool is_stash_applied(const Repository& repo, const std::string& commit);

} // namespace gatehouse::git
