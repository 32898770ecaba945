// The apply_patch format of Codex and Copilot CLI.
#pragma once

#include <gatehouse/kit/arena.hpp>
#include <gatehouse/sdk/script.hpp>
#include <gatehouse/sdk/write.hpp>

namespace gatehouse {

/// Returns the writes in the patch `text`, with paths unresolved. Never fails: it parses everything
/// that any client might apply, and skips the rest.
std::vector<sdk::Write> parse_patch(std::string_view text, kit::Arena& arena);

/// Returns the writes of each `apply_patch` command in `script`, with relative paths joined to that
/// command's directory.
std::vector<sdk::Write> collect_shell_patch_writes(const sdk::Script& script, kit::Arena& arena);

} // namespace gatehouse
