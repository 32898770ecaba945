// The snapshot operations that holds use.
#pragma once

#include "snapshot/store/snapshot.hpp"

#include <gatehouse/sdk/finding.hpp>

namespace gatehouse::snapshot {

/// When to commit. The snapshot of a call that never ran would offer to revert the user's later
/// work.
enum class CommitPolicy : std::uint8_t {
    /// Only determine which stakes cannot be saved.
    predict_only,
    /// Copy the stakes to verify that they can be saved, but do not commit.
    copy_only,
    if_complete,
    always
};

/// Saves `stakes` under `header`, generating an id if `header.id` is empty or already committed.
/// The result is empty if there was nothing to save.
kit::Result<Snapshot> save_stakes(Snapshot header, std::span<const sdk::Stake> stakes,
                                  CommitPolicy commit_policy, Durability durability);
/// As above, synced unless `header.origin` is `silent`.
kit::Result<Snapshot> save_stakes(Snapshot header, std::span<const sdk::Stake> stakes,
                                  CommitPolicy commit_policy);

/// Sets the `status` of snapshot `id`. Errors are ignored: they only affect the default snapshot of
/// `undo`.
void set_snapshot_status(std::string_view id, Snapshot::SnapshotStatus status);

} // namespace gatehouse::snapshot
