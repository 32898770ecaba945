#include "analysis/programs/resolver.hpp"

#include "analysis/programs/created_directories.hpp"
#include "analysis/programs/git_commands.hpp"
#include "analysis/programs/launchers.hpp"
#include "analysis/programs/output_inference.hpp"
#include "analysis/programs/recipe_runner.hpp"
#include "analysis/programs/unknown_programs.hpp"

namespace gatehouse::analysis {
namespace {

class Resolver final : public shell::ProgramHandler {
public:
    explicit Resolver(const ResolverOptions& options) : m_options(&options) {}

    ExecutionOutcome run_program(shell::Interpreter& interpreter,
                                 const CommandCall& call) override {
        if (call.program == "git") {
            run_git_commands(interpreter, call, m_git_config);
        }
        if (const auto outcome = predict_program_output(interpreter, call)) {
            return *outcome;
        }
        if (const auto outcome = run_command_builder(interpreter, call)) {
            return *outcome;
        }
        run_inline_commands(interpreter, call);
        const std::vector<Launcher> launchers = m_options->launchers.find_launchers(call.program);
        if (const auto outcome = run_launcher(interpreter, call, launchers, m_packages)) {
            return *outcome;
        }
        run_make(interpreter, call, m_make_overrides);
        run_just(interpreter, call);
        run_task(interpreter, call);
        interpreter.run_executable_script(call);
        interpreter.invalidate_argument_files(call);
        interpreter.write_unknown_output(call);
        if (launchers.empty() && !m_options->launchers.is_text_program(call.program)) {
            run_inferred_command(interpreter, call, *m_options);
        }
        return {};
    }

    std::string infer_output(shell::Interpreter& interpreter, std::uint32_t producer,
                             std::string_view unknown_marker) override {
        const shell::InterpreterState state = interpreter.get_state();
        return analysis::infer_output(*state.commands, producer, unknown_marker, *state.budget);
    }

    void record_created_directories(const sdk::Command& command,
                                    shell::CreatedDirectories& directories) override {
        analysis::record_created_directories(command, directories);
    }

private:
    const ResolverOptions* m_options;
    PackageCache m_packages;
    GitConfigCache m_git_config;
    std::vector<Word> m_make_overrides;
};

} // namespace

kit::Result<shell::ScriptAnalysis> resolve_script(std::string_view text,
                                                  shell::ShellEnvironment environment,
                                                  const ResolverOptions& options,
                                                  kit::Arena& arena) {
    Resolver resolver(options);
    environment.programs = &resolver;
    return shell::analyze_script(text, environment, arena);
}

} // namespace gatehouse::analysis
