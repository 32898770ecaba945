// Measures what git could not restore if a path were removed or overwritten.
#pragma once

#include <gatehouse/kit/file_classifier.hpp>
#include <gatehouse/kit/git.hpp>

#include <map>

namespace gatehouse::kit {

struct LostFile {
    enum class Kind : std::uint8_t {
        /// A whole `.git` directory.
        repository,
        /// A path inside a `.git` directory.
        git_data,
        edited,
        /// Ignored: a key, local settings or a database.
        irreplaceable,
        /// Ignored, and of no known kind.
        unclassified,
        untracked,
        /// In no repository.
        unversioned
    };

    Kind kind = Kind::untracked;
    std::string path{};
    std::string detail{};
    /// Set for an unclassified file.
    std::uint64_t byte_count = 0;
    /// Edited, though `git status` may not say so: it is filtered or marked `assume-unchanged`.
    bool is_hidden = false;
    /// In a repository that is removed entirely.
    bool is_nested = false;
    /// In a repository with no remote in a temporary or ignored directory, such as a test fixture.
    bool is_in_temporary_repository = false;
};

/// The files at one path, grouped by whether they can be restored.
struct PathLoss {
    std::vector<LostFile> losses{};
    /// Tracked files that git can restore.
    std::vector<std::string> recoverable{};
    /// The topmost paths that need not be saved.
    std::vector<std::string> disposable{};
    /// The root of the work tree that contains the path, if any.
    std::string repository{};
    bool ignored = false;
    /// Why the lists are incomplete. Empty if they are complete.
    std::string failure{};

    template <class Predicate> void drop_losses_if(Predicate predicate) {
        std::erase_if(losses, [&](const LostFile& loss) {
            const bool is_dropped = predicate(loss);
            if (is_dropped) {
                disposable.push_back(loss.path);
            }
            return is_dropped;
        });
    }
};

/// All paths are absolute, with no symbolic link before the last component.
class LossAnalyzer {
public:
    struct Options {
        Deadline deadline;
        std::string home;
        /// The index may not keep its staged versions, so they count as lost.
        bool index_changes = false;
    };

    explicit LossAnalyzer(Options options) : m_options(std::move(options)) {}

    /// Measures the work tree of `git` with its options and environment, instead of discovering
    /// the repository. Call it before `register_path`.
    void register_repository(const Git& git);
    /// Register every path before measuring any, so that git runs once for each repository.
    void register_path(std::string_view path);
    /// A directory counts only if `recursive`.
    PathLoss measure_path(const std::string& path, bool recursive);
    /// Measures all the files of the work tree of `git`, but not its history.
    PathLoss measure_work_tree(const Git& git);
    /// Whether `path` is in no repository, and where any file may be removed without a save.
    bool is_unprotected(std::string_view path);

private:
    enum class State : std::uint8_t {
        clean,
        staged,
        edited,
        hidden_edit,
        untracked,
        ignored,
        submodule
    };
    template <class Value> using PathMap = std::map<std::string, Value, std::less<>>;

    struct WorkTree {
        std::string root;
        Git git;
        bool detached = false;
        /// The contents of an ignored directory or of another repository are not listed.
        PathMap<State> states{};
    };

    const std::string& find_work_tree_root(std::string_view path);
    static Result<WorkTree> read_work_tree(const std::string& root, const Result<Git>& git,
                                           std::span<const std::string> paths);
    std::optional<WorkTree> read_ignored_work_tree(const std::string& root,
                                                   std::span<const std::string> paths) const;
    const Result<WorkTree>& load_work_tree(const std::string& root);
    bool is_temporary_or_cache_path(std::string_view path) const;
    bool is_disposable_repository(const std::string& root);

    /// These three return the context of `directory` for a file in no repository, for an untracked
    /// file and for an ignored file.
    DirectoryContext read_unversioned_context(std::string_view directory);
    DirectoryContext read_versioned_context(const WorkTree& tree, std::string_view directory);
    DirectoryContext read_ignored_context(const WorkTree& tree, std::string_view directory);
    DirectoryContext read_unversioned_parent_context(std::string_view path);

    void measure_work_tree_path(const WorkTree& tree, const std::string& path, PathLoss& result);
    void measure_entry(const WorkTree& tree, const std::string& path, State state,
                       PathLoss& result);
    void measure_git_data(const std::string& path, const std::string& root, PathLoss& result);
    void measure_repository(const std::string& root, bool disposable, PathLoss& result);
    void search_path(const std::string& path, mode_t type, DirectoryContext parent,
                     PathLoss& result);

    Options m_options;
    PathMap<Git> m_registered_repositories;
    /// Keyed by work tree root.
    PathMap<std::vector<std::string>> m_registered_paths;
    /// The root of the work tree that contains each directory. Empty for none.
    PathMap<std::string> m_work_tree_roots;
    PathMap<Result<WorkTree>> m_work_trees;
    PathMap<DirectoryContext> m_unversioned_contexts;
    PathMap<DirectoryContext> m_versioned_contexts;
    PathMap<DirectoryContext> m_ignored_contexts;
};

} // namespace gatehouse::kit
