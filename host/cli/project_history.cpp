#include "cli/project_history.hpp"

#include "cli/project_paths.hpp"
#include "cli/terminal.hpp"
#include "snapshot/checkpoint/history.hpp"
#include "snapshot/restore/selection.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <map>

namespace gatehouse::cli {
namespace {

void warn_unreadable_record(std::string_view id, std::string_view error) {
    print_warning(kit::concat("cannot read snapshot ", id, ": ", error,
                              "; to delete it: gatehouse undo --forget ", id));
}

void update_project_history(std::string_view project) {
    if (const auto updated = snapshot::update_history(project); !updated) {
        print_warning("the latest calls may be missing: " + updated.error().message);
    }
}

/// Returns a request for `paths` of the record `id`, or for all of it if `paths` is empty.
snapshot::RestoreRequest select_from_record(snapshot::SnapshotStore& store, const std::string& id,
                                            std::span<const std::string> paths) {
    if (read_record_summary(store, id).header.origin == snapshot::Snapshot::Origin::prompt) {
        throw std::runtime_error(kit::concat(
            id, " is a prompt, which changed nothing; to return to it: gatehouse rewind ", id));
    }
    if (paths.empty()) {
        return {.sources = {{.id = id}}};
    }
    const snapshot::Snapshot record =
        unwrap_or_throw(snapshot::load_history_entry(store, id), "cannot read snapshot " + id);
    snapshot::RestoreRequest request;
    for (const std::string& path : paths) {
        if (snapshot::select_path(record, path).empty()) {
            throw std::runtime_error(kit::concat(id, " has no saved version of ", path));
        }
        request.sources.push_back({.id = id, .path = path});
    }
    return request;
}

snapshot::RestoreRequest select_previous_versions(snapshot::Timeline& timeline,
                                                  std::span<const std::string> paths) {
    // After an interruption, the newest versions are those that the restore itself replaced.
    if (const auto latest = timeline.find_latest_restore();
        latest && !latest->is_complete &&
        std::ranges::equal(latest->request.sources, paths, {}, &snapshot::RestoreSource::path)) {
        return latest->request;
    }
    snapshot::RestoreRequest request;
    for (const std::string& path : paths) {
        const auto id = timeline.find_previous_version(path);
        if (!id) {
            throw std::runtime_error(kit::concat("no other version of ", path, " is saved"));
        }
        request.sources.push_back({.id = *id, .path = path});
    }
    return request;
}

} // namespace

std::string find_checkpoint_project() {
    return snapshot::find_project_root(get_last_working_directory());
}

snapshot::SnapshotStore open_updated_store() {
    update_project_history(find_checkpoint_project());
    return unwrap_or_throw(snapshot::SnapshotStore::open(state::get_directories().state));
}

snapshot::Timeline make_timeline(snapshot::SnapshotStore& store,
                                 snapshot::SnapshotStore::SnapshotListing listing,
                                 bool all_projects) {
    for (const auto& [id, error] : listing.unreadable) {
        warn_unreadable_record(id, error);
    }
    const std::string directory = get_last_working_directory();
    std::map<std::vector<std::string>, bool> matches;
    const auto is_in_project = [&](const snapshot::Snapshot& header) {
        std::vector<std::string> key = header.roots;
        key.push_back(header.project);
        const auto [entry, is_new] = matches.try_emplace(std::move(key));
        if (is_new) {
            entry->second = is_same_project(header.project, directory) ||
                            std::ranges::any_of(header.roots, [&](const std::string& root) {
                                return is_same_repository(root, directory);
                            });
        }
        return entry->second;
    };
    std::erase_if(listing.summaries, [&](const snapshot::SnapshotSummary& summary) {
        return !all_projects && !is_in_project(summary.header);
    });
    return {store, std::move(listing.summaries), warn_unreadable_record};
}

snapshot::Timeline read_timeline(snapshot::SnapshotStore& store, bool all_projects) {
    return make_timeline(store, unwrap_or_throw(store.list_snapshots()), all_projects);
}

snapshot::SnapshotSummary read_record_summary(const snapshot::SnapshotStore& store,
                                              const std::string& id) {
    const bool is_file_name = !id.empty() && !id.contains('/') && !id.contains('.');
    const auto record = is_file_name ? store.read_snapshot(id)
                                     : kit::make_error(std::errc::no_such_file_or_directory, id);
    if (!record && record.error().code != std::errc::no_such_file_or_directory) {
        warn_unreadable_record(id, record.error().message);
        throw std::runtime_error("nothing was changed");
    }
    if (!record || snapshot::is_expired(*record)) {
        throw std::runtime_error(kit::concat("no snapshot has the id ", id,
                                             "; 'gatehouse undo --list --all' shows them"));
    }
    if (record->project != find_checkpoint_project()) {
        update_project_history(snapshot::find_project_root(record->project));
    }
    return snapshot::make_summary(*record);
}

std::string resolve_path_argument(std::string_view path) {
    if (path.empty()) {
        throw UsageError("PATH is empty");
    }
    const std::string absolute_path = kit::make_absolute_path(get_last_working_directory(), path);
    return kit::make_absolute_path(kit::resolve_path(kit::get_parent_path(absolute_path)),
                                   kit::get_base_name(absolute_path));
}

snapshot::RestoreRequest select_undo_request(snapshot::SnapshotStore& store,
                                             const CommandInvocation& invocation) {
    std::vector<std::string> paths = invocation.get_flag_values("path");
    std::ranges::transform(paths, paths.begin(), resolve_path_argument);
    if (const auto id = invocation.find_operand()) {
        return select_from_record(store, *id, paths);
    }
    // A path names its file, whichever project's call changed it.
    snapshot::Timeline timeline = read_timeline(
        store, std::ranges::any_of(paths, [project = find_checkpoint_project()](const auto& path) {
            return !kit::is_in_directory(path, project);
        }));
    if (!paths.empty()) {
        return select_previous_versions(timeline, paths);
    }
    if (auto request = timeline.find_default_request()) {
        return *std::move(request);
    }
    throw std::runtime_error("no snapshot of this project has anything to restore");
}

FlagDefinition make_path_flag() {
    return {.name = "path",
            .value_name = "PATH",
            .help = "Only this file or directory; without an ID, its previous version",
            .is_repeatable = true};
}

} // namespace gatehouse::cli
