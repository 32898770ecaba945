#pragma once

#include "analysis/programs/resolver.hpp"

namespace gatehouse::test {

/// Resolves `text` in `directory` with the built-in launchers.
inline kit::Result<shell::ScriptAnalysis>
resolve_script(std::string_view text, std::string_view directory, kit::Arena& arena) {
    static kit::Arena table_arena;
    static const analysis::LauncherTable launchers =
        analysis::read_launcher_table(GATEHOUSE_SOURCE_DIR "/rules", table_arena).value();
    return analysis::resolve_script(text, {.directory = directory}, {.launchers = launchers},
                                    arena);
}

} // namespace gatehouse::test
