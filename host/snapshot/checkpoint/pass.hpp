// One pass over a project: its shared data, and its steps in the order in which they run.
#pragma once

#include "snapshot/checkpoint/manifest.hpp"

namespace gatehouse::snapshot {

struct RepositoryChange {
    TrackedRepository before;
    TrackedRepository after;
};

class Pass {
public:
    /// Locks the manifest of the project whose key is `project_key`.
    Pass(std::string_view project_key, std::chrono::milliseconds timeout);

    /// Opens the store on first use. Its chunks are safe from pruning while the manifest is locked.
    SnapshotStore& get_store();
    /// Returns whether `get_store` has been called.
    bool has_store() const { return m_store.has_value(); }
    std::optional<SnapshotStore> take_store() { return std::exchange(m_store, std::nullopt); }

    bool is_past_deadline() const { return std::chrono::steady_clock::now() > deadline; }
    /// Returns the stamp of `status`, or zero if a further change might not alter it.
    std::uint64_t compute_trusted_stamp(const struct stat& status) const;
    /// Returns the innermost repository that contains `path`, or null.
    TrackedRepository* find_repository(std::string_view path);
    /// Adds a change from `before`, unless this pass has an earlier one for `path`.
    FileChange& record_change(const std::string& path, const FileVersion& before,
                              std::int64_t change_time);
    /// Keeps the chunks of `version`, which leaves the manifest, for earlier trees.
    void retain_version(const std::string& path, const FileVersion& version);
    void add_problem(std::string problem);

    Manifest manifest;
    ProjectState& state;
    kit::Deadline deadline;
    std::int64_t start_time;
    /// The file system's clock, before any file was examined.
    std::chrono::nanoseconds file_time;
    std::map<std::string, FileChange, std::less<>> changes;
    /// The modes of the directories that this pass found deleted.
    std::map<std::string, std::uint32_t, std::less<>> removed_directories;
    std::vector<RepositoryChange> repository_changes;
    std::vector<std::string> problems;
    bool has_walked = false;
    /// False if the walk timed out.
    bool is_complete = true;

private:
    std::optional<SnapshotStore> m_store;
};

std::string get_projects_directory();
std::string make_project_key(std::string_view root);
std::uint64_t compute_session_hash(std::string_view client, std::string_view session);
std::uint64_t compute_file_stamp(const struct stat& status);
/// Returns the bytes of a saved file, or the target of a saved symlink.
kit::Result<std::string> read_version(Pass& pass, const FileVersion& version);

// stat_check.cpp

enum class CheckScope : std::uint8_t { all_entries, unsaved_files };
/// Returns the directories in which an entry's stamp has changed. Uses threads in a large tree.
std::vector<DirectoryRecord> find_changed_directories(Pass& pass, CheckScope scope);

// walk.cpp

/// Updates the whole manifest. `is_reclassifying` decides again what is regenerable or excluded.
void walk_project(Pass& pass, bool is_reclassifying);
void scan_unsaved_files(Pass& pass);
/// Updates the entry of one file, which may be outside the project.
void scan_file(Pass& pass, const std::string& path);

// repositories.cpp

bool has_changed_repository(Pass& pass);
/// After a walk, asks git about each repository whose index, HEAD, refs or stash list changed.
void refresh_repositories(Pass& pass);
void update_deleted_paths(Pass& pass);

// pass.cpp

/// Copies the changed files into the store, smallest first, and sets `FileChange::after`.
void save_changed_files(Pass& pass);

// attribution.cpp

/// Returns the known effect of `call` on `path`, or null.
const KnownEffect* find_known_effect(const TrackedCall& call, std::string_view path);
/// Sets the authors of the changed files, and adds the changes and losses to their calls.
/// `current` is the index of the call to prefer among several that are open.
void attribute_changes(Pass& pass, std::optional<std::size_t> current);
/// Gives the files that `call` changed while it ran their authors, now that it has a post event.
void confirm_authors(Pass& pass, const TrackedCall& call);

// losses.cpp

/// Returns the sorted contents of the files that are new or larger, where lost lines may have
/// moved.
std::vector<std::string> read_grown_files(Pass& pass);
/// Returns whether `change` can be a loss, without running git.
bool is_loss_candidate(Pass& pass, const FileChange& change);
/// Sets `is_loss` in `changes`, which `call` made, and adds to its `new_losses`.
void detect_file_losses(Pass& pass, TrackedCall& call, std::span<FileChange* const> changes,
                        const Snapshot& hold);

// repository_losses.cpp

/// Adds the staged versions, refs and stash entries that `change` removed to `call`.
void detect_repository_losses(Pass& pass, TrackedCall& call, const RepositoryChange& change,
                              const Snapshot& hold);

// tree_listing.cpp

/// After a walk, stores the tree's listing in `state.tree` and gives one to each call without one.
void write_tree_listings(Pass& pass);
TreeState parse_tree_listing(const SnapshotStore& store, std::string_view chunks);
std::map<std::string, FileVersion> read_listed_files(const SnapshotStore& store,
                                                     std::string_view chunks);
SavedPath make_saved_path(const std::string& path, const FileVersion& version);

// entries.cpp

/// Writes the entries of new losses, and after a walk those of closed calls, which it removes.
/// `includes_open_calls` also writes what the open calls have changed so far.
void write_call_entries(Pass& pass, bool includes_open_calls);
void write_prompt_entry(Pass& pass, const AgentSession& session, std::string_view prompt);
/// Returns why a file in `state` has no copy.
std::string format_uncovered_cause(const ProjectState& project, FileState state);

// recovery.cpp

/// Returns what `recover_open_calls` needs of `project`, or nothing if no opaque call is open.
std::string pack_open_calls(const ProjectState& project);
/// Stores the result of `pack_open_calls` beside the manifest.
void write_open_calls(const Manifest& manifest, std::string_view packed);
/// Gives a damaged manifest its open calls back, and the versions that were saved before them.
/// Returns false if there are none.
bool recover_open_calls(Pass& pass);

// update.cpp

enum class PassDepth : std::uint8_t { listed_files, unsaved_files, whole_tree };
/// Runs the steps up to attribution. It goes deeper than `depth` if that is needed for a result.
void update_manifest(Pass& pass, PassDepth depth, std::optional<std::size_t> current = {});
/// Runs `operation` on the locked project, saves the manifest, unlocks it and prunes if due.
/// Returns the problems. Fails if the manifest could not be opened or saved.
kit::Result<std::vector<std::string>> run_pass(std::string_view project_key,
                                               std::chrono::milliseconds timeout,
                                               const std::function<void(Pass&)>& operation);

} // namespace gatehouse::snapshot
