// Commands that delete or move a local ref.
#include "commands.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::git {
namespace {

constexpr std::string_view k_unreachable_commits_lesson =
    "Commits that no ref reaches are hard to find, and git deletes them in time.";

constexpr RiskRule k_delete_branch_rule{
    .rule = "delete-branch",
    .reason = "deletes the only ref to commits that were never merged or pushed.",
    .lesson = k_unreachable_commits_lesson,
    .alternative = "Use `git branch -d`, which deletes only a merged branch, or push it first."};

constexpr RiskRule k_move_branch_rule{
    .rule = "move-branch",
    .reason = "overwrites the only ref to some commits.",
    .lesson = k_unreachable_commits_lesson,
    .alternative = "Use another name, or keep the old commits with `git branch NAME OLD` first."};

constexpr RiskRule k_delete_ref_rule{.rule = "delete-ref",
                                     .reason = "takes away the only ref to some commits.",
                                     .lesson = k_unreachable_commits_lesson,
                                     .alternative = "Keep them with `git branch NAME OLD` first."};

constexpr RiskRule k_rewrite_history_rule{
    .rule = "rewrite-history",
    .reason = "rewrites history and keeps no copy of the old one.",
    .lesson = "It changes every later commit, and clears away what could have brought them back.",
    .alternative = "Run it in a fresh clone, and check the result there."};

/// Returns the full ref name of the branch that `word` specifies.
std::string resolve_branch_name(const GitCommandContext& context, const sdk::Word& word) {
    if (word.known && word.text.starts_with("@{-") && context.has_known_directory()) {
        const auto name = context.get_repository().get_git().run_command(
            {"rev-parse", "--symbolic-full-name", std::string(word.text)});
        return std::string(kit::trim(name.value_or("")));
    }
    return kit::concat(k_branch_prefix, word.text);
}

/// Returns a deletion for each of `names`. An unknown name may match any ref under `prefix`.
std::vector<RefEdit> make_ref_deletions(GitCommandContext& context, WordSpan names,
                                        std::string_view prefix) {
    std::vector<RefEdit> edits;
    for (const sdk::Word& name : names) {
        if (name.known) {
            edits.push_back({prefix == k_branch_prefix ? resolve_branch_name(context, name)
                                                       : kit::concat(prefix, name.text)});
            continue;
        }
        context.resolve_word(name, "");
        for (const auto& ref : context.get_repository().get_refs()) {
            if (ref.first.starts_with(kit::concat(prefix, name.known_prefix()))) {
                edits.push_back({ref.first});
            }
        }
    }
    return edits;
}

/// Removes checked-out branches from `edits`, because git refuses to delete or move them.
void exclude_checked_out_branches(GitCommandContext& context, std::vector<RefEdit>& edits) {
    if (context.find_prior_command(&GitStateChange::moves_branch) == nullptr &&
        context.find_prior_command(&GitStateChange::removes_worktree) == nullptr &&
        context.script_context->predict_written_paths().empty()) {
        std::erase_if(edits, [&](const RefEdit& edit) {
            return std::ranges::contains(context.get_repository().get_worktrees(), edit.name,
                                         &Worktree::branch);
        });
    }
}

void evaluate_branch_delete(GitCommandContext& context, bool is_forced) {
    // Unforced, git refuses to delete an unmerged branch. A tracking ref's commits are on the
    // remote.
    if (!is_forced || context.arguments.has_option("remotes")) {
        return;
    }
    context.set_risk_rule(k_delete_branch_rule, "-D");
    std::vector<RefEdit> edits =
        make_ref_deletions(context, context.arguments.operands, k_branch_prefix);
    context.state_change.ref_edits = edits;
    exclude_checked_out_branches(context, edits);
    measure_ref_edits(context, edits);
}

void evaluate_branch(GitCommandContext& context) {
    const kit::ParsedArguments& arguments = context.arguments;
    const WordSpan operands = arguments.operands;
    const bool is_forced = arguments.has_option("force") || arguments.has_option("D") ||
                           arguments.has_option("M") || arguments.has_option("C");
    if (operands.empty() || arguments.has_option("list")) {
        return;
    }
    if (arguments.has_option("delete") || arguments.has_option("D")) {
        evaluate_branch_delete(context, is_forced);
        return;
    }
    const bool is_rename = arguments.has_option("move") || arguments.has_option("M");
    const bool has_two_operands = operands.size() > 1;
    const bool is_name_last =
        is_rename || arguments.has_option("copy") || arguments.has_option("C");
    const sdk::Word& name = is_name_last ? operands.back() : operands.front();
    const sdk::Word& start_point = is_name_last ? operands.front() : operands.back();
    context.state_change.flags |= sdk::abi::flag(is_forced, GH_GIT_RARELY_FAILS);
    const std::string revision = kit::concat(is_name_last ? k_branch_prefix : "", start_point.text);
    std::vector<RefEdit> edits{{.name = kit::concat(k_branch_prefix, name.text),
                                .revision = has_two_operands ? revision : std::string(k_head)}};
    context.state_change.ref_edits = edits;
    if (is_rename) {
        context.state_change.ref_edits.push_back({edits.front().revision});
    }
    if (is_forced) {
        context.set_risk_rule(k_move_branch_rule, "--force");
        context.resolve_word(name, "");
        exclude_checked_out_branches(context, edits);
        if (is_rename && has_two_operands && !edits.empty() &&
            context.script_context->get_prior_commands().empty()) {
            // Undo must restore the old branch name, although its commits remain reachable.
            edits.push_back({.name = context.state_change.ref_edits.back().name});
        }
        measure_ref_edits(context, edits);
    }
}

void evaluate_tag(GitCommandContext& context) {
    const kit::ParsedArguments& arguments = context.arguments;
    const WordSpan operands = arguments.operands;
    if (operands.empty() || arguments.has_option("list")) {
        return;
    }
    if (!arguments.has_option("delete")) {
        context.state_change.ref_edits = {
            {.name = kit::concat(k_tag_prefix, operands.front().text),
             .revision = std::string(operands.size() > 1 ? operands[1].text : k_head)}};
    }
    if ((arguments.has_option("delete") || arguments.has_option("force")) &&
        context.has_known_directory()) {
        context.set_risk_rule(k_delete_ref_rule,
                              arguments.has_option("delete") ? "--delete" : "--force");
        if (arguments.has_option("delete")) {
            context.state_change.ref_edits = make_ref_deletions(context, operands, k_tag_prefix);
        }
        measure_ref_edits(context, context.state_change.ref_edits);
        // A tag is rarely a commit's only ref, so an unknown tag is held only if some tag is such a
        // ref.
        if (context.loss.items.empty()) {
            context.risk_rule = nullptr;
        }
    }
}

RefEdit make_ref_edit(std::string_view name, std::string_view revision) {
    const bool is_null = revision.find_first_not_of('0') == std::string_view::npos;
    return {.name = std::string(name), .revision = std::string(is_null ? "" : revision)};
}

std::vector<RefEdit> parse_stdin_ref_edits(GitCommandContext& context) {
    const bool is_nul_terminated = context.arguments.has_option("z");
    const StringList records =
        context.predict_input_records(is_nul_terminated).value_or(StringList{});
    std::vector<RefEdit> edits;
    for (std::size_t index = 0; index < records.size(); ++index) {
        std::string_view line = records[index];
        const std::string_view action = kit::take_field(line, ' ');
        const std::string_view name = kit::take_field(line, ' ');
        if (action == "delete") {
            edits.push_back(make_ref_edit(name, ""));
        } else if (action == "update") {
            const bool is_value_in_next_record = is_nul_terminated && index + 1 < records.size();
            edits.push_back(make_ref_edit(
                name, is_value_in_next_record ? records[index + 1] : kit::take_field(line, ' ')));
        }
    }
    return edits;
}

void evaluate_update_ref(GitCommandContext& context) {
    const kit::ParsedArguments& arguments = context.arguments;
    const WordSpan operands = arguments.operands;
    context.set_risk_rule(k_delete_ref_rule);
    std::vector<RefEdit> edits;
    if (arguments.has_option("stdin")) {
        edits = parse_stdin_ref_edits(context);
    } else if (arguments.has_option("d") && !operands.empty()) {
        edits = make_ref_deletions(context, operands.first(1), "");
    } else if (operands.size() > 1) {
        edits = {make_ref_edit(context.resolve_word(operands[0], ""), operands[1].text)};
    }
    context.state_change.ref_edits = edits;
    std::erase_if(edits, [&](const RefEdit& edit) {
        const bool is_deletion = edit.revision.empty();
        if (edit.name == "refs/stash" && is_deletion) {
            measure_stash_drop(context, {});
        }
        // Moving the current branch is a soft reset: the index retains the content of its commits.
        const bool is_soft_reset =
            !is_deletion &&
            (edit.name == k_head || edit.name == context.get_repository().get_head_ref());
        context.state_change.flags |= sdk::abi::flag(is_soft_reset, GH_GIT_MODIFIES_INDEX);
        return is_soft_reset || edit.name == "refs/stash" || edit.name.starts_with("refs/remotes/");
    });
    measure_ref_edits(context, edits);
}

void evaluate_worktree_add(GitCommandContext& context) {
    const auto reset_branch_name = context.arguments.find_value("B");
    const auto name = reset_branch_name ? reset_branch_name : context.arguments.find_value("b");
    const WordSpan operands = context.arguments.operands;
    if (name) {
        context.state_change.ref_edits = {
            {.name = kit::concat(k_branch_prefix, name->text),
             .revision = std::string(operands.size() > 1 ? operands[1].text : k_head)}};
    }
    if (reset_branch_name) {
        context.set_risk_rule(k_move_branch_rule, "-B");
        context.resolve_word(*reset_branch_name, "");
        measure_ref_edits(context, context.state_change.ref_edits);
    }
}

/// `filter-branch` backs up the old history in refs/original. `--force` overwrites an earlier
/// backup.
void evaluate_filter_branch(GitCommandContext& context) {
    context.state_change.moves_branch = true;
    if (context.arguments.has_option("force")) {
        context.set_risk_rule(k_delete_ref_rule, "--force");
        std::vector<RefEdit> edits;
        for (const auto& ref : context.get_repository().get_refs()) {
            if (ref.first.starts_with("refs/original/")) {
                edits.push_back({ref.first});
            }
        }
        measure_ref_edits(context, edits);
    }
}

/// Without `--force`, `filter-repo` runs only in a fresh clone.
void evaluate_filter_repo(GitCommandContext& context) {
    if (!context.arguments.has_option("force") || context.arguments.has_option("dry-run")) {
        return;
    }
    context.set_risk_rule(k_rewrite_history_rule, "--force");
    context.loss.add_uncertainty("which commits it rewrites is not known until it runs");
    for (const auto& [name, object] : context.get_repository().get_refs()) {
        if (name.starts_with(k_branch_prefix) || name.starts_with(k_tag_prefix)) {
            context.loss.stakes.push_back({.kind = sdk::Stake::Kind::ref,
                                           .path = context.get_repository().get_root(),
                                           .name = name,
                                           .object = object});
        }
    }
    if (!context.get_repository().get_git().get_work_tree().empty()) {
        measure_overwrite(
            context,
            {.source = std::string(k_head), .updates_index = true, .updates_work_tree = true});
    }
}

constexpr std::array k_branch_subcommands = std::to_array<Subcommand>({
    {"branch", " (?:.* )?(?:-\\w*[DMCf]|--forc)", evaluate_branch,
     "d|delete D m|move M c|copy C f|force r|remotes t|track? format= sort= color? column? "
     "u|set-upstream-to|unset-upstream|edit-description|contains|no-contains|merged|no-merged|"
     "points-at|a|all|l|list"},
    {"tag", " (?:.* )?(?:-\\w*[df]|--(?:d|forc))", evaluate_tag,
     "d|delete f|force m|message= F|file= u|local-user= format= sort= cleanup= trailer= "
     "n|v|verify|contains|no-contains|merged|no-merged|points-at|l|list"},
    {"update-ref", k_always_trigger, evaluate_update_ref, "d z stdin m="},
    {"worktree add", " (?:.* )?-\\w*B", evaluate_worktree_add, "b= B= reason="},
    {"filter-branch", k_always_trigger, evaluate_filter_branch, "f|force"},
    {"filter-repo", k_always_trigger, evaluate_filter_repo, "f|force analyze|dry-run"},
});

} // namespace

SubcommandSpan get_branch_subcommands() {
    return k_branch_subcommands;
}

} // namespace gatehouse::git
