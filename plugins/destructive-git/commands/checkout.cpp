// Commands that overwrite a file with a stored version.
#include "commands.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::git {
namespace {

constexpr RiskRule k_discard_edits_rule{
    .rule = "discard-edits",
    .reason = "overwrites uncommitted changes.",
    .lesson = "Git keeps no copy of an edit that was never committed, so no reflog brings it back.",
    .alternative = "Use `git stash push -- PATH`, which puts the edits aside and keeps them.",
    .discards_edits = true};

constexpr RiskRule k_forced_switch_rule{
    .rule = "forced-switch",
    .reason = "overwrites uncommitted changes, and untracked files that are in the way.",
    .lesson = "Without force, git refuses a switch that would lose edits. With it, they are gone.",
    .alternative = "Run `git stash -u`, then switch without force.",
    .discards_edits = true};

constexpr RiskRule k_overwrite_ignored_rule{
    .rule = "overwrite-ignored",
    .reason = "overwrites ignored files that the other branch tracks.",
    .lesson = "Git protects untracked files when it switches, but takes ignored ones for litter.",
    .alternative = "Copy them elsewhere first, or switch with `--no-overwrite-ignore`."};

constexpr RiskRule k_reset_branch_rule{
    .rule = "move-branch",
    .reason = "restarts a branch that is the only ref to some commits.",
    .lesson = "Commits that no ref reaches are hard to find, and git deletes them in time.",
    .alternative = "Switch to the branch as it is, or start one with another name."};

constexpr RiskRule k_leave_detached_head_rule{
    .rule = "leave-detached-head",
    .reason = "leaves behind commits that are on no branch.",
    .lesson = "Commits made on a detached HEAD have no ref, and git deletes them in time.",
    .alternative = "Keep them with `git branch NAME`, then switch."};

std::string normalize_revision(const sdk::Word& word) {
    return std::string(word.is("-") ? "@{-1}" : word.text);
}

/// Returns the tree that `word` specifies. Falls back to HEAD, so that every edit counts as lost.
std::string resolve_source_tree(GitCommandContext& context, const sdk::Word& word) {
    if (!word.known || word.text == k_head) {
        return std::string(k_head);
    }
    const std::string revision = normalize_revision(word);
    const StringList trees = context.get_repository().resolve_objects(
        {revision + "^{tree}", kit::concat("origin/", revision, "^{tree}")});
    const auto found = std::ranges::find_if_not(trees, &std::string::empty);
    return found == trees.end() ? std::string(k_head) : *found;
}

/// A treeless clone fetches the files of `revision` only as it switches, so the untracked files
/// that they overwrite cannot be listed beforehand.
void check_unfetched_tree(GitCommandContext& context, const std::string& revision) {
    const Repository& repo = context.get_repository();
    if (repo.resolve_objects({revision + "^{tree}"}).front().empty() &&
        !repo.resolve_commit(revision).empty() &&
        !repo.run_git({"ls-files", "--others", "--exclude-standard", "--directory", "--", ":/"})
             .empty()) {
        context.loss.mark_incomplete(
            kit::concat("the files of ", revision, " are not fetched yet"));
    }
}

/// Measures a switch to `target`. Shared by `checkout` and `switch`.
void measure_switch(GitCommandContext& context, const sdk::Word& target) {
    const kit::ParsedArguments& arguments = context.arguments;
    const std::string revision = normalize_revision(target);
    const auto reset_branch_name = arguments.find_value("restart");
    const auto new_branch_name =
        reset_branch_name ? reset_branch_name : arguments.find_value("create");
    const auto orphan = arguments.find_value("orphan");
    context.state_change.moves_branch = true;
    context.state_change.checkout_target =
        arguments.has_option("detach") ? revision + "^0" : revision;
    if (new_branch_name || orphan) {
        context.state_change.checkout_target = (new_branch_name ? new_branch_name : orphan)->text;
    }
    if (new_branch_name) {
        context.state_change.ref_edits = {
            {.name = kit::concat(k_branch_prefix, new_branch_name->text), .revision = revision}};
    }

    if (arguments.has_option("force") || arguments.has_option("discard-changes")) {
        context.set_risk_rule(k_forced_switch_rule, "--force");
        context.resolve_word(target, "");
        measure_overwrite(context,
                          {.source = resolve_source_tree(context, target),
                           .updates_index = true,
                           .updates_work_tree = true,
                           .includes_submodules = context.is_submodule_recursion_enabled()});
        check_unfetched_tree(context, revision);
    } else if (context.has_known_directory() && target.known && revision != k_head &&
               !arguments.has_option("no-overwrite-ignore")) {
        if (const StringList files =
                find_conflicting_ignored_files(context, resolve_source_tree(context, target));
            !files.empty()) {
            context.set_risk_rule(k_overwrite_ignored_rule);
            measure_untracked_deletion(context, files);
        }
    }
    if (reset_branch_name) {
        context.set_risk_rule(k_reset_branch_rule);
        context.resolve_word(*reset_branch_name, "");
        measure_ref_edits(context, context.state_change.ref_edits);
    }
    if (context.has_known_directory() && (revision != k_head || orphan) &&
        may_be_detached(context)) {
        context.set_risk_rule(k_leave_detached_head_rule);
        measure_head_move(context, orphan ? "" : revision);
    }
}

/// A heuristic for a `checkout` operand `word` that cannot be resolved in the repository.
bool is_probable_path(const GitCommandContext& context, const sdk::Word& word) {
    if (word.known) {
        const std::string_view extension = word.text.substr(word.text.rfind('.') + 1);
        const bool has_extension = word.text.contains('.') && !extension.empty() &&
                                   std::ranges::all_of(extension, [](char c) { return c >= 'a'; });
        return has_extension || word.text.ends_with('.') || word.text.ends_with('/') ||
               word.text.contains('*');
    }
    const std::string lowercase_text = kit::to_lowercase(word.text);
    const auto contains_any_keyword = [&](std::string_view keywords) {
        return std::ranges::any_of(kit::split(keywords, ' '), [&](std::string_view keyword) {
            return lowercase_text.contains(keyword);
        });
    };
    return contains_any_keyword("file path diff status") || context.arguments.has_option("stage") ||
           !contains_any_keyword(
               "branch ref sha hash commit tag base head rev version main master log "
               "describe origin upstream target prev current default $b ${b}");
}

/// Returns true if the first operand of a `checkout` without `--` is a revision rather than a path.
bool is_first_operand_revision(GitCommandContext& context) {
    const sdk::Word& first_operand = context.arguments.operands.front();
    if (first_operand.is(k_head) || first_operand.is("-")) {
        return true;
    }
    if (!first_operand.known || !context.has_known_directory()) {
        return !is_probable_path(context, first_operand);
    }
    if (!context.get_repository()
             .resolve_objects({kit::concat(first_operand.text, "^{tree}")})
             .front()
             .empty()) {
        return true;
    }
    // The operand may be a remote branch, or a branch that a prior command creates.
    return context.arguments.operands.size() == 1 &&
           !kit::is_one_of(first_operand.text, {".", k_root_pathspec}) &&
           context.get_repository()
               .list_tracked_files(context.make_pathspecs({&first_operand, 1}))
               .empty() &&
           !kit::get_link_status(kit::concat(context.get_repository().get_git().get_directory(),
                                             '/', first_operand.text));
}

void evaluate_checkout(GitCommandContext& context) {
    const kit::ParsedArguments& arguments = context.arguments;
    const WordSpan operands = arguments.operands;
    const bool has_branch_option = arguments.has_option("create") ||
                                   arguments.has_option("restart") ||
                                   arguments.has_option("orphan") ||
                                   arguments.has_option("detach") || arguments.has_option("track");
    const bool has_revision =
        arguments.separator_index
            ? *arguments.separator_index > 0
            : !operands.empty() && (has_branch_option || is_first_operand_revision(context));
    const sdk::Word revision = has_revision ? operands.front() : sdk::Word{.text = k_head};
    const WordSpan paths = operands.subspan(has_revision ? 1 : 0);
    const bool is_interactive = arguments.has_option("patch");
    if (paths.empty() && !is_interactive && !arguments.has_option("pathspec-from-file")) {
        measure_switch(context, revision);
        return;
    }
    if (is_interactive && !context.has_redirected_input()) {
        return;
    }
    context.set_risk_rule(k_discard_edits_rule);
    measure_overwrite(context,
                      {.source = has_revision ? resolve_source_tree(context, revision) : "",
                       .pathspecs = is_interactive && paths.empty()
                                        ? StringList{std::string(k_root_pathspec)}
                                        : context.collect_pathspecs(paths),
                       .updates_index = has_revision,
                       .updates_work_tree = true,
                       .is_overlay = !arguments.has_option("no-overlay"),
                       .includes_submodules = context.is_submodule_recursion_enabled()});
    mark_session_edits(context, paths);
    // An unknown operand may be a branch, so it is held only if work would be lost.
    if (!arguments.separator_index && operands.size() == 1 && !operands.front().known &&
        context.loss.items.empty() && context.script_context->get_prior_commands().empty()) {
        context.risk_rule = nullptr;
    }
}

void evaluate_switch(GitCommandContext& context) {
    const WordSpan operands = context.arguments.operands;
    measure_switch(context, operands.empty() ? sdk::Word{.text = k_head} : operands.front());
}

void evaluate_restore(GitCommandContext& context) {
    const kit::ParsedArguments& arguments = context.arguments;
    const bool updates_index = arguments.has_option("staged");
    const bool updates_work_tree = arguments.has_option("worktree") || !updates_index;
    const bool is_interactive = arguments.has_option("patch");
    if (!updates_work_tree) {
        measure_unstage(context, arguments.operands);
        mark_session_edits(context, arguments.operands);
        return;
    }
    if (is_interactive && !context.has_redirected_input()) {
        return;
    }
    context.set_risk_rule(k_discard_edits_rule);
    const auto source = arguments.find_value("source");
    const std::string default_source(updates_index ? k_head : "");
    measure_overwrite(context,
                      {.source = source ? resolve_source_tree(context, *source) : default_source,
                       .pathspecs = is_interactive && arguments.operands.empty()
                                        ? StringList{std::string(k_root_pathspec)}
                                        : context.collect_pathspecs(arguments.operands),
                       .updates_index = updates_index,
                       .updates_work_tree = true,
                       .is_overlay = arguments.has_option("overlay"),
                       .includes_submodules = context.is_submodule_recursion_enabled()});
    mark_session_edits(context, arguments.operands);
}

void evaluate_checkout_index(GitCommandContext& context) {
    const kit::ParsedArguments& arguments = context.arguments;
    const auto prefix = arguments.find_value("prefix");
    if (!arguments.has_option("force") || arguments.has_option("temp") ||
        (prefix && !prefix->text.empty())) {
        return;
    }
    context.set_risk_rule(k_discard_edits_rule, "--force");
    StringList paths =
        arguments.has_option("all") ? StringList{"."} : context.make_pathspecs(arguments.operands);
    if (arguments.has_option("stdin")) {
        paths = context.predict_input_records(arguments.has_option("z"))
                    .value_or(StringList{std::string(k_root_pathspec)});
    }
    measure_overwrite(context, {.pathspecs = paths, .updates_work_tree = true});
}

constexpr kit::OptionGrammar k_diff_grammar{.options =
                                                "R staged|cached U|unified? diff-filter= no-index"};

/// `git diff | git apply -R` is equivalent to a checkout, and does not save the patch.
/// This function also evaluates `patch`.
void evaluate_apply(GitCommandContext& context) {
    const kit::ParsedArguments& arguments = context.arguments;
    if (arguments.has_option("check")) {
        return;
    }
    const sdk::Command* input_producer = context.script_context->find_input_producer();
    if (input_producer == nullptr || !kit::is_git_command(*input_producer) ||
        arguments.has_option("cached")) {
        return;
    }
    const WordSpan words = input_producer->arguments();
    const auto diff = std::ranges::find(words, "diff", &sdk::Word::text);
    if (diff == words.end()) {
        return;
    }
    const kit::ParsedArguments diff_arguments =
        kit::parse_arguments(WordSpan(diff + 1, words.end()), k_diff_grammar);
    if (diff_arguments.has_option("R") == arguments.has_option("reverse")) {
        return;
    }
    context.set_risk_rule(k_discard_edits_rule, "--reverse");
    WordSpan paths = diff_arguments.operands;
    std::size_t revision_count = 0;
    for (; !paths.empty() && revision_count < diff_arguments.separator_index.value_or(2);
         ++revision_count) {
        if (paths.front().text.contains("..") && !paths.front().text.starts_with("../")) {
            return;
        }
        if (context.get_repository().resolve_commit(paths.front().text).empty()) {
            break;
        }
        paths = paths.subspan(1);
    }
    if (revision_count < 2) {
        const bool is_source_head = revision_count == 1 || diff_arguments.has_option("cached");
        measure_overwrite(
            context, {.source = std::string(is_source_head ? k_head : ""),
                      .pathspecs = paths.empty() ? StringList{"."} : context.make_pathspecs(paths),
                      .updates_index = arguments.has_option("index"),
                      .updates_work_tree = true,
                      .preserves_unstaged = diff_arguments.has_option("cached")});
    }
}

constexpr std::array k_checkout_subcommands = std::to_array<Subcommand>({
    {"checkout", R"((?! -b [^ -]\S*$)(?: |$))", evaluate_checkout,
     "b|create= B|restart= orphan= d|detach t|track? f|force p|patch overlay no-overlay "
     "2|3|ours|theirs|stage recurse-submodules? conflict= pathspec-from-file= pathspec-file-nul "
     "progress no-overwrite-ignore ignore-skip-worktree-bits U|unified= inter-hunk-context="},
    {"switch", R"((?! -c [^ -]\S*$)(?: |$))", evaluate_switch,
     "c|create= C|force-create|restart= orphan= d|detach t|track? f|force discard-changes "
     "recurse-submodules? conflict= no-overwrite-ignore"},
    {"restore", k_always_trigger, evaluate_restore,
     "s|source= S|staged W|worktree p|patch overlay recurse-submodules? conflict= progress ours "
     "pathspec-from-file= pathspec-file-nul U|unified= inter-hunk-context= "
     "ignore-skip-worktree-bits"},
    {"checkout-index", k_always_trigger, evaluate_checkout_index,
     "a|all f|force z stdin temp prefix= stage="},
    {"apply", R"((?:$| (?:.* )?(?:-\w*R|--rev)))", evaluate_apply,
     "R|reverse stat|numstat|summary|dry-run|check cached index p= C= exclude= include= "
     "directory="},
});

} // namespace

SubcommandSpan get_checkout_subcommands() {
    return k_checkout_subcommands;
}

} // namespace gatehouse::git
