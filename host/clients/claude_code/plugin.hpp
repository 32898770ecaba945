#pragma once

#include "clients/installation.hpp"

namespace gatehouse::clients::claude_code {

/// Returns gatehouse's Claude Code plugin, if it is installed and `settings` enable it.
std::optional<HookPackage> find_hook_package(std::span<const LoadedSettings> settings);

} // namespace gatehouse::clients::claude_code
