// Abstract interpreter for the syntax tree. It records commands instead of executing them.
#pragma once

#include "shell/expand/expander.hpp"
#include "shell/interpreter/program_handler.hpp"
#include "shell/interpreter/script_files.hpp"
#include "shell/interpreter/test_expression.hpp"

#include <gatehouse/kit/arguments.hpp>

#include <array>
#include <forward_list>

namespace gatehouse::shell {

inline bool is_subview(std::string_view part, std::string_view text) {
    return std::less_equal{}(text.begin(), part.begin()) &&
           std::less_equal{}(part.end(), text.end());
}

class Evaluator final : private Interpreter {
public:
    Evaluator(std::string_view text, const ShellEnvironment& shell_environment, kit::Arena& arena);
    Evaluator(const Evaluator&) = delete;
    Evaluator& operator=(const Evaluator&) = delete;
    ~Evaluator() = default;

    ScriptAnalysis evaluate_script() &&;

private:
    using Node = syntax::Node;

    /// A function call, sourced script or loop, which `return` or `break` may terminate early.
    struct ControlFrame {
        std::vector<ShellState::BindingChange> locals{};
        std::optional<std::size_t> first_jump_time{};
    };

    struct ActiveFunctionCall {
        const Node* body;
        /// nullopt if the arguments are unknown.
        std::optional<std::size_t> argument_count;
    };

    /// Memoized calls of one function.
    struct FunctionCallCache {
        struct CachedResult {
            ShellState::BranchStates changes{};
            Word output{};
            ExecutionOutcome outcome{};
        };

        /// Every name that the calls read or wrote.
        std::set<SymbolKey> dependencies;
        std::map<std::string, CachedResult> results;
    };

    /// A variable or the working directory, with its possible values.
    struct ValueFork {
        SymbolKey name;
        std::vector<Words> possible_values;
        /// The value may also be outside `possible_values`.
        bool may_be_unknown;
    };

    struct TrapHandler {
        Word text;
        std::uint32_t command;
    };

    /// The data that the script has written to a file or process substitution.
    struct FileContents {
        std::vector<TextStream*> parts{};
        /// Parts before this index are truncated if the command that overwrote them ran.
        std::size_t first_live_index = 0;
    };

    /// The body of a `>(…)`, which is evaluated after its command has written to `input`.
    struct OutputSubstitution {
        const Node* body;
        TextStream* input;
        std::string_view directory;
        sdk::Channel input_channel;
    };

    struct PendingWrite {
        sdk::Write write;
        TextStream* stream;
    };

    /// Runs `action`, then rolls back its changes to the shell state.
    template <class Action> void run_in_subshell(const Action& action) {
        const ScopedRestore descriptor_guard(m_descriptors);
        const ScopedRestore function_guard(m_function_frame, static_cast<ControlFrame*>(nullptr));
        const ScopedRestore loop_guard(m_loop_frame, static_cast<ControlFrame*>(nullptr));
        const ShellState::Checkpoint checkpoint = m_state.make_checkpoint();
        const std::size_t trap_count = m_traps.size();
        action();
        run_traps(trap_count);
        m_state.restore_checkpoint(checkpoint);
    }

    InterpreterState get_state() override {
        return {.arena = m_arena,
                .budget = &m_budget,
                .placeholders = &m_placeholders,
                .shell = &m_state,
                .descriptors = &m_descriptors,
                .context = &m_context,
                .commands = &m_commands};
    }
    void run_child_process(const std::function<void()>& action) override {
        run_in_subshell(action);
    }
    void run_shell_text(const CommandCall& call, const Word& text, Words parameters) override {
        run_in_new_shell(call, text, "sh", parameters);
    }
    std::size_t generate_unique_number() override { return ++m_generated_name_count; }
    bool has_tracked_files() const override { return !m_file_contents.empty(); }

    // evaluator.cpp: lists and steps
    ExecutionOutcome run_node(const Node& node);
    ExecutionOutcome run_node_in_step(const Node& node);
    ExecutionOutcome run_node_once(const Node& node);
    ExecutionOutcome run_redirected(const Node& node);
    ExecutionOutcome run_compound(const Node& node);
    void begin_step(const Node& node);
    ExecutionOutcome run_sequence(const Node& node);
    ExecutionOutcome run_and_or_list(const Node& node);
    ExecutionOutcome run_or_operand(const Node& node, ExecutionOutcome left_outcome,
                                    std::optional<ShellState::Checkpoint>& conditional_start);
    void run_pipeline(const Node& node);
    ExecutionOutcome revert_failed_cd(ExecutionOutcome outcome);
    Word expand_substitution(const syntax::WordPart& part);
    TextStream* capture_output(const Node& body, const sdk::Channel& channel);
    Word open_process_substitution(const syntax::WordPart& part);
    void run_output_substitutions(std::size_t first);
    void run_unparsed_text(const Node& node);

    // value_branching.cpp: values that depend on an earlier branch
    ExecutionOutcome run_with_forks(const Node& node);
    ExecutionOutcome run_fork_combinations(const Node& node, std::span<const ValueFork> forks);
    bool has_no_effect(const Node& node) const;
    void collect_forks(const Node& node, std::vector<ValueFork>& forks);
    void collect_forks(syntax::WordParts parts, std::vector<ValueFork>& forks);
    void add_fork(const SymbolKey& name, bool has_default, std::vector<ValueFork>& forks);
    void bind_fork_value(const ValueFork& fork, std::size_t value_index);

    // branches.cpp: conditions and loops
    void run_branch(const Node& node, ShellState::BranchStates& branch_states);
    ExecutionOutcome run_conditional(const Node& conditional);
    ExecutionOutcome run_case(const Node& node);
    void iterate_to_fixed_point(const std::function<void()>& iteration);
    ExecutionOutcome run_loop(const Node& node);
    bool unroll_read_loop(const Node& node);
    void run_for_loop(const Node& node);
    void collapse_loop_items(std::vector<Word>& items, std::string_view name);
    void end_frame(const ControlFrame& frame, const ShellState::Checkpoint& checkpoint);
    ExecutionOutcome run_jump_builtin(const CommandCall& call);

    // known_conditions.cpp: control flow in a script file
    TestToken expand_test_token(const syntax::Word& word);
    ExitStatus evaluate_expression(const Node& node);
    ExecutionOutcome run_status_builtin(const CommandCall& call);
    std::optional<ExecutionOutcome> run_known_case(const Node& node, const Word& subject);
    std::optional<ExecutionOutcome> unroll_argument_loop(const Node& node);
    std::optional<ExitStatus> run_known_getopts(const CommandCall& call);

    // script_files.cpp: scripts on disk
    void run_bounded_script(const CommandCall& call, const std::function<void()>& action) override;
    void run_within_script_limits(const std::function<void()>& action);
    void visit_disk_script(const CommandCall& call, const Word& file,
                           const std::function<void(const Word&)>& action);
    void run_executable_script(const CommandCall& call) override;
    void set_script_location(std::string_view path, std::uint32_t line);
    ExecutionOutcome run_located_node(const Node& node);
    /// Marks the rest of the current node as uncertain if it is in a script file.
    void mark_uncertain() { m_context.is_uncertain = m_state.is_in_script(); }

    // functions.cpp
    void define_function(const Node& node);
    ExecutionOutcome call_function(const CommandCall& call, const Node& body);
    ExecutionOutcome run_function_body(const CommandCall& call, const Node& body,
                                       bool with_arguments);
    std::string make_cache_key(const CommandCall& call, const std::set<SymbolKey>& names);
    ExecutionOutcome call_function_cached(const CommandCall& call, const Node& body);

    // commands.cpp: simple commands
    ExecutionOutcome run_simple_command(const Node& node);
    void expand_word(const syntax::Word& word, std::vector<Word>& words);
    ExecutionOutcome run_with_assignments(std::span<const syntax::Word> assignments, Words words,
                                          std::string_view source,
                                          std::span<const std::size_t> writes);
    std::uint32_t record_command(Words words, std::string_view source);
    ExecutionOutcome invoke_command(Words words, std::string_view source, bool finds_functions);
    ExecutionOutcome dispatch_command(const CommandCall& call);
    ExecutionOutcome run_unknown_command(const CommandCall& call);
    void run_with_inferred_words(Words words, std::string_view source);
    std::vector<Word> split_fields(std::string_view line, std::string_view separators = k_blanks);
    ExecutionOutcome run_wrapped_command(const CommandCall& call, Words words,
                                         bool finds_functions) override;
    void record_child_command(const CommandCall& call, Words words) override;
    void mark_opaque(const CommandCall& call) override;

    // scripts.cpp: strings executed as shell code
    ExecutionOutcome run_shell_code(const CommandCall& call, const Word& text);
    std::string_view infer_placeholder_text(const Placeholder& placeholder);
    void run_in_new_shell(const CommandCall& call, const Word& text, std::string_view shell = "sh",
                          Words parameters = {}, std::span<const std::string_view> options = {});
    std::optional<Word> consume_stdin(const CommandCall& call) override;
    void visit_script_file(const CommandCall& call, const Word& file,
                           const std::function<void(const Word&)>& action);
    bool run_written_file(const CommandCall& call);
    ExecutionOutcome run_shell(const CommandCall& call);
    ExecutionOutcome run_source(const CommandCall& call);
    ExecutionOutcome run_eval(const CommandCall& call);
    ExecutionOutcome define_aliases(const CommandCall& call);
    void expand_alias(const CommandCall& call);
    std::vector<Word> split_shell_words(const CommandCall& call, const Word& text) override;
    ExecutionOutcome register_trap(const CommandCall& call);
    void run_traps(std::size_t first);
    Word join_words(Words words) override;

    // builtins.cpp: variables
    void apply_assignment(const Word& assignment);
    void assign_array_element(std::string_view name, std::string_view subscript, const Word& value);
    void append_to_variable(std::string_view name, const Word& value,
                            std::optional<Words> elements);
    ExecutionOutcome run_declare(const CommandCall& call);
    ExecutionOutcome run_unset(const CommandCall& call);
    ExecutionOutcome run_set(const CommandCall& call);
    ExecutionOutcome run_shopt(const CommandCall& call);
    ExecutionOutcome run_shift(const CommandCall& call);
    ExecutionOutcome run_let(const CommandCall& call);
    ExecutionOutcome run_getopts(const CommandCall& call);
    ExecutionOutcome run_read(const CommandCall& call);
    std::optional<ExitStatus> read_known_line(const kit::ParsedArguments& parsed_arguments);
    ExecutionOutcome run_mapfile(const CommandCall& call);
    void assign_fields(std::string_view line, Words names);

    // directories.cpp
    ExecutionOutcome run_cd(const CommandCall& call);
    ExecutionOutcome run_pushd(const CommandCall& call);
    ExecutionOutcome run_popd(const CommandCall& call);
    ExecutionOutcome change_directory(std::string_view directory);
    std::string_view resolve_word_path(const Word& path) override;
    bool is_created_by_script(std::string_view directory);

    // files.cpp: redirections and tracked file contents
    TextStream* make_stream() {
        return &m_streams.emplace_front(m_context.conditional_depth, m_budget);
    }
    sdk::Channel make_pipe_channel() {
        return {.kind = sdk::Channel::Kind::pipe, .number = ++m_pipe_count};
    }
    Word get_stream_text(TextStream& stream) { return stream.get_text(*m_arena, m_placeholders); }
    std::optional<Word> peek_stdin() override;
    Word make_stdin_placeholder(std::string_view source_text) override;
    std::vector<std::size_t> apply_redirects(std::span<const syntax::Redirect> redirects);
    TextStream* open_heredoc(const syntax::Redirect& redirect);
    TextStream* open_redirect_target(const syntax::Redirect& redirect, sdk::Channel& channel,
                                     std::vector<sdk::Redirect>& recorded_redirects,
                                     std::vector<std::size_t>& writes);
    void set_write_command(std::span<const std::size_t> writes, sdk::Index command);
    std::string_view approximate_file_path(const Word& file);
    TextStream* open_input_file(const Word& file) override;
    TextStream* open_output_file(const Word& file, sdk::Redirect::Kind kind,
                                 std::vector<std::size_t>& writes);
    TextStream* make_unknown_stream();
    Word get_stream_text(std::span<TextStream* const> parts);
    void invalidate_argument_files(const CommandCall& call) override;
    void write_stream(TextStream* stream, const Word& text, const CommandCall& call) override;
    void write_file(const Word& file, sdk::Redirect::Kind kind, const Word& text,
                    const CommandCall& call) override;
    void write_stdout(const CommandCall& call, std::string_view text) override;
    Word make_output_placeholder(const CommandCall& call) override;
    ExecutionOutcome write_unknown_output(const CommandCall& call) override;
    void finalize_writes();

    // printing_builtins.cpp
    ExecutionOutcome run_echo(const CommandCall& call);
    ExecutionOutcome run_printf(const CommandCall& call);
    ExecutionOutcome run_pwd(const CommandCall& call);

    ProgramHandler* m_programs;
    kit::Arena* m_arena;
    WorkBudget m_budget;
    PlaceholderTable m_placeholders;
    ShellState m_state;
    ArenaAppender<Word> m_item_appender;
    ArenaAppender<char> m_text_appender;
    WordExpander m_expander;
    ScriptAnalysis m_analysis;
    std::string_view m_initial_directory;
    std::vector<sdk::Command>& m_commands = m_analysis.script.commands;

    DescriptorTable m_descriptors;
    EvaluationContext m_context;
    ControlFrame* m_function_frame = nullptr;
    ControlFrame* m_loop_frame = nullptr;
    std::vector<ActiveFunctionCall> m_call_stack;
    std::map<const Node*, FunctionCallCache> m_call_caches;
    std::vector<TrapHandler> m_traps;
    std::vector<OutputSubstitution> m_output_substitutions;
    std::size_t m_fork_cost = 0;

    /// The name of the latest `exit`, `return`, `break` or `continue`.
    std::string_view m_last_jump;

    std::vector<ScriptFile> m_script_files;
    /// The path and arguments of each script that is being evaluated.
    std::vector<std::string> m_active_scripts;
    std::size_t m_script_depth = 0;
    std::size_t m_script_cost = 0;

    std::uint32_t m_step = 0;
    sdk::Step::Join m_next_join = sdk::Step::Join::always;
    /// The next step replaces the current step, which contains several steps.
    bool m_splits_step = false;

    std::forward_list<TextStream> m_streams;
    std::vector<PendingWrite> m_writes;
    std::map<std::string_view, FileContents> m_file_contents;
    std::size_t m_generated_name_count = 0;
    std::uint32_t m_pipe_count = 0;

    /// Directories created by the first `m_scanned_command_count` commands.
    CreatedDirectories m_created_directories;
    std::size_t m_scanned_command_count = 0;
};

} // namespace gatehouse::shell
