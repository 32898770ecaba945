// Commands that git runs: `!` aliases, `rebase --exec`, `bisect run` and `submodule foreach`.
#pragma once

#include "analysis/programs/program_model.hpp"

#include <gatehouse/kit/git.hpp>

namespace gatehouse::analysis {

/// What one analysis knows of git's config.
struct GitConfigCache {
    /// The aliases that earlier commands define, as `-c` options.
    std::vector<std::string> alias_options;
    std::map<std::string, kit::Result<kit::Git>> repositories;
    /// Set when git is first started.
    std::optional<kit::Deadline> deadline;
    std::size_t depth = 0;
};

/// Evaluates the commands that the git command `call` runs. It starts git only for those forms, and
/// for a subcommand that may be an alias.
void run_git_commands(shell::Interpreter& interpreter, const CommandCall& call,
                      GitConfigCache& cache);

} // namespace gatehouse::analysis
