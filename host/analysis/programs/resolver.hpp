// Lists every command that shell text runs, including those that other programs launch.
#pragma once

#include "analysis/programs/launcher_table.hpp"
#include "shell/reader.hpp"

#include <functional>

namespace gatehouse::analysis {

struct ResolverOptions {
    LauncherTable launchers{};
    /// Returns the ids of the guards' patterns that match a command line. If it is not set, an
    /// unknown program's operands are resolved only after `--`, or if they start with a launcher.
    std::function<std::vector<std::uint32_t>(std::string_view)> find_guard_patterns{};
};

/// Like `shell::analyze_script`, with the models of external programs.
kit::Result<shell::ScriptAnalysis> resolve_script(std::string_view text,
                                                  shell::ShellEnvironment environment,
                                                  const ResolverOptions& options,
                                                  kit::Arena& arena);

} // namespace gatehouse::analysis
