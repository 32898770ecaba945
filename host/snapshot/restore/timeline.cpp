#include "snapshot/restore/timeline.hpp"

#include "snapshot/checkpoint/history.hpp"
#include "snapshot/restore/rewind.hpp"
#include "snapshot/restore/selection.hpp"

#include <gatehouse/kit/paths.hpp>

#include <algorithm>

namespace gatehouse::snapshot {
namespace {

bool is_hold_snapshot(const Snapshot& header) {
    return header.origin == Snapshot::Origin::hold || header.origin == Snapshot::Origin::silent;
}

RestoreRequest make_undo_request(const SnapshotSummary& summary) {
    return {.sources = {{.id = summary.header.id}}};
}

} // namespace

Snapshot load_request(SnapshotStore& store, const RestoreRequest& request) {
    std::optional<Snapshot> contents;
    std::map<std::string_view, Snapshot> entries;
    for (const auto& [id, path] : request.sources) {
        const auto [entry, is_new] = entries.try_emplace(id);
        if (is_new) {
            entry->second = unwrap_result(request.is_rewind ? store.read_snapshot(id)
                                                            : load_history_entry(store, id),
                                          "cannot read snapshot " + id);
        }
        Snapshot part = request.is_rewind ? plan_rewind(store, entry->second) : entry->second;
        if (!path.empty()) {
            part = select_path(part, path);
        }
        if (contents) {
            merge_snapshot(*contents, part);
            contents->unsaved.append_range(part.unsaved);
        } else {
            contents = std::move(part);
        }
    }
    add_missing_ancestors(contents.value());
    return *std::move(contents);
}

bool has_saved_versions(const SnapshotSummary& summary) {
    const Snapshot& header = summary.header;
    if (header.origin != Snapshot::Origin::call) {
        return header.origin != Snapshot::Origin::prompt;
    }
    return summary.file_count + summary.staged_count + summary.ref_count + summary.stash_count >
               0 ||
           summary.change_count > header.changes.size() ||
           std::ranges::any_of(header.changes,
                               [](const PathChange& change) { return !change.commit.empty(); });
}

Timeline::Timeline(SnapshotStore& store, std::vector<SnapshotSummary> summaries,
                   ErrorHandler on_unreadable)
    : m_store(store), m_summaries(std::move(summaries)), m_on_unreadable(std::move(on_unreadable)) {
    std::set<std::string_view> projects;
    for (const SnapshotSummary& summary : m_summaries) {
        const Snapshot& header = summary.header;
        if (header.origin == Snapshot::Origin::call && !header.source_id.empty()) {
            m_held_calls[header.source_id] = &summary;
        }
        if (projects.insert(header.project).second) {
            auto journal = read_journal(store, header.project);
            if (journal && (!m_journal || journal->time > m_journal->time)) {
                m_journal = std::move(journal);
            }
        }
    }
}

const SnapshotSummary* Timeline::find_summary(std::string_view id) const {
    const auto found = std::ranges::find_if(
        m_summaries, [&](const SnapshotSummary& summary) { return summary.header.id == id; });
    return found == m_summaries.end() ? nullptr : &*found;
}

const SnapshotSummary* Timeline::find_held_call(std::string_view id) const {
    const auto found = m_held_calls.find(id);
    return found == m_held_calls.end() ? nullptr : found->second;
}

std::optional<Snapshot> Timeline::read_record(std::string_view id) const {
    auto record = m_store.read_snapshot(id);
    if (!record) {
        m_on_unreadable(id, record.error().message);
        return std::nullopt;
    }
    return *std::move(record);
}

std::optional<Snapshot> Timeline::load_record(std::string_view id) const {
    auto record = load_history_entry(m_store, id);
    if (!record) {
        m_on_unreadable(id, record.error().message);
        return std::nullopt;
    }
    return *std::move(record);
}

bool Timeline::may_be_loss(const SnapshotSummary& summary) const {
    const Snapshot& header = summary.header;
    if (header.origin != Snapshot::Origin::silent) {
        return header.is_loss || header.origin == Snapshot::Origin::hold;
    }
    // A silent save also covers harmless calls, such as the agent's removal of its own file.
    const SnapshotSummary* call = find_held_call(header.id);
    return call == nullptr || summary.staged_count + summary.ref_count + summary.stash_count > 0 ||
           std::ranges::any_of(call->header.changes, &PathChange::is_loss);
}

bool Timeline::is_loss(const SnapshotSummary& summary) {
    const Snapshot& header = summary.header;
    return may_be_loss(summary) &&
           (!is_hold_snapshot(header) || header.status == Snapshot::SnapshotStatus::restored ||
            find_held_call(header.id) != nullptr || has_restorable_changes(summary));
}

bool Timeline::has_restorable_changes(const SnapshotSummary& summary) {
    const Snapshot& header = summary.header;
    const auto [result, is_new] = m_restorable.try_emplace(header.id, false);
    if (!is_new || !has_saved_versions(summary)) {
        return result->second;
    }
    if (const auto record = load_record(header.id)) {
        // If it was already restored, or its call never ran, a modified file is newer work.
        result->second = std::ranges::any_of(
            preview_restore(*record, m_cache).changes, [&](const RestoreChange& change) {
                return header.status == Snapshot::SnapshotStatus::open ||
                       !change.overwrites_existing;
            });
    }
    return result->second;
}

std::optional<RestoreJournal> Timeline::find_latest_restore() const {
    if (!m_journal) {
        return std::nullopt;
    }
    const bool has_later_call =
        std::ranges::any_of(m_summaries, [&](const SnapshotSummary& summary) {
            const Snapshot& header = summary.header;
            return header.time > m_journal->time &&
                   (header.origin == Snapshot::Origin::call || is_hold_snapshot(header));
        });
    const bool can_continue =
        std::ranges::all_of(m_journal->request.sources, [&](const RestoreSource& source) {
            return find_summary(source.id) != nullptr;
        });
    return !has_later_call && (m_journal->is_complete || can_continue) ? m_journal : std::nullopt;
}

std::optional<RestoreRequest> Timeline::find_default_request() {
    const SnapshotSummary* backup =
        m_journal && m_journal->is_complete ? find_summary(m_journal->backup_id) : nullptr;
    if (const auto latest = find_latest_restore()) {
        if (!latest->is_complete) {
            return latest->request;
        }
        if (backup != nullptr && has_restorable_changes(*backup)) {
            return make_undo_request(*backup);
        }
    }
    const auto is_unrestored_loss = [&](const SnapshotSummary& summary) {
        return summary.header.status != Snapshot::SnapshotStatus::restored &&
               may_be_loss(summary) && has_restorable_changes(summary);
    };
    for (const SnapshotSummary& summary : m_summaries) {
        if (is_unrestored_loss(summary)) {
            // A held call's snapshot, which the user was shown, precedes the call's other losses.
            const SnapshotSummary* hold = find_summary(summary.header.source_id);
            return make_undo_request(hold != nullptr && is_unrestored_loss(*hold) ? *hold
                                                                                  : summary);
        }
    }
    for (const SnapshotSummary& summary : m_summaries) {
        // An older backup would bring a restored loss back.
        if ((summary.header.origin != Snapshot::Origin::undo || &summary == backup) &&
            has_restorable_changes(summary)) {
            return make_undo_request(summary);
        }
    }
    return std::nullopt;
}

bool Timeline::may_have_path(const SnapshotSummary& summary, std::string_view path) const {
    if (summary.header.origin != Snapshot::Origin::call || summary.staged_count > 0) {
        return true;
    }
    const auto has_path = [&](const Snapshot& record) {
        return std::ranges::any_of(record.changes, [&](const PathChange& change) {
            return kit::is_in_directory(change.path, path);
        });
    };
    return summary.change_count == summary.header.changes.size()
               ? has_path(summary.header)
               : read_record(summary.header.id).transform(has_path).value_or(false);
}

std::optional<std::string> Timeline::find_previous_version(std::string_view path) {
    for (const SnapshotSummary& summary : m_summaries) {
        if (!has_saved_versions(summary) || !may_have_path(summary, path)) {
            continue;
        }
        const auto record = load_record(summary.header.id);
        if (!record) {
            continue;
        }
        const RestorePreview preview = preview_restore(select_path(*record, path), m_cache);
        if (!std::ranges::all_of(preview.changes, &RestoreChange::is_removal)) {
            return summary.header.id;
        }
    }
    return std::nullopt;
}

} // namespace gatehouse::snapshot
