// The summary of a held call, as the tmux pane and the client's prompt display it.
#pragma once

#include "engine/reply_format.hpp"
#include "support/settings.hpp"

namespace gatehouse::hold {

/// Each string is one printable line, with secrets masked.
struct HoldSummary {
    struct FindingSummary {
        std::string reason{};
        std::string impact{};
        std::vector<std::string> items{};
        /// The number of items that are not in `items`.
        std::uint64_t omitted_item_count = 0;
        /// Whether `impact` describes lost work, so that `reason` need not be displayed.
        bool can_omit_reason = false;
    };

    /// "gatehouse · Platform team · git reset --hard"
    std::string heading{};
    /// "Command", or the tool's name.
    std::string label{};
    std::vector<std::string> call_lines{};
    std::vector<FindingSummary> findings{};
    /// `lesson` and `alternative` are set only if `teaching` is enabled.
    std::string lesson{};
    std::string alternative{};
    /// The undo command, or "none" with an optional cause.
    std::string undo_text{};
    /// The stakes that undo cannot restore.
    std::string unsaved_text{};
    /// The reason why the user is prompted again.
    std::string change_notice{};
    /// The names of the rules, and the setting that would pass them.
    std::string rule_text{};

    bool has_no_undo() const { return undo_text.starts_with("none"); }
};

/// Returns the summary of `findings`. `undo_text`, `unsaved_text` and `change_notice` are empty.
HoldSummary make_hold_summary(const Event& event, engine::FindingSpan findings,
                              const support::Settings& settings);

/// Formats `summary` in the nine lines that a client's prompt displays, at a width of `columns`.
std::string format_prompt_text(const HoldSummary& summary, std::size_t columns);

/// Returns one line that says what the first finding of `summary` would do.
std::string format_impact(const HoldSummary& summary);

/// Returns one line with the first three of `names` and a count of the rest.
std::string format_truncated_list(std::span<const std::string> names);

} // namespace gatehouse::hold
