// Adjusts the findings on commands that come from a script file.
#pragma once

#include <gatehouse/sdk/finding.hpp>
#include <gatehouse/sdk/script.hpp>

namespace gatehouse::engine {

/// Returns true if `finding` holds a loss that the script may not reach, and that a checkpoint of
/// the project around `directory` covers.
bool is_uncertain_local_loss(const sdk::Finding& finding, sdk::Launch launch,
                             std::string_view directory);

/// Adds the script file and line of `launch` to `finding`. A file below `directory` is relative.
void add_script_location(sdk::Finding& finding, sdk::Launch launch, std::string_view directory);

} // namespace gatehouse::engine
