// Gemini CLI's file tools normalize the model's path argument after the hook has run.
#pragma once

#include <string>
#include <vector>

namespace gatehouse::clients::gemini {

/// Returns the absolute path that a tool writes for the argument `file_path` in `workspace`.
std::string resolve_tool_path(std::string_view workspace, std::string_view file_path);

/// As `resolve_tool_path`, for `replace`, which searches `workspace` for a relative `file_path`
/// that does not exist. Returns each file that it may select, and at least one path.
std::vector<std::string> find_replace_targets(std::string_view workspace,
                                              std::string_view file_path);

} // namespace gatehouse::clients::gemini
