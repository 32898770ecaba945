// Deletes snapshots and chunks while other processes save and restore.
//
// A saver pins a chunk, then tests whether it is in `chunks`, and unpins it only after its record
// is committed. The pruner moves unused chunks to `trash`, then reads the pins, then the records.
// So a saver that found a chunk before the move is seen through its pin or its record, and the
// chunk is moved back; a saver that looks after the move writes a new copy. Either process can be
// suspended or killed at any point, because readers also look in `trash`.
#include "snapshot/checkpoint/history.hpp"
#include "snapshot/store/retention.hpp"
#include "snapshot/store/store.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/text.hpp>

#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

namespace gatehouse::snapshot {
namespace {

using std::chrono::nanoseconds;

constexpr std::uint64_t k_bytes_between_prunes = 128 * kit::k_mebibyte;
constexpr std::chrono::hours k_prune_interval{1};
/// Allows for clock adjustments, and for a store that was copied in any order.
constexpr std::time_t k_timestamp_margin_seconds = 3600;

/// The contents of the `lock` file. A lost update only changes when the next prune runs.
struct PruneSchedule {
    std::int64_t last_prune_time = 0;
    std::uint64_t written_bytes = 0;
};

PruneSchedule read_schedule(const kit::FileDescriptor& file) {
    PruneSchedule schedule;
    return pread(file.get(), &schedule, sizeof schedule, 0) == sizeof schedule ? schedule
                                                                               : PruneSchedule{};
}

void write_schedule(const kit::FileDescriptor& file, const PruneSchedule& schedule) {
    std::ignore = pwrite(file.get(), &schedule, sizeof schedule, 0);
}

std::uint64_t read_disk_usage(const std::string& path) {
    const auto status = kit::get_file_status(path);
    return status ? round_up_to_blocks(static_cast<std::uint64_t>(status->st_size)) : 0;
}

/// Whether `header` is a history entry that is no loss. These are pruned first.
bool is_plain_entry(const Snapshot& header) {
    return header.origin == Snapshot::Origin::prompt ||
           (header.origin == Snapshot::Origin::call && !header.is_loss);
}

} // namespace

/// Runs one prune of the store. The caller holds the store's flock.
class Pruner {
public:
    explicit Pruner(SnapshotStore& store) : m_store(store) {}

    kit::Result<> prune_store(std::uint64_t max_bytes) {
        return m_store.list_snapshots()
            .and_then([&](const SnapshotStore::SnapshotListing& listing) {
                return delete_snapshots(listing, max_bytes);
            })
            .and_then([&] { return move_unused_chunks_to_trash(); })
            .and_then([&] { return empty_trash(); });
    }

private:
    /// An unreadable record may use any chunk that existed when the record last changed.
    void protect_chunks_of_unreadable(std::string_view id) {
        const auto status = kit::get_link_status(m_store.get_snapshot_path(id));
        if (status || errno != ENOENT) {
            const std::time_t change_time = status ? status->st_ctime : std::time(nullptr);
            m_protected_until =
                std::max(m_protected_until, change_time + k_timestamp_margin_seconds);
        }
    }

    std::optional<Snapshot> read_record(std::string_view id) {
        auto snapshot = m_store.read_snapshot(id);
        if (!snapshot) {
            protect_chunks_of_unreadable(id);
            return std::nullopt;
        }
        return *std::move(snapshot);
    }

    bool is_needed(std::string_view name, const std::string& path) const {
        if (m_used_chunks.contains(name)) {
            return true;
        }
        if (m_protected_until == 0) {
            return false;
        }
        const auto status = kit::get_link_status(path);
        return !status || status->st_mtime <= m_protected_until;
    }

    std::uint64_t measure_new_chunk(std::string_view name) const {
        return m_used_chunks.contains(name) ? 0 : read_disk_usage(m_store.get_chunk_path(name));
    }

    std::uint64_t measure_new_chunks(const ChunkNames& names) const {
        std::uint64_t size = 0;
        for (const std::string& name : names) {
            size += measure_new_chunk(name);
        }
        return size;
    }

    /// Deletes the record `id` if it is readable, and is expired or does not fit in `max_bytes`.
    void retain_or_delete(const std::string& id, std::uint64_t max_bytes) {
        const auto snapshot = read_record(id);
        if (!snapshot) {
            return;
        }
        ChunkNames names = collect_chunk_names(*snapshot);
        const std::uint64_t size =
            read_disk_usage(m_store.get_snapshot_path(id)) + measure_new_chunks(names);
        const bool fits = !is_expired(*snapshot) && m_retained_bytes + size <= max_bytes;
        if (fits || !m_store.delete_snapshot(id)) {
            m_retained_bytes += size;
            m_used_chunks.merge(names);
        }
    }

    /// Fits the history entries that are no losses in the space that all else leaves.
    void thin_plain_entries(const SnapshotStore::SnapshotListing& listing,
                            std::uint64_t max_bytes) {
        std::vector<RetentionCandidate> candidates;
        for (const SnapshotSummary& summary : listing.summaries) {
            const std::string& id = summary.header.id;
            if (auto entry = is_plain_entry(summary.header) ? read_record(id) : std::nullopt) {
                candidates.push_back(
                    {.entry = *std::move(entry),
                     .record_bytes = read_disk_usage(m_store.get_snapshot_path(id))});
            }
        }
        fit_history_entries(candidates, max_bytes - std::min(max_bytes, m_retained_bytes),
                            [&](std::string_view name) { return measure_new_chunk(name); });
        // If a record cannot be changed, `empty_trash` finds its chunks and moves them back.
        for (const RetentionCandidate& candidate : candidates) {
            if (candidate.is_dropped) {
                std::ignore = m_store.delete_snapshot(candidate.entry.id);
                continue;
            }
            if (candidate.is_modified) {
                std::ignore = m_store.replace_snapshot(candidate.entry, Durability::buffered);
            }
            m_used_chunks.merge(collect_chunk_names(candidate.entry));
        }
    }

    kit::Result<> delete_snapshots(const SnapshotStore::SnapshotListing& listing,
                                   std::uint64_t max_bytes) {
        std::set<std::string_view> visited_ids;
        std::vector<const Snapshot*> snapshots;
        for (const SnapshotSummary& summary : listing.summaries) {
            visited_ids.insert(summary.header.id);
            if (!is_plain_entry(summary.header)) {
                snapshots.push_back(&summary.header);
            }
        }
        // The newest snapshot's id may have just been shown to the user, so it stays first.
        std::ranges::stable_partition(snapshots | std::views::drop(1), [](const Snapshot* header) {
            return header->origin != Snapshot::Origin::silent;
        });
        for (const Snapshot* header : snapshots) {
            retain_or_delete(header->id, max_bytes);
        }
        auto manifest_chunks = collect_manifest_chunks(m_store);
        if (!manifest_chunks) {
            return std::unexpected(std::move(manifest_chunks.error()));
        }
        m_retained_bytes += measure_new_chunks(*manifest_chunks);
        m_used_chunks.merge(*manifest_chunks);
        thin_plain_entries(listing, max_bytes);
        // The rest are expired, unreadable, or newer than the listing and so exempt from the limit.
        return m_store.read_ids().transform([&](const std::vector<std::string>& ids) {
            for (const std::string& id : ids) {
                if (!visited_ids.contains(id)) {
                    retain_or_delete(id, UINT64_MAX);
                }
            }
            delete_legacy_temporary_files();
        });
    }

    /// Version 0.1.0 held the flock while it wrote these, so their writer is dead.
    void delete_legacy_temporary_files() const {
        const auto entries = kit::read_directory(m_store.get_snapshot_path(""));
        if (!entries) {
            return; // Listing the snapshots reports the error.
        }
        for (const kit::DirectoryEntry& entry : *entries) {
            if (entry.name.contains(".part-")) {
                unlink(m_store.get_snapshot_path(entry.name).c_str());
            }
        }
    }

    static kit::Result<std::vector<kit::DirectoryEntry>>
    read_entries(const std::string& directory) {
        return kit::create_directories(directory)
            .and_then([&] { return kit::read_directory(directory); })
            .transform_error(kit::make_error_wrapper(kit::concat("cannot read ", directory)));
    }

    kit::Result<> move_unused_chunks_to_trash() {
        // Also removes dead leases, whose temporary files may be what fills the disk.
        return add_pinned_chunks()
            .and_then([&] { return kit::create_directories(m_store.m_directory + "/trash"); })
            .and_then([&] { return read_entries(m_store.m_directory + "/chunks"); })
            .transform([&](const std::vector<kit::DirectoryEntry>& entries) {
                for (const kit::DirectoryEntry& entry : entries) {
                    const std::string path = m_store.get_chunk_path(entry.name);
                    if (!is_needed(entry.name, path)) {
                        std::ignore =
                            std::rename(path.c_str(), m_store.get_trash_path(entry.name).c_str());
                    }
                }
            });
    }

    kit::Result<> add_pinned_chunks() {
        return collect_pinned_chunks(m_store.get_leases_path()).transform([&](ChunkNames&& names) {
            m_used_chunks.merge(names);
        });
    }

    kit::Result<> add_manifest_chunks() {
        return collect_manifest_chunks(m_store).transform(
            [&](ChunkNames&& names) { m_used_chunks.merge(names); });
    }

    kit::Result<> add_recorded_chunks() {
        return m_store.read_ids().transform([&](const std::vector<std::string>& ids) {
            for (const std::string& id : ids) {
                if (const auto snapshot = read_record(id)) {
                    m_used_chunks.merge(collect_chunk_names(*snapshot));
                }
            }
        });
    }

    kit::Result<> empty_trash() {
        const auto entries = read_entries(m_store.m_directory + "/trash");
        if (!entries || entries->empty()) {
            return entries.transform([](const auto&) {});
        }
        // In this order: a lease or a manifest releases a chunk only after its record is committed.
        return add_pinned_chunks()
            .and_then([&] { return add_manifest_chunks(); })
            .and_then([&] { return add_recorded_chunks(); })
            .transform([&] {
                for (const kit::DirectoryEntry& entry : *entries) {
                    const std::string path = m_store.get_trash_path(entry.name);
                    if (!is_needed(entry.name, path) ||
                        kit::rename_if_absent(path, m_store.get_chunk_path(entry.name))
                                .error_or(kit::Error())
                                .code == std::errc::file_exists) {
                        unlink(path.c_str());
                    }
                }
            });
    }

    SnapshotStore& m_store;
    ChunkNames m_used_chunks;
    std::uint64_t m_retained_bytes = 0;
    /// Chunks that were written up to this time are kept. Zero if every record was readable.
    std::time_t m_protected_until = 0;
};

kit::Result<> SnapshotStore::prune_snapshots(std::uint64_t max_bytes, kit::Deadline deadline) {
    m_lease.reset();
    m_locked_directory.clear(); // A checkpoint has released its lock by now.
    while (flock(m_lock.get(), LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK) {
            return kit::make_errno_error();
        }
        if (std::chrono::steady_clock::now() > deadline) {
            return kit::make_error(std::errc::device_or_resource_busy,
                                   "another process is pruning " + m_directory);
        }
        poll(nullptr, 0, 5);
    }
    m_written_bytes = 0;
    write_schedule(m_lock, {.last_prune_time = state::get_current_time().count()});
    kit::Result<> pruned = Pruner(*this).prune_store(max_bytes);
    m_lease.reset();
    flock(m_lock.get(), LOCK_UN);
    return pruned;
}

void SnapshotStore::prune_if_due() {
    PruneSchedule schedule = read_schedule(m_lock);
    schedule.written_bytes += std::exchange(m_written_bytes, 0);
    write_schedule(m_lock, schedule);
    const nanoseconds last_prune_time(schedule.last_prune_time);
    const nanoseconds now = state::get_current_time();
    if (last_prune_time < now - k_prune_interval || last_prune_time > now ||
        schedule.written_bytes > k_bytes_between_prunes) {
        // The margin is for what is written before the next prune. A failure only leaves more.
        std::ignore = prune_snapshots(k_max_store_bytes - (2 * k_bytes_between_prunes));
    }
}

} // namespace gatehouse::snapshot
