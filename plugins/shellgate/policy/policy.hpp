// The shell and tool policy, which implements the fencepost.yaml format.
#pragma once

#include "layers.hpp"

#include <gatehouse/sdk/call.hpp>

namespace gatehouse::shellgate::policy {

GrantList list_grants(const sdk::Layer& layer, LayerSpan outer_layers);
/// Adds no check if `layers` contain no policy.
void declare_checks(sdk::Declare& plan, LayerSpan layers);
void check_call(sdk::Call& call);

} // namespace gatehouse::shellgate::policy
