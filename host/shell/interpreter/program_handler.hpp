// The interface between the Bash interpreter and the models of external programs.
#pragma once

#include "shell/expand/state.hpp"
#include "shell/interpreter/stream.hpp"

#include <array>

namespace gatehouse::shell {

bool is_shell(std::string_view program);

/// `control_transfer` is the status of `return`, `break` and `continue`.
enum class ExitStatus : std::uint8_t { unknown, success, failure, control_transfer, exits };

struct ExecutionOutcome {
    ExitStatus status = ExitStatus::unknown;
    /// Set after a `cd` that is likely to fail: the working directory if it fails and the shell
    /// continues.
    std::optional<std::string_view> directory_on_failure{};

    /// Merges the outcomes of two branches. If either has a failed `cd`, the directory becomes
    /// unknown.
    ExecutionOutcome merge_with(const ExecutionOutcome& other) const {
        return {.status = status == other.status ? status : ExitStatus::unknown,
                .directory_on_failure = directory_on_failure || other.directory_on_failure
                                            ? std::optional("")
                                            : std::nullopt};
    }
    bool is_jump() const {
        return status == ExitStatus::control_transfer || status == ExitStatus::exits;
    }
};

/// A recorded command. `index` is its index in the script.
struct CommandCall {
    Words words;
    std::string_view program;
    std::string_view source;
    std::uint32_t index;

    Words get_arguments() const { return words.subspan(1); }
};

struct DescriptorTable {
    /// Indexed by file descriptor. Null if the descriptor's target is not tracked.
    std::array<TextStream*, 10> streams{};
    sdk::Index piped_from{};
    std::span<const sdk::Redirect> redirects{};
    /// Indexed by file descriptor. Unlike `streams`, these do not depend on tracked text.
    std::array<sdk::Channel, 10> channels{};

    /// Returns the table of a process that inherits the descriptors, and whose output text is not
    /// tracked.
    DescriptorTable make_inherited() const {
        return {.streams = {streams[0]}, .channels = channels};
    }
};

enum class StepLevel : std::uint8_t { between_steps, whole_step, within_step };

struct EvaluationContext {
    StepLevel level = StepLevel::between_steps;
    sdk::Index parent{};
    /// The number of enclosing conditions that control whether this code runs.
    std::size_t conditional_depth = 0;
    /// The code is not the top-level script, or is parsed again from a string.
    bool is_reparsed = false;
    /// The code approximates what would run, so a syntax error in it may not be an error in the
    /// script.
    bool is_approximate = false;
    /// In a script file: a condition whose value is unknown controls whether this code runs.
    bool is_uncertain = false;
    /// The number of times this code is evaluated for the values of enclosing forks.
    std::size_t fork_multiplicity = 1;
};

/// The interpreter's mutable state, which a program's model reads and updates.
struct InterpreterState {
    kit::Arena* arena;
    WorkBudget* budget;
    PlaceholderTable* placeholders;
    ShellState* shell;
    DescriptorTable* descriptors;
    EvaluationContext* context;
    std::vector<sdk::Command>* commands;
};

/// The operations that the interpreter offers to a ProgramHandler.
class Interpreter {
public:
    virtual InterpreterState get_state() = 0;

    /// Runs `action`, then rolls back its changes to the shell state and the descriptors.
    virtual void run_child_process(const std::function<void()>& action) = 0;
    /// Records and evaluates `words` as a child of `call`.
    virtual ExecutionOutcome run_wrapped_command(const CommandCall& call, Words words,
                                                 bool finds_functions) = 0;
    /// Evaluates `text` as a child of `call`. `parameters` start with `$0`.
    virtual void run_shell_text(const CommandCall& call, const Word& text, Words parameters) = 0;
    /// Runs `action`, which evaluates the script files of `call`. If the outermost script exceeds a
    /// limit, its commands are discarded and the analysis continues.
    virtual void run_bounded_script(const CommandCall& call,
                                    const std::function<void()>& action) = 0;
    /// Evaluates the program of `call` if it is the path of a shell script on disk.
    virtual void run_executable_script(const CommandCall& call) = 0;
    /// Records `words` as a child of `call` without evaluating them.
    virtual void record_child_command(const CommandCall& call, Words words) = 0;
    virtual void mark_opaque(const CommandCall& call) = 0;

    virtual Word join_words(Words words) = 0;
    virtual std::vector<Word> split_shell_words(const CommandCall& call, const Word& text) = 0;
    virtual std::string_view resolve_word_path(const Word& path) = 0;
    /// Returns a new number on each call, for generated file names.
    virtual std::size_t generate_unique_number() = 0;

    virtual std::optional<Word> peek_stdin() = 0;
    virtual Word make_stdin_placeholder(std::string_view source_text) = 0;
    virtual std::optional<Word> consume_stdin(const CommandCall& call) = 0;
    /// Returns true if the script has written any file.
    virtual bool has_tracked_files() const = 0;
    virtual TextStream* open_input_file(const Word& file) = 0;
    virtual void invalidate_argument_files(const CommandCall& call) = 0;
    virtual void write_stream(TextStream* stream, const Word& text, const CommandCall& call) = 0;
    virtual void write_file(const Word& file, sdk::Redirect::Kind kind, const Word& text,
                            const CommandCall& call) = 0;
    virtual void write_stdout(const CommandCall& call, std::string_view text) = 0;
    virtual Word make_output_placeholder(const CommandCall& call) = 0;
    virtual ExecutionOutcome write_unknown_output(const CommandCall& call) = 0;

protected:
    ~Interpreter() = default;
};

/// The value is true if a command also populates the directory.
using CreatedDirectories = std::map<std::string, bool, std::less<>>;

/// Models every command that is not a builtin, a function or a shell.
class ProgramHandler {
public:
    virtual ExecutionOutcome run_program(Interpreter& interpreter, const CommandCall& call) = 0;
    /// Returns the likely output of command `producer`, with `unknown_marker` for its unknown
    /// parts.
    virtual std::string infer_output(Interpreter& interpreter, std::uint32_t producer,
                                     std::string_view unknown_marker) = 0;
    virtual void record_created_directories(const sdk::Command& command,
                                            CreatedDirectories& directories) = 0;

protected:
    ~ProgramHandler() = default;
};

} // namespace gatehouse::shell
