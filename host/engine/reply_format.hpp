// Formats findings as reply text that is short enough for no client to truncate it.
#pragma once

#include "engine/check_results.hpp"
#include "support/settings.hpp"

namespace gatehouse::engine {

/// Claude Code and Codex truncate text at about 10,000 characters.
inline constexpr std::size_t k_max_reply_text_bytes = 9000;

using FindingSpan = std::span<const PluginFinding* const>;

/// Returns "gatehouse", followed by `settings.name` if it is set.
std::string format_heading(const support::Settings& settings);

/// Returns the first rule names of the non-empty `findings`, and the setting that passes them all.
std::string format_rule_text(FindingSpan findings);

/// Formats each finding's title, reason, impact, lesson and alternative in at most `max_bytes` in
/// total. A long list ends with the omitted count. Control characters other than newlines are
/// escaped.
std::string format_findings(FindingSpan findings, const support::Settings& settings,
                            std::size_t max_bytes = k_max_reply_text_bytes);

/// Builds the reply for `results`, ignoring holds.
Reply make_reply(const CheckResults& results, const support::Settings& settings);

} // namespace gatehouse::engine
