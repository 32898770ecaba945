#include "measure.hpp"
#include "measure/retained_changes.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::git {
namespace {

constexpr std::string_view k_merged_ref_prefix = "merged ";

/// Starts listing "id short-id subject" for commits reachable from `tips` but not `excluded_tips`.
kit::GitJob start_commit_listing(const Repository& repo, const StringList& tips,
                                 const StringList& excluded_tips) {
    return repo.get_git().start_command(
        {"rev-list", "--no-commit-header", "--format=%H %h %s", "--ignore-missing", "--stdin"},
        format_revision_range(tips, excluded_tips));
}

/// Returns whether only branches are deleted that are merged into a retained HEAD. In a long
/// script, one listing of those replaces a git process for each command.
bool is_merged_in_loop(const GitCommandContext& context, const ReachabilityChange& change) {
    constexpr std::size_t k_min_step_count = 8;
    if (change.lists_recoverable ||
        context.script_context->get_prior_commands().size() < k_min_step_count) {
        return false;
    }
    const std::string head = context.get_repository().resolve_commit(k_head);
    if (head.empty() || !std::ranges::contains(change.retained_tips, head)) {
        return false;
    }
    const std::string merged = context.get_repository().run_git(
        {"for-each-ref", "--format=%(objectname)", "--merged", head, std::string(k_branch_prefix)});
    return std::ranges::all_of(change.old_tips, [&](const std::string& tip) {
        return !tip.empty() && merged.contains(tip);
    });
}

} // namespace

SimulatedRefs::SimulatedRefs(const GitCommandContext& context)
    : m_repo(&context.get_repository()), m_head(m_repo->get_head_ref()) {
    for (const auto& [name, object] : m_repo->get_refs()) {
        m_refs[name].object = object;
    }
    if (m_head == k_head) {
        m_refs[m_head].object = m_repo->resolve_commit(k_head);
    }
    for (const Worktree& tree : m_repo->get_worktrees()) {
        // Git lists a submodule's main work tree under the path of its git directory.
        const bool is_current_worktree =
            tree.path == m_repo->get_root() || tree.path == m_repo->get_git().get_git_dir();
        if (tree.branch.empty() && !is_current_worktree) {
            m_refs[tree.path].object = tree.commit;
        }
    }
    for (const PriorCommand& step : context.script_context->get_prior_commands()) {
        apply_prior_command(step);
    }
}

void SimulatedRefs::apply_prior_command(const PriorCommand& step) {
    for (const RefEdit& edit : step.state_change.ref_edits) {
        std::string object = edit.revision.empty() ? "" : resolve_commit(edit.revision);
        RefState& ref = m_refs[edit.name == k_head ? m_head : edit.name];
        ref.retains_commits = step.is_guaranteed && !object.empty();
        // If the command is not guaranteed to have succeeded, the ref may still have its old value.
        if (!object.empty() && (step.is_guaranteed || ref.object.empty())) {
            ref.object = std::move(object);
        }
    }
    if (const std::string& target = step.state_change.checkout_target; !target.empty()) {
        const std::string branch = kit::concat(k_branch_prefix, target);
        const std::string object = m_refs.contains(branch) ? "" : resolve_commit(target);
        m_refs[std::string(k_head)] = {.object = object, .retains_commits = step.is_guaranteed};
        m_head = object.empty() ? branch : k_head;
    }
    if (step.state_change.has_flag(GH_GIT_CREATES_COMMIT)) {
        m_refs[m_head].committing_command = step.source;
    }
    if (step.is_guaranteed) {
        record_merges_and_pushes(step.state_change);
    }
}

void SimulatedRefs::record_merges_and_pushes(const GitStateChange& state_change) {
    for (const std::string& revision : state_change.merged_revisions) {
        m_refs[kit::concat(k_merged_ref_prefix, revision)].object = resolve_commit(revision);
    }
    for (const std::string& revision : state_change.pushed_revisions) {
        m_pushed_commits.push_back(resolve_commit(revision));
        const bool is_current =
            revision == k_head || kit::concat(k_branch_prefix, revision) == m_head;
        for (const auto& [name, ref] : m_refs) {
            if (is_current && name.starts_with(k_merged_ref_prefix)) {
                m_pushed_commits.push_back(ref.object);
            }
        }
    }
}

StringList SimulatedRefs::list_retained_tips(const std::set<std::string_view>& removed_refs) const {
    StringList objects = m_pushed_commits;
    for (const auto& [name, ref] : m_refs) {
        if (ref.retains_commits && !removed_refs.contains(name)) {
            objects.push_back(ref.object);
        }
    }
    return objects;
}

std::string SimulatedRefs::resolve_commit(std::string_view revision) const {
    const std::string_view base = revision.substr(0, revision.find_first_of("~^"));
    const std::string_view ancestry_suffix = revision.substr(base.size());
    const bool is_head = base == k_head || base == "@";
    for (const std::string& name :
         {is_head ? m_head : std::string(base), kit::concat(k_tag_prefix, base),
          kit::concat(k_branch_prefix, base)}) {
        const auto found = m_refs.find(name);
        if (found != m_refs.end() && !found->second.object.empty()) {
            const std::string& object = found->second.object;
            return ancestry_suffix.empty()
                       ? object
                       : m_repo->resolve_commit(kit::concat(object, ancestry_suffix));
        }
    }
    return m_repo->resolve_commit(revision);
}

StringList measure_dropped_commits(GitCommandContext& context, const ReachabilityChange& change) {
    if (change.old_tips.empty() || is_merged_in_loop(context, change)) {
        return {};
    }
    StringList remaining_tips = change.new_tips;
    remaining_tips.append_range(change.retained_tips);
    kit::GitJob unreachable_job =
        start_commit_listing(context.get_repository(), change.old_tips, remaining_tips);
    const std::string dropped_listing =
        change.lists_recoverable
            ? unwrap_or_throw(
                  start_commit_listing(context.get_repository(), change.old_tips, change.new_tips)
                      .wait_for_output())
            : "";
    const std::string unreachable_listing = unwrap_or_throw(unreachable_job.wait_for_output());

    std::set<std::string_view> lost_commits;
    for (std::string_view line : kit::split_lines(unreachable_listing)) {
        lost_commits.insert(kit::take_field(line, ' '));
    }
    std::set<std::string, std::less<>> merged_commits;
    for (const std::string& tip : change.deleted_tips) {
        if (lost_commits.contains(tip) && !merged_commits.contains(tip) &&
            !context.loss.is_worst_case) {
            merged_commits.insert_range(
                find_merged_commits(context.get_repository(), tip, remaining_tips));
        }
    }
    for (std::string_view line :
         kit::split_lines(change.lists_recoverable ? dropped_listing : unreachable_listing)) {
        const std::string_view commit = kit::take_field(line, ' ');
        const bool is_reachable = !lost_commits.contains(commit);
        const bool is_merged = merged_commits.contains(commit);
        context.loss.items.push_back(
            {.kind = change.kind,
             .text = kit::concat(line, is_reachable ? "  (another ref has it)" : "",
                                 is_merged ? "  (another branch has its changes)" : ""),
             .is_recoverable = is_reachable,
             .is_expendable = is_merged});
    }
    return {lost_commits.begin(), lost_commits.end()};
}

void measure_ref_edits(GitCommandContext& context, const std::vector<RefEdit>& edits,
                       bool lists_recoverable) {
    const SimulatedRefs refs(context);
    ReachabilityChange change{.lists_recoverable = lists_recoverable};
    std::set<std::string_view> removed_refs;
    for (const RefEdit& edit : edits) {
        const std::string target = edit.revision.empty() ? "" : refs.resolve_commit(edit.revision);
        change.new_tips.push_back(target);
        const auto found =
            refs.get_refs().find(edit.name == k_head ? refs.get_head_ref() : edit.name);
        if (found == refs.get_refs().end()) {
            continue;
        }
        const auto& [name, ref] = *found;
        removed_refs.insert(name);
        if (!ref.committing_command.empty() && edit.revision != k_head) {
            context.add_command_uncertainty(ref.committing_command, "adds a commit");
        }
        if (!ref.object.empty() && ref.object != target) {
            change.old_tips.push_back(ref.object);
            if (edit.revision.empty() && name.starts_with(k_branch_prefix)) {
                change.deleted_tips.push_back(ref.object);
            }
            context.loss.stakes.push_back(
                {.kind = sdk::Stake::Kind::ref,
                 .path = context.get_repository().get_root(),
                 .name = name,
                 .object = target.empty() ? ref.object : target + ".." + ref.object});
        }
    }
    change.retained_tips = refs.list_retained_tips(removed_refs);
    measure_dropped_commits(context, change);
}

void measure_orphaned_commits(GitCommandContext& context, const StringList& commits,
                              std::string_view excluded_ref, const StringList& extra_tips) {
    constexpr std::size_t k_short_id_length = 12;
    if (commits.empty()) {
        return;
    }
    const StringList lost_commits = measure_dropped_commits(
        context, {.old_tips = commits,
                  .new_tips = extra_tips,
                  .retained_tips = SimulatedRefs(context).list_retained_tips({excluded_ref})});
    for (const std::string& commit : std::set(commits.begin(), commits.end())) {
        if (std::ranges::binary_search(lost_commits, commit)) {
            context.loss.stakes.push_back(
                {.kind = sdk::Stake::Kind::ref,
                 .path = context.get_repository().get_root(),
                 .name = "refs/recovered/" + commit.substr(0, k_short_id_length),
                 .object = commit});
        }
    }
}

bool may_be_detached(const GitCommandContext& context) {
    return context.get_repository().get_head_ref() == k_head ||
           context.find_prior_command(GH_GIT_CREATES_COMMIT) != nullptr;
}

void measure_head_move(GitCommandContext& context, std::string_view revision) {
    if (!may_be_detached(context)) {
        return;
    }
    const SimulatedRefs refs(context);
    if (refs.get_head_ref() != k_head || revision == k_head) {
        return;
    }
    const SimulatedRefs::RefState& head = refs.get_refs().find(k_head)->second;
    if (!head.committing_command.empty()) {
        context.add_command_uncertainty(head.committing_command, "commits on a detached HEAD");
    }
    // A commit that was only fetched and checked out, such as a pull request, is still on its
    // remote.
    const std::string last_reflog_entry = context.get_repository().run_git(
        {"log", "--walk-reflogs", "-1", "--format=%gs", "HEAD", "--"});
    if (!last_reflog_entry.starts_with("checkout:") ||
        context.get_repository().resolve_commit("FETCH_HEAD") != head.object) {
        measure_orphaned_commits(context, {head.object}, k_head, {refs.resolve_commit(revision)});
    }
}

} // namespace gatehouse::git
