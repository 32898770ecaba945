// The part of the simulated state that git commands change: the index, the stash and the config.
#pragma once

#include <gatehouse/kit/git_invocation.hpp>
#include <gatehouse/sdk/effects.hpp>

#include <map>

namespace gatehouse::analysis {

struct CommandContext;

class GitState {
public:
    /// `default_directory` supplies the aliases of a command whose directory is unknown or missing.
    explicit GitState(std::string_view default_directory)
        : m_default_directory(default_directory) {}

    /// Returns the invocation of the git command of `context`, with its global options applied and
    /// its aliases expanded. It has no words for a shell alias.
    kit::GitInvocation resolve_invocation(const CommandContext& context);
    /// Records the change of the script's next command, which may be any program.
    void record_command(const CommandContext& context);
    /// Returns the change of each recorded command, by command index.
    std::span<const sdk::GitChange> get_changes() const { return m_changes; }

private:
    std::optional<std::string_view> find_alias(kit::GitLocation location, std::string_view name,
                                               kit::Deadline deadline);

    std::string m_default_directory;
    std::vector<sdk::GitChange> m_changes;
    /// The aliases that recorded commands define, as `-c` options.
    std::vector<std::string> m_alias_options;
    /// The config of each location that was read.
    std::map<std::string, kit::Result<kit::Git>> m_configs;
    kit::Arena m_arena;
};

} // namespace gatehouse::analysis
