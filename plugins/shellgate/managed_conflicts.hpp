#pragma once

#include <gatehouse/sdk/declare.hpp>

namespace gatehouse::shellgate {

/// Warns of each setting that would weaken a managed layer. The host enforces those layers, and
/// reports a plain `false` itself.
void warn_about_managed_conflicts(sdk::Declare& plan);

} // namespace gatehouse::shellgate
