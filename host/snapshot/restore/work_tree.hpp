// Updates the index and the tracked files of one work tree. Failures throw std::runtime_error.
#pragma once

#include "snapshot/store/store.hpp"

#include <gatehouse/kit/git.hpp>

#include <span>

namespace gatehouse::snapshot {

class WorkTree {
public:
    /// `store` provides temporary directories.
    WorkTree(const std::string& directory, SnapshotStore& store);

    /// Sets the index entries of `files`, keeping their skip-worktree and assume-unchanged flags.
    void write_index(std::span<const StagedFile> files) const;

    /// Takes the index and the files from commit `from` to commit `to`, except for edited files and
    /// the paths in `snapshot`. After a failure or interruption, a second call completes the work.
    void switch_commit(const std::string& from, const std::string& to,
                       const Snapshot& snapshot) const;

private:
    using FileNameSet = std::set<std::string, std::less<>>;

    struct IndexFlags {
        FileNameSet skip_worktree;
        FileNameSet assume_unchanged;
    };

    std::string get_path(std::string_view name) const;
    /// Returns the flags that `files` have, or that a sparse checkout would give the new ones.
    IndexFlags read_flags(std::span<const StagedFile> files) const;
    FileNameSet find_names_outside_sparse_checkout(std::span<const StagedFile> files) const;
    void write_entries(std::span<const StagedFile> files, const IndexFlags& flags) const;
    void add_intent_to_add_entries(std::span<const StagedFile> files) const;
    /// Checks `names` of `commit` out into a temporary directory, and returns its path.
    std::string export_files(const std::string& commit, const FileNameSet& names) const;
    void install_file(const std::string& source, std::string_view name, bool is_tracked) const;

    SnapshotStore& m_store;
    kit::Git m_git;
    /// The same repository, for its settings.
    kit::Git m_repository;
};

} // namespace gatehouse::snapshot
