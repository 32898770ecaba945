#pragma once

#include <gatehouse/sdk/finding.hpp>

namespace gatehouse::secrets {

/// Removes the partial word before each "…" in `text`. Plugins truncate text before the host masks
/// it, and the prefix of a token no longer matches the token's format.
std::string remove_truncated_words(std::string_view text);

/// Masks the fields of `finding` that describe a command or its target. The other fields must stay
/// exact: a rule author's guidance, a command to run instead, and the names of items to save.
void mask_finding(sdk::Finding& finding);

} // namespace gatehouse::secrets
