// Applies Hookify's `.claude/hookify.*.local.md` rules on commands, paths and edited text.
#pragma once

#include <gatehouse/sdk/call.hpp>

#include <functional>

namespace gatehouse::command_rules::hookify {

/// A rule is named `hookify/NAME`.
inline constexpr std::string_view k_group_name = "hookify";

/// Returns the config file that disables the rule with the given name, if one does.
using DisablingFileLookup = std::function<std::optional<std::string_view>(std::string_view)>;

/// Lists the rules in each of `repositories`, and adds one check if any is enabled.
void declare_rules(sdk::Declare& plan, std::span<const std::string_view> repositories,
                   const DisablingFileLookup& find_disabling_file);
void check_rules(sdk::Call& call);

} // namespace gatehouse::command_rules::hookify
