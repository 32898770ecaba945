// The contents of a snapshot, and its serialization.
#pragma once

#include <gatehouse/kit/files.hpp>

#include <cstdint>

namespace gatehouse::snapshot {

/// A reference to stored bytes: the concatenated names of their chunks. See `SnapshotStore`.
using ChunkList = std::string;

struct SavedPath {
    enum class Kind : char { directory = 'd', file = 'f', link = 'l', absent = '-' };

    Kind kind = Kind::absent;
    std::string path{};
    std::uint32_t mode = 0;
    /// A file's `ChunkList` or a symlink's target.
    std::string content{};
};

struct StagedFile {
    /// The prefix of `versions` for a file added with `git add -N`.
    static constexpr std::string_view k_intent_to_add_prefix = "intended ";

    std::string name{};
    /// A line of "MODE OBJECT STAGE" for each version in the index. Empty if it has none.
    std::string versions{};
};

struct SavedRef {
    std::string name{};
    std::string object{};
    /// The branch's upstream, which git deletes with the branch.
    std::string upstream_remote{};
    std::string upstream_name{};
};

struct SavedStash {
    std::string object{};
    std::string message{};
    /// The number of older stash entries.
    std::uint32_t position = 0;
};

struct RemoteRef {
    std::string remote{};
    std::string name{};
    std::string object{};
};

struct SavedRepository {
    std::string path{};
    /// A git pack of the objects that would become unreachable.
    ChunkList pack{};
    std::vector<StagedFile> staged{};
    std::vector<SavedRef> refs{};
    /// Oldest first.
    std::vector<SavedStash> stashes{};
    std::vector<RemoteRef> remote_refs{};
    /// Objects that saved files refer to, such as the index and HEAD of a linked work tree.
    std::vector<std::string> objects{};
};

/// A file that a call changed.
struct PathChange {
    enum class Kind : char { created = 'c', modified = 'm', deleted = 'd' };

    Kind kind = Kind::modified;
    std::string path{};
    bool is_loss = false;
    /// If the replaced version was committed: the root of its repository, and a commit that has it.
    std::string repository{};
    std::string commit{};
    /// The permissions of that version, of which git records only the executable bit.
    std::uint32_t mode = 0;
};

struct Snapshot {
    /// `call` and `prompt` are the history entries that checkpoints write.
    enum class Origin : char { hold = 'h', silent = 's', undo = 'u', call = 'c', prompt = 'p' };
    /// `declined`: the user appears to have rejected the client's prompt, so the call did not run.
    enum class SnapshotStatus : char { open = 'o', declined = 'd', restored = 'r' };

    std::string id{};
    /// Nanoseconds since the epoch.
    std::int64_t time = 0;
    Origin origin = Origin::hold;
    SnapshotStatus status = SnapshotStatus::open;
    std::string project{};
    /// The command text, with secrets masked.
    std::string command{};
    /// Sorted, so a directory precedes its contents.
    std::vector<SavedPath> paths{};
    std::vector<SavedRepository> repositories{};
    /// The stakes that could not be saved, each with the cause.
    std::vector<std::string> unsaved{};
    /// The repositories whose files or refs were saved, which may be outside `project`.
    std::vector<std::string> roots{};
    /// For `Origin::undo`, the id of the snapshot whose restore replaced these contents.
    /// For `Origin::call`, the id of the hold's snapshot, whose contents this one omits.
    std::string source_id{};

    // The remaining fields are set only in history entries. A prompt's text is in `command`.

    std::string client{};
    std::string session{};
    bool is_loss = false;
    /// Sorted by path.
    std::vector<PathChange> changes{};
    /// The working tree before the call. See `read_tree_state`.
    ChunkList tree{};
    /// Versions that only the `tree` of this or an earlier entry uses. They are never restored.
    std::vector<SavedPath> retained{};

    bool empty() const { return paths.empty() && repositories.empty(); }
};

/// Whether a commit returns only after the snapshot is on disk.
enum class Durability : std::uint8_t { buffered, synced };

/// The fields that a listing displays. They are stored at the start of a record, with their own
/// checksum.
struct SnapshotSummary {
    /// Without `paths`, `repositories`, `unsaved`, `tree` and `retained`. `changes` has only the
    /// first few, losses first.
    Snapshot header{};
    std::uint32_t file_count = 0;
    std::uint32_t staged_count = 0;
    std::uint32_t ref_count = 0;
    std::uint32_t stash_count = 0;
    /// Above zero if the snapshot is partial.
    std::uint32_t unsaved_count = 0;
    std::uint32_t change_count = 0;
};

SnapshotSummary make_summary(const Snapshot& snapshot);
/// Returns nothing unless `prefix` starts with an intact header of a record of `record_size` bytes.
std::optional<SnapshotSummary> parse_summary(std::string_view prefix, std::size_t record_size);
/// Returns the value for `Snapshot::roots`, from the repositories that exist now.
std::vector<std::string> find_repository_roots(const Snapshot& snapshot);

/// Returns the format version, one line of tab-separated fields per item, and a checksum.
std::string serialize_snapshot(const Snapshot& snapshot);
kit::Result<Snapshot> parse_snapshot(std::string_view text);

} // namespace gatehouse::snapshot
