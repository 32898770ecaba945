// Commands that delete files, work trees and submodules.
#include "commands.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::git {
namespace {

constexpr RiskRule k_clean_rule{
    .rule = "clean",
    .reason = "deletes files that git has no copy of.",
    .lesson =
        "Untracked files are in no commit and go to no trash directory. New work is among them.",
    .alternative = "See the list with `git clean -n` and remove what is yours by name, or put it "
                   "all aside with `git stash -u`.",
    .always_holds = true};

constexpr RiskRule k_force_remove_rule{
    .rule = "rm-force",
    .reason = "deletes files that have uncommitted changes.",
    .lesson = "Without force, git refuses to remove a file whose content it could not give back.",
    .alternative = "Use `git rm --cached`, which stops tracking a file and leaves it on disk.",
    .discards_edits = true};

constexpr RiskRule k_force_move_rule{
    .rule = "mv-force",
    .reason = "overwrites a file whose content is in no commit.",
    .lesson = "Without force, git refuses to move one file over another.",
    .alternative = "Commit the destination first, or move it out of the way."};

constexpr RiskRule k_remove_worktree_rule{
    .rule = "remove-worktree",
    .reason = "deletes a work tree and what exists only there.",
    .lesson = "A work tree has its own edits, untracked files and HEAD, which no other one shares.",
    .alternative = "Commit or stash there, on a branch, then remove it without force."};

constexpr RiskRule k_reset_submodule_rule{
    .rule = "reset-submodule",
    .reason = "throws away work inside a submodule.",
    .lesson = "A submodule is a repository of its own. Commits and stashes of the outer one do not "
              "hold its changes.",
    .alternative = "Commit or stash inside the submodule first, on a branch."};

/// Returns the paths that `git clean --dry-run` reports for the command's options.
StringList predict_cleaned_paths(GitCommandContext& context) {
    const kit::ParsedArguments& arguments = context.arguments;
    StringList dry_run_arguments{"clean", "--dry-run",
                                 arguments.count_option("force") > 1 ? "-ff" : "-f"};
    for (const char* flag : {"d", "x", "X"}) {
        if (arguments.has_option(flag)) {
            dry_run_arguments.push_back(kit::concat('-', flag));
        }
    }
    for (const sdk::Word& pattern : arguments.get_values("exclude")) {
        if (const std::string text = context.resolve_word(pattern, ""); !text.empty()) {
            dry_run_arguments.push_back("--exclude=" + text);
        }
    }
    const Repository& repo = context.get_repository();
    const std::string listing = repo.run_git(
        append_pathspecs(dry_run_arguments, context.make_pathspecs(arguments.operands)));
    const std::string working_directory = kit::resolve_path(repo.get_git().get_directory());
    const std::string& base_directory = kit::is_in_directory(working_directory, repo.get_root())
                                            ? working_directory
                                            : repo.get_root();
    constexpr std::string_view k_line_prefix = "Would remove ";
    StringList paths;
    for (const std::string_view line : kit::split_lines(listing)) {
        if (line.starts_with(k_line_prefix)) {
            const std::string path = kit::make_absolute_path(
                base_directory, kit::unquote_git_path(line.substr(k_line_prefix.size())));
            paths.emplace_back(kit::relative_to(path, repo.get_root()));
        }
    }
    return paths;
}

void evaluate_clean(GitCommandContext& context) {
    if (context.arguments.has_option("dry-run")) {
        return;
    }
    context.set_risk_rule(k_clean_rule);
    measure_untracked_deletion(context, predict_cleaned_paths(context));
    add_uncertainty_for_prior_writes(context, context.get_repository().get_root());
    if (const PriorCommand* step = context.find_prior_command(GH_GIT_UNSTAGES)) {
        context.add_command_uncertainty(step->source, "may leave more files untracked");
        for (const kit::GitStatusEntry& entry : context.get_repository().list_changes({})) {
            if (entry.staged == 'A') {
                context.loss.stakes.push_back(
                    {.path = context.get_repository().make_absolute_path(entry.path)});
            }
        }
    }
}

/// Adds stakes so that undo restores `path` in the work tree and index, although git has its
/// content.
void add_tracked_file_stakes(GitCommandContext& context, std::string_view path) {
    const Repository& repo = context.get_repository();
    context.loss.stakes.push_back({.path = repo.make_absolute_path(path)});
    context.loss.stakes.push_back(
        {.kind = sdk::Stake::Kind::staged, .path = repo.get_root(), .name = std::string(path)});
}

/// Without `--force`, `git rm` protects all edits except those to a conflicted file.
void measure_conflicted_removal(GitCommandContext& context) {
    const WordSpan operands = context.arguments.operands;
    if (operands.empty() || !context.has_known_directory() ||
        !std::ranges::all_of(operands, &sdk::Word::known) ||
        context.get_repository()
            .run_git({"ls-files", "--unmerged", "--", std::string(k_root_pathspec)})
            .empty()) {
        return;
    }
    StringList pathspecs;
    for (const kit::GitStatusEntry& entry :
         context.get_repository().list_changes(context.make_pathspecs(operands))) {
        if (entry.kind == kit::GitStatusEntry::Kind::unmerged) {
            context.set_risk_rule(k_force_remove_rule);
            pathspecs.append_range(make_root_pathspecs({entry.path}));
        }
    }
    measure_overwrite(context, {.pathspecs = pathspecs,
                                .updates_index = true,
                                .updates_work_tree = true,
                                .removes_files = true});
}

void evaluate_rm(GitCommandContext& context) {
    const kit::ParsedArguments& arguments = context.arguments;
    if (arguments.has_option("dry-run")) {
        return;
    }
    if (!arguments.has_option("force") && !arguments.has_option("cached")) {
        measure_conflicted_removal(context);
    }
    if (!arguments.has_option("force") ||
        (arguments.operands.empty() && !arguments.has_option("pathspec-from-file"))) {
        return;
    }
    if (arguments.has_option("cached")) {
        measure_unstage(context, arguments.operands);
        return;
    }
    context.set_risk_rule(k_force_remove_rule, "--force");
    const StringList pathspecs = context.collect_pathspecs(arguments.operands);
    if (pathspecs.empty()) {
        return;
    }
    measure_overwrite(context, {.pathspecs = pathspecs,
                                .updates_index = true,
                                .updates_work_tree = true,
                                .removes_files = true});
    for (const IndexEntry& submodule : context.get_repository().list_submodules(pathspecs)) {
        measure_checkout_removal(context,
                                 context.get_repository().make_absolute_path(submodule.path), true);
        context.loss.stakes.push_back({.kind = sdk::Stake::Kind::staged,
                                       .path = context.get_repository().get_root(),
                                       .name = submodule.path});
        add_tracked_file_stakes(context, ".gitmodules");
    }
}

void evaluate_mv(GitCommandContext& context) {
    const WordSpan operands = context.arguments.operands;
    if (context.arguments.has_option("dry-run") || operands.size() < 2) {
        return;
    }
    const WordSpan sources = operands.first(operands.size() - 1);
    // Edits move to the destination path, which cannot be measured before the move.
    context.state_change.flags |= GH_GIT_MODIFIES_WORK_TREE;
    if (context.has_known_directory() &&
        context.get_repository().list_changes(copy_word_texts(sources)).empty()) {
        context.state_change.flags &= ~std::uint32_t{GH_GIT_MODIFIES_WORK_TREE};
    }
    if (!context.arguments.has_option("force")) {
        return;
    }
    context.set_risk_rule(k_force_move_rule, "--force");
    const Repository& repo = context.get_repository();
    const std::string working_directory = kit::resolve_path(repo.get_git().get_directory());
    const std::string destination =
        kit::make_absolute_path(working_directory, context.resolve_word(operands.back(), "."));
    StringList replaced_paths;
    for (const sdk::Word& source : sources) {
        const std::string path =
            kit::is_directory(destination)
                ? kit::join_path(destination, kit::get_base_name(context.resolve_word(source, "")))
                : destination;
        if (const auto file_status = kit::get_link_status(path);
            file_status && !S_ISDIR(file_status->st_mode)) {
            replaced_paths.emplace_back(kit::relative_to(path, repo.get_root()));
            add_tracked_file_stakes(context, replaced_paths.back());
            if (const std::string source_path =
                    kit::make_absolute_path(working_directory, source.text);
                source.known && kit::is_in_directory(source_path, repo.get_root())) {
                add_tracked_file_stakes(context, kit::relative_to(source_path, repo.get_root()));
            }
        }
    }
    measure_overwrite(context, {.pathspecs = make_root_pathspecs(replaced_paths),
                                .updates_index = true,
                                .updates_work_tree = true,
                                .removes_files = true});
    std::erase_if(replaced_paths, [&](const std::string& path) {
        return !repo.list_tracked_files(make_root_pathspecs({path})).empty();
    });
    measure_untracked_deletion(context, replaced_paths);
}

/// Returns true if `name` is the path of `tree` relative to `directory`, or a suffix of that path.
bool matches_worktree_name(const Worktree& tree, std::string_view name,
                           std::string_view directory) {
    return tree.path == kit::resolve_path(kit::make_absolute_path(directory, name)) ||
           tree.path.ends_with(kit::concat('/', name));
}

void evaluate_worktree_remove(GitCommandContext& context) {
    if (context.arguments.operands.empty()) {
        return;
    }
    const sdk::Word& name = context.arguments.operands.front();
    const bool is_forced = context.arguments.has_option("force");
    context.state_change.removes_worktree = true;
    // Without `--force`, git itself prevents almost every loss.
    if (!is_forced && (!name.known || !context.has_known_directory())) {
        return;
    }
    context.set_risk_rule(k_remove_worktree_rule);
    context.resolve_word(name, "");
    Repository& repo = context.get_repository();
    for (const Worktree& tree : repo.get_worktrees() | std::views::drop(1)) {
        if (name.known && !matches_worktree_name(tree, name.text, repo.get_git().get_directory())) {
            continue;
        }
        const bool exists = kit::is_directory(tree.path);
        if (exists && !measure_checkout_removal(context, tree.path, is_forced)) {
            continue;
        }
        if (exists) {
            context.loss.stakes.push_back(
                {.path = context.script_context->open_other_repository(tree.path)
                             .get_git()
                             .get_git_dir()});
        }
        if (tree.branch.empty()) {
            measure_orphaned_commits(context, {tree.commit},
                                     tree.path == repo.get_root() ? k_head : tree.path);
        }
    }
}

void evaluate_worktree_prune(GitCommandContext& context) {
    context.state_change.removes_worktree = true;
    if (context.arguments.has_option("dry-run") || !context.has_known_directory()) {
        return;
    }
    context.set_risk_rule(k_remove_worktree_rule);
    for (const Worktree& tree : context.get_repository().get_worktrees()) {
        if (tree.is_prunable && tree.branch.empty()) {
            measure_orphaned_commits(context, {tree.commit}, tree.path);
        }
    }
}

void evaluate_submodule_deinit(GitCommandContext& context) {
    const bool is_forced = context.arguments.has_option("force");
    if ((context.arguments.operands.empty() && !context.arguments.has_option("all")) ||
        (!is_forced && !context.has_known_directory())) {
        return;
    }
    context.set_risk_rule(k_reset_submodule_rule);
    for (const IndexEntry& submodule : context.get_repository().list_submodules(
             context.make_pathspecs(context.arguments.operands))) {
        measure_checkout_removal(
            context, context.get_repository().make_absolute_path(submodule.path), is_forced);
    }
}

void measure_forced_submodule_update(GitCommandContext& context, const StringList& pathspecs) {
    const Repository& superproject = context.get_repository();
    for (const IndexEntry& submodule : superproject.list_submodules(pathspecs)) {
        context.measure_in_repository(superproject.make_absolute_path(submodule.path), [&] {
            measure_submodule_reset(context, submodule.blob.object,
                                    context.arguments.has_option("recursive"));
        });
    }
}

void evaluate_submodule_update(GitCommandContext& context) {
    const kit::ParsedArguments& arguments = context.arguments;
    if (arguments.has_option("force")) {
        context.set_risk_rule(k_reset_submodule_rule, "--force");
        measure_forced_submodule_update(context, context.make_pathspecs(arguments.operands));
        return;
    }
    if (arguments.has_option("merge") || !context.has_known_directory() ||
        !std::ranges::all_of(arguments.operands, &sdk::Word::known)) {
        return;
    }
    // Git updates only the submodules whose HEAD differs from the recorded commit.
    context.set_risk_rule(k_reset_submodule_rule);
    const Repository& superproject = context.get_repository();
    for (const kit::GitStatusEntry& entry :
         superproject.list_changes(context.make_pathspecs(arguments.operands))) {
        if (entry.submodule && entry.unstaged == 'M') {
            context.measure_in_repository(superproject.make_absolute_path(entry.path),
                                          [&] { measure_head_move(context, entry.index.object); });
        }
    }
}

constexpr std::array k_removal_subcommands = std::to_array<Subcommand>({
    {"clean", k_always_trigger, evaluate_clean, "n|dry-run f|force d x X e|exclude="},
    {"rm", k_always_trigger, evaluate_rm,
     "n|dry-run f|force cached pathspec-from-file= pathspec-file-nul"},
    {"mv", " (?:.* )?(?:-\\w*f|--f)", evaluate_mv, "n|dry-run f|force"},
    {"worktree remove", k_always_trigger, evaluate_worktree_remove, "f|force"},
    {"worktree prune", k_always_trigger, evaluate_worktree_prune, "n|dry-run expire="},
    {"submodule deinit", k_always_trigger, evaluate_submodule_deinit, "f|force all"},
    {"submodule update", k_always_trigger, evaluate_submodule_update,
     "f|force recursive m|r|rebase|merge remote reference= depth= j|jobs= filter="},

});

} // namespace

SubcommandSpan get_removal_subcommands() {
    return k_removal_subcommands;
}

} // namespace gatehouse::git
