#pragma once

#include <gatehouse/kit/git.hpp>

namespace gatehouse::git {

/// Returns true if git config could make a plain push force, delete or mirror. Pushes are frequent,
/// so this scans the config files without starting git. It may return false positives.
bool may_config_force_push(const kit::GitLocation& location);

} // namespace gatehouse::git
