// Restores a snapshot, after saving any newer data that it overwrites.
#pragma once

#include "snapshot/restore/journal.hpp"
#include "snapshot/restore/state_cache.hpp"
#include "snapshot/store/store.hpp"

#include <gatehouse/sdk/finding.hpp>

namespace gatehouse::snapshot {

struct RestoreChange {
    /// What is restored: "src/app.py", "branch spike".
    std::string description;
    /// Whether restoring it overwrites an existing file, ref or index entry.
    bool overwrites_existing = false;
    bool is_removal = false;
};

struct PathDifference {
    const SavedPath* saved;
    /// Whether a different file exists at `saved->path`.
    bool has_conflict;
};

/// Returns the paths of `snapshot` that a restore would change.
std::vector<PathDifference> find_path_differences(const Snapshot& snapshot, StateCache& cache);

/// The differences between the current state and a snapshot.
struct RestorePreview {
    std::vector<RestoreChange> changes;
    /// The commands that would restore remote refs. They are displayed, never run.
    std::vector<std::string> push_commands;
};

/// Share `cache` between the snapshots of one search, so that git runs once for each repository.
RestorePreview preview_restore(const Snapshot& snapshot, StateCache& cache);

struct RestoreResult {
    /// The id of the snapshot of the overwritten data. Empty if nothing was overwritten.
    std::string backup_id;
    /// The items that could not be restored, each with its error.
    std::vector<std::string> failures;
};

/// Restores `snapshot`, which is from `load_request(store, request)`, and writes the journal.
/// Fails without changes if a required chunk is corrupt, or if a conflicting item cannot be saved
/// first.
kit::Result<RestoreResult> restore_snapshot(SnapshotStore& store, const Snapshot& snapshot,
                                            const RestoreRequest& request);

// The per-repository steps, defined in restore_repository.cpp.

void preview_repository_restore(const SavedRepository& saved, StateCache& cache,
                                RestorePreview& preview);
/// Returns what restoring `saved` would overwrite.
std::vector<sdk::Stake> find_repository_conflicts(const Snapshot& snapshot,
                                                  const SavedRepository& saved, StateCache& cache);
/// Returns the index entries that restoring `saved` would add.
std::vector<sdk::Stake> find_missing_index_entries(const SavedRepository& saved, StateCache& cache);
/// Returns whether git still has every object of `saved`, so that its pack is not needed.
bool has_all_git_objects(const SavedRepository& saved, StateCache& cache);
void restore_repository(SnapshotStore& store, const Snapshot& snapshot,
                        const SavedRepository& saved, RestoreResult& restore_result);

} // namespace gatehouse::snapshot
