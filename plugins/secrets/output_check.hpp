// Redacts the secrets that the host found in a tool's output.
#pragma once

#include "settings.hpp"

namespace gatehouse::secrets {

sdk::Check declare_output_check(sdk::Declare& plan, const Settings& settings);
void run_output_check(sdk::Call& call, const Settings& settings);

} // namespace gatehouse::secrets
