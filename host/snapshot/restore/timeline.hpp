// Chooses what `undo` and `rewind` restore, from a project's snapshots and history entries.
#pragma once

#include "snapshot/restore/restore.hpp"

#include <map>
#include <span>

namespace gatehouse::snapshot {

/// Returns the contents that `request` restores. Throws std::runtime_error on failure.
Snapshot load_request(SnapshotStore& store, const RestoreRequest& request);

/// Whether the record of `summary` may have anything that `undo` restores.
bool has_saved_versions(const SnapshotSummary& summary);

/// The records of one project. Searches go by the headers, and read a record only when its header
/// makes it a candidate.
class Timeline {
public:
    using ErrorHandler = std::function<void(std::string_view id, std::string_view message)>;

    /// `summaries` are newest first. `on_unreadable` is called for each record that a search skips.
    Timeline(SnapshotStore& store, std::vector<SnapshotSummary> summaries,
             ErrorHandler on_unreadable);
    Timeline(const Timeline&) = delete;
    Timeline& operator=(const Timeline&) = delete;
    ~Timeline() = default;

    const std::vector<SnapshotSummary>& get_summaries() const { return m_summaries; }
    /// Returns the history entry of the call for which the snapshot `id` was taken, or null.
    const SnapshotSummary* find_held_call(std::string_view id) const;
    /// Returns the stored record `id`, or nothing if it is unreadable.
    std::optional<Snapshot> read_record(std::string_view id) const;

    /// Whether `summary` is a loss, restored or not. A hold's snapshot is one once its content has
    /// gone.
    bool is_loss(const SnapshotSummary& summary);
    /// Whether a bare `undo` would find anything to restore in `summary`.
    bool has_restorable_changes(const SnapshotSummary& summary);

    /// Returns what a bare `undo` does: continue or reverse the last restore if nothing happened
    /// since, or else restore the newest unrestored loss, or else the newest change.
    std::optional<RestoreRequest> find_default_request();
    /// Returns the id of the newest record with another version of the absolute `path`, or of a
    /// file below it.
    std::optional<std::string> find_previous_version(std::string_view path);
    /// Returns the last restore, if no call or hold has been recorded since.
    std::optional<RestoreJournal> find_latest_restore() const;

private:
    const SnapshotSummary* find_summary(std::string_view id) const;
    bool may_be_loss(const SnapshotSummary& summary) const;
    bool may_have_path(const SnapshotSummary& summary, std::string_view path) const;
    std::optional<Snapshot> load_record(std::string_view id) const;

    SnapshotStore& m_store;
    std::vector<SnapshotSummary> m_summaries;
    ErrorHandler m_on_unreadable;
    /// By the id of the hold's snapshot.
    std::map<std::string_view, const SnapshotSummary*> m_held_calls;
    std::optional<RestoreJournal> m_journal;
    StateCache m_cache;
    /// The results of `has_restorable_changes`, by id.
    std::map<std::string_view, bool> m_restorable;
};

} // namespace gatehouse::snapshot
