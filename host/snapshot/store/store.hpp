// The snapshot store: `undo/1` in the state directory, where 1 is the format's version.
//
//     snapshots/ID   one record each, renamed into place last, so it is complete or missing
//     chunks/DIGEST  file contents in chunks of 1 MiB, shared by all snapshots
//     trash/DIGEST   chunks that the pruner is about to delete; still readable
//     leases/NAME/   a running process's pinned chunks and temporary files
//     projects/      the checkpoints' manifests; see docs/contributing/checkpoints.md
//     lock           excludes other pruners, and records when pruning is due
//     restore-lock   excludes a second restore of one project
//
// No operation waits for another process. prune.cpp explains why that is safe.
#pragma once

#include "snapshot/store/lease.hpp"
#include "snapshot/store/snapshot.hpp"

#include <gatehouse/kit/process.hpp>

#include <functional>

namespace gatehouse::snapshot {

inline constexpr std::chrono::days k_snapshot_lifetime{7};
inline constexpr std::uint64_t k_max_store_bytes = 4096 * kit::k_mebibyte;
inline constexpr std::size_t k_chunk_size = kit::k_mebibyte;

/// Bytes that were read from `file` at `offset`.
struct FileChunk {
    std::string_view bytes;
    /// Null if the bytes come from no file.
    const kit::FileDescriptor* file = nullptr;
    std::uint64_t offset = 0;
};

class SnapshotStore {
public:
    using ChunkSink = std::function<kit::Result<>(std::string_view)>;

    struct UnreadableRecord {
        std::string id;
        std::string error;
    };

    struct SnapshotListing {
        /// Newest first, without the expired ones.
        std::vector<SnapshotSummary> summaries;
        std::vector<UnreadableRecord> unreadable;
    };

    static kit::Result<SnapshotStore> open(std::string_view state_directory);

    const std::string& get_directory() const { return m_directory; }

    /// Replaces the lease for a checkpoint, whose lock on its manifest in `directory` already makes
    /// the pruner wait. Temporary files go there. `make_temporary_directory` is then unavailable.
    void use_locked_directory(std::string directory) { m_locked_directory = std::move(directory); }

    /// Stores `bytes`. The chunks stay pinned until this object prunes or is destroyed.
    kit::Result<ChunkList> write_content(std::string_view bytes);
    /// Stores `chunk`, by reflink where possible, and appends its name to `content`.
    kit::Result<> append_chunk(ChunkList& content, const FileChunk& chunk);
    /// Passes each chunk of `content` to `sink`. Fails on a chunk that is missing or corrupt.
    kit::Result<> read_content(std::string_view content, const ChunkSink& sink) const;
    /// Returns whether every chunk of `content` exists, without verifying it.
    bool has_content(std::string_view content) const;
    /// Pins existing chunks as `write_content` does, so that they outlive the snapshot that names
    /// them.
    kit::Result<> pin_chunks(std::string_view content);
    /// Returns an empty directory that is removed with the pins, or by a prune after a crash.
    kit::Result<std::string> make_temporary_directory();

    std::string generate_unused_id() const;
    /// Adds `snapshot`, replacing its `id` if another snapshot has that one.
    kit::Result<> commit_snapshot(Snapshot& snapshot, Durability durability);
    /// Rewrites the record of `snapshot.id`. Fails if the record does not exist.
    kit::Result<> replace_snapshot(const Snapshot& snapshot, Durability durability);
    /// Rewrites the record of `id` with `status`. Fails if the record does not exist.
    kit::Result<> set_status(std::string_view id, Snapshot::SnapshotStatus status);
    kit::Result<Snapshot> read_snapshot(std::string_view id) const;
    /// Reads only the header of each record.
    kit::Result<SnapshotListing> list_snapshots() const;
    /// Deletes the record of `id`. The next `prune_snapshots` deletes its chunks.
    kit::Result<> delete_snapshot(std::string_view id) const;

    /// Excludes other restores of `project` until this object is destroyed. Fails if one is
    /// running.
    kit::Result<> lock_project(std::string_view project);

    /// Deletes expired snapshots, then others until `max_bytes` is met, then unused chunks.
    /// Fails if another process is still pruning at `deadline`, which by default has passed.
    kit::Result<> prune_snapshots(std::uint64_t max_bytes = k_max_store_bytes,
                                  kit::Deadline deadline = {});
    /// Prunes if an hour has passed or much has been written since the last prune.
    void prune_if_due();

private:
    friend class Pruner;

    SnapshotStore(std::string directory, kit::FileDescriptor lock);

    std::string get_chunk_path(std::string_view name) const;
    std::string get_snapshot_path(std::string_view id) const;
    std::string get_trash_path(std::string_view name) const;
    std::string get_leases_path() const { return m_directory + "/leases"; }
    kit::Error wrap_write_error(const kit::Error& error) const;

    /// Returns the ids of all records, or the error from reading their directory.
    kit::Result<std::vector<std::string>> read_ids() const;
    kit::Result<SnapshotSummary> read_summary(const kit::FileDescriptor& directory,
                                              const std::string& id) const;
    kit::FileDescriptor open_chunk(std::string_view name) const;

    kit::Result<> acquire_lease();
    /// Returns the path of a file in the lease that holds `bytes`.
    kit::Result<std::string> write_temporary_file(const FileChunk& chunk, Durability durability);
    kit::Result<> write_chunk(std::string_view name, const FileChunk& chunk);
    kit::Result<> sync_chunks(const Snapshot& snapshot) const;
    kit::Result<> sync_directories() const;

    std::string m_directory;
    kit::FileDescriptor m_lock;
    kit::FileDescriptor m_restore_lock;
    std::optional<Lease> m_lease;
    std::string m_locked_directory;
    bool m_has_subdirectories = false;
    /// Disk usage of the files written since the last `prune_if_due`.
    std::uint64_t m_written_bytes = 0;
};

/// Returns the distinct chunks that `snapshot` uses.
ChunkNames collect_chunk_names(const Snapshot& snapshot);
/// Returns `size` rounded up to whole disk blocks.
std::uint64_t round_up_to_blocks(std::uint64_t size);
bool is_expired(const Snapshot& snapshot);

/// Passes the regular file at `path` to `sink`, from `offset` on, split at the store's chunk
/// boundaries. An empty file has no chunks.
kit::Result<> read_chunks(std::string_view path,
                          const std::function<kit::Result<>(const FileChunk&)>& sink,
                          std::uint64_t offset = 0);

} // namespace gatehouse::snapshot
