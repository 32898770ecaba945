#pragma once

#include "config/trust/trust.hpp"

namespace gatehouse::trust {

/// Applies the `checkpoints` key of `layer` to `options`, which has the farther layers' values.
/// Exclusions add up. Until `layer` is trusted, only what saves more takes effect.
void merge_checkpoint_options(support::CheckpointOptions& options, const config::ConfigLayer& layer,
                              TrustStore& trust_store);

} // namespace gatehouse::trust
