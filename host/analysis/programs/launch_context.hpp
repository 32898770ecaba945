// Applies a launcher's options to the machine, directory and environment of its command.
#pragma once

#include "analysis/programs/launcher_table.hpp"
#include "analysis/programs/program_model.hpp"

namespace gatehouse::analysis {

/// A launcher's command line, parsed with its entry in the table.
struct LauncherCall {
    const CommandCall* call = nullptr;
    const Launcher* launcher = nullptr;
    /// The launcher's options. The operands are the command.
    kit::ParsedArguments arguments{};
    /// The launcher's first own operand: a host, container or profile.
    std::optional<Word> target{};

    bool has_trait(LauncherTrait trait) const { return launcher->has_trait(trait); }
    bool leaves_machine() const {
        return has_trait(LauncherTrait::container) || has_trait(LauncherTrait::remote);
    }
};

class LaunchContext : public ProgramModel {
public:
    LaunchContext(shell::Interpreter& interpreter, const LauncherCall& parsed)
        : ProgramModel(interpreter), m_parsed(&parsed) {}

    /// Returns the launch of the command. Call it in the launcher's own shell state.
    gh_launch make_launch();
    /// Sets the directory and variables of the command, and returns its words after any
    /// assignments.
    Words apply_to_process();
    /// Returns true if an option may change the destination of ssh, or run another command.
    bool has_opaque_options() const;

private:
    void set_machine(gh_launch& launch);
    std::vector<gh_mount> parse_mounts();
    std::vector<gh_str> list_env_files(gh_strs inherited);
    void apply_directory();
    void apply_assignment(const Word& word);

    const LauncherCall* m_parsed;
};

} // namespace gatehouse::analysis
