// Builds the snapshot to restore from parts of stored ones.
#pragma once

#include "snapshot/store/snapshot.hpp"

namespace gatehouse::snapshot {

/// Returns the files and staged versions of `snapshot` at or below the absolute `path`, with their
/// ancestor directories. The result is empty if there are none.
Snapshot select_path(const Snapshot& snapshot, std::string_view path);

/// Adds the items of `other` to `snapshot`, which keeps its own version of an item that both have.
/// A second pack for one repository is added as a repository without items.
void merge_snapshot(Snapshot& snapshot, const Snapshot& other);

/// Adds a directory entry for each ancestor of a saved file that has none, so that a restore
/// recreates it and never writes through a symlink that has replaced it.
void add_missing_ancestors(Snapshot& snapshot);

} // namespace gatehouse::snapshot
