// Lists and stakes what `kit::LossAnalyzer` finds at the paths that a git command deletes.
#include "measure.hpp"

#include <gatehouse/kit/loss_analyzer.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <set>

namespace gatehouse::git {
namespace {

using FileKind = kit::LostFile::Kind;
using PathSet = std::set<std::string, std::less<>>;

/// A directory with more files than this gets one line in a hold.
constexpr std::size_t k_max_listed_file_count = 5;
constexpr std::string_view k_regenerable_label = "  (regenerable, no undo)";

/// Returns an analyzer of the work tree of `repo`, with the absolute `paths` registered.
kit::LossAnalyzer make_analyzer(const Repository& repo, const StringList& paths = {}) {
    const std::string_view home = kit::get_environment_variable("HOME");
    kit::LossAnalyzer analyzer({.deadline = repo.get_git().get_deadline(),
                                .home = home.empty() ? "" : kit::resolve_path(home),
                                .index_changes = true});
    analyzer.register_repository(repo.get_git());
    for (const std::string& path : paths) {
        analyzer.register_path(path);
    }
    return analyzer;
}

StringList make_absolute_paths(const Repository& repo, const StringList& paths) {
    return sdk::abi::each(paths,
                          [&](const std::string& path) { return repo.make_absolute_path(path); });
}

/// Stakes `path`, except for the `excluded` paths in it.
void add_stakes_excluding(GitCommandContext& context, const std::string& path,
                          const PathSet& excluded) {
    if (excluded.contains(path)) {
        return;
    }
    if (!kit::find_descendants(excluded, path).empty()) {
        if (const auto entries = kit::read_directory(path)) {
            for (const kit::DirectoryEntry& entry : *entries) {
                add_stakes_excluding(context, kit::join_path(path, entry.name), excluded);
            }
            return;
        }
    }
    context.loss.stakes.push_back({.path = path});
}

void add_content_stakes(GitCommandContext& context, const std::string& path,
                        const kit::PathLoss& contents) {
    if (!contents.failure.empty()) {
        context.loss.mark_incomplete(contents.failure);
    }
    add_stakes_excluding(context, path, {std::from_range, contents.disposable});
}

std::string format_path(const GitCommandContext& context, const std::string& path) {
    const auto file_status = kit::get_link_status(path);
    return context.format_display_path(path) +
           (file_status && S_ISDIR(file_status->st_mode) ? "/" : "");
}

WorkLoss::LostItem make_item(const GitCommandContext& context, const kit::LostFile& file) {
    return {.kind =
                file.kind == FileKind::edited ? WorkLoss::Kind::edit : WorkLoss::Kind::untracked,
            .text = format_path(context, file.path),
            .unclassified_byte_count =
                file.kind == FileKind::unclassified ? std::optional(file.byte_count) : std::nullopt,
            .paths = {file.path}};
}

/// Records the `files` of `kind` at `path`, as one summary item above `k_max_listed_file_count`.
void record_lost_paths(GitCommandContext& context, const std::string& path,
                       std::span<const kit::LostFile> files, FileKind kind) {
    const auto count =
        static_cast<std::size_t>(std::ranges::count(files, kind, &kit::LostFile::kind));
    const bool is_summary = count > k_max_listed_file_count && kind >= FileKind::unclassified;
    WorkLoss::LostItem summary{
        .kind = WorkLoss::Kind::untracked,
        .text = kit::concat(context.format_display_path(path), "/  (", count, " files)"),
        .count = count};
    for (const kit::LostFile& file : files) {
        if (file.kind != kind) {
            continue;
        }
        if (!is_summary) {
            context.loss.items.push_back(make_item(context, file));
            continue;
        }
        summary.paths.push_back(file.path);
        if (kind == FileKind::unclassified) {
            summary.unclassified_byte_count =
                summary.unclassified_byte_count.value_or(0) + file.byte_count;
        }
    }
    if (is_summary) {
        context.loss.items.push_back(std::move(summary));
    }
}

/// Records the `disposable` paths at `path`, as one summary item above `k_max_listed_file_count`.
void record_regenerable_paths(GitCommandContext& context, const std::string& path,
                              const StringList& disposable) {
    if (disposable.size() > k_max_listed_file_count) {
        context.loss.items.push_back(
            {.kind = WorkLoss::Kind::ignored,
             .text = kit::concat(disposable.size(), " paths in ", context.format_display_path(path),
                                 "/", k_regenerable_label),
             .is_recoverable = true,
             .count = disposable.size()});
        return;
    }
    for (const std::string& file : disposable) {
        context.loss.items.push_back(
            {.kind = WorkLoss::Kind::ignored,
             .text = kit::concat(format_path(context, file), k_regenerable_label),
             .is_recoverable = true});
    }
}

bool is_ignored(const kit::LostFile& file) {
    return file.kind == FileKind::irreplaceable || file.kind == FileKind::unclassified;
}

/// Whether `git worktree remove` and `git submodule deinit` refuse to delete `file` unless forced.
bool blocks_removal(const kit::LostFile& file) {
    return !is_ignored(file) && !file.is_hidden && !file.is_nested;
}

/// Returns true if `path` has the same content as its counterpart in `original_tree`. A new work
/// tree usually gets a copy of the original's `.env`.
bool is_copy_of_original(const std::string& path, std::string_view work_tree_root,
                         std::string_view original_tree) {
    const auto text = kit::read_file(path);
    const std::string original_path =
        kit::join_path(original_tree, kit::relative_to(path, work_tree_root));
    return text && kit::resolve_path(original_path) != path &&
           text == kit::read_file(original_path);
}

} // namespace

void measure_untracked_deletion(GitCommandContext& context, const StringList& paths) {
    const StringList absolute_paths = make_absolute_paths(context.get_repository(), paths);
    const PathSet unique_paths(std::from_range, absolute_paths);
    kit::LossAnalyzer analyzer = make_analyzer(context.get_repository(), absolute_paths);
    for (const std::string& path : unique_paths) {
        if (kit::find_self_or_ancestor(unique_paths, kit::get_parent_path(path)) !=
            unique_paths.end()) {
            continue;
        }
        kit::PathLoss contents = analyzer.measure_path(path, true);
        // `measure_overwrite` measures this repository's tracked files.
        std::erase_if(contents.losses, [](const kit::LostFile& file) {
            return file.kind == FileKind::edited && !file.is_nested;
        });
        using enum kit::LostFile::Kind;
        for (const FileKind kind :
             {repository, git_data, edited, untracked, irreplaceable, unclassified, unversioned}) {
            record_lost_paths(context, path, contents.losses, kind);
        }
        record_regenerable_paths(context, path, contents.disposable);
        add_content_stakes(context, path, contents);
    }
}

StringList find_conflicting_ignored_files(const GitCommandContext& context,
                                          const std::string& tree) {
    const Repository& repo = context.get_repository();
    const std::string incoming_paths =
        repo.run_git({"diff-index", "--cached", "--diff-filter=D", "--no-renames", "--name-only",
                      "-z", tree, "--"});
    StringList names;
    StringList revisions;
    for (const std::string_view name : kit::split(incoming_paths, '\0')) {
        if (kit::get_link_status(repo.make_absolute_path(name))) {
            names.emplace_back(name);
            revisions.push_back(kit::concat(tree, ':', name));
        }
    }
    if (names.empty()) {
        return {};
    }
    kit::LossAnalyzer analyzer = make_analyzer(repo, make_absolute_paths(repo, names));
    const StringList hashes = repo.hash_files(names);
    const StringList objects = repo.resolve_objects(revisions);
    StringList files;
    for (std::size_t index = 0; index < names.size(); ++index) {
        const kit::PathLoss contents =
            analyzer.measure_path(repo.make_absolute_path(names[index]), true);
        if (hashes[index] != objects[index] &&
            (!contents.failure.empty() || std::ranges::any_of(contents.losses, is_ignored))) {
            files.push_back(names[index]);
        }
    }
    return files;
}

bool measure_checkout_removal(GitCommandContext& context, const std::string& directory,
                              bool is_forced) {
    const std::string original_tree = context.get_repository().get_root();
    const Repository& repo = context.script_context->open_other_repository(directory);
    const kit::PathLoss contents = make_analyzer(repo).measure_work_tree(repo.get_git());
    if (!is_forced && std::ranges::any_of(contents.losses, blocks_removal)) {
        return false;
    }
    for (const kit::LostFile& file : contents.losses) {
        if (!is_ignored(file) || !is_copy_of_original(file.path, repo.get_root(), original_tree)) {
            context.loss.items.push_back(make_item(context, file));
        }
    }
    add_content_stakes(context, repo.get_root(), contents);
    if (is_forced) {
        add_uncertainty_for_prior_writes(context, repo.get_root());
    }
    return true;
}

void add_uncertainty_for_prior_writes(GitCommandContext& context, std::string_view directory) {
    context.add_uncertainty_if_preceded_by(GH_GIT_MODIFIES_WORK_TREE | GH_GIT_INTENDS_TO_ADD,
                                           "may put work there");
    for (const std::string& path : context.script_context->predict_written_paths()) {
        if (kit::is_in_directory(path, directory) || kit::is_in_directory(directory, path)) {
            context.loss.add_uncertainty(
                kit::concat("an earlier step changes ", context.format_display_path(path)));
            return;
        }
    }
}

} // namespace gatehouse::git
