// Compares the current files with a snapshot's, through `git diff`.
#pragma once

#include "snapshot/restore/state_cache.hpp"
#include "snapshot/store/store.hpp"

namespace gatehouse::snapshot {

/// Returns a text with its secrets masked and all of its line breaks.
using SecretMasker = std::function<std::string(std::string_view)>;

/// Returns the unified diff from the current files to those that restoring `snapshot` would leave.
/// Changes that a diff cannot express precede it, on lines that start with `#`. Secrets are masked
/// unless `mask_secrets` is empty. Throws std::runtime_error on failure.
std::string format_restore_patch(SnapshotStore& store, const Snapshot& snapshot, StateCache& cache,
                                 const SecretMasker& mask_secrets);

} // namespace gatehouse::snapshot
