// Refuses a commit that would add a secret.
#pragma once

#include "settings.hpp"

namespace gatehouse::secrets {

sdk::Check declare_commit_check(sdk::Declare& plan, const Settings& settings);
void run_commit_check(sdk::Call& call, const Settings& settings);

} // namespace gatehouse::secrets
