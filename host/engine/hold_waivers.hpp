// Decides whether `hold.except` or `hold.recoverable` lets a hold pass without a person.
#pragma once

#include "engine/check_results.hpp"
#include "support/settings.hpp"

namespace gatehouse::engine {

/// The rule of the hold on shell text that does not parse.
inline constexpr std::string_view k_unparsed_command_rule = "unreadable";

/// Returns "PLUGIN/RULE", or "PLUGIN" for a finding without a rule.
std::string format_rule_name(const PluginFinding& plugin_finding);

/// Returns whether a setting from `origin` may waive `held`.
bool may_waive_hold(const support::SettingOrigin& origin, const PluginFinding& held);

/// If the last of `findings` is a hold that one of `settings` covers, sets its `pass_if_saved` and
/// its waiver. Removes it instead if it is a fallback for a hold that remains.
void resolve_last_hold(std::vector<PluginFinding>& findings, const support::Settings& settings,
                       const Event& event);

/// Returns globs for `hold.except` that match the absolute `paths` of `project`: one for each entry
/// of the project's root that contains any of them.
std::vector<std::string> make_path_globs(std::span<const std::string> paths,
                                         std::string_view project);
/// Returns a glob that matches only `text`.
std::string escape_glob(std::string_view text);

} // namespace gatehouse::engine
