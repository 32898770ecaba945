// Predicts the files of a commit, after the commands that come before it in the call.
#pragma once

#include <gatehouse/kit/git.hpp>
#include <gatehouse/plugin.hpp>

#include <map>

namespace gatehouse::secrets {

struct PendingFile {
    /// The command at which git takes the file from the work tree. Unset for a staged version.
    sdk::Index staged_by{};
    /// The object id of the staged version.
    std::string staged_object{};
    bool is_included = false;
    bool is_tracked = false;
    /// The work tree now has the staged version.
    bool is_in_work_tree = false;
    /// `git add -f` adds it even if it is ignored.
    bool is_forced = false;
};

/// Its functions throw std::runtime_error if git fails.
class PendingCommit {
public:
    /// Returns nullopt if the repository of the command at `command_index` is unknown or absent.
    static std::optional<PendingCommit> predict_commit(const sdk::Call& call,
                                                       std::uint32_t command_index);

    /// Returns the new and changed files, by absolute path.
    const std::map<std::string, PendingFile>& get_files() const { return m_files; }
    /// Returns the text that would be committed at `path`, which is empty for a removed file or a
    /// link. Fails if it is too large or unreadable.
    kit::Result<std::string> read_text(const std::string& path) const;

    // These run git, so they are for a file that has a secret.

    /// Returns false if git would ignore the file at `path`, or store a filter's output for it.
    bool is_text_committed(const std::string& path) const;
    /// Returns the versions of `path` in the commit's parents, and the files that it removes, of
    /// which `path` may be a new name.
    std::string read_parent_texts(const std::string& path) const;

private:
    PendingCommit(const sdk::Call& call, std::uint32_t command_index, kit::Git git,
                  std::string work_tree);

    void list_repository_files(bool lists_untracked);
    void list_directory_files();
    void list_written_files();
    void list_ignored_files(const sdk::GitChange& change, std::string_view directory);
    void apply_change(std::uint32_t command_index, const sdk::GitChange& change);
    void read_staged_objects();
    bool is_ignored(const std::string& path) const;

    const sdk::Call* m_call;
    std::uint32_t m_command_index;
    /// Runs in `m_work_tree`.
    kit::Git m_git;
    std::string m_work_tree;
    std::map<std::string, PendingFile> m_files;
    std::vector<std::string> m_removed_paths;
    std::map<std::string, std::string> m_staged_texts;
    /// The script changes files before the commit.
    bool m_has_effects = false;
};

} // namespace gatehouse::secrets
