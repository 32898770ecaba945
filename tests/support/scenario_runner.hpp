// Runs the files in tests/scenarios, whose README describes their format. Call these functions in a
// TEST_CASE: each scenario or command is one assertion. The environment variable ONLY=text
// restricts a run to the ids that contain the text.
#pragma once

#include <string_view>

namespace gatehouse::test {

/// Runs each scenario in `file` whose id starts with `id_prefix`, each in a new sandbox.
void run_scenarios(std::string_view file, std::string_view id_prefix = "");

/// Sends each command of `group` in `file` to the hook and compares the decision with its label.
/// The commands are not executed.
void check_labelled_commands(std::string_view group, std::string_view file = "commands.jsonl");

} // namespace gatehouse::test
