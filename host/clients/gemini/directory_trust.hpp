#pragma once

#include "clients/installation.hpp"

namespace gatehouse::clients::gemini {

/// Gemini CLI runs hooks only in trusted directories. The longest matching rule applies.
std::optional<SkipReason> find_skip_reason(const Installation& installation);

} // namespace gatehouse::clients::gemini
