// The base of the models of external programs, and the entry point of each stateless model.
#pragma once

#include "shell/interpreter/program_handler.hpp"

#include <gatehouse/kit/arguments.hpp>

namespace gatehouse::analysis {

using shell::CommandCall;
using shell::ExecutionOutcome;
using shell::ExitStatus;
using shell::Placeholder;
using shell::ScopedRestore;
using shell::StepLevel;
using shell::TextStream;
using shell::Word;
using shell::Words;
using shell::WorkBudget;

inline bool is_help_option(const Word& word) {
    return word.is("--help") || word.is("--version");
}

/// A short-lived view of the interpreter, for the evaluation of one command.
class ProgramModel {
public:
    explicit ProgramModel(shell::Interpreter& interpreter)
        : ProgramModel(interpreter, interpreter.get_state()) {}

protected:
    Word get_stream_text(TextStream& stream) { return stream.get_text(*m_arena, *m_placeholders); }
    Word make_word(std::string_view text) {
        return m_placeholders->make_word(m_arena->copy_string(text));
    }
    void run_in_shell(const CommandCall& call, const Word& text) {
        m_shell->run_shell_text(call, text, {});
    }
    void export_variable(std::string_view name, const Word& value) {
        m_state->assign_variable(name, value);
        m_state->set_exported(name, true);
    }

    /// Runs `action` as a child process whose commands are launched, and belong to the current
    /// step.
    void run_launched(const gh_launch& launch, const std::function<void()>& action) {
        const ScopedRestore level_guard(m_context->level, StepLevel::within_step);
        m_budget->consume(sizeof launch);
        m_shell->run_child_process([&] {
            gh_launch* const stored = m_arena->make_object(launch);
            stored->size = sizeof launch;
            m_state->set_launch(sdk::Launch(stored));
            action();
        });
    }

    /// Like `run_launched`, for a `call` that does other work than to run the commands of `action`.
    void run_embedded(const CommandCall& call, const gh_launch& launch,
                      const std::function<void()>& action) {
        const bool wraps = (*m_commands)[call.index].wraps;
        run_launched(launch, [&] {
            *m_descriptors = {.channels = m_descriptors->channels};
            action();
        });
        (*m_commands)[call.index].wraps = wraps;
    }

    gh_launch get_current_launch() const { return m_state->get_launch().get_fields(); }

    // NOLINTBEGIN(*-non-private-member-variables-in-classes)
    shell::Interpreter* m_shell;
    kit::Arena* m_arena;
    WorkBudget* m_budget;
    shell::PlaceholderTable* m_placeholders;
    shell::ShellState* m_state;
    shell::DescriptorTable* m_descriptors;
    shell::EvaluationContext* m_context;
    std::vector<sdk::Command>* m_commands;
    // NOLINTEND(*-non-private-member-variables-in-classes)

private:
    ProgramModel(shell::Interpreter& interpreter, const shell::InterpreterState& state)
        : m_shell(&interpreter), m_arena(state.arena), m_budget(state.budget),
          m_placeholders(state.placeholders), m_state(state.shell),
          m_descriptors(state.descriptors), m_context(state.context), m_commands(state.commands) {}
};

template <class Model> struct ProgramMethod {
    std::string_view program;
    ExecutionOutcome (Model::*method)(const CommandCall&);
};

/// Runs the entry of `methods` for the program of `call`. Returns nullopt if there is none.
template <class Model>
std::optional<ExecutionOutcome> run_program_method(std::span<const ProgramMethod<Model>> methods,
                                                   shell::Interpreter& interpreter,
                                                   const CommandCall& call) {
    const auto found = std::ranges::find(methods, call.program, &ProgramMethod<Model>::program);
    if (found == methods.end()) {
        return std::nullopt;
    }
    Model model(interpreter);
    return (model.*found->method)(call);
}

/// Each returns nullopt unless it models the program of `call`.
std::optional<ExecutionOutcome> predict_program_output(shell::Interpreter& interpreter,
                                                       const CommandCall& call);
std::optional<ExecutionOutcome> run_command_builder(shell::Interpreter& interpreter,
                                                    const CommandCall& call);

/// Evaluates the shell commands that the inline code of `call` starts, if it has any.
void run_inline_commands(shell::Interpreter& interpreter, const CommandCall& call);

} // namespace gatehouse::analysis
