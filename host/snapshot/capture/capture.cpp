#include "snapshot/capture/capture.hpp"

#include "snapshot/capture/repository.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

namespace gatehouse::snapshot {
namespace {

using PathKind = SavedPath::Kind;

constexpr std::size_t k_max_entry_count = 250'000;

/// Returns COMMON for `git_directory`, which is COMMON/worktrees/NAME.
std::string_view get_common_directory(std::string_view git_directory) {
    return kit::get_parent_path(kit::get_parent_path(git_directory));
}

bool is_linked_git_directory(std::string_view path) {
    return kit::get_base_name(kit::get_parent_path(path)) == "worktrees" &&
           kit::get_link_status(kit::join_path(path, "commondir")) &&
           kit::get_link_status(kit::join_path(path, "HEAD"));
}

/// Collects the files under the staked paths, then copies them into the store.
class PathSaver {
public:
    PathSaver(Snapshot& snapshot, kit::Deadline deadline)
        : m_snapshot(snapshot), m_deadline(deadline) {}

    void collect_paths(const std::set<std::string>& stakes, const SnapshotStore& store) {
        const std::string store_directory = kit::resolve_path(store.get_directory());
        std::set<std::string, std::less<>> visited_roots;
        for (const std::string& path : stakes) {
            if (kit::is_in_directory(store_directory, path)) {
                record_unsaved(path, "the snapshots are kept there");
            } else if (kit::find_self_or_ancestor(visited_roots, path) == visited_roots.end()) {
                visited_roots.insert(path);
                collect_tree(path);
            }
        }
        while (!m_dependencies.empty()) {
            if (const auto path = m_dependencies.extract(m_dependencies.begin());
                !m_saved_paths.contains(path.value())) {
                collect_tree(path.value());
            }
        }
        // Smallest first, so that one large file does not exclude many small ones.
        std::ranges::sort(m_files, {}, &PendingFile::size);
        std::uint64_t total = 0;
        std::erase_if(m_files, [&](const PendingFile& file) {
            total += file.size;
            if (total > k_max_snapshot_bytes) {
                exclude_file(*file.saved, "over 1 GiB");
            }
            return total > k_max_snapshot_bytes;
        });
    }

    kit::Result<> copy_files(SnapshotStore& store) {
        for (const PendingFile& file : m_files) {
            if (is_past_deadline()) {
                exclude_file(*file.saved, "copying took too long");
            } else if (auto copied = copy_file(store, *file.saved); !copied) {
                return copied;
            }
        }
        return {};
    }

    /// Returns the git directories of linked work trees whose objects are not among the paths.
    std::vector<std::string> find_linked_git_directories() const {
        std::vector<std::string> directories;
        for (const auto& [path, saved] : m_saved_paths) {
            const std::string_view directory = kit::get_parent_path(path);
            if (kit::get_base_name(path) == "commondir" && is_linked_git_directory(directory) &&
                !m_saved_paths.contains(
                    kit::join_path(get_common_directory(directory), "objects"))) {
                directories.emplace_back(directory);
            }
        }
        return directories;
    }

    void move_paths_to_snapshot() {
        for (auto& [path, saved] : m_saved_paths) {
            m_snapshot.paths.push_back(std::move(saved));
        }
    }

private:
    struct PendingFile {
        SavedPath* saved;
        std::uint64_t size;
    };

    bool is_past_deadline() const { return std::chrono::steady_clock::now() > m_deadline; }

    void record_unsaved(std::string_view path, std::string_view cause) {
        const std::string_view name =
            path == m_snapshot.project ? path : kit::relative_to(path, m_snapshot.project);
        m_snapshot.unsaved.push_back(kit::concat(name, " (", cause, ")"));
    }

    void record_read_error(std::string_view path, std::string_view error) {
        record_unsaved(path, kit::concat("unreadable: ", error));
    }

    void exclude_file(const SavedPath& file, std::string_view cause) {
        record_unsaved(file.path, cause);
        m_saved_paths.erase(m_saved_paths.find(file.path));
    }

    SavedPath& add_path(PathKind kind, std::string_view path, mode_t mode = 0) {
        return m_saved_paths[std::string(path)] = {kind, std::string(path),
                                                   std::uint32_t{mode} & ALLPERMS};
    }

    void collect_tree(const std::string& root) {
        const auto info = kit::get_link_status(root);
        if (!info) {
            if (errno == ENOENT || errno == ENOTDIR) {
                add_path(PathKind::absent, root);
            } else {
                record_read_error(root, kit::make_errno_error().error().message);
            }
            return;
        }
        if (S_ISBLK(info->st_mode)) {
            record_unsaved(root, "a device");
            return;
        }
        add_ancestors(root);
        for (std::vector<std::string> pending_paths{root}; !pending_paths.empty();) {
            if (m_saved_paths.size() > k_max_entry_count || is_past_deadline()) {
                record_unsaved(root, "too many files to save them all");
                return;
            }
            const std::string path = std::move(pending_paths.back());
            pending_paths.pop_back();
            visit_path(path, pending_paths);
        }
    }

    /// Adds the ancestors of `path`, which may be deleted too and must be restored with their
    /// modes.
    void add_ancestors(std::string_view path) {
        for (path = kit::get_parent_path(path); path != "/" && !m_saved_paths.contains(path);
             path = kit::get_parent_path(path)) {
            const auto info = kit::get_link_status(path);
            add_path(PathKind::directory, path, info ? info->st_mode : S_IRWXU);
        }
    }

    void visit_path(const std::string& path, std::vector<std::string>& pending_paths) {
        const auto info = kit::get_link_status(path);
        if (!info) {
            // ENOENT: it was removed after its directory was read.
            if (errno != ENOENT) {
                record_read_error(path, kit::make_errno_error().error().message);
            }
        } else if (S_ISDIR(info->st_mode)) {
            visit_directory(path, info->st_mode, pending_paths);
        } else if (S_ISLNK(info->st_mode)) {
            if (auto target = kit::read_link_target(path)) {
                add_path(PathKind::link, path).content = *std::move(target);
            } else {
                record_read_error(path, kit::make_errno_error().error().message);
            }
        } else if (S_ISREG(info->st_mode) && !m_saved_paths.contains(path)) {
            m_files.push_back({&add_path(PathKind::file, path, info->st_mode),
                               static_cast<std::uint64_t>(info->st_size)});
            add_git_dependencies(path);
        }
    }

    void visit_directory(const std::string& path, mode_t mode,
                         std::vector<std::string>& pending_paths) {
        const auto entries =
            access(path.c_str(), X_OK) == 0 ? kit::read_directory(path) : kit::make_errno_error();
        if (!entries) {
            record_read_error(path, entries.error().message);
            return;
        }
        add_path(PathKind::directory, path, mode);
        for (const kit::DirectoryEntry& entry : *entries) {
            pending_paths.push_back(kit::join_path(path, entry.name));
        }
    }

    /// If `path` is one of git's files, adds the paths without which it is useless once restored.
    /// A read error is reported when the file is copied.
    void add_git_dependencies(const std::string& path) {
        const std::string_view name = kit::get_base_name(path);
        const std::string_view directory = kit::get_parent_path(path);
        if (name == "packed-refs") {
            add_packed_branches(path);
        } else if (name == "tables.list" && kit::get_base_name(directory) == "reftable") {
            // Git deletes these tables when it compacts them.
            const std::string text = kit::read_file(path).value_or("");
            for (const std::string_view table : kit::split_lines(text)) {
                if (table.ends_with(".ref") && !table.contains('/')) {
                    m_dependencies.insert(kit::join_path(directory, table));
                }
            }
        } else if (name == ".git") {
            // `git worktree prune` deletes the index and HEAD of a work tree that is gone.
            const std::string text = kit::read_file(path).value_or("");
            std::string_view target = kit::trim(text);
            if (kit::take_field(target, ' ') == "gitdir:") {
                std::string git_directory =
                    kit::resolve_path(kit::make_absolute_path(directory, target));
                if (is_linked_git_directory(git_directory)) {
                    m_dependencies.insert(std::move(git_directory));
                }
            }
        }
    }

    /// Marks the loose refs of the branches in `packed_refs` as absent. Those of a replacement
    /// repository would otherwise override the restored ones.
    void add_packed_branches(std::string_view packed_refs) {
        const std::string text = kit::read_file(packed_refs, 64 * kit::k_mebibyte).value_or("");
        for (std::string_view line : kit::split_lines(text)) {
            kit::take_field(line, ' ');
            const std::string loose_ref_path =
                kit::join_path(kit::get_parent_path(packed_refs), line);
            if (line.starts_with("refs/heads/") && !line.contains("..") &&
                !kit::get_link_status(loose_ref_path)) {
                add_path(PathKind::absent, loose_ref_path);
            }
        }
    }

    kit::Result<> copy_file(SnapshotStore& store, SavedPath& saved) {
        kit::Result<> stored;
        const auto copied = read_chunks(saved.path, [&](const FileChunk& chunk) {
            stored = store.append_chunk(saved.content, chunk);
            return stored;
        });
        if (stored && !copied) {
            exclude_file(saved, copied.error().message);
        }
        return stored;
    }

    Snapshot& m_snapshot;
    kit::Deadline m_deadline;
    std::map<std::string, SavedPath, std::less<>> m_saved_paths;
    std::vector<PendingFile> m_files;
    std::set<std::string> m_dependencies;
};

kit::Result<> save_repository(SnapshotStore& store, Snapshot& snapshot, const kit::Git& git,
                              kit::Result<RepositoryCapture> capture_state) {
    if (!capture_state) {
        snapshot.unsaved.push_back(kit::concat("what git keeps in ", git.get_directory(), " (",
                                               capture_state.error().message, ")"));
        return {};
    }
    const auto pack = pack_objects(git, *capture_state);
    if (!pack) {
        snapshot.unsaved.push_back(kit::concat("commits and staged files, once git prunes them (",
                                               pack.error().message, ")"));
    }
    return store.write_content(pack ? std::string_view(*pack) : "")
        .transform([&](ChunkList&& content) {
            capture_state->saved.pack = std::move(content);
            snapshot.repositories.push_back(std::move(capture_state->saved));
        });
}

struct GroupedStakes {
    std::set<std::string> paths;
    std::map<std::string, StakeList> repositories;
};

GroupedStakes group_stakes(std::span<const sdk::Stake> stakes, Snapshot& snapshot) {
    GroupedStakes grouped;
    // Symlinks are resolved except in the last component, which may itself be the stake.
    std::map<std::string, std::string> resolved_directories;
    for (const sdk::Stake& stake : stakes) {
        if (stake.kind == sdk::Stake::Kind::unsavable) {
            snapshot.unsaved.push_back(stake.name);
        } else if (!stake.path.starts_with('/')) {
            snapshot.unsaved.push_back(kit::concat(stake.path, " (not an absolute path)"));
        } else if (stake.kind == sdk::Stake::Kind::path) {
            const std::string normalized_path = kit::make_absolute_path("/", stake.path);
            std::string& directory =
                resolved_directories[std::string(kit::get_parent_path(normalized_path))];
            if (directory.empty()) {
                directory = kit::resolve_path(kit::get_parent_path(normalized_path));
            }
            grouped.paths.insert(
                kit::make_absolute_path(directory, kit::get_base_name(normalized_path)));
        } else {
            grouped.repositories[stake.path].push_back(&stake);
        }
    }
    return grouped;
}

} // namespace

kit::Result<Snapshot> capture_snapshot(SnapshotStore& store, Snapshot snapshot,
                                       std::span<const sdk::Stake> stakes, kit::Deadline deadline) {
    snapshot.time = state::get_current_time().count();
    const GroupedStakes grouped = group_stakes(stakes, snapshot);
    PathSaver saver(snapshot, deadline);
    saver.collect_paths(grouped.paths, store);
    kit::Result<> saved = saver.copy_files(store);
    const std::vector<std::string> git_directories = saver.find_linked_git_directories();
    saver.move_paths_to_snapshot();
    for (const std::string& git_directory : git_directories) {
        const kit::Git git =
            kit::Git::open_without_discovery(get_common_directory(git_directory), deadline);
        saved = saved.and_then([&] {
            return save_repository(store, snapshot, git, read_linked_work_tree(git, git_directory));
        });
    }
    for (const auto& [path, repository_stakes] : grouped.repositories) {
        const kit::Git git = kit::Git::open_without_discovery(kit::resolve_path(path), deadline);
        saved = saved.and_then([&] {
            return save_repository(store, snapshot, git, read_stakes(git, repository_stakes));
        });
    }
    snapshot.roots = find_repository_roots(snapshot);
    return saved.transform([&] { return std::move(snapshot); });
}

Snapshot predict_snapshot(const SnapshotStore& store, Snapshot snapshot,
                          std::span<const sdk::Stake> stakes, kit::Deadline deadline) {
    const GroupedStakes grouped = group_stakes(stakes, snapshot);
    PathSaver saver(snapshot, deadline);
    saver.collect_paths(grouped.paths, store);
    saver.move_paths_to_snapshot();
    for (const auto& [path, repository_stakes] : grouped.repositories) {
        snapshot.repositories.push_back({.path = path});
    }
    return snapshot;
}

} // namespace gatehouse::snapshot
