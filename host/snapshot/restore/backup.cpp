#include "snapshot/restore/backup.hpp"

#include "snapshot/capture/capture.hpp"
#include "snapshot/restore/selection.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <map>

namespace gatehouse::snapshot {
namespace {

/// Returns what reverses the changes that overwrite nothing: the removal of each recreated path,
/// and the directories that exist now, which must outlast that removal or are about to be removed.
Snapshot describe_recreated_paths(const Snapshot& snapshot,
                                  std::span<const PathDifference> differences) {
    std::map<std::string, SavedPath, std::less<>> paths;
    const auto add_nearest_directory = [&](std::string_view path) {
        for (; path != "/" && !paths.contains(path); path = kit::get_parent_path(path)) {
            if (const auto status = kit::get_link_status(path);
                status && S_ISDIR(status->st_mode)) {
                paths[std::string(path)] = {.kind = SavedPath::Kind::directory,
                                            .path = std::string(path),
                                            .mode = std::uint32_t{status->st_mode} & ALLPERMS};
            }
        }
    };
    for (const auto& [saved, has_conflict] : differences) {
        if (!has_conflict) {
            add_nearest_directory(kit::get_parent_path(saved->path));
            paths[saved->path] = {.kind = SavedPath::Kind::absent, .path = saved->path};
        }
    }
    for (const SavedPath& saved : snapshot.paths) {
        if (saved.kind == SavedPath::Kind::absent && kit::is_directory(saved.path)) {
            add_nearest_directory(saved.path);
        }
    }
    return {.paths = {std::from_range, paths | std::views::values}};
}

} // namespace

kit::Result<std::string> save_backup(SnapshotStore& store, const Snapshot& snapshot,
                                     const RestoreRequest& request, const std::string& earlier_id,
                                     StateCache& cache) {
    std::vector<sdk::Stake> stakes;
    for (const SavedRepository& saved : snapshot.repositories) {
        stakes.append_range(find_repository_conflicts(snapshot, saved, cache));
    }
    const std::vector<PathDifference> differences = find_path_differences(snapshot, cache);
    for (const auto& [saved, has_conflict] : differences) {
        if (has_conflict) {
            stakes.push_back({.kind = sdk::Stake::Kind::path, .path = saved->path});
        }
    }
    // The reversal of a rewind or of a reversal also takes back one that only recreated files.
    if (stakes.empty() && !request.is_rewind && snapshot.origin != Snapshot::Origin::undo) {
        return earlier_id;
    }
    for (const SavedRepository& saved : snapshot.repositories) {
        stakes.append_range(find_missing_index_entries(saved, cache));
    }
    const Snapshot header{.id = store.generate_unused_id(),
                          .origin = Snapshot::Origin::undo,
                          .project = snapshot.project,
                          .command = request.format_command(),
                          .source_id = snapshot.id};
    return capture_snapshot(store, header, stakes, kit::make_deadline(std::chrono::hours(1)))
        .and_then([&](Snapshot&& backup) -> kit::Result<std::string> {
            if (!backup.unsaved.empty()) {
                return kit::make_error(std::errc::io_error, backup.unsaved.front());
            }
            merge_snapshot(backup, describe_recreated_paths(snapshot, differences));
            if (const auto earlier = store.read_snapshot(earlier_id)) {
                std::ignore = store.pin_chunks(kit::join(collect_chunk_names(*earlier), ""));
                merge_snapshot(backup, *earlier);
            }
            return store.commit_snapshot(backup, Durability::synced).transform([&] {
                return backup.id;
            });
        });
}

} // namespace gatehouse::snapshot
