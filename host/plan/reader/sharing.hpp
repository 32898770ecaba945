// A directory that adds nothing to the config shares the plan of an ancestor.
#pragma once

#include "plan/reader/plan.hpp"
#include "support/inputs.hpp"

namespace gatehouse::plan {

/// Returns true if `directory` has config or rule files of its own. Records what it examines.
bool has_own_config(std::string_view directory, support::InputTracker& inputs);

/// Returns `directory` or its nearest ancestor that has its own config, is the home directory, or
/// is the root.
std::string_view find_config_root(std::string_view directory, support::InputTracker& inputs);

/// Returns true if `plan`, which was built for `root`, the config root of `directory`, gives the
/// answers that a plan for `directory` would. Throws CorruptPlanError.
bool can_share_plan(const Plan& plan, std::string_view root, std::string_view directory);

/// Returns a plan that only refers to that of `root`, and is current while `inputs` are.
std::string encode_plan_reference(std::string_view root, const support::InputTracker& inputs);

} // namespace gatehouse::plan
