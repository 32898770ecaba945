// Fetch commands, whose refspecs may overwrite local refs.
#include "commands.hpp"
#include "commands/refspec.hpp"

#include <gatehouse/kit/text.hpp>

#include <array>

namespace gatehouse::git {
namespace {

constexpr RiskRule k_force_fetch_rule{
    .rule = "force-fetch",
    .reason = "overwrites or prunes local refs that are the only ones to some commits.",
    .lesson = "A forced refspec makes the local ref match the remote, whatever it held.",
    .alternative = "Fetch into the remote-tracking refs, then merge or rebase."};

/// Appends to `edits` the local refs that fetching `spec` would overwrite or prune.
void add_fetch_ref_edits(GitCommandContext& context, std::string_view remote, const Refspec& spec,
                         bool is_pruning, std::vector<RefEdit>& edits) {
    const auto qualify_branch_name = [](std::string_view name) {
        return name.starts_with("refs/") ? std::string(name) : kit::concat(k_branch_prefix, name);
    };
    const auto& refs = context.get_repository().get_refs();
    for (const auto& local_ref : refs) {
        const auto source =
            map_ref_name(local_ref.first, qualify_branch_name(spec.destination), spec.source);
        if (!source || local_ref.first.starts_with("refs/remotes/")) {
            continue;
        }
        const std::string tracking_ref =
            kit::concat("refs/remotes/", remote, '/', strip_branch_prefix(*source));
        const bool exists_on_remote = remote == "." || refs.contains(tracking_ref);
        // A source without a wildcard is assumed to exist on the remote, even if it was never
        // fetched.
        if (exists_on_remote || !spec.source.contains('*') ? spec.is_forced : is_pruning) {
            const std::string& fetched_ref = remote == "." ? *source : tracking_ref;
            edits.push_back(
                {.name = local_ref.first, .revision = exists_on_remote ? fetched_ref : ""});
        }
    }
}

void evaluate_fetch(GitCommandContext& context) {
    const kit::ParsedArguments& arguments = context.arguments;
    if (arguments.has_option("dry-run")) {
        return;
    }
    context.state_change.moves_branch = context.state_change.fetches = true;
    std::vector<Refspec> refspecs;
    if (arguments.has_option("prune-tags")) {
        refspecs.push_back(Refspec::parse("refs/tags/*:refs/tags/*"));
    }
    for (const sdk::Word& word : arguments.operands | std::views::drop(1)) {
        Refspec spec = Refspec::parse(word.text);
        spec.is_forced = spec.is_forced || arguments.has_option("force");
        if (!spec.destination.empty() && !spec.destination.starts_with("refs/remotes/") &&
            (spec.is_forced || arguments.has_option("prune"))) {
            context.resolve_word(word, "");
            refspecs.push_back(spec);
        }
    }
    if (refspecs.empty()) {
        return;
    }
    context.set_risk_rule(k_force_fetch_rule);
    const std::string_view remote =
        arguments.operands.empty() ? "origin" : arguments.operands[0].text;
    for (const Refspec& spec : refspecs) {
        add_fetch_ref_edits(context, remote, spec, arguments.has_option("prune"),
                            context.state_change.ref_edits);
    }
    measure_ref_edits(context, context.state_change.ref_edits);
}

constexpr std::string_view k_fetch_trigger = " (?:.* )?(?:\\S+:|-\\w*P|--prune-)";
constexpr std::string_view k_fetch_options =
    "f|force p|prune P|prune-tags dry-run depth= deepen= j|jobs= upload-pack= refmap= filter= "
    "shallow-since= shallow-exclude= o|server-option= negotiation-tip= s|strategy= "
    "X|strategy-option=";

constexpr std::array k_fetch_subcommands = std::to_array<Subcommand>({
    {"fetch", k_fetch_trigger, evaluate_fetch, k_fetch_options},
    {"pull", k_fetch_trigger, evaluate_fetch, k_fetch_options},
});

} // namespace

SubcommandSpan get_fetch_subcommands() {
    return k_fetch_subcommands;
}

} // namespace gatehouse::git
