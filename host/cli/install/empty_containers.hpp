// `uninstall` removes the containers that it empties. One that was already empty before `install`,
// such as `"hooks": {}`, is the user's, so it is recorded in the state directory.
#pragma once

#include "cli/install/document.hpp"

namespace gatehouse::cli {

/// Records the empty hook containers of `document`, the content of the file at `settings_path`.
kit::Result<> record_empty_containers(std::string_view settings_path, const JsonDocument& document);
/// Returns the recorded key paths, such as "hooks" or "hooks.PreToolUse".
std::vector<std::string> read_empty_containers(std::string_view settings_path);
void remove_empty_container_record(std::string_view settings_path);

} // namespace gatehouse::cli
