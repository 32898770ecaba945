// Caches the declarations of bundled plugins, so that a change to one plugin's config, or a command
// that reports on the config, does not make all of them declare again.
#pragma once

#include "plan/builder/declaration.hpp"

namespace gatehouse::plan {

/// Returns the result of `declare_plugin`, from the cache if none of its inputs has changed.
PluginDeclaration load_or_declare_plugin(const DeclareRequest& request);

} // namespace gatehouse::plan
