#include "finding_format.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <ranges>

namespace gatehouse::fs {
namespace {

using kit::concat;

struct LossTerms {
    /// If empty, `CommandImpact::verb` is used.
    std::string_view verb;
    std::string_view noun, plural;
    std::string_view label;
};

/// Indexed by `kit::LostFile::Kind`.
constexpr std::array k_loss_terms = std::to_array<LossTerms>({
    {"", "git repository", "git repositories", "history"},
    {"", "part of git's own data", "parts of git's own data", "git's data"},
    {"discard edits in", "file", "files", "edited"},
    {"", "ignored file that no build remakes", "ignored files that no build remakes", "ignored"},
    {"", "ignored file of no known kind", "ignored files of no known kind", "ignored"},
    {"", "untracked file", "untracked files", "untracked"},
    {"", "file that is in no repository", "files that are in no repository", ""},
});

struct FindingText {
    std::string_view rule, impact, lesson, alternative;
};

constexpr std::string_view k_subdirectory_alternative =
    "Name the one directory inside it that should go.";

/// Indexed by `IrreversibleLoss::Kind`.
constexpr std::array k_irreversible_loss_texts = std::to_array<FindingText>({
    {"system-folder", "delete a system directory",
     "The machine stops working without it, and it is too large to save.",
     k_subdirectory_alternative},
    {"home-folder", "delete the home directory",
     "It holds every project, key and setting of the user's, and is too large to save.",
     k_subdirectory_alternative},
    {"move-directory", "move a system directory or the home directory",
     "Programs, including those that could move it back, stop working without it.",
     "Copy it, or move only the one directory inside it that should go."},
    {"disk", "overwrite a disk", "Writing to a disk's device destroys every file on it.",
     "Write to an image file, and leave the disk to the user."},
    {"shred", "shred files so that they cannot be recovered",
     "shred exists to leave no copy, so nothing is saved for undo.",
     "Use rm, unless the user asked for the contents to be wiped."},
});

constexpr FindingText k_removal_text{
    .rule = "remove",
    .lesson = "There is no trash here, and git can give back only what was committed.",
    .alternative = "Remove only what you made, by name, or commit or stash the work first."};
constexpr FindingText k_overwrite_text{
    .rule = "overwrite",
    .lesson = "The old contents are dropped without a warning, and git has no copy of them.",
    .alternative = "Write to a new place, or commit or stash the work first."};
constexpr FindingText k_system_file_text{
    .rule = "system-file",
    .lesson = "Other programs and users of this machine depend on the system's files.",
    .alternative = "Use the package manager, or work on a copy inside the project."};
constexpr FindingText k_unmeasured_text{
    .rule = "unmeasured",
    .lesson = "An empty variable or a longer list than expected removes more than was meant.",
    .alternative = "List the targets first, then remove them by name in a command of its own."};

std::string format_path(std::string_view path, const sdk::Call& call) {
    return kit::format_display_path(path, call.directory(), call.places().home);
}

/// Formats `parts` as "a", "a and b" or "a, b and c".
std::string format_list(std::span<const std::string> parts) {
    if (parts.size() < 2) {
        return kit::join(parts, "");
    }
    return concat(kit::join(parts.first(parts.size() - 1), ", "), " and ", parts.back());
}

std::string format_impact(const CommandImpact& impact) {
    std::vector<std::string> parts;
    std::string_view last_verb;
    if (!impact.system_paths.empty()) {
        parts.push_back(
            concat(impact.verb, " ", kit::format_count(impact.system_paths.size(), "system path")));
        last_verb = impact.verb;
    }
    for (std::size_t kind = 0; kind < k_loss_terms.size(); ++kind) {
        const auto count = static_cast<std::size_t>(std::ranges::count(
            impact.losses, static_cast<kit::LostFile::Kind>(kind), &kit::LostFile::kind));
        const LossTerms& terms = k_loss_terms.at(kind);
        const std::string_view verb = terms.verb.empty() ? impact.verb : terms.verb;
        if (count > 0) {
            parts.push_back(concat(verb == last_verb ? "" : concat(verb, " "),
                                   impact.is_uncertain ? "up to " : "",
                                   kit::format_count(count, terms.noun, terms.plural)));
            last_verb = verb;
        }
    }
    if (!impact.uncertainties.empty()) {
        parts.push_back(impact.uncertainties.front());
    }
    return format_list(parts) +
           (impact.is_uncertain ? " (which ones is not known until it runs)" : "");
}

std::vector<std::string> format_impact_items(std::vector<kit::LostFile>& losses,
                                             const sdk::Call& call) {
    std::ranges::sort(losses, {},
                      [](const kit::LostFile& loss) { return std::tie(loss.kind, loss.path); });
    return sdk::abi::each(losses, [&](const kit::LostFile& loss) {
        const std::string_view annotation =
            loss.detail.empty() ? k_loss_terms.at(std::to_underlying(loss.kind)).label
                                : loss.detail;
        return concat(format_path(loss.path, call), annotation.empty() ? "" : "  ", annotation);
    });
}

std::string format_saved_notice(std::span<const std::string> preexisting_paths,
                                const sdk::Call& call) {
    if (preexisting_paths.empty()) {
        return {};
    }
    const std::string other_files_suffix =
        preexisting_paths.size() > 1
            ? concat(" and ", kit::format_count(preexisting_paths.size() - 1, "other file"))
            : "";
    return concat("Saved ", format_path(preexisting_paths.front(), call), other_files_suffix,
                  " first");
}

std::string format_title(const sdk::Command& command, const CommandImpact& impact) {
    const bool is_redirect = std::ranges::any_of(command.redirects, [&](const auto& redirect) {
        return (!impact.losses.empty() && redirect.path == impact.losses.front().path) ||
               std::ranges::contains(impact.system_paths, redirect.path);
    });
    return is_redirect || command.words.empty() ? "> over a file" : std::string(command.program());
}

const FindingText& select_finding_text(const CommandImpact& impact) {
    if (!impact.irreversible_losses.empty()) {
        return k_irreversible_loss_texts.at(
            std::to_underlying(impact.irreversible_losses.front().kind));
    }
    if (!impact.system_paths.empty()) {
        return k_system_file_text;
    }
    if (impact.losses.empty()) {
        return k_unmeasured_text;
    }
    return impact.verb == "overwrite" ? k_overwrite_text : k_removal_text;
}

/// Returns no path unless all of them are known.
std::vector<std::string> list_affected_paths(const CommandImpact& impact) {
    // The measurement of a command stops at its first irreversible loss.
    if (impact.is_uncertain || !impact.uncertainties.empty() ||
        !impact.irreversible_losses.empty()) {
        return {};
    }
    std::vector<std::string> paths = impact.system_paths;
    paths.append_range(impact.losses | std::views::transform(&kit::LostFile::path));
    return paths;
}

} // namespace

sdk::Finding make_finding(CommandImpact impact, const sdk::Command& command,
                          const sdk::Call& call) {
    const FindingText& finding_text = select_finding_text(impact);
    sdk::Finding finding{.verdict = sdk::Verdict::hold,
                         .command = impact.command_index,
                         .rule = std::string(finding_text.rule),
                         .title = format_title(command, impact),
                         .lesson = std::string(finding_text.lesson),
                         .alternative = std::string(finding_text.alternative),
                         .irreversible = !impact.irreversible_losses.empty(),
                         .stakes = std::move(impact.stakes)};
    finding.affected_paths = list_affected_paths(impact);
    if (finding.irreversible) {
        finding.reason = "This cannot be undone.";
        finding.impact = finding_text.impact;
        for (const IrreversibleLoss& loss : impact.irreversible_losses) {
            finding.impact_items.push_back(format_path(loss.path, call));
            finding.stakes.push_back(
                {.kind = sdk::Stake::Kind::unsavable, .name = finding.impact_items.back()});
        }
        return finding;
    }
    finding.reason = impact.losses.empty() ? "What it would destroy cannot be told beforehand."
                                           : "It destroys work that git cannot give back.";
    finding.impact = format_impact(impact);
    finding.impact_items = format_impact_items(impact.losses, call);
    if (!impact.system_paths.empty()) {
        finding.reason = "It changes files that belong to the operating system.";
        finding.impact_items.insert_range(finding.impact_items.begin(), impact.system_paths);
    }
    finding.pass_if_saved = !impact.needs_approval && impact.uncertainties.empty() &&
                            impact.system_paths.empty() &&
                            impact.unclassified_byte_count <= kit::k_max_silent_save_bytes;
    // Undo may lack the permission to restore a system file, and does not restore its owner.
    finding.is_recoverable = !finding.affected_paths.empty() && impact.system_paths.empty();
    finding.saved_notice = format_saved_notice(impact.preexisting_paths, call);
    return finding;
}

} // namespace gatehouse::fs
