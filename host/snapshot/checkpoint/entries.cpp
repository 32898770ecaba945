// Writes history entries to the snapshot store.
#include "snapshot/checkpoint/pass.hpp"

#include <gatehouse/kit/paths.hpp>

#include <algorithm>

namespace gatehouse::snapshot {
namespace {

constexpr std::size_t k_max_entry_text_bytes = 2000;

PathChange make_path_change(const FileChange& change) {
    PathChange result{.path = change.path, .is_loss = change.is_loss};
    if (!change.before.is_file()) {
        result.kind = PathChange::Kind::created;
    } else if (!change.after.is_file()) {
        result.kind = PathChange::Kind::deleted;
    }
    if (change.before.state == FileState::committed) {
        result.repository = change.repository;
        result.commit = change.commit;
        result.mode = change.before.mode & ALLPERMS;
    }
    return result;
}

void add_file_changes(Pass& pass, const TrackedCall& call, Snapshot& entry) {
    const Snapshot hold =
        call.hold_snapshot_id.empty()
            ? Snapshot{}
            : pass.get_store().read_snapshot(call.hold_snapshot_id).value_or(Snapshot{});
    for (const FileChange& change : call.changes) {
        const FileVersion& before = change.before;
        if (!before.is_file() && !change.after.is_file()) {
            continue;
        }
        entry.changes.push_back(make_path_change(change));
        if (std::ranges::binary_search(hold.paths, change.path, {}, &SavedPath::path)) {
            entry.changes.back().commit.clear();
            pass.retain_version(change.path, before);
        } else if (before.state == FileState::saved) {
            entry.paths.push_back(make_saved_path(change.path, before));
        } else if (before.is_unsaved()) {
            entry.unsaved.push_back(kit::concat(kit::relative_to(change.path, entry.project), " (",
                                                format_uncovered_cause(pass.state, before.state),
                                                ")"));
        }
    }
    const bool has_files =
        !entry.paths.empty() || std::ranges::any_of(entry.changes, [](const PathChange& change) {
            return !change.commit.empty();
        });
    if (has_files) {
        for (const auto& [path, mode] : call.directories) {
            entry.paths.push_back({.kind = SavedPath::Kind::directory, .path = path, .mode = mode});
        }
        std::ranges::sort(entry.paths, {}, &SavedPath::path);
    }
}

/// Adds `entry`, or replaces the one with its id.
kit::Result<> commit_entry(Pass& pass, Snapshot& entry, Durability durability) {
    SnapshotStore& store = pass.get_store();
    entry.project = pass.state.root;
    entry.command = kit::truncate_text(entry.command, k_max_entry_text_bytes);
    entry.roots = find_repository_roots(entry);
    for (const auto& [path, content] : pass.state.retained) {
        entry.retained.push_back({.kind = SavedPath::Kind::file, .path = path, .content = content});
    }
    kit::Result<> written;
    if (entry.id.empty()) {
        entry.id = store.generate_unused_id();
        written = store.commit_snapshot(entry, durability);
    } else if (auto previous = store.read_snapshot(entry.id)) {
        entry.status = previous->status;
        entry.retained.append_range(previous->retained);
        if (serialize_snapshot(entry) != serialize_snapshot(*previous)) {
            written = store.replace_snapshot(entry, durability);
        }
    } else {
        return {}; // It was forgotten or pruned.
    }
    if (written) {
        pass.state.retained.clear();
    } else {
        pass.add_problem("the history could not be saved: " + written.error().message);
    }
    return written;
}

/// Returns false if the entry could not be written.
bool write_call_entry(Pass& pass, TrackedCall& call) {
    if (call.changes.empty() && call.repositories.empty() && call.new_losses.empty()) {
        return true;
    }
    if (!call.new_losses.empty() && !call.id.empty() && !pass.get_store().read_snapshot(call.id)) {
        call.id.clear();
    }
    Snapshot entry{.id = call.id,
                   .time = call.begin_time,
                   .origin = Snapshot::Origin::call,
                   .project = pass.state.root,
                   .command = call.command,
                   .repositories = call.repositories,
                   .source_id = call.hold_snapshot_id,
                   .client = call.client,
                   .session = call.session,
                   .is_loss = call.is_loss || !call.new_losses.empty(),
                   .tree = call.tree};
    add_file_changes(pass, call, entry);
    if (!commit_entry(pass, entry, entry.is_loss ? Durability::synced : Durability::buffered)) {
        return false;
    }
    call.id = entry.id;
    call.is_loss = entry.is_loss;
    if (!call.new_losses.empty()) {
        if (entry.status != Snapshot::SnapshotStatus::open) {
            std::ignore = pass.get_store().set_status(entry.id, Snapshot::SnapshotStatus::open);
        }
        pass.state.unreported_losses.push_back(
            {.session_hash = compute_session_hash(call.client, call.session),
             .loss = {.id = call.id,
                      .project = pass.state.root,
                      .command = call.command,
                      .items = std::exchange(call.new_losses, {})}});
    }
    return true;
}

} // namespace

std::string format_uncovered_cause(const ProjectState& project, FileState state) {
    switch (state) {
    case FileState::too_large:
        return kit::concat("over the limit of ", project.settings.max_file_bytes / kit::k_mebibyte,
                           " MiB");
    case FileState::unreadable: return "unreadable";
    case FileState::forgotten: return "its copy was deleted on request";
    default: return "not copied yet";
    }
}

void write_call_entries(Pass& pass, bool includes_open_calls) {
    // Calls wait for a walk, but the manifest must not grow without one.
    constexpr std::size_t k_max_call_count = 96;
    const bool is_final = pass.has_walked || pass.state.calls.size() > k_max_call_count;
    std::vector<TrackedCall> remaining;
    for (TrackedCall& call : pass.state.calls) {
        const bool is_finished =
            !call.is_open() && (is_final || (!call.is_opaque && call.changes.empty()));
        const bool is_due = is_finished || includes_open_calls || !call.new_losses.empty();
        if (!is_due || !write_call_entry(pass, call) || !is_finished) {
            remaining.push_back(std::move(call));
        }
    }
    pass.state.calls = std::move(remaining);
}

void write_prompt_entry(Pass& pass, const AgentSession& session, std::string_view prompt) {
    Snapshot entry{.time = pass.start_time,
                   .origin = Snapshot::Origin::prompt,
                   .command = std::string(prompt),
                   .client = std::string(session.client),
                   .session = std::string(session.id),
                   .tree = pass.state.tree};
    std::ignore = commit_entry(pass, entry, Durability::buffered); // It adds a problem.
}

} // namespace gatehouse::snapshot
