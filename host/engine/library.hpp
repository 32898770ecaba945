#pragma once

#include <gatehouse/kit/files.hpp>
#include <gatehouse/plugin.h>

namespace gatehouse::engine {

/// Loads the plugin at `path` permanently, which runs its initializers. Fails if it is incompatible
/// with this host.
kit::Result<gh_plugin> load_plugin(std::string_view path);

} // namespace gatehouse::engine
