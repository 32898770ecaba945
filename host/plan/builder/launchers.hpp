#pragma once

#include "plan/builder/resolved_config.hpp"

namespace gatehouse::plan {

/// Returns the launcher table of the trusted config layers and the built-in file. Throws
/// std::runtime_error if that file is unusable.
std::string compile_launchers(ResolvedConfig& resolved_config, trust::TrustStore& trust_store);

} // namespace gatehouse::plan
