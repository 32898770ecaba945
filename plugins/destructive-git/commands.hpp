// The git subcommands that can lose work, or that change what a later subcommand would lose.
#pragma once

#include "measure.hpp"

namespace gatehouse::git {

/// Trigger patterns. A subcommand with `k_no_trigger` is analyzed only if another command in its
/// script triggers the plugin.
inline constexpr std::string_view k_always_trigger = "(?: |$)";
inline constexpr std::string_view k_no_trigger{};

struct Subcommand {
    /// One word, or two: "stash drop".
    std::string_view name;
    /// A regex that matches the text after `name` in every invocation that may lose work.
    std::string_view trigger_pattern;
    /// Adds what only a measurement can tell to the context's state change, and then sets its risk
    /// rule and loss. Null if the host's prediction says everything.
    void (*evaluate)(GitCommandContext&);
    /// In `kit::OptionGrammar` format. Lists the options that affect evaluation or take a value,
    /// and any whose abbreviation could be confused with one of those.
    std::string_view options{};
};

using SubcommandSpan = std::span<const Subcommand>;

SubcommandSpan get_branch_subcommands();
SubcommandSpan get_checkout_subcommands();
SubcommandSpan get_fetch_subcommands();
SubcommandSpan get_maintenance_subcommands();
SubcommandSpan get_remote_subcommands();
SubcommandSpan get_removal_subcommands();
SubcommandSpan get_reset_subcommands();

std::vector<Subcommand> list_subcommands();
/// Returns the subcommand at the start of `words`, and removes its name from `words`.
std::optional<Subcommand> take_subcommand(std::vector<sdk::Word>& words);

/// Measures resetting `paths` (all files if empty) to HEAD in the index, but not in the work tree.
void measure_unstage(GitCommandContext& context, WordSpan paths);
/// Measures dropping the stash entries in `names` ("stash@{1}" or "1"), or all entries if `names`
/// is empty. `date_filter` is a `rev-list` option that selects entries by date.
void measure_stash_drop(GitCommandContext& context, WordSpan names,
                        std::string_view date_filter = {});

} // namespace gatehouse::git
