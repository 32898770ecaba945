// Finds out from git which files it can give back, and reads the index, refs and stash list.
#include "snapshot/capture/repository.hpp"
#include "snapshot/checkpoint/pass.hpp"

#include "platform/file_clock.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/file_classifier.hpp>
#include <gatehouse/kit/filtered_files.hpp>

#include <poll.h>

#include <algorithm>

namespace gatehouse::snapshot {
namespace {

using NameSet = std::set<std::string, std::less<>>;

/// Returns zero if one of the stamps is racy.
std::uint64_t read_combined_stamp(const Pass& pass, const std::vector<std::string>& paths) {
    std::string stamps;
    for (const std::string& path : paths) {
        const auto status = kit::get_link_status(path);
        const std::uint64_t stamp = status ? pass.compute_trusted_stamp(*status) : 1;
        if (stamp == 0) {
            return 0;
        }
        stamps += kit::pack(stamp);
    }
    return state::compute_checksum(stamps) | 1U;
}

bool is_repository_changed(const Pass& pass, const TrackedRepository& repository) {
    return repository.stamp == 0 ||
           repository.stamp != read_combined_stamp(pass, repository.watched_paths);
}

void add_directory_tree(const std::string& directory, std::vector<std::string>& paths) {
    paths.push_back(directory);
    if (const auto entries = kit::read_directory(directory)) {
        for (const kit::DirectoryEntry& entry : *entries) {
            if (entry.type == S_IFDIR) {
                add_directory_tree(kit::join_path(directory, entry.name), paths);
            }
        }
    }
}

/// Git updates a ref by renaming, so its directory's stamp changes.
std::vector<std::string> list_watched_paths(const kit::Git& git) {
    const std::string& common = git.get_common_dir();
    std::vector<std::string> paths{git.get_git_dir() + "/index", git.get_git_dir() + "/HEAD"};
    if (kit::is_directory(common + "/reftable")) {
        paths.push_back(common + "/reftable/tables.list");
        paths.push_back(git.get_git_dir() + "/reftable/tables.list");
        return paths;
    }
    paths.push_back(common + "/packed-refs");
    paths.push_back(common + "/logs/refs/stash");
    add_directory_tree(common + "/refs/heads", paths);
    add_directory_tree(common + "/refs/tags", paths);
    return paths;
}

/// What git says of the files of one work tree. Names are relative to its root.
struct WorkTreeStatus {
    /// Sorted.
    std::vector<std::string> tracked_names;
    NameSet dirty_names;
    NameSet deleted_names;
};

class RepositoryReader {
public:
    RepositoryReader(Pass& pass, const TrackedRepository& previous)
        : m_pass(pass), m_previous(previous), m_current{.tree = {.path = previous.tree.path}} {}

    /// Reads nothing from a directory that is not a work tree, so all of its files are unsaved.
    void read_repository() {
        const std::string& root = m_current.tree.path;
        m_current.watched_paths = {root + "/.git", root + "/.git/HEAD"};
        if (!kit::is_work_tree(root)) {
            stamp_repository();
            return;
        }
        const kit::Git git =
            get_value_or_throw(kit::Git::open_other_repository(root, m_pass.deadline));
        if (git.get_work_tree() != root) {
            stamp_repository();
            return;
        }
        m_current.watched_paths = list_watched_paths(git);
        stamp_repository();
        kit::GitJob status_job =
            git.start_status_query({.untracked = kit::GitStatusQuery::UntrackedMode::none});
        kit::GitJob index_job = git.start_command({"ls-files", "-v", "-z"});
        read_refs_and_stashes(git);
        const std::string status_text = get_value_or_throw(status_job.wait_for_output());
        const kit::GitStatus status = kit::parse_git_status(status_text);
        record_head(status_text, status);
        record_index(get_value_or_throw(index_job.wait_for_output()));
        record_status(git, status);
        m_current.is_readable = true;
    }

    /// After a failure that would recur, stops git from being asked until the repository changes.
    void discard_results() {
        m_status = {};
        m_current = {.tree = {.path = m_current.tree.path},
                     .watched_paths = m_current.watched_paths};
        m_current.watched_paths.push_back(m_current.tree.path + "/.git/config");
        stamp_repository();
    }

    TrackedRepository& get_repository() { return m_current; }
    const WorkTreeStatus& get_status() const { return m_status; }

private:
    void stamp_repository() {
        // Waiting for the next clock tick is cheaper than asking git again at the next event.
        constexpr int k_max_wait_milliseconds = 12;
        const std::chrono::nanoseconds file_time = m_pass.file_time;
        for (int attempt = 0; attempt < k_max_wait_milliseconds; ++attempt) {
            m_pass.file_time = platform::get_file_clock_time();
            m_current.stamp = read_combined_stamp(m_pass, m_current.watched_paths);
            if (m_current.stamp != 0) {
                break;
            }
            poll(nullptr, 0, 1);
        }
        m_pass.file_time = file_time;
    }

    void read_refs_and_stashes(const kit::Git& git) {
        RefMap refs = get_value_or_throw(read_refs(git));
        if (refs.contains("refs/stash")) {
            m_current.stashes = get_value_or_throw(read_stashes(git));
        }
        for (auto& [name, ref] : refs) {
            if (name.starts_with("refs/heads/") || name.starts_with("refs/tags/")) {
                m_current.refs.push_back(std::move(ref));
            }
        }
    }

    void record_head(std::string_view status_text, const kit::GitStatus& status) {
        constexpr std::string_view k_prefix = "# branch.oid ";
        const std::string_view line = kit::take_field(status_text);
        if (line.starts_with(k_prefix) && !line.ends_with(')')) {
            m_current.tree.head_commit = line.substr(k_prefix.size());
            if (status.branch.empty()) {
                m_current.refs.insert(m_current.refs.begin(),
                                      {.name = "HEAD", .object = m_current.tree.head_commit});
            }
        }
    }

    void record_index(std::string_view listing) {
        for (const std::string_view line : kit::split(listing, '\0')) {
            m_status.tracked_names.emplace_back(line.substr(2));
            // Git does not detect edits to assume-unchanged and skip-worktree files.
            if (line.front() != 'H') {
                m_status.dirty_names.emplace(line.substr(2));
            }
        }
        std::ranges::sort(m_status.tracked_names);
    }

    void record_status(const kit::Git& git, const kit::GitStatus& status) {
        std::vector<std::string> staged_names;
        for (const kit::GitStatusEntry& entry : status.entries) {
            m_status.dirty_names.insert(entry.path);
            if (!entry.submodule && (entry.staged == 'D' || entry.unstaged == 'D')) {
                m_status.deleted_names.insert(entry.path);
            }
            if (entry.staged != '.' || entry.unstaged == 'A') {
                staged_names.push_back(entry.path);
            }
        }
        for (kit::FilteredFile& file :
             get_value_or_throw(kit::find_filtered_files(git, {}, status.entries))) {
            if (file.differs) {
                m_status.dirty_names.insert(std::move(file.path));
            }
        }
        RepositoryTree& tree = m_current.tree;
        tree.staged = get_value_or_throw(read_staged_files(git, staged_names));
        if (kit::pack(tree.staged) == kit::pack(m_previous.tree.staged)) {
            tree.pack = m_previous.tree.pack;
        } else if (const auto pack = pack_objects(
                       git, {.saved = {.staged = tree.staged}, .retained_commits = {}});
                   pack && pack->size() <= m_pass.state.settings.max_file_bytes) {
            // Without a pack, the blobs stay in the object database until git prunes them.
            tree.pack = m_pass.get_store().write_content(*pack).value_or("");
        }
    }

    Pass& m_pass;
    const TrackedRepository& m_previous;
    TrackedRepository m_current;
    WorkTreeStatus m_status;
};

void apply_file_status(Pass& pass, const std::string& path, bool is_tracked, bool is_clean) {
    FileEntry& entry = pass.manifest.edit_file(path);
    FileVersion& version = entry.version;
    const auto change = pass.changes.find(path);
    const bool is_changed = change != pass.changes.end();
    version.is_tracked = is_tracked;
    if (is_clean) {
        if (!is_changed) {
            pass.retain_version(path, version);
        }
        version.is_clean = true;
        version.author = version.content_author = Author::none;
        if (entry.stamp != 0) {
            version = {.state = FileState::committed, .is_tracked = true, .mode = version.mode};
        }
    } else if (is_changed) {
        change->second.is_dirty = true;
    } else if (version.state == FileState::committed || version.is_clean) {
        // As after `git reset --soft`: the same bytes, but no longer committed.
        const auto status = kit::get_link_status(path);
        version = {.state = FileState::pending,
                   .author = Author::user,
                   .content_author = Author::user,
                   .is_tracked = is_tracked,
                   .mode = status ? status->st_mode : mode_t{S_IFREG},
                   .size = status ? static_cast<std::uint64_t>(status->st_size) : 0};
        pass.state.has_pending_files = true;
    }
}

/// Makes the next walk classify `path` again if it was skipped although git now tracks it.
void reconsider_skipped_entry(Pass& pass, const std::string& path, const PackedEntry& entry) {
    const kit::DirectoryContext versioned{.directory_class = kit::DirectoryClass::versioned};
    if (versioned.classify_file(entry.get_name()) != kit::FileClass::regenerable &&
        !kit::is_regenerable_directory(entry.get_name(), {}, versioned.directory_class)) {
        pass.manifest.edit_file(path) = {};
        pass.manifest.edit_directory(kit::get_parent_path(path)).header.stamp = 0;
    }
}

void apply_work_tree_status(Pass& pass, const TrackedRepository& repository,
                            const WorkTreeStatus& status) {
    const std::string& root = repository.tree.path;
    const std::vector<std::string>& tracked = status.tracked_names;
    for (const DirectoryRecord& record : pass.manifest.list_records()) {
        if (!record.is_in_walk() || pass.find_repository(record.path) != &repository) {
            continue;
        }
        record.visit_entries([&](const PackedEntry& entry) {
            const std::string path = kit::join_path(record.path, entry.get_name());
            const std::string_view name = kit::relative_to(path, root);
            const bool is_tracked = std::ranges::binary_search(tracked, name);
            const bool is_clean = is_tracked && !status.dirty_names.contains(name);
            if (entry.state == FileState::skipped) {
                const std::string prefix = kit::concat(name, '/');
                const auto next = std::ranges::lower_bound(tracked, prefix);
                if (is_tracked || (next != tracked.end() && next->starts_with(prefix))) {
                    reconsider_skipped_entry(pass, path, entry);
                }
            } else if (entry.state > FileState::committed ||
                       (entry.state == FileState::committed && !is_clean)) {
                apply_file_status(pass, path, is_tracked, is_clean);
            }
        });
    }
    std::vector<std::string>& deleted = pass.state.deleted_paths;
    std::erase_if(deleted, [&](const std::string& path) {
        return pass.find_repository(path) == &repository;
    });
    for (const std::string& name : status.deleted_names) {
        // `git rm --cached` leaves the file.
        if (std::string path = kit::join_path(root, name);
            kit::is_directory(path) || !kit::get_link_status(path)) {
            deleted.push_back(std::move(path));
        }
    }
    std::ranges::sort(deleted);
}

void refresh_repository(Pass& pass, TrackedRepository& repository) {
    RepositoryReader reader(pass, repository);
    try {
        reader.read_repository();
    } catch (const std::runtime_error& error) {
        if (pass.is_past_deadline()) {
            pass.is_complete = false;
            return;
        }
        pass.add_problem(kit::concat("checkpoints do not cover the index and refs of ",
                                     repository.tree.path, ": ", error.what()));
        reader.discard_results();
    }
    apply_work_tree_status(pass, repository, reader.get_status());
    if (repository.tree.pack != reader.get_repository().tree.pack) {
        pass.retain_version(
            repository.tree.path + "/.git/index",
            {.state = FileState::saved, .mode = S_IFREG, .content = repository.tree.pack});
    }
    pass.repository_changes.push_back({.before = repository, .after = reader.get_repository()});
    repository = std::move(reader.get_repository());
}

} // namespace

bool has_changed_repository(Pass& pass) {
    return std::ranges::any_of(pass.state.repositories, [&](const TrackedRepository& repository) {
        return is_repository_changed(pass, repository);
    });
}

void refresh_repositories(Pass& pass) {
    std::vector<TrackedRepository>& repositories = pass.state.repositories;
    // Innermost first, so that the files of a repository that is gone pass to the enclosing one.
    for (std::size_t index = repositories.size(); index-- > 0;) {
        if (!is_repository_changed(pass, repositories[index])) {
            continue;
        }
        repositories[index].stamp = 0;
        if (!pass.is_complete) {
            continue;
        }
        refresh_repository(pass, repositories[index]);
        const std::string root = repositories[index].tree.path;
        const auto header = pass.manifest.find_directory(root);
        if (!kit::get_link_status(root + "/.git") || !header ||
            header->state == DirectoryState::detached) {
            repositories.erase(repositories.begin() + static_cast<std::ptrdiff_t>(index));
        }
    }
}

void update_deleted_paths(Pass& pass) {
    std::vector<std::string>& deleted = pass.state.deleted_paths;
    std::vector<std::string> added;
    for (auto& [path, change] : pass.changes) {
        const bool was_deleted = std::ranges::binary_search(deleted, path);
        FileVersion& version = pass.manifest.edit_file(path).version;
        if (version.is_file() && was_deleted && !change.before.is_file()) {
            version.is_tracked = change.before.is_tracked = true;
        } else if (!version.is_file() && change.before.is_tracked && !was_deleted) {
            added.push_back(path);
        }
    }
    std::erase_if(deleted, [&](const std::string& path) {
        return pass.changes.contains(path) && pass.manifest.edit_file(path).version.is_file();
    });
    if (!added.empty()) {
        deleted.append_range(added);
        std::ranges::sort(deleted);
    }
}

} // namespace gatehouse::snapshot
