// Strings executed as shell code by a shell, `eval`, `source` or `trap`.
#include "shell/interpreter/evaluator.hpp"

#include <gatehouse/kit/paths.hpp>

#include <climits>

namespace gatehouse::shell {
namespace {

bool has_multiple_steps(const syntax::Node& node) {
    return node.is_list() &&
           (node.children.size() > 1 || std::ranges::any_of(node.children, has_multiple_steps));
}

/// Returns true if a syntax error in code that `launch` runs is not an error in the call.
bool is_optional_text(sdk::Launch launch) {
    return launch.is_inferred() || !launch.get_script_file().empty();
}

/// A shell's command line. `kit::Grammar` cannot describe its `+x` and `-o name` options.
struct ShellInvocation {
    bool has_command_string = false;
    bool reads_stdin = false;
    bool is_no_exec = false;
    bool interactive = false;
    bool is_recognized = true;
    std::vector<std::string_view> options;
    Words operands;

    explicit ShellInvocation(Words words) : operands(words) {
        while (!operands.empty() && is_at_option()) {
            const Word word = take_word(operands);
            if (word.is("--") || word.is("-")) {
                break;
            }
            is_recognized = is_recognized && word.known;
            if (word.text.starts_with("--")) {
                parse_long_option(word.text.substr(2));
            } else if (word.known) {
                parse_short_options(word.text.substr(1), word.text.starts_with('-'));
            }
        }
    }

    bool is_at_option() const {
        const Word& word = operands.front();
        const bool may_expand_to_options =
            !word.known && !has_command_string && operands.size() > 1 &&
            operands[1].text.starts_with('-') && operands[1].text.ends_with('c');
        return word.text.starts_with('-') || word.text.starts_with('+') || may_expand_to_options;
    }

    void parse_long_option(std::string_view name) {
        if (kit::is_one_of(name, {"rcfile", "init-file"})) {
            take_word(operands);
        } else if (kit::is_one_of(name, {"version", "help"})) {
            is_no_exec = true;
        } else if (!kit::is_one_of(name, {"login", "norc", "noprofile", "posix", "noediting",
                                          "restricted", "verbose", "debug", "no-rcs"})) {
            is_recognized = false;
        }
    }

    void parse_short_options(std::string_view letters, bool enabled) {
        for (const char letter : letters) {
            const std::string_view name =
                letter == 'o' || letter == 'O' ? take_word(operands).text : "";
            has_command_string = has_command_string || letter == 'c';
            reads_stdin = reads_stdin || letter == 's';
            interactive = interactive || letter == 'i';
            is_no_exec = letter == 'n' || name == "noexec" ? enabled : is_no_exec;
            if (enabled && letter == 'u') {
                options.emplace_back("nounset");
            }
            if (enabled && (letter == 'e' || !name.empty())) {
                options.push_back(letter == 'e' ? "errexit" : name);
            }
            is_recognized =
                is_recognized && std::string_view("abcefhiklmnoprstuvxBCEHOPT").contains(letter);
        }
    }
};

} // namespace

std::optional<std::string_view> parse_shebang_shell(std::string_view text) {
    const std::string_view line = kit::take_line(text);
    if (!line.starts_with("#!")) {
        return "bash";
    }
    for (const std::string_view word : kit::split(line.substr(2, PATH_MAX), ' ')) {
        if (is_shell(kit::get_base_name(word))) {
            return kit::get_base_name(word);
        }
    }
    return std::nullopt;
}

bool is_shell(std::string_view program) {
    return program.ends_with("sh") && kit::is_one_of(program, {"sh", "bash", "zsh", "dash", "ksh",
                                                               "ash", "mksh", "rbash", "fish"});
}

/// Unknown parts of `text` remain placeholders in the commands parsed from it.
ExecutionOutcome Evaluator::run_shell_code(const CommandCall& call, const Word& text) {
    if (!text.known) {
        mark_opaque(call);
        if (kit::is_one_of(call.program, {"eval", "source", "."})) {
            m_state.record_unknown_assignments();
        }
    }
    const bool is_single_placeholder = m_placeholders.find_exact(kit::trim(text.text)) != nullptr;
    const std::string_view code = m_placeholders.replace_markers(
        text.text, [&](const Placeholder& placeholder, std::string_view marker) {
            if (is_single_placeholder && placeholder.has_omitted_files) {
                m_budget.throw_limit_error();
            }
            return std::string(is_single_placeholder || placeholder.is_output
                                   ? infer_placeholder_text(placeholder)
                                   : marker);
        });
    if (!text.known && kit::trim(code).empty()) {
        return {};
    }
    const auto scope_guard = m_budget.enter_nesting_level();
    m_budget.consume(2 * code.size());
    const Node& script = syntax::parse_script(code, *m_arena, m_budget);
    const ScopedRestore context_guard(m_context);
    m_context.parent = call.index;
    m_context.is_reparsed = true;
    m_context.is_approximate = m_context.is_approximate || !text.known ||
                               is_optional_text(m_state.get_launch()) ||
                               m_context.fork_multiplicity > 1;
    if (m_context.level == StepLevel::whole_step && has_multiple_steps(script)) {
        m_context.level = StepLevel::between_steps;
        m_splits_step = true;
    }
    m_commands[call.index].wraps = true;
    return run_node(script);
}

/// Returns the likely value of `placeholder`, or an empty string if it cannot be inferred.
std::string_view Evaluator::infer_placeholder_text(const Placeholder& placeholder) {
    if (!placeholder.likely_text.empty() || !placeholder.producer || m_programs == nullptr) {
        return placeholder.likely_text;
    }
    const Word unknown_marker = m_placeholders.make_placeholder({.source_text = "$REPLY"});
    return m_arena->copy_string(
        m_programs->infer_output(*this, *placeholder.producer, unknown_marker.text));
}

/// `parameters` start with `$0`.
void Evaluator::run_in_new_shell(const CommandCall& call, const Word& text, std::string_view shell,
                                 Words parameters, std::span<const std::string_view> options) {
    run_in_subshell([&] {
        m_state.start_shell(shell);
        for (const std::string_view option : options) {
            m_state.set_option(option, true);
        }
        if (!parameters.empty()) {
            m_state.assign_variable("0", parameters.front());
            if (m_state.is_in_script()) {
                m_state.assign_variable("BASH_SOURCE", parameters.front());
            }
        }
        if (parameters.empty() || !parameters.front().many) {
            m_state.assign_variable("@", parameters.subspan(parameters.empty() ? 0 : 1));
        } else {
            m_state.assign_variable("@", parameters);
        }
        run_shell_code(call, text);
    });
}

/// Consumes the text on standard input, so that the commands in it do not also read it.
std::optional<Word> Evaluator::consume_stdin(const CommandCall& call) {
    TextStream* const stream = std::exchange(m_descriptors.streams[0], nullptr);
    m_descriptors.piped_from.reset();
    if (stream == nullptr) {
        write_unknown_output(call);
        return std::nullopt;
    }
    return get_stream_text(*stream);
}

/// Calls `action` with the text that the script wrote to `file`. An untracked file is read from
/// disk. The file is untracked during the call, so a recursive script is evaluated
/// once.
void Evaluator::visit_script_file(const CommandCall& call, const Word& file,
                                  const std::function<void(const Word&)>& action) {
    const std::string_view path = approximate_file_path(file);
    m_state.lookup_binding({.text = path, .kind = SymbolKind::file});
    if (file.text.starts_with("/dev/fd/") ||
        kit::is_one_of(file.text, {"/dev/stdin", "/proc/self/fd/0"})) {
        if (TextStream* const stream = open_input_file(file)) {
            action(stream == m_descriptors.streams[0] ? *consume_stdin(call)
                                                      : get_stream_text(*stream));
            return;
        }
    } else if (auto extracted = m_file_contents.extract(path)) {
        const Word text = get_stream_text(extracted.mapped().parts);
        action(m_placeholders.make_word(m_placeholders.remove_output_markers(text.text)));
        m_file_contents.insert(std::move(extracted));
        if (text.known) {
            return;
        }
    } else {
        visit_disk_script(call, file, action);
        return;
    }
    m_state.record_unknown_assignments();
    write_unknown_output(call);
}

/// Evaluates `./x.sh` if the script has written that file. Returns false otherwise.
bool Evaluator::run_written_file(const CommandCall& call) {
    const Word& file = call.words.front();
    if ((m_file_contents.empty() && m_call_stack.empty()) ||
        (file.known && !file.text.contains('/'))) {
        return false;
    }
    const std::string_view path = approximate_file_path(file);
    m_state.lookup_binding({.text = path, .kind = SymbolKind::file});
    if (!m_file_contents.contains(path)) {
        return false;
    }
    const ScopedRestore descriptor_guard(m_descriptors);
    const ScopedRestore scope_guard(m_context.level, StepLevel::within_step);
    visit_script_file(call, file, [&](const Word& text) {
        if (const auto program = parse_shebang_shell(text.text)) {
            run_in_new_shell(call, text, *program, call.words);
        } else {
            write_unknown_output(call);
        }
    });
    return true;
}

ExecutionOutcome Evaluator::run_shell(const CommandCall& call) {
    ShellInvocation invocation(call.get_arguments());
    if (!invocation.is_recognized) {
        mark_opaque(call);
    }
    if ((invocation.is_no_exec && !invocation.interactive) ||
        (invocation.has_command_string && invocation.operands.empty())) {
        return write_unknown_output(call);
    }
    const ScopedRestore descriptor_guard(m_descriptors);
    const ScopedRestore context_guard(m_context);
    std::vector parameters(std::from_range, invocation.operands);
    const auto start_shell = [&](const Word& text) {
        run_in_new_shell(call, text, call.program, parameters, invocation.options);
    };
    if (invocation.has_command_string) {
        parameters.erase(parameters.begin());
        start_shell(invocation.operands.front());
    } else if (!invocation.reads_stdin && !parameters.empty()) {
        m_context.level = StepLevel::within_step;
        visit_script_file(call, parameters.front(), start_shell);
    } else if (const auto text = consume_stdin(call)) {
        parameters.insert(parameters.begin(), call.words.front());
        start_shell(*text);
    }
    return {};
}

ExecutionOutcome Evaluator::run_source(const CommandCall& call) {
    const Words operands = call.get_arguments();
    if (operands.empty()) {
        return {};
    }
    const ScopedRestore descriptor_guard(m_descriptors);
    const ScopedRestore scope_guard(m_context.level, StepLevel::within_step);
    visit_script_file(call, operands.front(), [&](const Word& text) {
        const SymbolKey parameters{.text = "@"};
        ControlFrame frame;
        const ScopedRestore function_guard(m_function_frame, &frame);
        const ShellState::Checkpoint checkpoint = m_state.make_checkpoint();
        if (operands.size() > 1) {
            frame.locals.push_back(
                {.name = parameters, .binding = m_state.lookup_binding(parameters)});
            m_state.assign_variable("@", operands.subspan(1));
        }
        if (m_state.is_in_script()) {
            const SymbolKey source_file{.text = "BASH_SOURCE"};
            frame.locals.push_back(
                {.name = source_file, .binding = m_state.lookup_binding(source_file)});
            m_state.assign_variable(source_file.text, operands.front());
            // Scripts compare `$0` with BASH_SOURCE to detect that they are sourced.
            if (m_script_depth == 1 && !m_state.get_items("0")) {
                m_state.assign_variable("0", Word{.text = "bash"});
            }
        }
        revert_failed_cd(run_shell_code(call, text));
        end_frame(frame, checkpoint);
    });
    return {};
}

Word Evaluator::join_words(Words words) {
    if (words.size() == 1) {
        return words.front();
    }
    return m_placeholders.make_word(
        m_arena->copy_string(kit::join(words | std::views::transform(&Word::text), " ")));
}

/// Splits and unquotes `text` as `env -S` does, which is approximately as a shell does.
std::vector<Word> Evaluator::split_shell_words(const CommandCall& call, const Word& text) {
    m_budget.consume(text.text.size());
    std::string spaced(text.text);
    std::ranges::replace(spaced, '\n', ' ');
    for (std::size_t index = spaced.find("\\_"); index != std::string::npos;
         index = spaced.find("\\_", index)) {
        spaced.replace(index, 2, "  ");
    }
    const Node& script =
        syntax::parse_script(m_arena->copy_string("env " + spaced), *m_arena, m_budget);
    const Node& command = script.children.front();
    std::vector<Word> words;
    if (script.children.size() > 1 || command.kind != Node::Kind::simple || !text.known) {
        mark_opaque(call);
    }
    if (command.kind != Node::Kind::simple) {
        for (const std::string_view word : kit::split(text.text, ' ')) {
            words.push_back(m_placeholders.make_word(word));
        }
        return words;
    }
    for (const syntax::Word& word : command.words.subspan(1)) {
        words.push_back(m_expander.expand_unsplit(word));
    }
    return words;
}

ExecutionOutcome Evaluator::run_eval(const CommandCall& call) {
    const Words words = call.get_arguments();
    return run_shell_code(call,
                          join_words(words.subspan(!words.empty() && words[0].is("--") ? 1 : 0)));
}

ExecutionOutcome Evaluator::define_aliases(const CommandCall& call) {
    for (const Word& word : call.get_arguments()) {
        if (const std::size_t equals = word.text.find('='); equals != std::string_view::npos) {
            m_state.set_binding({.text = word.text.substr(0, equals), .kind = SymbolKind::alias},
                                {.items = {m_arena->make_object(m_placeholders.make_word(
                                               word.text.substr(equals + 1))),
                                           1},
                                 .is_known = true});
        }
    }
    return write_unknown_output(call);
}

/// Alias expansion depends on the shell and its options, so the unexpanded command is also
/// evaluated.
void Evaluator::expand_alias(const CommandCall& call) {
    const SymbolKey name{.text = call.words.front().text, .kind = SymbolKind::alias};
    const SymbolBinding binding = m_state.lookup_binding(name);
    for (const Words value :
         binding.is_known ? std::span(&binding.items, 1) : binding.possible_values) {
        std::string text(value.front().text);
        for (const Word& word : call.get_arguments()) {
            text += kit::concat(' ', kit::quote_shell_word(word.text));
        }
        const ScopedRestore conditional_guard(m_context.conditional_depth,
                                              m_context.conditional_depth + 1);
        const ScopedRestore scope_guard(m_context.level, StepLevel::within_step);
        const bool wrapped = m_commands[call.index].wraps;
        run_in_subshell([&] {
            m_state.set_binding(name, {});
            run_shell_code(call, m_placeholders.make_word(m_arena->copy_string(text)));
        });
        m_commands[call.index].wraps = wrapped;
    }
}

/// A trap is evaluated when its shell exits, when its variables have their final values.
ExecutionOutcome Evaluator::register_trap(const CommandCall& call) {
    const auto invocation =
        kit::parse_arguments(call.get_arguments(), {.options = "l p P", .stop_at_operand = true});
    if (!invocation.options.empty() || invocation.operands.size() < 2 ||
        invocation.operands[0].is("-")) {
        return write_unknown_output(call);
    }
    m_traps.push_back({.text = invocation.operands[0], .command = call.index});
    if (invocation.operands[1].is("RETURN")) {
        run_traps(m_traps.size() - 1);
    }
    return {ExitStatus::success};
}

void Evaluator::run_traps(std::size_t first) {
    if (m_traps.size() == first) {
        return;
    }
    const ScopedRestore context_guard(m_context);
    const ScopedRestore step_guard(m_step);
    m_context.level = StepLevel::within_step;
    ++m_context.conditional_depth;
    const std::vector traps(std::from_range, std::span(m_traps).subspan(first));
    m_traps.resize(first);
    for (const TrapHandler& trap : traps) {
        const auto scope_guard = m_budget.enter_nesting_level();
        m_step = m_commands[trap.command].step;
        run_in_subshell([&] {
            m_state.set_launch(m_commands[trap.command].launch);
            run_shell_code({.source = m_commands[trap.command].source, .index = trap.command},
                           trap.text);
        });
    }
}

} // namespace gatehouse::shell
