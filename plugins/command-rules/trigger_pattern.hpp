// The regexes that decide whether an event loads the plugin. Each matches every event that one of
// the file's rules can match, and few others.
#pragma once

#include "rule.hpp"

namespace gatehouse::command_rules {

/// For Stream::commands. `file` must have only rules with a `program`.
std::string make_command_pattern(const RuleFile& file);
/// For Stream::tool. `file` must have only rules with a `tool`.
std::string make_tool_pattern(const RuleFile& file);

} // namespace gatehouse::command_rules
