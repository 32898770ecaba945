// The team rules: holds on shared databases, stacks and accounts.
#pragma once

#include "layers.hpp"

#include <gatehouse/sdk/call.hpp>

namespace gatehouse::shellgate::team {

/// The number of checks that `declare_checks` adds, regardless of the settings.
inline constexpr std::uint32_t k_check_count = 1;

GrantList list_grants(const sdk::Layer& layer, LayerSpan outer_layers);
/// Returns the members of `layer` that would weaken a rule of `managed_layers`.
std::vector<sdk::Value> find_managed_conflicts(const sdk::Layer& layer, LayerSpan managed_layers);
void declare_checks(sdk::Declare& plan, LayerSpan layers);
void check_call(sdk::Call& call);

} // namespace gatehouse::shellgate::team
