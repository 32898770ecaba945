#pragma once

#include "clients/installation.hpp"

namespace gatehouse::clients::codex {

/// Codex skips a hook until the hash of its definition is in `hooks.state`.
std::optional<SkipReason> find_skip_reason(const Installation& installation);

} // namespace gatehouse::clients::codex
