// Whether a database client runs in a pod of a cluster that is not on this machine.
#pragma once

#include "team/tool_invocation.hpp"

namespace gatehouse::shellgate::team {

/// Returns true if `kubectl exec` launches `invocation`, unless its context is known to be local.
bool runs_in_remote_cluster(const ToolInvocation& invocation);

} // namespace gatehouse::shellgate::team
