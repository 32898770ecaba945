// Read-only repository queries. Each throws `MeasurementError` if git fails.
// Results are cached, so that a loop over files does not start git for each one.
#pragma once

#include "listing_cache.hpp"

#include <gatehouse/kit/git_invocation.hpp>

#include <map>
#include <memory>
#include <ranges>

namespace gatehouse::git {

using kit::GitInvocation;
using kit::k_root_pathspec;
using StringList = std::vector<std::string>;

inline constexpr std::string_view k_head = "HEAD";
inline constexpr std::string_view k_branch_prefix = "refs/heads/";
inline constexpr std::string_view k_tag_prefix = "refs/tags/";
/// A pathspec for the whole work tree.

/// Thrown to abort the measurement of one command.
struct MeasurementError {
    std::string cause;
    /// The repository does not exist, so no work can be lost.
    bool is_repository_missing = false;
};

template <class T> T unwrap_or_throw(kit::Result<T> result) {
    if (!result) {
        throw MeasurementError{std::move(result.error().message)};
    }
    return std::move(*result);
}

struct Worktree {
    std::string path{};
    std::string commit{};
    /// Empty if the work tree's HEAD is detached.
    std::string branch{};
    /// The work tree's directory no longer exists.
    bool is_prunable = false;
};

struct IndexEntry {
    std::string path;
    kit::GitBlob blob;
};

class Repository {
public:
    explicit Repository(kit::Git get_git) : m_git(std::move(get_git)) {}

    /// Returns the same work tree as seen from `directory`. The two share their cache.
    Repository with_directory(std::string directory) const;

    const kit::Git& get_git() const { return m_git; }
    /// Returns the work tree root, or the git directory if the repository is bare.
    const std::string& get_root() const;
    /// `path` is relative to the work tree root, like all paths that this class returns.
    std::string make_absolute_path(std::string_view path) const;
    /// Returns the path of git's state file `name`, such as rebase-merge, for this work tree.
    std::string get_state_path(std::string_view name) const;
    /// `name` is a state file, or a root ref such as REVERT_HEAD, which may be in a reftable.
    bool has_state_file(std::string_view name) const;

    std::string run_git(const StringList& arguments, std::string_view input = {}) const;
    /// Starts `arguments` on `pathspecs`. The output must have `format`.
    PendingListing start_listing(ListingFormat format, const StringList& arguments,
                                 const StringList& pathspecs) const;
    /// The output is for `kit::parse_git_status`.
    PendingListing start_status(const StringList& pathspecs,
                                kit::GitStatusQuery::UntrackedMode untracked) const;
    /// Returns the object ID for each of `names`, or an empty string for a name that does not
    /// resolve.
    StringList resolve_objects(const StringList& names) const;
    std::string resolve_commit(std::string_view revision) const;
    /// Returns the blob ID for each of `paths`, or an empty string for one that is not a regular
    /// file.
    StringList hash_files(const StringList& paths) const;
    std::vector<IndexEntry> list_tracked_files(const StringList& pathspecs) const;
    /// Returns the checked-out submodules that match `pathspecs`.
    std::vector<IndexEntry> list_submodules(const StringList& pathspecs) const;
    /// Returns the tracked files that match `pathspecs` and differ from HEAD.
    std::vector<kit::GitStatusEntry> list_changes(const StringList& pathspecs) const;

    /// Returns the full ref name of the current branch, or "HEAD" if it is detached.
    const std::string& get_head_ref() const;
    /// Returns the object ID of each ref by name, excluding symbolic refs.
    const std::map<std::string, std::string, std::less<>>& get_refs() const;
    const std::vector<Worktree>& get_worktrees() const;

private:
    struct QueryCache {
        std::optional<std::string> get_head_ref;
        std::optional<std::map<std::string, std::string, std::less<>>> get_refs;
        std::optional<std::vector<Worktree>> get_worktrees;
        /// By directory, arguments and input.
        std::map<std::string, std::string> outputs;
        /// By name. The value is empty if there is no such object.
        std::map<std::string, std::string> resolve_objects;
        std::size_t object_query_count = 0;
        ListingCache listings;
    };

    /// Returns the result of `resolve_objects` for `name`, if that is known without starting git.
    std::optional<std::string> find_cached_object(const std::string& name) const;
    /// False only if the list of refs proves that `name` is not a revision.
    bool may_be_revision(std::string_view name) const;

    kit::Git m_git;
    std::shared_ptr<QueryCache> m_cache = std::make_shared<QueryCache>();
};

/// Returns a key that is equal for two locations only if the locations are equal.
std::string make_location_key(const kit::GitLocation& location);
/// Returns pathspecs for the root-relative `paths`. Git's matching is quadratic, so a long list is
/// replaced with `k_root_pathspec`.
StringList make_root_pathspecs(const StringList& paths);
/// Returns input for `rev-list --stdin`. Empty object IDs are skipped.
std::string format_revision_range(const StringList& included, const StringList& excluded);
/// Returns `arguments` followed by `--` and `pathspecs`.
StringList append_pathspecs(StringList arguments, const StringList& pathspecs);

} // namespace gatehouse::git
