// The checkpoints' record of authorship, in the form that checks receive.
#pragma once

#include "snapshot/checkpoint/checkpoints.hpp"

#include <gatehouse/plugin.h>

namespace gatehouse::hold {

/// As `snapshot::read_path_origins`.
kit::Result<std::vector<gh_origin>> read_raw_origins(const snapshot::AgentSession& session,
                                                     std::span<const std::string> paths);

} // namespace gatehouse::hold
