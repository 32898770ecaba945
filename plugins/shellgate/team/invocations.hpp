// Describes each resolved command of a call as a tool invocation.
#pragma once

#include "team/tool_invocation.hpp"

#include <functional>

namespace gatehouse::shellgate::team {

void for_each_invocation(const sdk::Call& call, const TeamSettings& settings,
                         const std::function<void(const ToolInvocation&)>& visitor);

} // namespace gatehouse::shellgate::team
