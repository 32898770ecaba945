// Saves what a restore is about to replace, so that the restore can be reversed.
#pragma once

#include "snapshot/restore/restore.hpp"

namespace gatehouse::snapshot {

/// Commits a snapshot that reverses the restore of `snapshot`, and returns its id. The id is empty
/// if nothing would be overwritten. `earlier_id`, if not empty, is the backup of an interrupted
/// attempt at `request`, which the new backup includes.
kit::Result<std::string> save_backup(SnapshotStore& store, const Snapshot& snapshot,
                                     const RestoreRequest& request, const std::string& earlier_id,
                                     StateCache& cache);

} // namespace gatehouse::snapshot
