// Derives the script that a check sees from the full list of resolved commands. Every view has the
// same command indices: a hidden command keeps its position and has no words.
#pragma once

#include <gatehouse/kit/arena.hpp>
#include <gatehouse/sdk/script.hpp>

namespace gatehouse::analysis {

enum class ScriptView : std::uint8_t {
    /// The commands that run on this machine, outside containers.
    local,
    /// For GH_CHECK_LOCAL_FILES.
    local_files,
    /// For GH_CHECK_REMOTE.
    all
};

/// Returns the view for a check with the GH_CHECK_* `flags`.
ScriptView select_view(std::uint32_t flags);
/// Returns true if any view of `script` differs from it.
bool has_distinct_views(const sdk::Script& script);
sdk::Script make_view(sdk::Script script, ScriptView view, kit::Arena& arena);

} // namespace gatehouse::analysis
