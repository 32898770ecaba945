#include "measure/retained_changes.hpp"

#include "measure/file_changes.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <set>

namespace gatehouse::git {
namespace {

/// A merge usually follows its branch soon, so the oldest commits are searched.
constexpr std::size_t k_max_candidate_count = 1000;
constexpr std::size_t k_max_merge_base_count = 6;
/// The time that is left for the measurements that a snapshot depends on.
constexpr std::chrono::seconds k_reserved_time{2};

bool has_spare_time(const Repository& repo) {
    return std::chrono::steady_clock::now() + k_reserved_time < repo.get_git().get_deadline();
}

/// Returns whether `superset` has each item of `subset` at least as often.
template <class Item> bool contains_all(std::vector<Item> superset, std::vector<Item> subset) {
    std::ranges::sort(superset);
    std::ranges::sort(subset);
    return std::ranges::includes(superset, subset);
}

class MergeDetector {
public:
    MergeDetector(const Repository& repo, const std::string& tip, const StringList& retained_tips)
        : m_repo(&repo), m_tip(&tip), m_retained_tips(&retained_tips) {}

    StringList find_commits() && {
        list_branch_commits();
        m_paths = list_version_paths(list_file_versions(*m_repo, kit::join(m_commits, "\n")));
        if (m_paths.empty() || !list_candidates()) {
            return {};
        }
        const bool is_merged =
            std::ranges::any_of(m_bases,
                                [&](const std::string& base) { return is_squashed(base); }) ||
            is_rebased();
        return is_merged ? std::move(m_commits) : StringList{};
    }

private:
    void add_base(std::string_view commit) {
        if (m_bases.size() < k_max_merge_base_count && !std::ranges::contains(m_bases, commit)) {
            m_bases.emplace_back(commit);
        }
    }

    void list_branch_commits() {
        const std::string listing =
            m_repo->run_git({"rev-list", "--parents", "--boundary", "--ignore-missing", "--stdin"},
                            format_revision_range({*m_tip}, *m_retained_tips));
        for (std::string_view line : kit::split_lines(listing)) {
            const std::string_view commit = kit::take_field(line, ' ');
            if (commit.starts_with('-')) {
                add_base(commit.substr(1));
            } else {
                m_commits.emplace_back(commit);
                m_has_merge_commit = m_has_merge_commit || line.contains(' ');
            }
        }
    }

    /// Finds the other branches' commits that change the same files, and where they fork. Returns
    /// false if there is none.
    bool list_candidates() {
        const std::string listing =
            m_repo->run_git(append_pathspecs({"rev-list", "--no-merges", "--full-history",
                                              "--reverse", "--ignore-missing", "--stdin"},
                                             make_root_pathspecs(m_paths)),
                            format_revision_range(*m_retained_tips, {*m_tip}));
        m_candidates =
            kit::join(kit::split_lines(listing) | std::views::take(k_max_candidate_count), "\n");
        if (m_candidates.empty()) {
            return false;
        }
        m_candidate_versions.insert_range(list_file_versions(*m_repo, m_candidates));
        const std::string history = m_repo->run_git({"rev-list", "--boundary", "--stdin"},
                                                    kit::concat(m_candidates, "\n^", *m_tip, '\n'));
        for (const std::string_view line : kit::split_lines(history)) {
            if (line.starts_with('-')) {
                add_base(line.substr(1));
            }
        }
        return true;
    }

    /// Returns whether the candidates have each patch that `commits` make to `paths`.
    bool has_same_patches(std::string_view commits, const StringList& paths) const {
        const auto is_changed_by_candidate = [&](const std::string& path) {
            const auto found = m_candidate_versions.lower_bound({path, "", ""});
            return found != m_candidate_versions.end() && found->path == path;
        };
        return std::ranges::all_of(paths, is_changed_by_candidate) && has_spare_time(*m_repo) &&
               contains_all(read_commit_patches(*m_repo, m_candidates, paths),
                            read_commit_patches(*m_repo, commits, paths));
    }

    /// Each file that differs from `base` has the same content, or the same patch, in a candidate.
    bool is_squashed(const std::string& base) const {
        const std::string comparison = kit::concat(*m_tip, ' ', base);
        std::vector<FileVersion> versions = list_file_versions(*m_repo, comparison);
        if (versions.empty()) {
            return false;
        }
        std::erase_if(versions, [&](const FileVersion& version) {
            return m_candidate_versions.contains(version);
        });
        return versions.empty() || has_same_patches(comparison, list_version_paths(versions));
    }

    /// A merge commit may have changes of its own, which no patch shows.
    bool is_rebased() const {
        return !m_has_merge_commit && has_same_patches(kit::join(m_commits, "\n"), m_paths);
    }

    const Repository* m_repo;
    const std::string* m_tip;
    const StringList* m_retained_tips;
    /// The commits that only `m_tip` reaches, and the files that they change.
    StringList m_commits;
    StringList m_paths;
    bool m_has_merge_commit = false;
    /// Retained ancestors of `m_tip` against which a squash may have been taken.
    StringList m_bases;
    /// One commit on each line.
    std::string m_candidates;
    std::set<FileVersion> m_candidate_versions;
};

/// Removes each of `versions` that the work tree or HEAD has exactly.
void remove_present_versions(const Repository& repo, std::vector<FileVersion>& versions) {
    const StringList paths(std::from_range, versions | std::views::transform(&FileVersion::path));
    const StringList working_objects = repo.hash_files(paths);
    const StringList head_objects = repo.resolve_objects(sdk::abi::each(
        paths, [](const std::string& path) { return kit::concat(k_head, ':', path); }));
    std::vector<FileVersion> missing_versions;
    for (std::size_t index = 0; index < versions.size(); ++index) {
        const FileVersion& version = versions[index];
        const auto status = kit::get_link_status(repo.make_absolute_path(version.path));
        const bool is_executable = status && (status->st_mode & S_IXUSR) != 0;
        const bool has_same_mode = !status || is_executable == (version.mode == "100755");
        const bool is_in_work_tree =
            version.object.empty() ? !status : version.object == working_objects[index];
        if (!has_same_mode || (!is_in_work_tree && version.object != head_objects[index])) {
            missing_versions.push_back(version);
        }
    }
    versions = std::move(missing_versions);
}

/// Removes each of `patches` whose lines are all among those of its file in `current_patches`.
void remove_applied_patches(std::vector<FilePatch>& patches,
                            std::vector<FilePatch> current_patches) {
    std::ranges::sort(current_patches);
    std::erase_if(patches, [&](const FilePatch& patch) {
        return std::ranges::any_of(
            std::ranges::equal_range(current_patches, patch.header, {}, &FilePatch::header),
            [&](const FilePatch& current) { return contains_all(current.lines, patch.lines); });
    });
}

/// Returns whether the work tree or HEAD has the changes from `base` to `commit`, with or without
/// other changes to the same files.
bool has_current_changes(const Repository& repo, const std::string& commit,
                         const std::string& base) {
    const std::string comparison = kit::concat(commit, ' ', base);
    std::vector<FileVersion> versions = list_file_versions(repo, comparison);
    remove_present_versions(repo, versions);
    if (versions.empty()) {
        return true;
    }
    const StringList paths = list_version_paths(versions);
    std::vector<FilePatch> patches = read_commit_patches(repo, comparison, paths);
    remove_applied_patches(patches, read_work_tree_patches(repo, base, paths));
    if (!patches.empty()) {
        const std::string head_comparison = kit::concat(repo.resolve_commit(k_head), ' ', base);
        remove_applied_patches(patches, read_commit_patches(repo, head_comparison, paths));
    }
    return patches.empty();
}

} // namespace

StringList find_merged_commits(const Repository& repo, const std::string& tip,
                               const StringList& retained_tips) try {
    return has_spare_time(repo) ? MergeDetector(repo, tip, retained_tips).find_commits()
                                : StringList{};
} catch (const MeasurementError&) {
    return {};
}

bool is_stash_applied(const Repository& repo, const std::string& commit) try {
    if (!has_spare_time(repo) || repo.get_git().get_work_tree().empty()) {
        return false;
    }
    // A stash entry's parents are its base, its index, and optionally its untracked files.
    const StringList parents = repo.resolve_objects({commit + "^1", commit + "^2", commit + "^3"});
    if (parents[1].empty() || !has_current_changes(repo, commit, parents[0]) ||
        !has_current_changes(repo, parents[1], parents[0])) {
        return false;
    }
    std::vector<FileVersion> untracked_versions =
        parents[2].empty() ? std::vector<FileVersion>() : list_file_versions(repo, parents[2]);
    remove_present_versions(repo, untracked_versions);
    return untracked_versions.empty();
} catch (const MeasurementError&) {
    return false;
}

} // namespace gatehouse::git
