// Push commands. A remote's state is inferred from the last fetch only.
#include "commands.hpp"
#include "commands/protected_branches.hpp"
#include "commands/refspec.hpp"
#include "push_settings.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::git {
namespace {

constexpr RiskRule k_force_push_rule{
    .rule = "force-push",
    .reason = "replaces history on the remote.",
    .lesson = "Commits that others pushed disappear from the branch, and their clones diverge.",
    .alternative = "Run `git pull --rebase` and push without force, or push to a new branch.",
    .always_holds = true};

constexpr RiskRule k_delete_remote_ref_rule{
    .rule = "delete-remote-ref",
    .reason = "takes commits off the remote.",
    .lesson = "Most servers keep no reflog, and the branch may be the only copy of someone's work.",
    .alternative = "Merge the branch first, or push a tag that keeps its commits."};

constexpr RiskRule k_force_push_setting_rule{
    .rule = "force-push-setting",
    .reason = "is forced or mirrored by the remote's settings, and takes commits off it.",
    .lesson = "With `remote.NAME.mirror`, or a `+` in `remote.NAME.push`, every push forces.",
    .alternative = "Run `git pull --rebase` first, or push to a new branch."};

class PushAnalyzer {
public:
    explicit PushAnalyzer(GitCommandContext& context)
        : m_context(&context), m_repo(&context.get_repository()), m_refs(context),
          m_remote(select_remote()) {
        for (const std::string& text : get_remote_settings(*m_repo, m_remote, "fetch")) {
            const Refspec spec = Refspec::parse(text);
            for (const auto& [name, object] : m_repo->get_refs()) {
                // A mirror fetches directly into its local refs, so they do not indicate the
                // remote's state.
                if (auto remote_ref = map_ref_name(name, spec.destination, spec.source);
                    remote_ref && remote_ref != name) {
                    m_remote_refs[*remote_ref] = object;
                }
            }
        }
        if (m_remote == ".") {
            m_remote_refs = m_repo->get_refs();
        }
    }

    void measure_loss() {
        const bool is_mirror = add_refspecs();
        if (m_remote == ".") {
            measure_ref_edits(*m_context, m_destructive_edits);
        } else if (!m_destructive_edits.empty()) {
            record_loss(is_mirror);
            record_overwritten_refs();
        }
    }

    /// Returns the full name of each remote ref that the push creates, updates or deletes.
    StringList list_destinations() && {
        add_refspecs();
        return std::move(m_destinations);
    }

private:
    /// Returns true if the push is a mirror push.
    bool add_refspecs() {
        const kit::ParsedArguments& arguments = m_context->arguments;
        const bool is_mirror = arguments.has_option("mirror") ||
                               m_repo->get_git()
                                   .find_bool_setting(kit::concat("remote.", m_remote, ".mirror"))
                                   .value_or(false);
        if (is_mirror && arguments.operands.size() > 1) {
            return true; // Git refuses refspecs for a mirror.
        }
        m_is_forced =
            is_mirror || arguments.has_option("force") || arguments.has_option("force-with-lease");
        m_is_pruning = is_mirror || arguments.has_option("prune");
        StringList texts = is_mirror ? StringList{"refs/*:refs/*"} : collect_refspecs();
        for (const std::string& text : texts) {
            if (text.starts_with('^')) {
                m_excluded_patterns.push_back(text.substr(1));
            }
        }
        std::erase_if(texts, [](const std::string& text) { return text.starts_with('^'); });
        for (const std::string& text : texts) {
            add_refspec(Refspec::parse(text));
        }
        return is_mirror;
    }

    std::optional<std::string_view> find_branch_setting(std::string_view branch,
                                                        std::string_view key) const {
        return m_repo->get_git().find_setting(
            kit::concat("branch.", strip_branch_prefix(branch), '.', key));
    }

    std::string select_remote() const {
        const kit::ParsedArguments& arguments = m_context->arguments;
        if (const auto remote_argument =
                arguments.operands.empty() ? arguments.find_value("repo") : arguments.operands[0]) {
            return resolve_remote_name(*m_repo,
                                       m_context->resolve_word(*remote_argument, "origin"));
        }
        return std::string(
            find_branch_setting(m_refs.get_head_ref(), "pushremote")
                .or_else([&] { return m_repo->get_git().find_setting("remote.pushdefault"); })
                .or_else([&] { return find_branch_setting(m_refs.get_head_ref(), "remote"); })
                .value_or("origin"));
    }

    std::string_view get_push_default() const {
        return m_repo->get_git().find_setting("push.default").value_or("simple");
    }

    StringList collect_refspecs() const {
        const kit::ParsedArguments& arguments = m_context->arguments;
        StringList texts;
        for (const sdk::Word& word : arguments.operands | std::views::drop(1)) {
            const bool is_deletion =
                arguments.has_option("delete") || word.known_prefix().starts_with(':');
            const std::string text = m_context->resolve_word(word, "+refs/heads/*:refs/heads/*");
            if (!word.known && is_deletion) {
                texts.emplace_back(":refs/heads/*");
            } else if (!word.is("tag")) {
                texts.push_back(arguments.has_option("delete") ? ':' + text : text);
            }
        }
        if (arguments.has_option("tags")) {
            texts.emplace_back("refs/tags/*:refs/tags/*");
        }
        if (arguments.has_option("all")) {
            texts.emplace_back("refs/heads/*:refs/heads/*");
        }
        if (texts.empty()) {
            texts = get_remote_settings(*m_repo, m_remote, "push");
        }
        if (texts.empty() && get_push_default() != "nothing") {
            texts.emplace_back(get_push_default() == "matching"
                                   ? ":"
                                   : strip_branch_prefix(m_refs.get_head_ref()));
        }
        return texts;
    }

    /// Returns the full remote ref name for the possibly abbreviated `name`.
    std::string qualify_ref_name(std::string_view name) const {
        if (name.starts_with("refs/")) {
            return std::string(name);
        }
        std::string branch = kit::concat(k_branch_prefix, name);
        for (const std::string& full_name :
             {kit::concat("refs/", name), kit::concat(k_tag_prefix, name)}) {
            if (!m_remote_refs.contains(branch) &&
                (m_remote_refs.contains(full_name) || m_refs.get_refs().contains(full_name))) {
                return full_name;
            }
        }
        return branch;
    }

    /// Adds a refspec that has no colon. Git config determines its destination and may force it.
    void add_implicit_refspec(const Refspec& requested_spec) {
        const bool is_head = requested_spec.source == k_head || requested_spec.source == "@";
        const std::string local_name =
            is_head ? m_refs.get_head_ref() : qualify_ref_name(requested_spec.source);
        for (const std::string& text : get_remote_settings(*m_repo, m_remote, "push")) {
            const Refspec spec = Refspec::parse(text);
            if (auto name = map_ref_name(local_name, spec.source, spec.destination);
                name && !name->empty()) {
                add_ref_update(std::move(*name), requested_spec.source,
                               requested_spec.is_forced || (spec.is_forced && !is_head));
                return;
            }
        }
        const bool uses_upstream =
            !is_head && kit::is_one_of(get_push_default(), {"upstream", "tracking"});
        add_ref_update(
            std::string(uses_upstream
                            ? find_branch_setting(local_name, "merge").value_or(local_name)
                            : local_name),
            requested_spec.source, requested_spec.is_forced);
    }

    /// Returns whether git updates the remote ref `name` only if it is as it was last fetched.
    bool has_fetched_lease(const std::string& name) const {
        const kit::ParsedArguments& arguments = m_context->arguments;
        if (!arguments.has_option("force-with-lease") || arguments.has_option("force") ||
            arguments.has_option("mirror")) {
            return false;
        }
        const auto leases = arguments.get_values("force-with-lease");
        const auto fetched = m_remote_refs.find(name);
        return leases.empty() || std::ranges::any_of(leases, [&](const sdk::Word& lease) {
                   std::string_view expected = lease.text;
                   return lease.known && qualify_ref_name(kit::take_field(expected, ':')) == name &&
                          (expected.empty() ||
                           (fetched != m_remote_refs.end() &&
                            m_refs.resolve_commit(expected) == fetched->second));
               });
    }

    void add_ref_update(std::string name, std::string_view revision, bool is_forced) {
        if (std::ranges::any_of(m_excluded_patterns, [&](std::string_view pattern) {
                return map_ref_name(name, pattern, pattern).has_value();
            })) {
            return;
        }
        m_destinations.push_back(name);
        RefEdit edit{.name = std::move(name), .revision = std::string(revision)};
        if (revision.empty() || is_forced || m_is_forced) {
            // Without a lease, the remote may have commits that were never fetched.
            WorkLoss& loss = m_context->loss;
            loss.exceeds_stakes = loss.exceeds_stakes ||
                                  (m_remote != "." && (is_forced || !has_fetched_lease(edit.name)));
            m_destructive_edits.push_back(std::move(edit));
        } else {
            m_pushed_commits.push_back(m_refs.resolve_commit(revision));
        }
    }

    void add_refspec(Refspec spec) {
        const bool is_matching_refspec = spec.source.empty() && spec.destination.empty();
        if (is_matching_refspec) {
            spec.source = spec.destination = "refs/heads/*";
        }
        if (spec.source.contains('*') || spec.destination.contains('*')) {
            add_wildcard_refspec(spec, is_matching_refspec);
        } else if (!spec.destination.empty()) {
            add_ref_update(qualify_ref_name(spec.destination), spec.source, spec.is_forced);
        } else {
            add_implicit_refspec(spec);
        }
    }

    void add_wildcard_refspec(const Refspec& spec, bool only_existing) {
        const std::string_view destination_pattern =
            spec.destination.empty() ? spec.source : spec.destination;
        for (const auto& local_ref : m_refs.get_refs()) {
            auto name = map_ref_name(local_ref.first, spec.source, destination_pattern);
            if (name && (!only_existing || m_remote_refs.contains(*name))) {
                add_ref_update(std::move(*name), local_ref.first, spec.is_forced);
            }
        }
        for (const auto& remote_ref : m_remote_refs) {
            const auto local_ref = map_ref_name(remote_ref.first, destination_pattern,
                                                spec.source.empty() ? "-*" : spec.source);
            if ((m_is_pruning || spec.source.empty()) && local_ref &&
                !m_refs.get_refs().contains(*local_ref)) {
                add_ref_update(remote_ref.first, "", true);
            }
        }
    }

    /// Returns the remote ref's object ID at the last fetch. Tags have no tracking refs, so the
    /// local tag is used.
    std::string find_last_fetched_object(const RefEdit& edit, bool is_mirror) const {
        if (const auto found = m_remote_refs.find(edit.name); found != m_remote_refs.end()) {
            return found->second;
        }
        const bool is_deletion = edit.revision.empty();
        const bool is_tag = edit.name.starts_with(k_tag_prefix);
        if (const auto tag = m_repo->get_refs().find(edit.name);
            is_deletion && is_tag && tag != m_repo->get_refs().end()) {
            return tag->second;
        }
        if (is_deletion || m_remote_refs.empty() || (is_tag && !is_mirror)) {
            m_context->loss.add_uncertainty(kit::concat("no fetch has shown what ",
                                                        strip_branch_prefix(edit.name),
                                                        " holds on ", m_context->loss.remote));
        }
        return "";
    }

    /// Whatever an amend or rebase leaves to push, a lease replaces only the fetched commits.
    void add_moved_branch_uncertainty() const {
        WorkLoss& loss = m_context->loss;
        const bool is_bounded = loss.uncertainties.empty() && !loss.exceeds_stakes &&
                                m_context->find_prior_command(&GitStateChange::fetches) == nullptr;
        m_context->add_uncertainty_if_preceded_by(&GitStateChange::moves_branch,
                                                  "changes the branches");
        loss.is_bounded_by_stakes = is_bounded;
    }

    void record_loss(bool is_mirror) {
        WorkLoss& loss = m_context->loss;
        loss.remote = m_remote;
        ReachabilityChange change{.new_tips = m_pushed_commits,
                                  .kind = WorkLoss::Kind::remote_commit,
                                  .lists_recoverable = m_context->risk_rule->always_holds};
        auto retained_refs = m_remote_refs;
        for (const PriorCommand& step : m_context->script_context->get_prior_commands()) {
            for (const std::string& name : step.state_change.overwritten_remote_refs) {
                retained_refs.erase(name);
            }
        }
        const bool may_push_other_commits =
            m_context->find_prior_command(&GitStateChange::moves_branch) != nullptr &&
            !std::ranges::all_of(m_destructive_edits, &std::string::empty, &RefEdit::revision);
        for (const RefEdit& edit : m_destructive_edits) {
            const std::string old_object = find_last_fetched_object(edit, is_mirror);
            const std::string new_object =
                edit.revision.empty() ? "" : m_refs.resolve_commit(edit.revision);
            retained_refs.erase(edit.name);
            m_context->state_change.overwritten_remote_refs.push_back(edit.name);
            if (!is_mirror || !edit.name.starts_with("refs/remotes/")) {
                change.new_tips.push_back(new_object);
            }
            if (!old_object.empty() && (old_object != new_object || may_push_other_commits)) {
                change.old_tips.push_back(old_object);
                if (edit.revision.empty() && edit.name.starts_with(k_branch_prefix)) {
                    change.deleted_tips.push_back(old_object);
                }
                loss.stakes.push_back({.kind = sdk::Stake::Kind::remote_ref,
                                       .path = m_repo->get_root(),
                                       .name = edit.name,
                                       .object = old_object,
                                       .remote = m_remote});
            }
        }
        if (may_push_other_commits) {
            add_moved_branch_uncertainty();
        }
        change.retained_tips = m_refs.get_pushed_commits();
        change.retained_tips.append_range(retained_refs | std::views::values);
        measure_dropped_commits(*m_context, change);
    }

    /// A pruning push also deletes refs that were never fetched. After a switch that may fail, the
    /// current branch is not known.
    void record_overwritten_refs() const {
        const bool has_uncertain_head = std::ranges::any_of(
            m_context->script_context->get_prior_commands(), [](const PriorCommand& step) {
                return !step.is_guaranteed && !step.state_change.checkout_target.empty();
            });
        if (!m_is_pruning && !has_uncertain_head) {
            m_context->loss.overwritten_remote_refs.assign_range(
                m_destructive_edits | std::views::transform(&RefEdit::name));
        }
    }

    GitCommandContext* m_context;
    Repository* m_repo;
    SimulatedRefs m_refs;
    std::string m_remote;
    /// The object ID of each remote ref, by its name on the remote.
    std::map<std::string, std::string, std::less<>> m_remote_refs;
    bool m_is_forced = false;
    bool m_is_pruning = false;
    /// The negative refspecs. Git matches them against each destination's full name.
    StringList m_excluded_patterns;
    /// Deletions and forced updates, and the commits that the other updates push.
    std::vector<RefEdit> m_destructive_edits;
    StringList m_pushed_commits;
    StringList m_destinations;
};

/// Returns the protected branches that the push may update. Does not change `context.loss`.
StringList find_protected_destinations(GitCommandContext& context) {
    StringList branches;
    GitCommandContext known_context = context;
    std::vector<sdk::Word>& operands = known_context.arguments.operands;
    // A refspec with an unknown part is matched by its text, and the others are resolved.
    if (operands.size() > 1) {
        const auto unknown =
            std::ranges::stable_partition(operands | std::views::drop(1), &sdk::Word::known);
        branches =
            match_refspec_texts(context.protected_patterns, {unknown.begin(), unknown.end()});
        operands.erase(unknown.begin(), unknown.end());
        if (operands.size() == 1) {
            return branches;
        }
    }
    try {
        branches.append_range(match_ref_names(context.protected_patterns,
                                              PushAnalyzer(known_context).list_destinations()));
    } catch (const MeasurementError&) {
        branches.append_range(
            match_push_arguments(context.protected_patterns, known_context.arguments));
    }
    return branches;
}

void evaluate_push(GitCommandContext& context) {
    const kit::ParsedArguments& arguments = context.arguments;
    if (arguments.has_option("dry-run")) {
        return;
    }
    if (!context.protected_patterns.empty()) {
        context.protected_destinations = find_protected_destinations(context);
    }
    const WordSpan refspecs =
        WordSpan(arguments.operands).subspan(arguments.operands.empty() ? 0 : 1);
    const auto has_refspec_prefix = [&](char prefix) {
        return std::ranges::any_of(refspecs, [&](const sdk::Word& word) {
            return word.known_prefix().starts_with(prefix);
        });
    };
    for (const sdk::Word& word : arguments.has_option("delete") ? WordSpan{} : refspecs) {
        context.state_change.pushed_revisions.emplace_back(Refspec::parse(word.text).source);
    }
    if (refspecs.empty() && !arguments.has_option("tags")) {
        context.state_change.pushed_revisions.emplace_back(k_head);
    }
    if (arguments.has_option("force") || arguments.has_option("force-with-lease") ||
        has_refspec_prefix('+')) {
        context.set_risk_rule(k_force_push_rule, arguments.has_option("force-with-lease")
                                                     ? "--force-with-lease"
                                                     : "--force");
    } else if (arguments.has_option("delete") || has_refspec_prefix(':')) {
        context.set_risk_rule(k_delete_remote_ref_rule, "--delete");
    } else if (arguments.has_option("mirror") || arguments.has_option("prune")) {
        context.set_risk_rule(k_delete_remote_ref_rule,
                              arguments.has_option("mirror") ? "--mirror" : "--prune");
    } else if (context.has_known_directory() &&
               std::ranges::all_of(arguments.operands, &sdk::Word::known) &&
               may_config_force_push(context.script_context->get_location(*context.invocation))) {
        context.set_risk_rule(k_force_push_setting_rule);
    } else {
        return;
    }
    // A clone that a prior command creates has no work to lose, but its remote does.
    if (context.risk_rule == &k_delete_remote_ref_rule &&
        !kit::is_directory(context.invocation->location.directory)) {
        context.loss.add_uncertainty("its repository is not there yet");
    }
    PushAnalyzer(context).measure_loss();
}

/// `git subtree push REPOSITORY REFSPEC` never forces: it ignores a `+`.
void evaluate_subtree(GitCommandContext& context) {
    const WordSpan operands = context.arguments.operands;
    if (operands.size() > 2 && operands.front().is("push")) {
        context.protected_destinations =
            match_refspec_texts(context.protected_patterns, operands.last(1));
    }
}

constexpr std::string_view k_push_trigger = " (?:.* )?(?:-\\w*[fd]|--(?:for|de|m|pru)|[+:])";
constexpr std::string_view k_push_options =
    "f|force force-with-lease? force-if-includes follow-tags d|delete n|dry-run mirror prune "
    "branches|all atomic tags thin progress porcelain repo= receive-pack= exec= o|push-option= "
    "recurse-submodules= signed?";

constexpr std::array k_remote_subcommands = std::to_array<Subcommand>({
    {"push", k_push_trigger, evaluate_push, k_push_options},
    {"send-pack", k_always_trigger, evaluate_push, k_push_options},
    {"subtree", " (?:.* )?push ", evaluate_subtree,
     "P|prefix= annotate= b|branch= onto= m|message="},
});

} // namespace

SubcommandSpan get_remote_subcommands() {
    return k_remote_subcommands;
}

} // namespace gatehouse::git
