// Refuses a command chain, with instructions to split it, if a step needs the user's approval. The
// user should approve one readable command, and impact can be measured only for a step that runs
// first.
#include "split.hpp"

#include <gatehouse/kit/text.hpp>
#include <gatehouse/plugin.hpp>

#include <algorithm>
#include <map>
#include <ranges>

namespace gatehouse::chaining {
namespace {

using Role = sdk::Step::Role;

constexpr std::size_t k_max_step_count = 20;
constexpr std::size_t k_max_impact_item_count = 5;

/// Maps the index of each step that needs approval to its most severe finding.
using FindingsByStep = std::map<std::uint32_t, sdk::Finding>;

std::string format_approval_note(const sdk::Finding& finding) {
    if (finding.impact.empty()) {
        return "needs approval";
    }
    std::string note = "needs approval: it would " + finding.impact;
    if (const auto& items = finding.impact_items; !items.empty()) {
        note +=
            kit::concat(" (", kit::join(items | std::views::take(k_max_impact_item_count), "; "),
                        items.size() > k_max_impact_item_count ? "; …)" : ")");
    }
    return note;
}

std::string_view format_condition(CallCondition condition) {
    switch (condition) {
    case CallCondition::previous_succeeded:
        return "only if the step before succeeds: the chain would have stopped on a failure";
    case CallCondition::previous_failed: return "only if the step before fails";
    case CallCondition::last_run_succeeded: return "only if the last step that was run succeeded";
    case CallCondition::last_run_failed: return "only if the last step that was run failed";
    case CallCondition::previous_in_background: return "without waiting for the step before";
    case CallCondition::none: break;
    }
    return "";
}

/// Returns the finding in `approvals` for the step of `call`, or else for a setup step that it
/// repeats, or null.
const sdk::Finding* find_approval(const SplitCall& call, const FindingsByStep& approvals) {
    auto entry = approvals.find(call.step_index);
    for (const std::uint32_t step_index : call.setup_step_indices) {
        entry = entry == approvals.end() ? approvals.find(step_index) : entry;
    }
    return entry == approvals.end() ? nullptr : &entry->second;
}

std::string format_notes(const SplitCall& call, const sdk::Finding* approval) {
    std::string notes;
    const auto add_note = [&](std::string_view note) { notes.append("\n   ").append(note); };
    if (call.group_call_number != 0) {
        add_note(kit::concat("only if step ", call.group_call_number, " was run"));
    }
    if (call.condition != CallCondition::none) {
        add_note(format_condition(call.condition));
    }
    if (approval != nullptr) {
        add_note(format_approval_note(*approval));
    }
    if (call.has_errexit) {
        add_note("`set -e` applies: stop on a failure that no && or || tests");
    }
    return notes;
}

/// Omits the calls beyond `k_max_step_count`, or beyond twice that for those that need approval.
std::string format_calls(std::span<const SplitCall> calls, const FindingsByStep& approvals,
                         bool is_numbered) {
    std::string list;
    std::size_t listed_count = 0;
    for (std::size_t index = 0; index < calls.size(); ++index) {
        const sdk::Finding* const approval = find_approval(calls[index], approvals);
        if (listed_count < (approval != nullptr ? 2 * k_max_step_count : k_max_step_count)) {
            ++listed_count;
            list += kit::concat('\n', is_numbered ? kit::concat(index + 1, ". ") : "- ",
                                calls[index].command, format_notes(calls[index], approval));
        }
    }
    return listed_count == calls.size()
               ? list
               : kit::concat(list, "\nand ",
                             kit::format_count(calls.size() - listed_count, "more step"));
}

std::string format_instructions(const sdk::Script& script, const FindingsByStep& approvals) {
    const auto calls = split_script(script);
    if (calls) {
        return "Split it, and send the steps as separate calls:" +
               format_calls(*calls, approvals, true);
    }
    std::vector<SplitCall> steps;
    for (std::uint32_t index = 0; index < script.steps.size(); ++index) {
        if (script.steps[index].role == Role::works || approvals.contains(index)) {
            steps.push_back(
                {kit::truncate_text(kit::trim(script.steps[index].source), k_max_step_length),
                 index});
        }
    }
    return kit::concat("Split it into separate calls yourself: ", calls.error().message,
                       ". Do not send these fragments as they are. Give each the directory, "
                       "variables, input and condition that it has in the chain:",
                       format_calls(steps, approvals, false));
}

struct Chaining {
    static constexpr const char* summary = "Has a chain split when one of its steps needs approval";
    static constexpr std::uint32_t flags = GH_PLUGIN_STYLE;

    static void declare(sdk::Declare& plan) {
        plan.add_check({.on = {sdk::Event::before_shell}, .last = true});
    }

    static void check(sdk::Call& call) {
        const sdk::Script& script = call.script();
        if (std::ranges::count(script.steps, Role::works, &sdk::Step::role) < 2) {
            return;
        }
        FindingsByStep approvals;
        for (sdk::Finding& finding : call.findings()) {
            if (finding.verdict == sdk::Verdict::refuse) {
                return;
            }
            if (finding.verdict >= sdk::Verdict::ask && finding.command && !finding.pass_if_saved) {
                sdk::Finding& most_severe = approvals[script.commands[*finding.command].step];
                if (finding.verdict > most_severe.verdict) {
                    most_severe = std::move(finding);
                }
            }
        }
        if (!approvals.empty()) {
            call.report({.verdict = sdk::Verdict::refuse,
                         .rule = "chain",
                         .title = "chain",
                         .reason = "A step of this chain needs approval, so none of it was run. " +
                                   format_instructions(script, approvals)});
        }
    }
};

} // namespace
} // namespace gatehouse::chaining

GATEHOUSE_PLUGIN(gatehouse::chaining::Chaining);
