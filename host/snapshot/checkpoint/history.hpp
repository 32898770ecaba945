// The checkpoint operations that the commands call. A `project` is from `find_project_root`.
//
// History entries are records in the snapshot store with `Origin::call` or `Origin::prompt`. List
// them with `SnapshotStore::list_snapshots`, which reads only headers, after `update_history`.
#pragma once

#include "snapshot/checkpoint/checkpoints.hpp"
#include "snapshot/store/store.hpp"

#include <map>

namespace gatehouse::snapshot {

/// Compares the open calls, and writes the entries of all calls that changed files. The hook defers
/// those that are not losses until the next checkpoint. Does nothing if no call is open or
/// deferred.
kit::Result<> update_history(std::string_view project);

/// Copies the version of each of `entry.changes` that has a `commit` from git into `store`, and
/// adds it to `entry.paths`, or else to `entry.unsaved`.
void add_committed_versions(SnapshotStore& store, Snapshot& entry);

/// Returns the record `id` of any origin, ready for `restore_snapshot`. The versions that a call
/// replaced and that git has (`PathChange::commit`) are copied into `store` and added to `paths`,
/// or else to `unsaved`. The files that the call created are only in `changes`.
kit::Result<Snapshot> load_history_entry(SnapshotStore& store, std::string_view id);

struct RepositoryTree {
    /// The root of the work tree. Absolute.
    std::string path{};
    /// Empty on an unborn branch.
    std::string head_commit{};
    /// The index entries that differ from `head_commit`. Empty `versions` are a staged deletion.
    std::vector<StagedFile> staged{};
    /// A git pack of the blobs in `staged`, or empty.
    ChunkList pack{};
};

/// A whole working tree: the files of each repository's `head_commit`, overridden by `paths`.
/// Regenerable and excluded files are not part of it.
struct TreeState {
    /// Sorted, so a repository precedes those nested in it.
    std::vector<RepositoryTree> repositories{};
    /// Sorted and absolute: the unsaved files and links, their parent directories, the empty
    /// directories, and `Kind::absent` for each deleted tracked file.
    std::vector<SavedPath> paths{};
    /// Files that existed but have no copy, and directories that were not read. Leave them as is.
    std::vector<std::string> uncovered_paths{};
    /// The permissions of committed files. One that is not listed has those of a checkout.
    std::map<std::string, std::uint32_t, std::less<>> committed_modes{};
    std::uint32_t umask = 0;
};

/// Returns the permissions that git gives a file when it checks it out.
constexpr std::uint32_t get_checkout_mode(bool is_executable, std::uint32_t umask) {
    return (is_executable ? 0777U : 0666U) & ~umask;
}

/// Returns the tree before the call, or at the prompt, of `entry`. Fails if `entry.tree` is empty,
/// as it is for other origins. A file whose copy was pruned or forgotten is in `uncovered_paths`.
kit::Result<TreeState> read_tree_state(const SnapshotStore& store, const Snapshot& entry);
/// Takes a checkpoint without the hook's time limit, and returns the tree as it is now.
kit::Result<TreeState> capture_tree_state(std::string_view project);

struct UncoveredPath {
    std::string path{};
    /// For example "over the limit of 64 MiB".
    std::string cause{};
};

/// Returns the unsaved work that the project's last checkpoint has no copy of.
kit::Result<std::vector<UncoveredPath>> list_uncovered_paths(std::string_view project);

/// Call this after `undo` or `rewind` has changed files, and `update_history` before. The changes
/// then count as the user's, and not as the changes or losses of a call that is open.
kit::Result<> record_restore(std::string_view project);

/// Removes the copies of the absolute `paths`, and of the files below them, from the project's
/// manifest and from all history entries. Prune the store afterwards to delete the chunks. A file
/// that still exists is saved again only after it changes. Equal copies under the project's other
/// paths, such as a moved file's former name, go too, unless an existing file has that content.
kit::Result<> forget_paths(std::string_view project, std::span<const std::string> paths);

/// For the pruner: returns the chunks that the projects' manifests use, and deletes the manifests
/// that were unused for `k_snapshot_lifetime`. It waits for running checkpoints, which hold no
/// lease, so it belongs wherever the leases' pins are read. After an error, delete no chunk.
kit::Result<ChunkNames> collect_manifest_chunks(const SnapshotStore& store);

} // namespace gatehouse::snapshot
