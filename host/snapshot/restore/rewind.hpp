// Plans the return of a whole working tree to an earlier state.
#pragma once

#include "snapshot/store/store.hpp"

namespace gatehouse::snapshot {

/// Returns the files and index entries to restore, and the files to remove, so that the working
/// tree is as it was before `entry`. It has no refs. What cannot be rewound is in `unsaved`.
/// Throws std::runtime_error on failure.
Snapshot plan_rewind(SnapshotStore& store, const Snapshot& entry);

} // namespace gatehouse::snapshot
