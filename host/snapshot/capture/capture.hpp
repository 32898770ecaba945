// Copies a command's stakes into the store. It does not write to any repository.
#pragma once

#include "snapshot/store/store.hpp"

#include <gatehouse/sdk/finding.hpp>

namespace gatehouse::snapshot {

inline constexpr std::uint64_t k_max_snapshot_bytes = 1024 * kit::k_mebibyte;

/// Returns `snapshot` with the contents of `stakes` and the current time. The caller must commit
/// it. Stakes that are unreadable or exceed a limit are listed in `unsaved`. Fails on a store
/// error.
kit::Result<Snapshot> capture_snapshot(SnapshotStore& store, Snapshot snapshot,
                                       std::span<const sdk::Stake> stakes, kit::Deadline deadline);

/// Returns what `capture_snapshot` would find, without copying files or running git.
Snapshot predict_snapshot(const SnapshotStore& store, Snapshot snapshot,
                          std::span<const sdk::Stake> stakes, kit::Deadline deadline);

} // namespace gatehouse::snapshot
