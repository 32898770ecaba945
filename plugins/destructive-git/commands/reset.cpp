// Commands that move the current branch or abort a merge, and the commands that typically precede
// them.
#include "commands.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::git {
namespace {

constexpr RiskRule k_hard_reset_rule{
    .rule = "reset-hard",
    .reason = "throws away every uncommitted change to a tracked file, and any later commits.",
    .lesson = "Git keeps no copy of an edit that was never committed, so no reflog brings it back.",
    .alternative = "Use `git stash` to put edits aside, or `git revert` to take back a commit.",
    .always_holds = true};

constexpr RiskRule k_reset_rule{
    .rule = "reset",
    .reason = "throws away changes that exist nowhere else.",
    .lesson = "Unlike a plain reset, this one does not leave the changes in the work tree.",
    .alternative = "Use `git reset --soft`, which keeps the changes, or `git stash` them first.",
    .discards_edits = true};

constexpr RiskRule k_discard_staged_rule{
    .rule = "discard-staged",
    .reason = "drops a staged version that the working file no longer has.",
    .lesson = "The file changed after it was staged, so the index holds the only copy.",
    .alternative = "Commit or stash the staged version first."};

constexpr RiskRule k_abort_rule{
    .rule = "abort",
    .reason = "throws away conflict resolutions and other edits made since it stopped.",
    .lesson = "Git can redo its own merge, but not what was then resolved by hand.",
    .alternative = "Copy the resolved files elsewhere first, or finish with `--continue`."};

constexpr RiskRule k_rebase_drop_rule{
    .rule = "rebase-drop",
    .reason = "leaves out commits that no other ref has.",
    .lesson = "A commit that is not replayed is on no branch afterwards.",
    .alternative = "Keep them with `git branch NAME` first, or use `git revert`."};

std::string_view get_reset_mode(const kit::ParsedArguments& arguments) {
    const auto last_mode_option =
        std::ranges::find_last_if(arguments.options, [](const kit::ParsedOption& option) {
            return kit::is_one_of(option.name, {"soft", "mixed", "hard", "merge", "keep"});
        });
    return last_mode_option.empty() || last_mode_option.front().negated
               ? "mixed"
               : last_mode_option.front().name;
}

/// Evaluates a soft or mixed reset, neither of which modifies the work tree.
void evaluate_soft_or_mixed_reset(GitCommandContext& context, bool is_soft) {
    const kit::ParsedArguments& arguments = context.arguments;
    const WordSpan operands = arguments.operands;
    bool has_revision =
        arguments.separator_index ? *arguments.separator_index > 0 : !operands.empty();
    if (has_revision && !arguments.separator_index && !is_soft && operands.front().known &&
        context.has_known_directory()) {
        has_revision = operands.front().is(k_head) || //
                       !context.get_repository().resolve_commit(operands.front().text).empty();
    }
    if (has_revision && operands.size() == 1 && !operands.front().is(k_head)) {
        context.state_change.flags |= is_soft ? GH_GIT_MODIFIES_INDEX : GH_GIT_MODIFIES_WORK_TREE;
        context.state_change.moves_branch = true;
    }
    if (!is_soft) {
        measure_unstage(context, operands.subspan(has_revision ? 1 : 0));
    }
}

void evaluate_reset(GitCommandContext& context) {
    const std::string_view mode = get_reset_mode(context.arguments);
    if (mode == "soft" || mode == "mixed") {
        evaluate_soft_or_mixed_reset(context, mode == "soft");
        return;
    }
    const bool is_hard = mode == "hard";
    context.set_risk_rule(is_hard ? k_hard_reset_rule : k_reset_rule, is_hard ? "--hard" : "");
    const WordSpan operands = context.arguments.operands;
    std::string target = operands.empty() ? "HEAD" : context.resolve_word(operands.front(), k_head);
    const bool may_move_branch = target != k_head || !context.loss.uncertainties.empty();
    if (target != k_head) {
        context.state_change.moves_branch = true;
        context.state_change.ref_edits = {{.name = std::string(k_head), .revision = target}};
        if (std::string commit = context.get_repository().resolve_commit(target); !commit.empty()) {
            context.try_measure(
                [&] { measure_ref_edits(context, context.state_change.ref_edits, is_hard); });
            target = std::move(commit);
        } else {
            context.loss.add_uncertainty(kit::concat("there is no commit ", target, " yet"));
            target = k_head;
        }
    }
    if (may_move_branch && target == k_head) {
        context.loss.is_worst_case = false;
        context.loss.stakes.push_back({.kind = sdk::Stake::Kind::ref,
                                       .path = context.get_repository().get_root(),
                                       .name = context.get_repository().get_head_ref(),
                                       .object = context.get_repository().resolve_commit(k_head)});
    }
    measure_overwrite(context, {.source = target,
                                .updates_index = true,
                                .updates_work_tree = mode != "keep",
                                .preserves_unstaged = mode == "merge",
                                .includes_submodules = context.is_submodule_recursion_enabled()});
}

void evaluate_read_tree(GitCommandContext& context) {
    const kit::ParsedArguments& arguments = context.arguments;
    if (arguments.has_option("dry-run") || arguments.has_option("prefix") ||
        arguments.has_option("index-output")) {
        return;
    }
    if (!arguments.has_option("u")) {
        measure_unstage(context, {});
    } else if (arguments.has_option("reset") && !arguments.operands.empty()) {
        context.set_risk_rule(k_reset_rule, "--reset");
        const std::string name = context.resolve_word(arguments.operands.back(), k_head);
        const std::string tree =
            context.get_repository().resolve_objects({name + "^{tree}"}).front();
        measure_overwrite(context,
                          {.source = tree.empty() ? std::string(k_head) : tree,
                           .updates_index = true,
                           .updates_work_tree = true,
                           .includes_submodules = context.is_submodule_recursion_enabled()});
    }
}

/// Returns true if the command has `--abort` or `--skip`. Measures it if one of the space-separated
/// `state_names` exists, which means that the operation is in progress.
bool evaluate_abort_or_skip(GitCommandContext& context, std::string_view state_names,
                            bool preserves_unstaged) {
    if (!context.arguments.has_option("abort") && !context.arguments.has_option("skip")) {
        return false;
    }
    const auto has_state_file = [&](std::string_view name) {
        return context.get_repository().has_state_file(name);
    };
    if (context.has_known_directory() &&
        std::ranges::any_of(kit::split(state_names, ' '), has_state_file)) {
        context.set_risk_rule(k_abort_rule,
                              context.arguments.has_option("abort") ? "--abort" : "--skip");
        measure_overwrite(context, {.source = std::string(k_head),
                                    .updates_index = true,
                                    .updates_work_tree = true,
                                    .preserves_unstaged = preserves_unstaged});
    }
    return true;
}

void evaluate_merge(GitCommandContext& context) {
    if (!evaluate_abort_or_skip(context, "MERGE_HEAD", true)) {
        context.state_change.moves_branch = true;
        if (!context.arguments.has_option("no-commit")) {
            context.state_change.merged_revisions = copy_word_texts(context.arguments.operands);
        }
    }
}

void evaluate_cherry_pick(GitCommandContext& context) {
    if (!evaluate_abort_or_skip(context, "CHERRY_PICK_HEAD REVERT_HEAD sequencer", true)) {
        context.state_change.moves_branch = true;
    }
}

void evaluate_am(GitCommandContext& context) {
    if (!evaluate_abort_or_skip(context, "rebase-apply", true)) {
        context.state_change.moves_branch = true;
    }
}

/// Returns true if the rebase in progress includes a manual commit or conflict resolution.
bool has_manual_commits(const Repository& repo) {
    const std::string reflog =
        repo.get_git()
            .run_command({"log", "--walk-reflogs", "-1000", "--format=%gs", "HEAD", "--"})
            .value_or("");
    bool has_manual_commit = false;
    for (std::string_view reflog_entry : kit::split_lines(reflog)) {
        const std::string_view action = kit::take_field(reflog_entry, ':');
        if (action.ends_with("(start)")) {
            return has_manual_commit;
        }
        has_manual_commit =
            has_manual_commit || action.starts_with("commit") || action.ends_with("(continue)");
    }
    return false;
}

/// Measures `rebase --skip`, which omits the commit at which the rebase stopped from its branch.
void measure_skipped_commit(GitCommandContext& context) {
    const Repository& repo = context.get_repository();
    const std::string skipped_commit = repo.resolve_commit("REBASE_HEAD");
    // At an `edit` stop the commit is already applied, which the `amend` state file indicates.
    if (skipped_commit.empty() || repo.has_state_file("rebase-merge/amend")) {
        return;
    }
    const std::string_view state_directory =
        repo.has_state_file("rebase-merge") ? "rebase-merge" : "rebase-apply";
    const std::string branch =
        kit::read_file(repo.get_state_path(kit::concat(state_directory, "/head-name")))
            .value_or("");
    context.set_risk_rule(k_rebase_drop_rule, "--skip");
    measure_orphaned_commits(context, {skipped_commit}, kit::trim(branch),
                             {repo.resolve_commit("REBASE_HEAD^")});
}

/// Returns true if the sequence editor appears to delete commits from the todo list: `sed -i 2d`.
bool may_sequence_editor_drop_commits(const GitCommandContext& context) {
    std::string editor(context.command->variable("GIT_SEQUENCE_EDITOR").value_or(sdk::Word{}).text);
    for (const std::string& setting : context.invocation->location.options) {
        editor += kit::to_lowercase(setting).starts_with("sequence.editor=") ? setting : "";
    }
    return std::ranges::any_of(
        kit::split("*drop* *grep* *[0-9/$]d *[0-9/$]d[!a-z]*", ' '),
        [&](std::string_view glob) { return kit::glob_matches(glob, editor); });
}

void evaluate_rebase(GitCommandContext& context) {
    const kit::ParsedArguments& arguments = context.arguments;
    context.state_change.moves_branch = true;
    if (evaluate_abort_or_skip(context, "rebase-merge rebase-apply", false)) {
        if (context.risk_rule != nullptr && arguments.has_option("skip")) {
            measure_skipped_commit(context);
        } else if (context.risk_rule != nullptr && has_manual_commits(context.get_repository())) {
            measure_orphaned_commits(context, {context.get_repository().resolve_commit(k_head)},
                                     k_head);
        }
        return;
    }
    const auto onto = arguments.find_value("onto");
    const bool may_drop_commits =
        arguments.has_option("interactive") && may_sequence_editor_drop_commits(context);
    if (arguments.operands.empty() ||
        (!may_drop_commits && (!onto || !onto->known || !arguments.operands[0].known))) {
        return;
    }
    context.set_risk_rule(k_rebase_drop_rule);
    const SimulatedRefs refs(context);
    const std::string branch = arguments.operands.size() > 1
                                   ? kit::concat(k_branch_prefix, arguments.operands[1].text)
                                   : refs.get_head_ref();
    const std::string upstream =
        refs.resolve_commit(context.resolve_word(arguments.operands.front(), k_head));
    const auto tip = refs.get_refs().find(branch);
    if (upstream.empty() || tip == refs.get_refs().end()) {
        return;
    }
    const std::string& old_tip = tip->second.object;
    const std::string newest_dropped_commit =
        may_drop_commits
            ? old_tip
            : std::string(
                  kit::trim(context.get_repository().run_git({"merge-base", upstream, old_tip})));
    const StringList lost_commits = measure_dropped_commits(
        context, {.old_tips = {newest_dropped_commit},
                  .new_tips = {onto ? refs.resolve_commit(onto->text) : upstream},
                  .retained_tips = refs.list_retained_tips({branch})});
    if (may_drop_commits && !lost_commits.empty()) {
        context.resolve_word({.text = "what the sequence editor drops", .known = false}, "");
    }
    context.loss.stakes.push_back({.kind = sdk::Stake::Kind::ref,
                                   .path = context.get_repository().get_root(),
                                   .name = branch,
                                   .object = old_tip});
}

void evaluate_commit(GitCommandContext& context) {
    context.state_change.moves_branch = context.state_change.has_flag(GH_GIT_CREATES_COMMIT) &&
                                        context.arguments.has_option("amend");
}

constexpr std::string_view k_abort_or_skip_trigger = " (?:.* )?--(?:ab|sk)";
constexpr std::string_view k_cherry_pick_options =
    "abort skip m|mainline= X|strategy-option= strategy=";

constexpr std::array k_reset_subcommands = std::to_array<Subcommand>({
    {"reset", k_always_trigger, evaluate_reset,
     "soft mixed hard merge keep p|patch recurse-submodules? refresh pathspec-from-file= "
     "pathspec-file-nul U|unified= inter-hunk-context="},
    {"read-tree", k_always_trigger, evaluate_read_tree,
     "u reset n|dry-run prefix= index-output= recurse-submodules? exclude-per-directory="},
    {"merge", k_abort_or_skip_trigger, evaluate_merge,
     "abort squash|no-commit m|message= F|file= s|strategy= X|strategy-option= into-name="},
    {"cherry-pick", k_abort_or_skip_trigger, evaluate_cherry_pick, k_cherry_pick_options},
    {"revert", k_abort_or_skip_trigger, evaluate_cherry_pick, k_cherry_pick_options},
    {"am", k_abort_or_skip_trigger, evaluate_am, "abort skip"},
    {"rebase", " (?:.* )?(?:--(?:ab|sk|on|ex|in)|-\\w*[ix])", evaluate_rebase,
     "abort skip i|interactive onto= x|exec= s|strategy= X|strategy-option= C= empty= whitespace= "
     "S|gpg-sign? r|rebase-merges?"},
    {"init", k_no_trigger, nullptr},
    {"update-index", k_no_trigger, nullptr},
    {"commit", k_no_trigger, evaluate_commit, "amend m|message= F|file="},
    {"add", k_no_trigger, nullptr},
});

} // namespace

void measure_unstage(GitCommandContext& context, WordSpan paths) {
    // Unstaging is routine, so it is held only if the loss is certain.
    if (!context.has_known_directory() || !std::ranges::all_of(paths, &sdk::Word::known) ||
        context.arguments.has_option("patch") ||
        context.arguments.has_option("pathspec-from-file")) {
        return;
    }
    context.set_risk_rule(k_discard_staged_rule);
    measure_overwrite(context,
                      {.source = std::string(k_head),
                       .pathspecs = paths.empty() ? StringList{std::string(k_root_pathspec)}
                                                  : context.make_pathspecs(paths),
                       .updates_index = true});
}

SubcommandSpan get_reset_subcommands() {
    return k_reset_subcommands;
}

} // namespace gatehouse::git
