// What a project's manifest stores. These aggregates are serialized with `kit::pack`, so a change
// to one needs a new `k_manifest_magic`. Tree listings store `FileVersion` too, and must stay
// readable. Paths are absolute; times are nanoseconds since the epoch.
#pragma once

#include "snapshot/checkpoint/history.hpp"

namespace gatehouse::snapshot {

enum class FileState : std::uint8_t {
    absent,
    /// A subdirectory, which has its own record.
    directory,
    /// A regenerable or excluded file or directory.
    skipped,
    /// Equal to the index and to HEAD.
    committed,
    /// This state and the following ones are unsaved work. Only `saved` has a copy.
    saved,
    pending,
    too_large,
    unreadable,
    forgotten
};

struct FileVersion {
    FileState state = FileState::absent;
    Author author = Author::none;
    /// Decides what is a loss. Unlike `author`, it ceases to be the user once their content is
    /// lost.
    Author content_author = Author::none;
    /// For an absent file, whether HEAD or the index has it.
    bool is_tracked = false;
    /// Equal to its committed version, and copied only because its timestamp is racy.
    bool is_clean = false;
    /// A call created it with the content of another file.
    bool is_copy = false;
    /// Includes the file type.
    std::uint32_t mode = 0;
    std::uint64_t size = 0;
    std::int64_t first_seen_time = 0;
    /// The session that made all of the unsaved changes, or zero.
    std::uint64_t session_hash = 0;
    /// A file's `ChunkList` or a symlink's target. A pending file has the chunks copied so far.
    std::string content{};

    bool is_file() const { return state >= FileState::committed; }
    bool is_unsaved() const { return state >= FileState::saved; }
    bool has_chunks() const { return state == FileState::saved && S_ISREG(mode); }
};

struct FileChange {
    std::string path{};
    FileVersion before{};
    FileVersion after{};
    /// The change time of the file, or of its directory if it was deleted.
    std::int64_t time = 0;
    /// The repository that contains the file, and its HEAD before the change.
    std::string repository{};
    std::string commit{};
    /// `git status` has just listed the file.
    bool is_dirty = false;
    bool is_known_effect = false;
    bool is_loss = false;
};

struct TrackedRepository {
    RepositoryTree tree{};
    /// The files and directories that change with the index, HEAD, the refs or the stash list.
    std::vector<std::string> watched_paths{};
    /// The combined stamp of `watched_paths`. Zero if git must be asked again.
    std::uint64_t stamp = 0;
    /// Branches and tags, sorted, after "HEAD" if it is detached.
    std::vector<SavedRef> refs{};
    std::vector<SavedStash> stashes{};
    bool is_readable = false;
};

struct DirectoryMode {
    std::string path{};
    std::uint32_t mode = 0;
};

struct RetainedFile {
    std::string path{};
    ChunkList content{};
};

struct TrackedCall {
    enum class Phase : std::uint8_t {
        running,
        /// Still open after its post event.
        background,
        completed,
        /// Closed without proof that it made the changes in its interval.
        abandoned
    };

    /// The id of its history entry, once that is written.
    std::string id{};
    std::string client{};
    std::string session{};
    std::string key{};
    std::string command{};
    std::string hold_snapshot_id{};
    bool is_opaque = true;
    bool is_background = false;
    Phase phase = Phase::running;
    /// The number of identical calls that await a post event.
    std::uint32_t instance_count = 1;
    std::int64_t begin_time = 0;
    std::int64_t end_time = 0;
    std::vector<KnownEffect> effects{};
    /// Sorted.
    std::vector<std::string> shred_targets{};
    /// Empty until the first walk at or after `begin_time`.
    ChunkList tree{};
    /// Sorted by path.
    std::vector<FileChange> changes{};
    /// The ancestors of the replaced files, with their modes.
    std::vector<DirectoryMode> directories{};
    /// The staged versions, refs and stash entries that it replaced.
    std::vector<SavedRepository> repositories{};
    bool is_loss = false;
    /// Losses that are not yet in a synced history entry.
    std::vector<LostItem> new_losses{};

    bool is_open() const { return phase <= Phase::background; }
};

struct SessionStart {
    std::uint64_t session_hash = 0;
    std::int64_t time = 0;
};

struct UnreportedLoss {
    std::uint64_t session_hash = 0;
    Loss loss{};
};

/// Lets authorship follow content that leaves the tree and returns.
struct ContentAuthor {
    std::uint64_t content_hash = 0;
    Author author = Author::user;
};

struct ProjectState {
    std::string root{};
    CheckpointSettings settings{};
    /// The umask when the manifest was created. A listing omits the modes that follow from it.
    std::uint32_t umask = 0;
    /// Sorted by path.
    std::vector<TrackedRepository> repositories{};
    /// Tracked files that are missing from the working tree. Sorted.
    std::vector<std::string> deleted_paths{};
    /// Open calls, and closed ones whose history entry awaits the next walk. Oldest first.
    std::vector<TrackedCall> calls{};
    std::vector<SessionStart> sessions{};
    std::vector<UnreportedLoss> unreported_losses{};
    std::vector<ContentAuthor> removed_contents{};
    /// For `Snapshot::retained` of the next history entry.
    std::vector<RetainedFile> retained{};
    /// The listing of the last checkpoint.
    ChunkList tree{};
    /// The index of the directory at which the last walk timed out.
    std::uint64_t resume_index = 0;
    bool has_pending_files = false;
};

} // namespace gatehouse::snapshot
