// Measures git's primitive destructive operations. Each adds what it would destroy to
// `context.loss`.
#pragma once

#include "command_context.hpp"

#include <gatehouse/sdk/effects.hpp>

#include <set>

namespace gatehouse::git {

// ---- Tracked files ----

/// An operation that replaces files with their versions in `source`, regardless of their content.
struct OverwriteRequest {
    /// A tree or commit. Empty for the index.
    std::string source{};
    StringList pathspecs{std::string(k_root_pathspec)};
    bool updates_index = false;
    bool updates_work_tree = false;
    /// Files that are not in `source` are not modified.
    bool is_overlay = false;
    /// The source is an empty tree, so all matching files are removed.
    bool removes_files = false;
    /// Files with no staged change or conflict are not modified, as with `reset --merge`.
    bool preserves_unstaged = false;
    bool includes_submodules = false;
};

void measure_overwrite(GitCommandContext& context, const OverwriteRequest& request);
/// Measures each submodule that `request` resets to its recorded commit.
void measure_submodule_overwrites(GitCommandContext& context, const OverwriteRequest& request);
/// Measures a forced checkout of `commit` in the submodule that is the repository of `context`.
void measure_submodule_reset(GitCommandContext& context, std::string_view commit,
                             bool is_recursive);
/// Returns the `paths` that contain only lines from HEAD and from the patch at which `git am`
/// stopped.
std::set<std::string> find_files_written_by_am(const Repository& repo, const StringList& paths);

/// Marks as expendable each lost file that one of `operands` names, if the session's calls made all
/// of its unsaved changes.
void mark_session_edits(GitCommandContext& context, WordSpan operands);

// ---- Untracked files ----

/// Measures deleting the untracked or ignored `paths`, which are relative to the work tree root.
void measure_untracked_deletion(GitCommandContext& context, const StringList& paths);
/// Returns the ignored, non-regenerable files that checking out `tree` would change.
StringList find_conflicting_ignored_files(const GitCommandContext& context,
                                          const std::string& tree);
/// Measures removing the submodule or work tree at `directory`. Git refuses to remove unsaved work
/// unless `is_forced`, but always removes ignored files. Returns true if git would remove it.
bool measure_checkout_removal(GitCommandContext& context, const std::string& directory,
                              bool is_forced);
/// Adds an uncertainty if a prior command writes in `directory` or changes git's ignore rules.
void add_uncertainty_for_prior_writes(GitCommandContext& context, std::string_view directory);

// ---- Any files ----

// ---- Commits ----

/// The predicted state of the refs after the prior commands.
class SimulatedRefs {
public:
    struct RefState {
        std::string object{};
        /// False if the ref may have been deleted, or may not have been created.
        bool retains_commits = true;
        /// The source text of a prior command that commits to the ref.
        std::string_view committing_command{};
    };

    explicit SimulatedRefs(const GitCommandContext& context);

    /// The key of a detached HEAD is "HEAD" for the current work tree, or the path of another work
    /// tree.
    const std::map<std::string, RefState, std::less<>>& get_refs() const { return m_refs; }
    /// Returns the full ref name of the current branch, or "HEAD" if it is detached.
    const std::string& get_head_ref() const { return m_head; }
    /// Returns the commits that prior commands are guaranteed to have pushed.
    const StringList& get_pushed_commits() const { return m_pushed_commits; }
    /// Returns the tips that remain reachable after `removed_refs` are deleted.
    StringList list_retained_tips(const std::set<std::string_view>& removed_refs) const;
    /// Returns the commit ID of `revision`, or an empty string if it does not exist.
    std::string resolve_commit(std::string_view revision) const;

private:
    void apply_prior_command(const PriorCommand& step);
    /// Records the revisions that `state_change` merges or pushes, which remain reachable.
    void record_merges_and_pushes(const GitStateChange& state_change);

    Repository* m_repo;
    std::map<std::string, RefState, std::less<>> m_refs;
    std::string m_head;
    StringList m_pushed_commits;
};

/// A ref update that replaces `old_tips` with `new_tips`.
struct ReachabilityChange {
    StringList old_tips{}, new_tips{};
    /// Other tips that keep commits reachable.
    StringList retained_tips{};
    WorkLoss::Kind kind = WorkLoss::Kind::commit;
    /// Also lists the dropped commits that are reachable from `retained_tips`.
    bool lists_recoverable = false;
    /// The old tips of deleted branches. Their commits are expendable after a squash or rebase
    /// merge.
    StringList deleted_tips{};
};

/// Returns the commits that `change` makes unreachable.
StringList measure_dropped_commits(GitCommandContext& context, const ReachabilityChange& change);
/// Measures deleting or moving local refs. In `edits`, the name "HEAD" means the current branch.
void measure_ref_edits(GitCommandContext& context, const std::vector<RefEdit>& edits,
                       bool lists_recoverable = false);
/// Measures the loss of `commits`, which no ref points to. `excluded_ref` is a HEAD that no longer
/// keeps them reachable.
void measure_orphaned_commits(GitCommandContext& context, const StringList& commits,
                              std::string_view excluded_ref = {},
                              const StringList& extra_tips = {});
bool may_be_detached(const GitCommandContext& context);
/// Measures moving HEAD to `revision`, which can orphan commits if HEAD is detached.
void measure_head_move(GitCommandContext& context, std::string_view revision);

} // namespace gatehouse::git
