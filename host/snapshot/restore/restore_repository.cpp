#include "snapshot/restore/atomic_write.hpp"
#include "snapshot/restore/restore.hpp"
#include "snapshot/restore/work_tree.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <stdexcept>

namespace gatehouse::snapshot {
namespace {

using StakeKind = sdk::Stake::Kind;

constexpr std::string_view k_branch_prefix = "refs/heads/";

/// A ref whose current value differs from the saved one.
struct RefChange {
    SavedRef to;
    /// The current object id. Empty if the ref was deleted.
    std::string from;
};

class RepositoryRestorer {
public:
    RepositoryRestorer(const SavedRepository& saved, RepositoryState& state)
        : m_saved(saved), m_state(state), m_git(open_git(saved.path)),
          m_work_tree(state.get_repository().get_work_tree()) {}

    void add_to_preview(RestorePreview& preview) const {
        for (const auto& [to, from] : find_ref_changes()) {
            const std::size_t prefix_length =
                to.name.starts_with(k_branch_prefix) ? k_branch_prefix.size() : 0;
            preview.changes.push_back(
                {kit::concat(prefix_length == 0 ? "" : "branch ", to.name.substr(prefix_length),
                             " at ", to.object.substr(0, 7)),
                 !from.empty()});
        }
        for (const auto& [file, has_conflict] : find_index_changes()) {
            preview.changes.push_back({"the staged version of " + file.name, has_conflict});
        }
        for (const SavedStash& stash : find_dropped_stashes(get_current_stashes())) {
            preview.changes.push_back({"stash " + stash.message});
        }
        if (!has_objects(kit::join(m_saved.objects, "\n"))) {
            preview.changes.push_back({"the staged files and commits of a linked work tree"});
        }
        preview_remote_refs(preview);
    }

    std::vector<sdk::Stake> find_conflicts() const {
        std::vector<sdk::Stake> stakes;
        for (const RefChange& change : find_ref_changes()) {
            if (!change.from.empty()) {
                add_ref_conflicts(change, stakes);
            }
        }
        for (const auto& [file, has_conflict] : find_index_changes()) {
            if (has_conflict) {
                stakes.push_back({StakeKind::staged, m_saved.path, file.name});
            }
        }
        return stakes;
    }

    /// Returns whether git has `objects`, one on each line, and everything reachable from them.
    bool has_objects(const std::string& objects) const {
        if (objects.empty()) {
            return true;
        }
        // With --missing, the rev-list of newer gits ignores a missing starting point.
        const auto types = m_git.run_command({"cat-file", "--batch-check=%(objecttype)"}, objects);
        return types && !types->contains(" missing") &&
               m_git.run_command({"rev-list", "--objects", "--quiet", "--missing=allow-promisor",
                                  "--stdin", "--not", "--all"},
                                 objects);
    }

    void unpack_objects(const SnapshotStore& store) const {
        std::string pack;
        const auto read = store.read_content(m_saved.pack, [&](std::string_view chunk) {
            pack += chunk;
            return kit::Result<>{};
        });
        // With a corrupt pack, this is reached only if git still has the objects.
        if (read && !pack.empty()) {
            const DeferredSignals deferred_signals;
            unwrap_result(m_git.run_command({"unpack-objects", "-q"}, pack));
        }
        require_objects(kit::join(m_saved.objects, "\n"));
    }

    void restore_refs(SnapshotStore& store, const Snapshot& snapshot) const {
        for (const RefChange& change : find_ref_changes()) {
            require_objects(change.to.object);
            if (const auto work_tree = find_work_tree(change)) {
                WorkTree(*work_tree, store).switch_commit(change.from, change.to.object, snapshot);
            }
            const DeferredSignals deferred_signals;
            unwrap_result(m_git.run_command({"update-ref", "--no-deref", "-m", "gatehouse undo",
                                             "--", change.to.name, change.to.object}));
            if (change.from.empty() && !change.to.upstream_name.empty()) {
                const std::string section =
                    "branch." + change.to.name.substr(k_branch_prefix.size());
                unwrap_result(m_git.run_command(
                    {"config", "--", section + ".remote", change.to.upstream_remote}));
                unwrap_result(m_git.run_command(
                    {"config", "--", section + ".merge", change.to.upstream_name}));
            }
        }
        for (const RemoteRef& ref : m_saved.remote_refs) {
            require_objects(ref.object);
        }
    }

    void restore_staged(SnapshotStore& store) const {
        std::string blobs;
        std::vector<StagedFile> files;
        for (auto& [file, has_conflict] : find_index_changes()) {
            blobs += format_blob_ids(file);
            files.push_back(std::move(file));
        }
        if (!files.empty()) {
            require_objects(blobs);
            WorkTree(m_saved.path, store).write_index(files);
        }
    }

    /// Restores each stash entry at its saved index. Git only pushes onto the top, so newer entries
    /// are stored again before their old copies are dropped, and no entry is ever missing.
    void restore_stashes() const {
        if (m_saved.stashes.empty()) {
            return;
        }
        const DeferredSignals deferred_signals;
        const std::vector<SavedStash> before = get_current_stashes();
        std::vector<SavedStash> after = before;
        std::size_t unchanged_count = before.size();
        for (const SavedStash& stash : find_dropped_stashes(before)) {
            require_objects(stash.object);
            const std::size_t position = std::min<std::size_t>(stash.position, after.size());
            after.insert(after.begin() + static_cast<std::ptrdiff_t>(position), stash);
            unchanged_count = std::min(unchanged_count, position);
        }
        for (const SavedStash& stash : std::span(after).subspan(unchanged_count)) {
            unwrap_result(
                m_git.run_command({"stash", "store", "--message=" + stash.message, stash.object}));
        }
        const std::size_t added_count = unwrap_result(read_stashes(m_git)).size() - before.size();
        for (std::size_t index = unchanged_count; index < before.size(); ++index) {
            unwrap_result(m_git.run_command(
                {"reflog", "delete", "--rewrite", kit::concat("refs/stash@{", added_count, "}")}));
        }
    }

    void refresh_index() const {
        if (!m_work_tree.empty()) {
            const DeferredSignals deferred_signals;
            // Plumbing commands report restored files as modified until the stat data is refreshed.
            std::ignore = m_git.run_command({"update-index", "-q", "--refresh"});
        }
    }

private:
    /// Returns the work tree that has the ref of `change` checked out, if one exists.
    std::optional<std::string> find_work_tree(const RefChange& change) const {
        if (change.from.empty()) {
            return std::nullopt;
        }
        std::string directory = m_work_tree;
        if (change.to.name != "HEAD") {
            directory = kit::trim(unwrap_result(
                m_git.run_command({"for-each-ref", "--format=%(worktreepath)", change.to.name})));
        }
        const bool exists = !directory.empty() && kit::get_link_status(directory + "/.git");
        return exists ? std::optional(directory) : std::nullopt;
    }

    void require_objects(const std::string& objects) const {
        if (!has_objects(objects)) {
            throw std::runtime_error("git has pruned commits or files that this needs; if a later "
                                     "command dropped them, undo that one first");
        }
    }

    std::vector<RefChange> find_ref_changes() const {
        std::vector<RefChange> found;
        for (const SavedRef& ref : m_saved.refs) {
            RefChange change{.to = ref, .from = {}};
            const RefMap& refs = m_state.get_refs();
            if (ref.name == "HEAD") {
                change.from = m_state.get_head();
            } else if (const auto current = refs.find(ref.name); current != refs.end()) {
                change.from = current->second.object;
            }
            if (change.from != ref.object) {
                found.push_back(std::move(change));
            }
        }
        return found;
    }

    /// Returns the files whose index entries differ from the saved ones, each with whether it is in
    /// the index.
    std::vector<std::pair<StagedFile, bool>> find_index_changes() const {
        std::vector<std::pair<StagedFile, bool>> found;
        for (const StagedFile& file : m_saved.staged) {
            const IndexEntryMap& index = m_state.get_index();
            const auto entry = index.find(file.name);
            const bool exists = entry != index.end();
            if (exists ? entry->second != file.versions : !file.versions.empty()) {
                found.emplace_back(file, exists);
            }
        }
        return found;
    }

    std::vector<SavedStash> get_current_stashes() const {
        return m_saved.stashes.empty() ? m_saved.stashes : m_state.get_stashes();
    }

    std::vector<SavedStash>
    find_dropped_stashes(const std::vector<SavedStash>& current_stashes) const {
        std::vector<SavedStash> found = m_saved.stashes;
        std::erase_if(found, [&](const SavedStash& stash) {
            return std::ranges::contains(current_stashes, stash.object, &SavedStash::object);
        });
        return found;
    }

    void add_ref_conflicts(const RefChange& change, std::vector<sdk::Stake>& stakes) const {
        const std::string range = has_objects(change.to.object) ? change.to.object + ".." : "";
        stakes.push_back({StakeKind::ref, m_saved.path, change.to.name, range + change.from});
        // Git does not detect edits to assume-unchanged files.
        if (const auto work_tree = find_work_tree(change)) {
            const std::string listing =
                unwrap_result(open_git(*work_tree).run_command({"ls-files", "-v", "-z"}));
            for (const std::string_view line : kit::split(listing, '\0')) {
                const std::string path = kit::join_path(*work_tree, line.substr(2));
                if (line[0] != 'H' && kit::get_link_status(path) && !kit::is_directory(path)) {
                    stakes.push_back({StakeKind::path, path});
                }
            }
        }
    }

    void preview_remote_refs(RestorePreview& preview) const {
        for (const RemoteRef& ref : m_saved.remote_refs) {
            const RefMap& refs = m_state.get_refs();
            const auto tracking_ref = refs.find(get_tracking_ref_name(ref));
            if (tracking_ref != refs.end() && tracking_ref->second.object == ref.object) {
                continue;
            }
            const std::string name =
                ref.name.starts_with("refs/") ? ref.name : kit::concat(k_branch_prefix, ref.name);
            preview.changes.push_back(
                {kit::concat("the commits that ", name, " had on ", ref.remote), true});
            preview.push_commands.push_back(
                kit::concat("git -C ", kit::quote_shell_word(m_saved.path), " push ",
                            tracking_ref == refs.end() && name.starts_with(k_branch_prefix) &&
                                    !ref.remote.contains('/')
                                ? ""
                                : "--force-with-lease ",
                            kit::quote_shell_word(ref.remote), " ",
                            kit::quote_shell_word(ref.object + ":" + name)));
        }
    }

    const SavedRepository& m_saved;
    RepositoryState& m_state;
    kit::Git m_git;
    std::string m_work_tree;
};

} // namespace

void preview_repository_restore(const SavedRepository& saved, StateCache& cache,
                                RestorePreview& preview) {
    try {
        RepositoryRestorer(saved, cache.get_repository_state(saved.path)).add_to_preview(preview);
    } catch (const std::runtime_error&) {
        preview.changes.push_back({"what git kept in " + saved.path});
    }
}

std::vector<sdk::Stake> find_repository_conflicts(const Snapshot& snapshot,
                                                  const SavedRepository& saved, StateCache& cache) {
    try {
        return RepositoryRestorer(saved, cache.get_repository_state(saved.path)).find_conflicts();
    } catch (const std::runtime_error& error) {
        const std::string git_path = saved.path + "/.git";
        if (!kit::get_link_status(git_path) ||
            std::ranges::binary_search(snapshot.paths, git_path, {}, &SavedPath::path)) {
            return {};
        }
        return {{.kind = StakeKind::unsavable,
                 .name = kit::concat(saved.path, " (", error.what(), ")")}};
    }
}

std::vector<sdk::Stake> find_missing_index_entries(const SavedRepository& saved,
                                                   StateCache& cache) {
    std::vector<sdk::Stake> stakes;
    try {
        for (const StagedFile& file : saved.staged) {
            if (!file.versions.empty() &&
                !cache.get_repository_state(saved.path).get_index().contains(file.name)) {
                stakes.push_back(
                    {.kind = sdk::Stake::Kind::staged, .path = saved.path, .name = file.name});
            }
        }
    } catch (const std::runtime_error&) {
        stakes.clear(); // The repository is itself being restored.
    }
    return stakes;
}

bool has_all_git_objects(const SavedRepository& saved, StateCache& cache) {
    try {
        return RepositoryRestorer(saved, cache.get_repository_state(saved.path))
            .has_objects(format_object_ids(saved));
    } catch (const std::runtime_error&) {
        return false;
    }
}

void restore_repository(SnapshotStore& store, const Snapshot& snapshot,
                        const SavedRepository& saved, RestoreResult& restore_result) {
    try {
        // Each part of the state is first read after the steps that change it.
        RepositoryState state(saved.path);
        const RepositoryRestorer repository(saved, state);
        repository.unpack_objects(store);
        repository.restore_refs(store, snapshot);
        repository.restore_staged(store);
        repository.restore_stashes();
        repository.refresh_index();
    } catch (const std::runtime_error& error) {
        restore_result.failures.push_back(
            kit::concat("what git kept in ", saved.path, ": ", error.what()));
    }
}

} // namespace gatehouse::snapshot
