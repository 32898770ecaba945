// The checkpoint operations that the hook calls. Each handles one event, never throws and never
// changes a verdict: a failure is returned in `CheckpointResult::problems`.
// docs/contributing/checkpoints.md describes the design.
#pragma once

#include <gatehouse/kit/files.hpp>

#include <cstdint>
#include <span>

namespace gatehouse::snapshot {

struct CheckpointSettings {
    /// Globs for `kit::glob_matches`, relative to the project's root. One without a slash also
    /// matches a base name. A matching directory is not entered.
    std::vector<std::string> exclude{};
    std::uint64_t max_file_bytes = 64 * kit::k_mebibyte;
};

/// The sender of an event.
struct AgentSession {
    std::string_view client{};
    std::string_view id{};
    /// The client's project directory, or else the event's working directory. Absolute.
    std::string_view directory{};
};

/// A change that a call is known to make to a file, or to everything in a directory.
struct KnownEffect {
    /// Absolute.
    std::string path{};
    /// The agent supplies the new content, through a file tool or as literal shell text.
    bool is_agent_content = false;
    /// If the call moves `path`, its new absolute path. List that as another effect too.
    std::string destination{};
};

struct CallDescription {
    enum class Scope : std::uint8_t {
        /// May change anything, so the whole project is saved.
        opaque,
        /// Changes only the files in `effects`, which may be outside the project.
        listed_files
    };

    /// Pairs the pre and post events: the call's id, or else a digest of its tool and input. Calls
    /// with equal keys end in the order in which they began.
    std::string_view key{};
    /// For display, with secrets masked.
    std::string_view command{};
    Scope scope = Scope::opaque;
    std::vector<KnownEffect> effects{};
    /// The call stays open after its post event, until the next prompt or the end of the turn.
    bool is_background = false;
    /// The snapshot that a hold or a silent save took for this call. What it has is not reported.
    std::string_view hold_snapshot_id{};
    /// The absolute paths of the files that the call may shred. Changing one is no loss.
    std::vector<std::string> shred_targets{};
};

struct LostItem {
    enum class Kind : std::uint8_t { deleted, emptied, reverted, overwritten, staged, ref, stash };

    Kind kind = Kind::deleted;
    /// An absolute path; for `ref` its full name or "HEAD"; for `stash` the entry's message.
    std::string name{};
    /// Changing it was a known effect of the call, so only the user is told.
    bool is_known_effect = false;
    /// False if there is no copy, for example because the file is over the size limit.
    bool is_saved = true;
};

/// What one call lost. Each item is returned once, to the session that made the call.
struct Loss {
    /// The id for `gatehouse undo`. The entry is already synced to disk.
    std::string id{};
    std::string project{};
    std::string command{};
    std::vector<LostItem> items{};
};

struct CheckpointResult {
    std::vector<Loss> losses{};
    /// Sentences for the user, without a prefix or a final period. A lasting problem has the same
    /// text at each event, so that the caller can report it once for each session.
    std::vector<std::string> problems{};
    /// From `end_call`: the call's `shred_targets` that it changed. Pass them to `forget_paths`.
    std::vector<std::string> shredded_paths{};
};

/// Takes a checkpoint. The session's first one defines `PathOrigin::is_in_first_checkpoint`.
CheckpointResult record_session_start(const AgentSession& session,
                                      const CheckpointSettings& settings);
/// Closes the session's open calls, takes a checkpoint and adds a history entry for `prompt`, whose
/// secrets must be masked. Not for a prompt that the client generates, such as a task notification.
CheckpointResult record_prompt(const AgentSession& session, const CheckpointSettings& settings,
                               std::string_view prompt);
/// Saves what `call` may change, and opens it. Not for a refused or read-only call.
CheckpointResult begin_call(const AgentSession& session, const CheckpointSettings& settings,
                            const CallDescription& call);

// These three use the project and the settings of the session's open calls. Without an open call
// they cost one system call, so they suit any event.

/// Compares, then closes the call `key` unless it is, or has now become, a background call.
/// For a background call, another `end_call` reports its exit. An unknown `key` only compares.
CheckpointResult end_call(const AgentSession& session, std::string_view key,
                          bool is_background = false);
/// Compares, then closes all of the session's calls. Also for the end of a session.
CheckpointResult end_turn(const AgentSession& session);
/// Compares. For every other event, such as a read-only or refused call.
CheckpointResult compare_open_calls(const AgentSession& session);

/// Ordered by precedence: a file has the greatest author of its unsaved changes.
enum class Author : std::uint8_t {
    /// The file has no unsaved changes.
    none,
    generated,
    agent,
    /// Also if the author is unknown.
    user
};

struct PathOrigin {
    Author author = Author::user;
    /// Calls of this session made all of the file's unsaved changes.
    bool is_changed_only_in_session = false;
    /// The session's first checkpoint had this file or directory. False if it took none.
    bool is_in_first_checkpoint = false;
};

/// Returns the origin of each of the absolute `paths`. Takes a checkpoint first. If `session` has
/// no client, the answer is for the session that started last.
kit::Result<std::vector<PathOrigin>> read_path_origins(const AgentSession& session,
                                                       std::span<const std::string> paths);

/// Returns the project of the absolute `directory`: the root of its work tree, or else itself, with
/// symlinks resolved. A repository at `/` or in the home directory is not used.
std::string find_project_root(std::string_view directory);
/// Returns whether `root` is too broad to walk, as `/` and the home directory are.
bool is_excluded_root(std::string_view root);

} // namespace gatehouse::snapshot
