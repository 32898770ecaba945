// Finds the uncommitted edits that an overwrite would discard and that git has no other copy of.
#include "measure.hpp"
#include "measure/line_counts.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/filtered_files.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <set>

namespace gatehouse::git {
namespace {

using kit::GitStatusEntry;
using BlobsByPath = std::map<std::string, kit::GitBlob, std::less<>>;

/// A changed file that the overwrite affects, and which of its versions would be lost.
struct OverwrittenFile {
    GitStatusEntry entry;
    bool loses_working_version = false;
    bool loses_staged_version = false;

    bool is_lost() const { return loses_working_version || loses_staged_version; }
};

class OverwriteAnalyzer {
public:
    OverwriteAnalyzer(GitCommandContext& context, OverwriteRequest request)
        : m_context(&context), m_repo(&context.get_repository()), m_request(std::move(request)) {}

    void measure_loss() {
        apply_prior_commands();
        for (GitStatusEntry& entry : read_changed_entries()) {
            classify_entry(std::move(entry));
        }
        if (m_request.updates_work_tree && !m_request.removes_files) {
            m_context->try_measure([&] { measure_untracked_conflicts(); });
            add_restricted_mode_stakes();
        }
        // The stakes come first, so that they are saved even if git fails on the details.
        add_stakes();
        record_lost_files();
    }

private:
    bool is_source_index() const { return m_request.source.empty() && !m_request.removes_files; }

    void apply_prior_commands() {
        const bool was_unstaged = m_context->find_prior_command(GH_GIT_UNSTAGES) != nullptr;
        if (was_unstaged && is_source_index()) {
            m_request.source = k_head;
            m_request.updates_index = m_request.is_overlay = true;
        }
        StringList staged_pathspecs;
        StringList guaranteed_staged_pathspecs;
        for (const PriorCommand& step : m_context->script_context->get_prior_commands()) {
            if (!is_source_index()) {
                staged_pathspecs.append_range(step.state_change.staged_pathspecs);
            }
            if (step.is_guaranteed) {
                guaranteed_staged_pathspecs.append_range(step.state_change.staged_pathspecs);
                m_saved_pathspecs.append_range(step.state_change.saved_pathspecs);
            }
            if (step.is_guaranteed && step.state_change.has_flag(GH_GIT_COMMITS_INDEX) &&
                !was_unstaged) {
                m_saved_pathspecs.append_range(guaranteed_staged_pathspecs);
                m_is_index_saved = true;
                staged_pathspecs.clear();
            }
        }
        if (is_source_index()) {
            m_saved_pathspecs.append_range(guaranteed_staged_pathspecs);
        }
        if (m_request.updates_work_tree) {
            account_for_prior_writes(staged_pathspecs);
        }
    }

    void account_for_prior_writes(const StringList& staged_pathspecs) {
        m_context->add_uncertainty_if_preceded_by(GH_GIT_MODIFIES_WORK_TREE | GH_GIT_INTENDS_TO_ADD,
                                                  "may put work there");
        if (!is_source_index()) {
            m_context->add_uncertainty_if_preceded_by(GH_GIT_MODIFIES_INDEX, "may put work there");
        }
        if (!is_source_index() && !m_request.is_overlay && !staged_pathspecs.empty()) {
            const std::string listing = unwrap_or_throw(
                m_repo->start_status(staged_pathspecs, kit::GitStatusQuery::UntrackedMode::files)
                    .read_output());
            for (const GitStatusEntry& entry : kit::parse_git_status(listing).entries) {
                if (entry.kind == GitStatusEntry::Kind::untracked) {
                    m_newly_staged.insert(entry.path);
                }
            }
        }
        const StringList written_paths = m_context->script_context->predict_written_paths();
        if (written_paths.empty()) {
            return;
        }
        const std::set<std::string, std::less<>> written_path_set(written_paths.begin(),
                                                                  written_paths.end());
        for (const IndexEntry& file : m_repo->list_tracked_files(m_request.pathspecs)) {
            if (kit::find_self_or_ancestor(written_path_set,
                                           m_repo->make_absolute_path(file.path)) !=
                written_path_set.end()) {
                m_context->loss.add_uncertainty(
                    kit::concat("an earlier step may write to ", file.path));
                return;
            }
        }
    }

    /// Returns the request's pathspecs, excluding those that prior commands commit, stash or stage.
    StringList make_unsaved_pathspecs() const {
        StringList pathspecs = m_request.pathspecs;
        for (const std::string& saved_pathspec : m_saved_pathspecs) {
            if (saved_pathspec == k_root_pathspec) {
                pathspecs.emplace_back(":(exclude,top)*");
            } else if (!saved_pathspec.starts_with(':')) {
                pathspecs.push_back(":(exclude)" + saved_pathspec);
            }
        }
        return pathspecs;
    }

    std::vector<GitStatusEntry> read_changed_entries() {
        using enum kit::GitStatusQuery::UntrackedMode;
        const StringList pathspecs = make_unsaved_pathspecs();
        PendingListing status_job =
            m_repo->start_status(pathspecs, m_newly_staged.empty() ? none : files);
        PendingListing flags_job = m_repo->start_listing(
            ListingFormat::flags, {"ls-files", "-vz", "--full-name"}, pathspecs);
        // A partial clone may lack the source's trees. Every edit is then taken to differ from it.
        if (!m_request.source.empty() && m_request.source != k_head &&
            !m_context->try_measure([&] { read_source_differences(); })) {
            m_request.source = k_head;
            m_request.is_overlay = false;
        }
        std::vector<GitStatusEntry> entries =
            kit::parse_git_status(unwrap_or_throw(status_job.read_output())).entries;
        entries.append_range(find_hidden_changes(unwrap_or_throw(flags_job.read_output())));
        if (m_request.updates_work_tree) {
            correct_filtered_entries(pathspecs, entries);
        }
        return entries;
    }

    /// Updates `entries` with whether each file with a clean filter differs from its blob.
    void correct_filtered_entries(const StringList& pathspecs,
                                  std::vector<GitStatusEntry>& entries) const {
        const auto files =
            unwrap_or_throw(kit::find_filtered_files(m_repo->get_git(), pathspecs, entries));
        std::map<std::string_view, const kit::FilteredFile*> unlisted_files;
        for (const kit::FilteredFile& file : files) {
            unlisted_files.emplace(file.path, &file);
        }
        for (GitStatusEntry& entry : entries) {
            if (const auto file = unlisted_files.extract(entry.path)) {
                entry.unstaged = file.mapped()->differs ? 'M' : '.';
            }
        }
        // Git rewrites a file that it considers unchanged only if the source has another version.
        for (const auto& [path, file] : unlisted_files) {
            if (file->differs && (m_request.removes_files || m_source_differences.contains(path))) {
                entries.push_back({.path = file->path,
                                   .unstaged = 'M',
                                   .head = file->index,
                                   .index = file->index});
            }
        }
    }

    /// Records the paths at which the source differs from the index.
    void read_source_differences() {
        const StringList arguments{"diff-index",  "--cached",     "--raw",         "-z",
                                   "--no-abbrev", "--no-renames", m_request.source};
        const std::string listing = unwrap_or_throw(
            m_repo->start_listing(ListingFormat::raw_diff, arguments, m_request.pathspecs)
                .read_output());
        for (std::string_view remaining = listing; !remaining.empty();) {
            const auto fields = kit::split(kit::take_field(remaining).substr(1), ' ');
            const std::string path(kit::take_field(remaining));
            m_source_differences[path] = kit::make_git_blob(fields.at(0), fields.at(2));
            if (fields.at(4) == "D") {
                m_incoming_paths.push_back(path);
            }
        }
    }

    /// Finds changes to files marked assume-unchanged or skip-worktree, which `git status` omits.
    std::vector<GitStatusEntry> find_hidden_changes(std::string_view flag_listing) const {
        const bool includes_skip_worktree =
            m_context->arguments.has_option("ignore-skip-worktree-bits") ||
            m_context->find_prior_command(GH_GIT_CLEARS_SKIP_WORKTREE) != nullptr;
        const std::string_view status_tags = includes_skip_worktree ? "hsS" : "h";
        StringList paths;
        while (!flag_listing.empty()) {
            if (const std::string_view line = kit::take_field(flag_listing);
                status_tags.contains(line.at(0))) {
                paths.emplace_back(line.substr(2));
            }
        }
        std::vector<GitStatusEntry> entries;
        if (paths.empty()) {
            return entries;
        }
        BlobsByPath index;
        for (const IndexEntry& file : m_repo->list_tracked_files(make_root_pathspecs(paths))) {
            index[file.path] = file.blob;
        }
        for (const auto& [path, hash] : std::views::zip(paths, m_repo->hash_files(paths))) {
            if (const kit::GitBlob& blob = index[path]; !hash.empty() && hash != blob.object) {
                entries.push_back({.path = path, .unstaged = 'M', .head = blob, .index = blob});
            }
        }
        return entries;
    }

    bool is_in_source(const GitStatusEntry& entry) const {
        if (const auto found = m_source_differences.find(entry.path);
            found != m_source_differences.end()) {
            return found->second.is_present();
        }
        if (m_request.source == k_head) {
            return entry.head.is_present();
        }
        return !m_request.removes_files && (entry.index.is_present() || entry.unstaged == 'A');
    }

    void classify_entry(GitStatusEntry entry) {
        if (entry.kind != GitStatusEntry::Kind::changed) {
            const bool is_conflicted = entry.kind == GitStatusEntry::Kind::unmerged;
            if ((is_conflicted || m_newly_staged.contains(entry.path)) &&
                m_request.updates_work_tree) {
                const bool exists =
                    kit::get_link_status(m_repo->make_absolute_path(entry.path)).has_value();
                m_overwritten_files.push_back(
                    {.entry = std::move(entry), .loses_working_version = exists});
            }
            return;
        }
        if (entry.submodule || (m_request.is_overlay && !is_in_source(entry)) ||
            (m_request.preserves_unstaged && entry.staged == '.') ||
            (is_source_index() && entry.unstaged == '.')) {
            return;
        }
        const bool is_deleted = entry.staged == 'D' || entry.unstaged == 'D';
        if (is_deleted && is_in_source(entry)) {
            m_incoming_paths.push_back(entry.path);
        }
        const bool loses_working_version =
            m_request.updates_work_tree && entry.unstaged != '.' && !is_deleted;
        const bool loses_staged_version = m_request.updates_index && !m_is_index_saved &&
                                          entry.index.is_present() &&
                                          entry.index.object != entry.head.object &&
                                          (m_request.updates_work_tree || entry.unstaged != '.');
        m_overwritten_files.push_back({.entry = std::move(entry),
                                       .loses_working_version = loses_working_version,
                                       .loses_staged_version = loses_staged_version});
    }

    /// Measures the untracked files that incoming files from the source would replace.
    void measure_untracked_conflicts() {
        StringList conflicting_paths;
        for (const std::string& incoming_path : m_incoming_paths) {
            std::string_view path = incoming_path;
            auto file_status = kit::get_link_status(m_repo->make_absolute_path(path));
            while (!file_status && path.contains('/')) {
                path = kit::get_parent_path(path);
                file_status = kit::get_link_status(m_repo->make_absolute_path(path));
            }
            if (file_status && (path == incoming_path || !S_ISDIR(file_status->st_mode))) {
                conflicting_paths.emplace_back(path);
            }
        }
        const StringList hashes = m_repo->hash_files(conflicting_paths);
        const StringList incoming_blob_ids = resolve_blob_ids(m_request.source, conflicting_paths);
        StringList deleted_paths;
        for (const auto& [path, hash, version] :
             std::views::zip(conflicting_paths, hashes, incoming_blob_ids)) {
            const bool is_checkout =
                kit::get_link_status(m_repo->make_absolute_path(path + "/.git")).has_value();
            if ((hash.empty() || hash != version) && !is_checkout) {
                deleted_paths.push_back(path);
            }
        }
        measure_untracked_deletion(*m_context, deleted_paths);
    }

    StringList resolve_blob_ids(std::string_view tree, const StringList& paths) const {
        const auto make_object_name = [&](const std::string& path) {
            return kit::concat(tree, ':', path);
        };
        return paths.empty() ? StringList{}
                             : m_repo->resolve_objects(sdk::abi::each(paths, make_object_name));
    }

    /// Returns the trees that may contain the same content as the overwritten files.
    StringList list_recovery_trees() const {
        StringList trees = m_repo->resolve_objects({"refs/stash"});
        std::erase(trees, "");
        if (!m_request.source.empty() && m_request.source != k_head) {
            trees.push_back(m_request.source);
        }
        bool is_merging =
            std::ranges::any_of(m_overwritten_files, [](const OverwrittenFile& overwritten_file) {
                return overwritten_file.entry.kind == GitStatusEntry::Kind::unmerged;
            });
        for (const char* head : {"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD"}) {
            if (m_repo->has_state_file(head)) {
                trees.emplace_back(head);
                is_merging = true;
            }
        }
        // The output of the merge itself, including conflict markers, can be regenerated.
        if (is_merging) {
            trees.insert(trees.end(), {"AUTO_MERGE", ":2", ":3"});
        }
        return trees;
    }

    void exclude_recoverable_versions(const StringList& paths) {
        const StringList trees = list_recovery_trees();
        StringList names;
        for (const std::string& path : paths) {
            for (const std::string& tree : trees) {
                names.push_back(kit::concat(tree, ':', path));
            }
        }
        const StringList versions = m_repo->resolve_objects(names);
        auto row = versions.begin();
        StringList paths_to_hash;
        std::vector<std::pair<OverwrittenFile*, StringList>> copies;
        for (OverwrittenFile& overwritten_file :
             m_overwritten_files | std::views::filter(&OverwrittenFile::is_lost)) {
            const GitStatusEntry& entry = overwritten_file.entry;
            StringList stored_blob_ids(row, row + std::ssize(trees));
            row += std::ssize(trees);
            overwritten_file.loses_staged_version =
                overwritten_file.loses_staged_version &&
                !std::ranges::contains(stored_blob_ids, entry.index.object);
            stored_blob_ids.push_back(entry.head.object);
            // The working file is known to differ from the index, so hash it only to compare with
            // other blobs.
            std::erase(stored_blob_ids, entry.index.object);
            std::erase(stored_blob_ids, "");
            if (overwritten_file.loses_working_version && !stored_blob_ids.empty()) {
                paths_to_hash.push_back(entry.path);
                copies.emplace_back(&overwritten_file, std::move(stored_blob_ids));
            }
        }
        for (const auto& [copy, hash] :
             std::views::zip(copies, m_repo->hash_files(paths_to_hash))) {
            copy.first->loses_working_version = !std::ranges::contains(copy.second, hash);
        }
    }

    void exclude_files_written_by_am(const StringList& paths) {
        const std::set<std::string> written_paths = find_files_written_by_am(*m_repo, paths);
        for (OverwrittenFile& overwritten_file : m_overwritten_files) {
            const GitStatusEntry& entry = overwritten_file.entry;
            if (written_paths.contains(entry.path) &&
                (entry.kind == GitStatusEntry::Kind::unmerged || entry.unstaged == '.')) {
                overwritten_file.loses_working_version = overwritten_file.loses_staged_version =
                    false;
            }
        }
    }

    std::string format_lost_file(const OverwrittenFile& overwritten_file,
                                 const LineCounts& lines) const {
        std::string text =
            m_context->format_display_path(m_repo->make_absolute_path(overwritten_file.entry.path));
        if (!m_request.updates_work_tree) {
            return text + "  (the staged version)";
        }
        return text + format_line_counts(lines);
    }

    void record_lost_files() {
        StringList paths;
        for (const OverwrittenFile& overwritten_file : m_overwritten_files) {
            if (overwritten_file.is_lost()) {
                paths.push_back(overwritten_file.entry.path);
            }
        }
        if (paths.empty()) {
            return;
        }
        auto line_count_job = start_line_count(*m_repo, m_request, paths);
        exclude_recoverable_versions(paths);
        exclude_files_written_by_am(paths);
        auto counts = read_line_counts(line_count_job);
        for (const OverwrittenFile& overwritten_file :
             m_overwritten_files | std::views::filter(&OverwrittenFile::is_lost)) {
            const LineCounts& lines = counts[overwritten_file.entry.path];
            const bool is_mode_change_only =
                overwritten_file.entry.kind == GitStatusEntry::Kind::changed &&
                !overwritten_file.loses_staged_version && lines.added == "0" &&
                lines.removed == "0";
            // A staged version is not lost if the working file only adds lines to it.
            if (m_request.updates_work_tree ? !is_mode_change_only : lines.removed != "0") {
                m_context->loss.items.push_back(
                    {.text = format_lost_file(overwritten_file, lines),
                     .paths = {m_repo->make_absolute_path(overwritten_file.entry.path)}});
            }
        }
    }

    /// Also adds stakes for unedited files that change, unless undoing a branch move restores them.
    void add_stakes() const {
        constexpr std::size_t k_max_unedited_file_count = 2000;
        std::set<std::string> changed(std::from_range, m_source_differences | std::views::keys);
        if (m_request.removes_files) {
            changed.insert_range(
                m_repo->list_tracked_files(m_request.pathspecs) |
                std::views::filter([](const auto& file) { return !file.blob.is_submodule(); }) |
                std::views::transform(&IndexEntry::path));
        }
        std::erase_if(changed, [&](const std::string& path) {
            const auto found = m_source_differences.find(path);
            return kit::is_directory(m_repo->make_absolute_path(path)) ||
                   (m_request.is_overlay && found != m_source_differences.end() &&
                    !found->second.is_present());
        });
        if (m_context->state_change.moves_branch || changed.size() > k_max_unedited_file_count) {
            changed.clear();
        }
        std::set<std::string> files = changed;
        for (const OverwrittenFile& overwritten_file : m_overwritten_files) {
            files.insert(overwritten_file.entry.path);
            // Status reports no staged change for `git add -N`, or for a file that differs only in
            // the source.
            if (overwritten_file.entry.staged != '.' || overwritten_file.entry.unstaged == 'A' ||
                m_request.source != k_head) {
                changed.insert(overwritten_file.entry.path);
            }
        }
        std::vector<sdk::Stake>& stakes = m_context->loss.stakes;
        for (const std::string& path : files) {
            if (m_request.updates_work_tree) {
                stakes.push_back({.path = m_repo->make_absolute_path(path)});
            }
            if (m_request.updates_index && changed.contains(path)) {
                stakes.push_back(
                    {.kind = sdk::Stake::Kind::staged, .path = m_repo->get_root(), .name = path});
            }
        }
    }

    /// Adds stakes for files with restrictive modes, which git would restore with its default mode.
    void add_restricted_mode_stakes() const {
        for (const auto& [name, version] : m_source_differences) {
            const auto file_status = kit::get_link_status(m_repo->make_absolute_path(name));
            if (file_status && S_ISREG(file_status->st_mode) &&
                (file_status->st_mode & (S_IROTH | S_IWUSR)) != (S_IROTH | S_IWUSR)) {
                m_context->loss.stakes.push_back({.path = m_repo->make_absolute_path(name)});
            }
        }
    }

    GitCommandContext* m_context;
    Repository* m_repo;
    OverwriteRequest m_request;

    /// State changes from prior commands.
    StringList m_saved_pathspecs;
    bool m_is_index_saved = false;
    std::set<std::string> m_newly_staged;

    BlobsByPath m_source_differences;
    /// Files that are in the source but are currently missing.
    StringList m_incoming_paths;
    std::vector<OverwrittenFile> m_overwritten_files;
};

} // namespace

void measure_overwrite(GitCommandContext& context, const OverwriteRequest& request) {
    if (request.pathspecs.empty()) {
        return;
    }
    OverwriteAnalyzer(context, request).measure_loss();
    if (request.includes_submodules && request.updates_work_tree) {
        measure_submodule_overwrites(context, request);
    }
}

} // namespace gatehouse::git
