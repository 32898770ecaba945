#include "snapshot/restore/restore.hpp"

#include "snapshot/restore/atomic_write.hpp"
#include "snapshot/restore/backup.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <set>

namespace gatehouse::snapshot {
namespace {

using PathKind = SavedPath::Kind;

bool is_path_unchanged(const Snapshot& snapshot, const SavedPath& saved, mode_t mode,
                       StateCache& cache) {
    switch (saved.kind) {
    case PathKind::directory:
        // The project may have been moved and replaced with a symlink.
        return S_ISDIR(mode) || (kit::is_in_directory(snapshot.project, saved.path) &&
                                 kit::is_directory(saved.path));
    case PathKind::file:
        return S_ISREG(mode) && (mode & ALLPERMS) == saved.mode &&
               cache.get_content(saved.path) == saved.content;
    case PathKind::link: return kit::read_link_target(saved.path) == saved.content;
    case PathKind::absent: break;
    }
    // A file that is reached through a symlink is not the one that was absent.
    const std::string_view parent = kit::get_parent_path(saved.path);
    return S_ISDIR(mode) || kit::resolve_path(parent) != parent;
}

kit::Result<> check_system_call(int status) {
    return status == 0 ? kit::Result<>{} : kit::make_errno_error();
}

kit::Result<> restore_path(const SnapshotStore& store, const PathDifference& difference) {
    const SavedPath& saved = *difference.saved;
    if (saved.kind == PathKind::file) {
        return write_file_atomically(saved.path, saved.mode,
                                     [&](const SnapshotStore::ChunkSink& sink) {
                                         return store.read_content(saved.content, sink);
                                     });
    }
    if (saved.kind == PathKind::link) {
        return write_symlink_atomically(saved.path, saved.content);
    }
    const DeferredSignals deferred_signals;
    auto written = difference.has_conflict ? remove_recursively(saved.path) : kit::Result<>{};
    if (written && saved.kind == PathKind::directory) {
        // The mode is set now, because a retry leaves existing directories as they are.
        written = check_system_call(mkdir(saved.path.c_str(), S_IRWXU));
        if (written) {
            chmod(saved.path.c_str(), saved.mode | S_IRWXU);
        }
    }
    return written;
}

std::string format_saved_path(const Snapshot& snapshot, const SavedPath& saved) {
    const std::string_view name = saved.path == snapshot.project
                                      ? saved.path
                                      : kit::relative_to(saved.path, snapshot.project);
    return kit::concat(name, saved.kind == PathKind::directory ? "/" : "");
}

/// Returns the name of the first item to restore whose saved copy is corrupt, if any.
std::optional<std::string> find_corrupt_item(const SnapshotStore& store, const Snapshot& snapshot,
                                             StateCache& cache) {
    const auto is_intact = [&](std::string_view content) {
        return store.read_content(content, [](std::string_view) { return kit::Result<>{}; })
            .has_value();
    };
    for (const auto& [saved, has_conflict] : find_path_differences(snapshot, cache)) {
        if (saved->kind == PathKind::file && !is_intact(saved->content)) {
            return format_saved_path(snapshot, *saved);
        }
    }
    for (const SavedRepository& saved : snapshot.repositories) {
        if (!is_intact(saved.pack) && !has_all_git_objects(saved, cache)) {
            return "what git kept in " + saved.path;
        }
    }
    return std::nullopt;
}

/// Removes the directories that `snapshot` has as absent, or that its removals have emptied.
void remove_empty_directories(const Snapshot& snapshot) {
    const auto is_removable = [&](std::string_view path) {
        const auto saved = std::ranges::lower_bound(snapshot.paths, path, {}, &SavedPath::path);
        return path != snapshot.project && kit::is_in_directory(path, snapshot.project) &&
               (saved == snapshot.paths.end() || saved->path != path ||
                saved->kind == PathKind::absent);
    };
    for (const SavedPath& saved : snapshot.paths | std::views::reverse) {
        if (saved.kind != PathKind::absent || kit::resolve_path(saved.path) != saved.path) {
            continue;
        }
        for (std::string path = saved.path;
             is_removable(path) && (rmdir(path.c_str()) == 0 || errno == ENOENT);) {
            path.resize(kit::get_parent_path(path).size());
        }
    }
}

void restore_paths(const SnapshotStore& store, const Snapshot& snapshot, StateCache& cache,
                   RestoreResult& restore_result) {
    std::set<std::string_view> failed_paths;
    std::vector<const SavedPath*> directories;
    for (const PathDifference& difference : find_path_differences(snapshot, cache)) {
        const SavedPath& saved = *difference.saved;
        if (kit::find_self_or_ancestor(failed_paths, saved.path) != failed_paths.end()) {
            continue;
        }
        if (const auto written = restore_path(store, difference); !written) {
            failed_paths.insert(saved.path);
            restore_result.failures.push_back(
                kit::concat(format_saved_path(snapshot, saved), ": ", written.error().message));
        } else if (saved.kind == PathKind::directory && (saved.mode & S_IRWXU) != S_IRWXU) {
            directories.push_back(&saved);
        }
    }
    // These modes are set last, because they may forbid writing into the directory.
    for (const SavedPath* directory : directories | std::views::reverse) {
        chmod(directory->path.c_str(), directory->mode);
    }
}

} // namespace

std::vector<PathDifference> find_path_differences(const Snapshot& snapshot, StateCache& cache) {
    std::vector<PathDifference> found;
    // Paths below these may resolve through a symlink that the restore will replace.
    std::set<std::string_view> replaced_paths;
    for (const SavedPath& saved : snapshot.paths) {
        const bool has_replaced_ancestor =
            kit::find_self_or_ancestor(replaced_paths, saved.path) != replaced_paths.end();
        const auto info = has_replaced_ancestor ? std::nullopt : kit::get_link_status(saved.path);
        // A path that cannot be examined may hold newer work.
        const bool has_conflict =
            info || (!has_replaced_ancestor && errno != ENOENT && errno != ENOTDIR);
        if (info ? !is_path_unchanged(snapshot, saved, info->st_mode, cache)
                 : saved.kind != PathKind::absent) {
            found.push_back({.saved = &saved, .has_conflict = has_conflict});
            replaced_paths.insert(saved.path);
        }
    }
    return found;
}

RestorePreview preview_restore(const Snapshot& snapshot, StateCache& cache) {
    RestorePreview preview;
    for (const SavedRepository& saved : snapshot.repositories) {
        preview_repository_restore(saved, cache, preview);
    }
    for (const auto& [saved, has_conflict] : find_path_differences(snapshot, cache)) {
        preview.changes.push_back({.description = format_saved_path(snapshot, *saved),
                                   .overwrites_existing = has_conflict,
                                   .is_removal = saved->kind == PathKind::absent});
    }
    return preview;
}

kit::Result<RestoreResult> restore_snapshot(SnapshotStore& store, const Snapshot& snapshot,
                                            const RestoreRequest& request) {
    if (auto locked = store.lock_project(snapshot.project); !locked) {
        return std::unexpected(std::move(locked.error()));
    }
    // A prune may delete the snapshot meanwhile. A full store must not prevent the restore.
    std::ignore = store.pin_chunks(kit::join(collect_chunk_names(snapshot), ""));
    StateCache cache;
    if (const auto corrupt_item = find_corrupt_item(store, snapshot, cache)) {
        return kit::make_error(std::errc::bad_message, "the saved copy of ", *corrupt_item,
                               " is damaged; to give it up: gatehouse undo --forget ", snapshot.id);
    }
    const auto earlier = read_journal(store, snapshot.project);
    const bool is_retry = earlier && !earlier->is_complete && earlier->request == request;
    const auto backup_id =
        save_backup(store, snapshot, request, is_retry ? earlier->backup_id : "", cache);
    if (!backup_id) {
        return kit::wrap_error(backup_id.error(),
                               "cannot save the files that undo would overwrite");
    }
    // The journal only selects the default entry for `undo`, so a full store is no error.
    const auto update_journal = [&](bool is_complete) {
        std::ignore = write_journal(store, snapshot.project,
                                    {.request = request,
                                     .time = state::get_current_time().count(),
                                     .backup_id = *backup_id,
                                     .is_complete = is_complete});
    };
    update_journal(false);
    set_source_status(store, request, Snapshot::SnapshotStatus::open);
    RestoreResult restore_result{.backup_id = *backup_id, .failures = {}};
    // Paths are restored first, because they may include a repository.
    restore_paths(store, snapshot, cache, restore_result);
    // Only these list every directory that must stay.
    if (request.is_rewind || snapshot.origin == Snapshot::Origin::undo) {
        remove_empty_directories(snapshot);
    }
    for (const SavedRepository& saved : snapshot.repositories) {
        restore_repository(store, snapshot, saved, restore_result);
    }
    if (restore_result.failures.empty()) {
        set_source_status(store, request, Snapshot::SnapshotStatus::restored);
        update_journal(true);
    }
    return restore_result;
}

} // namespace gatehouse::snapshot
