#include "snapshot/restore/rewind.hpp"

#include "snapshot/checkpoint/history.hpp"
#include "snapshot/restore/state_cache.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/file_classifier.hpp>
#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <map>

namespace gatehouse::snapshot {
namespace {

/// The version of a path in a working tree: `saved` if it is set, or else `blob` in `repository`.
struct PathVersion {
    const SavedPath* saved = nullptr;
    const RepositoryTree* repository = nullptr;
    kit::GitBlob blob{};

    bool is_directory() const {
        return saved != nullptr ? saved->kind == SavedPath::Kind::directory : blob.is_submodule();
    }
    bool is_absent() const { return saved != nullptr && saved->kind == SavedPath::Kind::absent; }
};

std::uint32_t get_committed_mode(const TreeState& tree, const std::string& path,
                                 const kit::GitBlob& blob) {
    const auto found = tree.committed_modes.find(path);
    return found != tree.committed_modes.end()
               ? found->second
               : get_checkout_mode(blob.mode == "100755", tree.umask);
}

/// The entries of one commit's tree, by file name.
using CommitFiles = std::map<std::string, kit::GitBlob, std::less<>>;

CommitFiles read_commit_files(const kit::Git& git, const std::string& commit) {
    CommitFiles files;
    if (commit.empty()) {
        return files;
    }
    const std::string listing = unwrap_result(git.run_command({"ls-tree", "-r", "-z", commit}));
    for (std::string_view name : kit::split(listing, '\0')) {
        const auto fields = kit::split(kit::take_field(name, '\t'), ' ');
        files.emplace(name, kit::make_git_blob(fields.at(0), fields.at(2)));
    }
    return files;
}

/// Returns the entries of `repository` that differ from `current_index`.
std::vector<StagedFile> find_index_differences(const RepositoryTree& repository,
                                               const CommitFiles& files,
                                               const IndexEntryMap& current_index) {
    IndexEntryMap index;
    for (const auto& [name, versions] : current_index) {
        index.emplace(name, "");
    }
    for (const auto& [name, blob] : files) {
        index[name] = kit::concat(blob.mode, ' ', blob.object, " 0\n");
    }
    for (const StagedFile& file : repository.staged) {
        index[file.name] = file.versions;
    }
    std::vector<StagedFile> differences;
    for (const auto& [name, versions] : index) {
        const auto current = current_index.find(name);
        if (current == current_index.end() ? !versions.empty() : current->second != versions) {
            differences.push_back({.name = name, .versions = versions});
        }
    }
    return differences;
}

class RewindPlanner {
public:
    RewindPlanner(SnapshotStore& store, const Snapshot& entry)
        : m_store(store), m_target(unwrap_result(read_tree_state(store, entry))),
          m_current(unwrap_result(capture_tree_state(entry.project))),
          m_plan(make_summary(entry).header) {
        m_plan.changes.clear();
    }

    Snapshot make_plan() && {
        for (const RepositoryTree& repository : m_target.repositories) {
            add_target_repository(repository);
        }
        for (const RepositoryTree& repository : m_current.repositories) {
            add_current_repository(repository);
        }
        for (const SavedPath& saved : m_target.paths) {
            m_target_versions[saved.path] = {.saved = &saved};
        }
        for (const SavedPath& saved : m_current.paths) {
            m_current_versions[saved.path] = {.saved = &saved};
        }
        for (const std::string& path : m_target.uncovered_paths) {
            m_uncovered_paths.insert(path);
            record_unsaved(path, "the checkpoint has no copy");
        }
        add_target_files();
        add_removals();
        std::ranges::sort(m_plan.paths, {}, &SavedPath::path);
        return std::move(m_plan);
    }

private:
    using PathSet = std::set<std::string, std::less<>>;
    using VersionMap = std::map<std::string, PathVersion, std::less<>>;

    static bool has_self_or_ancestor(const PathSet& paths, std::string_view path) {
        return kit::find_self_or_ancestor(paths, path) != paths.end();
    }

    static void add_versions(VersionMap& versions, const RepositoryTree& repository,
                             const CommitFiles& files) {
        for (const auto& [name, blob] : files) {
            versions[kit::join_path(repository.path, name)] = {.repository = &repository,
                                                               .blob = blob};
        }
    }

    void record_unsaved(std::string_view path, std::string_view cause) {
        const std::string_view name =
            path == m_plan.project ? path : kit::relative_to(path, m_plan.project);
        m_plan.unsaved.push_back(kit::concat(name, " (", cause, ")"));
    }

    void add_target_repository(const RepositoryTree& repository) {
        try {
            RepositoryState& state = m_cache.get_repository_state(repository.path);
            const CommitFiles files =
                read_commit_files(state.get_repository(), repository.head_commit);
            add_versions(m_target_versions, repository, files);
            auto staged = find_index_differences(repository, files, state.get_index());
            if (!staged.empty()) {
                m_plan.repositories.push_back({.path = repository.path,
                                               .pack = repository.pack,
                                               .staged = std::move(staged)});
            }
        } catch (const std::runtime_error& error) {
            // Without the commit, its files cannot be told from those made since.
            m_preserved_directories.insert(repository.path);
            record_unsaved(repository.path, kit::concat("its committed files: ", error.what()));
        }
    }

    void add_current_repository(const RepositoryTree& repository) {
        const kit::Git git = open_git(repository.path);
        add_versions(m_current_versions, repository,
                     read_commit_files(git, repository.head_commit));
        if (repository.path != m_plan.project &&
            !std::ranges::contains(m_target.repositories, repository.path, &RepositoryTree::path)) {
            m_preserved_directories.insert(repository.path);
            record_unsaved(repository.path, "a newer repository, which is not removed");
        }
        const std::string listing = unwrap_result(git.run_command({"ls-files", "-t", "-z"}));
        for (const std::string_view line : kit::split(listing, '\0')) {
            std::string path = kit::join_path(repository.path, line.substr(2));
            if (line.starts_with('S') && !kit::get_link_status(path)) {
                m_sparse_paths.insert(std::move(path));
            }
        }
    }

    bool needs_checkout(const std::string& path, const PathVersion& version) const {
        const auto current = m_current_versions.find(path);
        return !version.blob.is_submodule() && !m_sparse_paths.contains(path) &&
               (current == m_current_versions.end() || current->second.blob != version.blob ||
                (version.blob.mode.starts_with("100") &&
                 get_committed_mode(m_target, path, version.blob) !=
                     get_committed_mode(m_current, path, version.blob)) ||
                has_self_or_ancestor(m_current_uncovered_paths, path));
    }

    void add_target_files() {
        for (const auto& [path, version] : m_target_versions) {
            if (version.saved != nullptr) {
                m_plan.paths.push_back(*version.saved);
            } else if (!has_self_or_ancestor(m_uncovered_paths, path) &&
                       needs_checkout(path, version)) {
                m_plan.changes.push_back(
                    {.path = path,
                     .repository = version.repository->path,
                     .commit = version.repository->head_commit,
                     .mode = get_committed_mode(m_target, path, version.blob)});
            }
        }
        add_committed_versions(m_store, m_plan);
    }

    /// Whether `path` is old build output, which a change to `.gitignore` has since exposed.
    bool was_regenerable(std::string_view path) const {
        const auto status = kit::get_link_status(path);
        if (!status ||
            kit::get_modification_time(*status) > std::chrono::nanoseconds(m_plan.time)) {
            return false;
        }
        kit::DirectoryContext context;
        const auto names = kit::split(kit::relative_to(path, m_plan.project), '/');
        for (const std::string_view name : names | std::views::take(names.size() - 1)) {
            context = context.enter_subdirectory(name);
        }
        return context.is_regenerable() ||
               context.classify_file(names.back()) == kit::FileClass::regenerable;
    }

    void add_removals() {
        for (const auto& [path, version] : m_current_versions) {
            const bool is_new =
                !m_target_versions.contains(path) && kit::is_in_directory(path, m_plan.project) &&
                path != m_plan.project &&
                (!version.is_directory() || kit::find_descendants(m_target_versions, path).empty());
            if (is_new && !version.is_absent() && !has_self_or_ancestor(m_uncovered_paths, path) &&
                !has_self_or_ancestor(m_preserved_directories, path) && !was_regenerable(path)) {
                m_plan.paths.push_back({.kind = SavedPath::Kind::absent, .path = path});
            }
        }
        for (const std::string& path : m_current_uncovered_paths) {
            if (!m_target_versions.contains(path) &&
                !has_self_or_ancestor(m_uncovered_paths, path)) {
                record_unsaved(path, "not removed, because checkpoints do not cover it");
            }
        }
    }

    SnapshotStore& m_store;
    TreeState m_target;
    TreeState m_current;
    Snapshot m_plan;
    StateCache m_cache;
    VersionMap m_target_versions;
    VersionMap m_current_versions;
    /// Paths whose earlier state is unknown.
    PathSet m_uncovered_paths;
    PathSet m_current_uncovered_paths{std::from_range, m_current.uncovered_paths};
    /// Directories in which no file is removed.
    PathSet m_preserved_directories;
    /// Tracked files that a sparse checkout omits.
    PathSet m_sparse_paths;
};

} // namespace

Snapshot plan_rewind(SnapshotStore& store, const Snapshot& entry) {
    return RewindPlanner(store, entry).make_plan();
}

} // namespace gatehouse::snapshot
