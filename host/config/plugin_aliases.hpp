// An option of one plugin may be an alias that configures another: the schema keyword `x-aliasOf`.
#pragma once

#include <gatehouse/kit/arena.hpp>
#include <gatehouse/sdk/value.hpp>

namespace gatehouse::config {

/// Returns `config` with each valid alias copied to its plugin, unless `config` names that plugin.
sdk::Value expand_plugin_aliases(sdk::Value config, kit::Arena& arena);

} // namespace gatehouse::config
