#include "loss.hpp"

#include "repository.hpp"

#include <gatehouse/kit/file_classifier.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>
#include <utility>

namespace gatehouse::git {
namespace {

struct LossPhrase {
    WorkLoss::Kind kind;
    std::string_view action, noun, plural{};
};

constexpr std::array k_loss_phrases = std::to_array<LossPhrase>({
    {WorkLoss::Kind::edit, "discard edits in ", "file"},
    {WorkLoss::Kind::untracked, "delete ", "untracked file"},
    {WorkLoss::Kind::stash, "drop ", "stash entry", "stash entries"},
    {WorkLoss::Kind::commit, "drop ", "commit"},
    {WorkLoss::Kind::remote_commit, "drop ", "commit"},
    {WorkLoss::Kind::ignored, "delete ", "regenerable path"},
});

std::string format_loss_summary(const WorkLoss& loss) {
    std::vector<std::string> parts;
    std::string_view action;
    for (const LossPhrase& phrase : k_loss_phrases) {
        std::size_t count = 0;
        for (const WorkLoss::LostItem& item : loss.items) {
            count += item.kind == phrase.kind ? item.count : 0;
        }
        if (count > 0) {
            const bool is_same_action = std::exchange(action, phrase.action) == phrase.action;
            parts.emplace_back(is_same_action ? "" : phrase.action);
            parts.back() += kit::format_count(count, phrase.noun, phrase.plural);
            if (phrase.kind == WorkLoss::Kind::remote_commit) {
                parts.back() += kit::concat(" from ", loss.remote);
            }
        }
    }
    if (parts.size() < 2) {
        return kit::join(parts, "");
    }
    return kit::concat(kit::join(std::span(parts).first(parts.size() - 1), ", "), " and ",
                       parts.back());
}

std::string format_impact(const WorkLoss& loss) {
    std::string summary = format_loss_summary(loss);
    const std::string uncertainty_text = kit::join(loss.uncertainties, "; ");
    if (summary.empty() && loss.is_bounded_by_stakes) {
        return kit::concat("replace history on ", loss.remote, ": ", uncertainty_text);
    }
    if (summary.empty() && !uncertainty_text.empty()) {
        return kit::concat("have an effect that could not be measured: ", uncertainty_text);
    }
    if (summary.empty()) {
        summary = loss.remote.empty() ? "discard no work"
                                      : kit::concat("drop no commit from ", loss.remote);
    }
    if (!loss.remote.empty()) {
        summary += ", as of the last fetch";
    }
    if (uncertainty_text.empty()) {
        return summary;
    }
    return loss.is_worst_case ? kit::concat("at worst ", summary, ": ", uncertainty_text)
                              : kit::concat(summary, ", and perhaps more: ", uncertainty_text);
}

/// Adds the protected branches of `loss` to the impact of `finding`.
void add_protected_branch_impact(sdk::Finding& finding, const WorkLoss& loss) {
    const std::set<std::string> branches(std::from_range, loss.protected_branches);
    if (branches.empty()) {
        return;
    }
    const std::string impact = kit::concat(
        "change ", kit::format_count(branches.size(), "protected branch", "protected branches"));
    finding.impact = loss.items.empty() && loss.uncertainties.empty()
                         ? impact
                         : kit::concat(impact, " and ", finding.impact);
    for (const std::string& branch : branches) {
        finding.impact_items.push_back("branch " + branch);
    }
}

/// Returns whether `loss` is saved instead of held, whatever the settings.
bool is_snapshot_sufficient(const WorkLoss& loss) {
    std::uint64_t byte_count = 0;
    for (const WorkLoss::LostItem& item : loss.items) {
        if (!item.is_recoverable && !item.is_expendable && !item.unclassified_byte_count) {
            return false;
        }
        byte_count += item.unclassified_byte_count.value_or(0);
    }
    return loss.uncertainties.empty() && loss.protected_branches.empty() &&
           byte_count <= kit::k_max_silent_save_bytes;
}

/// Returns the line for the user when `loss` is saved instead of held. It is empty if no work goes.
std::string format_saved_notice(const WorkLoss& loss) {
    constexpr std::string_view k_work_notice = "Saved the discarded work first";
    if (loss.is_bounded_by_stakes) {
        return std::string(k_work_notice);
    }
    std::size_t ignored_file_count = 0;
    for (const WorkLoss::LostItem& item : loss.items) {
        if (item.unclassified_byte_count) {
            ignored_file_count += item.count;
        } else if (!item.is_recoverable && !item.is_expendable) {
            return std::string(k_work_notice);
        }
    }
    return ignored_file_count == 0
               ? ""
               : kit::concat("Saved ", kit::format_count(ignored_file_count, "ignored file"),
                             " first");
}

/// Lists the files and branches of `loss` in `finding`, unless anything else may be at stake.
void set_affected_items(sdk::Finding& finding, const WorkLoss& loss) {
    const bool is_push = !loss.remote.empty();
    if (loss.is_worst_case || loss.is_incomplete ||
        (is_push ? loss.overwritten_remote_refs.empty() : !loss.uncertainties.empty())) {
        return;
    }
    std::set<std::string> branches(std::from_range, loss.protected_branches);
    StringList refs = loss.overwritten_remote_refs;
    for (const sdk::Stake& stake : loss.stakes) {
        if (stake.kind == sdk::Stake::Kind::stash) {
            return;
        }
        if (stake.kind == sdk::Stake::Kind::ref) {
            refs.push_back(stake.name);
        }
    }
    for (const std::string& ref : refs) {
        if (!ref.starts_with(k_branch_prefix)) {
            return;
        }
        branches.insert(ref.substr(k_branch_prefix.size()));
    }
    finding.affected_branches.assign_range(branches);
    for (const WorkLoss::LostItem& item : loss.items) {
        finding.affected_paths.append_range(item.paths);
    }
}

/// Names the settings that pass `finding`, whose rule holds even if nothing is lost.
std::string format_passing_setting(const sdk::Finding& finding, const WorkLoss& loss) {
    std::vector<std::string_view> settings;
    if (loss.is_harmless()) {
        settings.emplace_back("passWhenNothingLost");
    }
    if (finding.is_recoverable) {
        settings.emplace_back(R"(hold.recoverable: "save")");
    } else if (settings.empty()) {
        settings.emplace_back("hold.except");
    }
    return kit::join(settings, " or ");
}

} // namespace

bool WorkLoss::is_harmless() const {
    return uncertainties.empty() && protected_branches.empty() &&
           std::ranges::all_of(items, &LostItem::is_recoverable);
}

void WorkLoss::add_uncertainty(std::string reason) {
    constexpr std::size_t k_max_uncertainty_count = 3;
    is_bounded_by_stakes = false;
    if (uncertainties.size() < k_max_uncertainty_count &&
        !std::ranges::contains(uncertainties, reason)) {
        uncertainties.push_back(std::move(reason));
    }
}

void WorkLoss::mark_incomplete(std::string cause) {
    add_uncertainty(std::move(cause));
    is_incomplete = true;
}

void WorkLoss::merge_loss(WorkLoss other) {
    items.append_range(other.items | std::views::as_rvalue);
    protected_branches.append_range(other.protected_branches | std::views::as_rvalue);
    stakes.append_range(other.stakes | std::views::as_rvalue);
    for (std::string& reason : other.uncertainties) {
        add_uncertainty(std::move(reason));
    }
    is_worst_case = is_worst_case || other.is_worst_case;
    is_incomplete = is_incomplete || other.is_incomplete;
    exceeds_stakes = exceeds_stakes || other.exceeds_stakes;
    if (other.overwritten_remote_refs.empty()) {
        overwritten_remote_refs.clear();
    } else if (!overwritten_remote_refs.empty()) {
        overwritten_remote_refs.append_range(other.overwritten_remote_refs | std::views::as_rvalue);
    }
    if (remote.empty()) {
        remote = std::move(other.remote);
    }
}

sdk::Finding make_hold_finding(const RiskRule& risk_rule, std::string title, WorkLoss loss) {
    sdk::Finding finding{.verdict = sdk::Verdict::hold,
                         .rule = std::string(risk_rule.rule),
                         .reason = kit::concat(title, ' ', risk_rule.reason),
                         .impact = format_impact(loss),
                         .lesson = std::string(risk_rule.lesson),
                         .alternative = std::string(risk_rule.alternative)};
    set_affected_items(finding, loss);
    finding.stakes = std::move(loss.stakes);
    finding.title = std::move(title);
    add_protected_branch_impact(finding, loss);
    if (loss.is_incomplete) {
        finding.stakes.push_back({.kind = sdk::Stake::Kind::unsavable,
                                  .name = "edits, files or commits that could not be measured"});
    }
    finding.pass_if_saved = !risk_rule.always_holds && is_snapshot_sufficient(loss);
    finding.is_recoverable = (loss.uncertainties.empty() || loss.is_bounded_by_stakes) &&
                             loss.protected_branches.empty() && !loss.exceeds_stakes;
    finding.saved_notice = format_saved_notice(loss);
    if (!loss.protected_branches.empty()) {
        // An exception for force pushes must not open a branch that is closed to plain pushes.
        finding.rule = k_protected_branch_rule_name;
    } else if (risk_rule.always_holds) {
        finding.passing_setting = format_passing_setting(finding, loss);
    }
    std::set<std::string> seen_paths;
    std::erase_if(finding.stakes, [&](const sdk::Stake& stake) {
        return stake.kind == sdk::Stake::Kind::path && !seen_paths.insert(stake.path).second;
    });
    for (const LossPhrase& phrase : k_loss_phrases) {
        for (WorkLoss::LostItem& item : loss.items) {
            if (item.kind == phrase.kind) {
                finding.impact_items.push_back(std::move(item.text));
            }
        }
    }
    return finding;
}

} // namespace gatehouse::git
