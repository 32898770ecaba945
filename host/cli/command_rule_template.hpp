#pragma once

#include <string>
#include <string_view>

namespace gatehouse::cli {

/// Returns a command rule file that holds `command`: a program, then subcommand words, then
/// options. Throws UsageError if `command` has another form. `reason` may be empty.
std::string format_command_rule_file(std::string_view command, std::string_view reason);

} // namespace gatehouse::cli
