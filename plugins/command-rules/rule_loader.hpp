#pragma once

#include <gatehouse/sdk/declare.hpp>

namespace gatehouse::command_rules {

/// The check for Hookify rules follows the other two.
inline constexpr std::uint32_t k_hookify_check_index = 2;

/// Loads the rule files of every layer, and adds one check for shell commands and one for MCP
/// tools. A check's data is a kit::PackedTable of RuleFile, indexed by pattern number.
void declare_rules(sdk::Declare& plan);

} // namespace gatehouse::command_rules
