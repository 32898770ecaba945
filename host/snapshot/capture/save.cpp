#include "snapshot/capture/save.hpp"

#include "snapshot/capture/capture.hpp"
#include "support/state/directories.hpp"

namespace gatehouse::snapshot {
namespace {

/// The client's hook timeout is one minute longer than the maximum hold timeout.
constexpr std::chrono::seconds k_save_timeout{25};

} // namespace

kit::Result<Snapshot> save_stakes(Snapshot header, std::span<const sdk::Stake> stakes,
                                  CommitPolicy commit_policy) {
    const bool is_silent = header.origin == Snapshot::Origin::silent;
    return save_stakes(std::move(header), stakes, commit_policy,
                       is_silent ? Durability::buffered : Durability::synced);
}

kit::Result<Snapshot> save_stakes(Snapshot header, std::span<const sdk::Stake> stakes,
                                  CommitPolicy commit_policy, Durability durability) {
    if (stakes.empty()) {
        return header;
    }
    const kit::Deadline deadline = kit::make_deadline(k_save_timeout);
    auto store = SnapshotStore::open(state::get_directories().state);
    if (!store) {
        return std::unexpected(store.error());
    }
    if (header.id.empty()) {
        header.id = store->generate_unused_id();
    }
    if (commit_policy == CommitPolicy::predict_only) {
        return predict_snapshot(*store, std::move(header), stakes, deadline);
    }
    auto snapshot = capture_snapshot(*store, std::move(header), stakes, deadline);
    if (snapshot && !snapshot->empty() &&
        (commit_policy == CommitPolicy::always ||
         (commit_policy == CommitPolicy::if_complete && snapshot->unsaved.empty()))) {
        if (auto committed = store->commit_snapshot(*snapshot, durability); !committed) {
            snapshot = std::unexpected(std::move(committed.error()));
        }
    }
    if (snapshot) {
        store->prune_if_due();
    } else {
        std::ignore = store->prune_snapshots(); // Frees the chunks of the failed save.
    }
    return snapshot;
}

void set_snapshot_status(std::string_view id, Snapshot::SnapshotStatus status) {
    if (id.empty()) {
        return;
    }
    if (auto store = SnapshotStore::open(state::get_directories().state)) {
        std::ignore = store->set_status(id, status);
    }
}

} // namespace gatehouse::snapshot
