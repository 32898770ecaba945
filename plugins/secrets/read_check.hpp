// Refuses a call that would print a credential file's secret, and holds one that would send it.
#pragma once

#include "settings.hpp"

namespace gatehouse::secrets {

sdk::Check declare_read_check(sdk::Declare& plan, const Settings& settings);
void run_read_check(sdk::Call& call, const Settings& settings);

} // namespace gatehouse::secrets
