// Types that the policy and the team rules share for reading their settings.
#pragma once

#include <gatehouse/sdk/declare.hpp>

namespace gatehouse::shellgate {

/// Nearest layer first. After trust resolution, `trusted` is also set on user-approved layers.
using LayerSpan = std::span<const sdk::Layer>;

/// The permissions that a layer would grant if trusted, as one user-facing line each.
using GrantList = std::vector<std::string>;

} // namespace gatehouse::shellgate
