// Records each project's last restore, so that a bare `undo` can continue or reverse it.
#pragma once

#include "snapshot/store/store.hpp"

namespace gatehouse::snapshot {

struct RestoreSource {
    std::string id;
    /// Only this absolute path is restored. Empty for the whole snapshot.
    std::string path{};

    bool operator==(const RestoreSource&) const = default;
};

/// What an `undo` or `rewind` restores. It selects the same contents again after an interruption.
struct RestoreRequest {
    bool is_rewind = false;
    /// At least one.
    std::vector<RestoreSource> sources{};

    bool operator==(const RestoreRequest&) const = default;
    /// Returns "gatehouse undo ID" or "gatehouse rewind ID".
    std::string format_command() const;
};

struct RestoreJournal {
    RestoreRequest request{};
    /// When the restore started or, if it is complete, ended. Nanoseconds since the epoch.
    std::int64_t time = 0;
    /// The snapshot of what the restore replaced. Empty if it replaced nothing.
    std::string backup_id{};
    bool is_complete = false;
};

/// Returns nothing if `project` has had no restore, or if its journal is corrupt.
std::optional<RestoreJournal> read_journal(const SnapshotStore& store, std::string_view project);
kit::Result<> write_journal(const SnapshotStore& store, std::string_view project,
                            const RestoreJournal& journal);
/// Sets the status of the snapshots that `request` restores whole. The status only selects the
/// default entry for `undo`, so errors are ignored.
void set_source_status(SnapshotStore& store, const RestoreRequest& request,
                       Snapshot::SnapshotStatus status);
/// Marks an interrupted `request` as complete, for a retry that finds nothing left to restore.
void complete_journal(SnapshotStore& store, std::string_view project,
                      const RestoreRequest& request);

} // namespace gatehouse::snapshot
