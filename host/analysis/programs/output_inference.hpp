// Infers the shell code that other programs generate, from their arguments. `unknown_marker`
// replaces the parts that cannot be inferred.
#pragma once

#include "analysis/programs/program_model.hpp"

namespace gatehouse::analysis {

/// Returns the likely output of command `producer`, from the text filters in its pipeline, such as
/// `sed 's/^/rm /'` or `base64 -d`. Empty if it cannot be inferred.
std::string infer_output(std::span<const sdk::Command> commands, std::uint32_t producer,
                         std::string_view unknown_marker, WorkBudget& budget);

/// Returns the inline code in the `arguments` of awk, perl, ruby or php, if it may start a shell.
std::string extract_one_liner_code(std::string_view program, Words arguments);
/// Returns the command string of each `system(…)` call in `code`.
std::vector<std::string> infer_system_calls(std::string_view code, std::string_view unknown_marker,
                                            WorkBudget& budget);

} // namespace gatehouse::analysis
