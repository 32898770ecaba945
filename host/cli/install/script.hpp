// The JavaScript module that registers gatehouse with a client that has no command hooks. It is a
// line that defines one handler as JSON, and then the client's script.js.
#pragma once

#include "clients/descriptor.hpp"

namespace gatehouse::cli {

/// Returns the module with which `client` runs `handler`.
std::string format_script(const clients::Client& client, sdk::Value handler);

/// Returns a hook file in JSON that is equivalent to the module `text`, which is empty if the file
/// is missing. Fails if `format_script` did not make `text`.
kit::Result<std::string> convert_script_to_json(const clients::Client& client,
                                                std::string_view text);

/// Returns whether the module `text` has this version's code for `client`.
bool is_script_current(const clients::Client& client, std::string_view text);

} // namespace gatehouse::cli
