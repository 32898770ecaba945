// Evaluation of simple commands: word expansion, assignments and dispatch to a program's handler.
#include "shell/interpreter/evaluator.hpp"

#include <gatehouse/kit/paths.hpp>

namespace gatehouse::shell {
namespace {

bool is_shell_variable(std::string_view source_text) {
    return kit::is_one_of(source_text, {"$SHELL", "${SHELL}", "$BASH", "${BASH}", "$0"});
}

/// Returns the name that `command` looks up, if it is `which x` or `command -v x`.
std::optional<std::string_view> find_lookup_operand(const sdk::Command& command) {
    const bool is_lookup =
        (command.program() == "which" && command.words.size() == 2) ||
        (kit::is_one_of(command.program(), {"command", "type"}) && command.words.size() == 3 &&
         kit::is_one_of(command.words[1].text, {"-v", "-p", "-P"}));
    return is_lookup && command.words.back().known ? std::optional(command.words.back().text)
                                                   : std::nullopt;
}

} // namespace

ExecutionOutcome Evaluator::run_simple_command(const Node& node) {
    const auto name = std::ranges::find(node.words, false, &syntax::Word::is_assignment);
    const std::span assignments(node.words.begin(), name);
    std::vector<Word> words;
    words.reserve(node.words.size());
    for (const syntax::Word& word : node.words.subspan(assignments.size())) {
        expand_word(word, words);
    }
    const DescriptorTable saved_descriptors = m_descriptors;
    const auto writes = apply_redirects(node.redirects);
    const ExecutionOutcome outcome = run_with_assignments(assignments, words, node.source, writes);
    if (words.size() == 1 && words.front().is("exec")) {
        m_descriptors.redirects = saved_descriptors.redirects;
    } else if (!node.redirects.empty()) {
        m_descriptors = saved_descriptors;
    }
    return outcome;
}

void Evaluator::expand_word(const syntax::Word& word, std::vector<Word>& words) {
    const std::size_t first = words.size();
    m_expander.expand_word(word, words);
    const std::string_view script = m_analysis.script.source;
    if (words.size() == first + 1 && !m_context.is_reparsed && is_subview(word.source, script)) {
        words.back().begin = static_cast<std::uint32_t>(word.source.begin() - script.begin());
        words.back().end = static_cast<std::uint32_t>(word.source.end() - script.begin());
    }
}

ExecutionOutcome Evaluator::run_with_assignments(std::span<const syntax::Word> assignments,
                                                 Words words, std::string_view source,
                                                 std::span<const std::size_t> writes) {
    const gh_variable* const environment = m_state.get_environment();
    const std::size_t initial_command_count = m_commands.size();
    ControlFrame frame;
    for (const syntax::Word& assignment : assignments) {
        const SymbolKey name{
            .text = assignment.source.substr(0, syntax::get_identifier_length(assignment.source))};
        frame.locals.push_back({.name = name, .binding = m_state.lookup_binding(name)});
        apply_assignment(m_expander.expand_unsplit(assignment));
        if (!words.empty()) {
            m_state.set_exported(name.text, true);
        }
    }
    const auto index = static_cast<std::uint32_t>(m_commands.size());
    set_write_command(writes, index);
    if (words.empty()) {
        m_commands[record_command(words, source)].assigns = !assignments.empty();
        // `$(< file)` prints the file.
        if (assignments.empty() && source.starts_with('<')) {
            const CommandCall call{.source = source, .index = index};
            TextStream* const file = m_descriptors.streams[0];
            write_stream(m_descriptors.streams[1],
                         file != nullptr ? get_stream_text(*file) : make_output_placeholder(call),
                         call);
        }
        const bool always_succeeds =
            index == initial_command_count || m_commands[index - 1].program() == "mktemp";
        return {always_succeeds ? ExitStatus::success : ExitStatus::unknown};
    }
    const gh_variable* const command_environment = m_state.get_environment();
    const ExecutionOutcome outcome = invoke_command(words, source, true);
    if (!m_commands[index].function &&
        !kit::is_one_of(words[0].text, {"echo", "printf", "[", "test"})) {
        run_with_inferred_words(words, source);
    }
    if (!assignments.empty()) {
        m_commands[index].assigns = true;
        const bool is_environment_unchanged = m_state.get_environment() == command_environment;
        end_frame(frame, m_state.make_checkpoint());
        if (is_environment_unchanged) {
            m_state.set_environment(environment);
        }
    }
    return outcome;
}

std::uint32_t Evaluator::record_command(Words words, std::string_view source) {
    m_budget.consume(sizeof(sdk::Command) + words.size_bytes() +
                     m_descriptors.redirects.size_bytes());
    TextStream* const input = m_descriptors.streams[0];
    m_commands.push_back(
        {.source = m_context.is_reparsed ? m_placeholders.format_source_text(source) : source,
         .words = sdk::abi::each(
             words, [&](const Word& word) { return m_placeholders.to_public_word(word); }),
         .redirects = {m_descriptors.redirects.begin(), m_descriptors.redirects.end()},
         .environment = m_state.get_environment(),
         .directory = m_state.get_directory(),
         .input =
             input != nullptr ? input->get_public_text(*m_arena, m_placeholders) : std::nullopt,
         .piped_from = m_descriptors.piped_from,
         .parent = m_context.parent,
         .step = m_step,
         .launch = m_state.get_launch(),
         .input_channel = m_descriptors.channels[0],
         .output_channel = m_descriptors.channels[1]});
    return static_cast<std::uint32_t>(m_commands.size() - 1);
}

ExecutionOutcome Evaluator::invoke_command(Words words, std::string_view source,
                                           bool finds_functions) {
    const CommandCall call{.words = words,
                           .program = kit::get_base_name(words.front().text),
                           .source = source,
                           .index = record_command(words, source)};
    if (!finds_functions) {
        return dispatch_command(call);
    }
    expand_alias(call);
    const SymbolBinding function =
        m_state.lookup_binding({.text = words.front().text, .kind = SymbolKind::function});
    if (function.body == nullptr) {
        return dispatch_command(call);
    }
    // If the function definition is conditional, the program with the same name may run instead.
    m_commands[call.index].function = function.is_known;
    const ExecutionOutcome outcome = call_function(call, *function.body);
    return function.is_known ? outcome : dispatch_command(call);
}

ExecutionOutcome Evaluator::dispatch_command(const CommandCall& call) {
    struct CommandHandler {
        std::string_view program;
        ExecutionOutcome (Evaluator::*handler)(const CommandCall&);
    };
    using E = Evaluator;
    static constexpr auto k_handlers = std::to_array<CommandHandler>({
        {"cd", &E::run_cd},
        {"pushd", &E::run_pushd},
        {"popd", &E::run_popd},
        {"echo", &E::run_echo},
        {"print", &E::run_echo},
        {"printf", &E::run_printf},
        {"pwd", &E::run_pwd},
        {"export", &E::run_declare},
        {"local", &E::run_declare},
        {"declare", &E::run_declare},
        {"typeset", &E::run_declare},
        {"readonly", &E::run_declare},
        {"unset", &E::run_unset},
        {"set", &E::run_set},
        {"shopt", &E::run_shopt},
        {"shift", &E::run_shift},
        {"let", &E::run_let},
        {"getopts", &E::run_getopts},
        {"read", &E::run_read},
        {"mapfile", &E::run_mapfile},
        {"readarray", &E::run_mapfile},
        {"exit", &E::run_jump_builtin},
        {"return", &E::run_jump_builtin},
        {"break", &E::run_jump_builtin},
        {"continue", &E::run_jump_builtin},
        {"eval", &E::run_eval},
        {"alias", &E::define_aliases},
        {"trap", &E::register_trap},
        {"source", &E::run_source},
        {".", &E::run_source},
        {"true", &E::run_status_builtin},
        {":", &E::run_status_builtin},
        {"false", &E::run_status_builtin},
        {"test", &E::run_status_builtin},
        {"[", &E::run_status_builtin},
    });
    if (!m_placeholders.make_word(call.program).known) {
        return run_unknown_command(call);
    }
    // zsh resolves `=git` through PATH.
    if (call.program.size() > 1 && call.program.starts_with('=')) {
        std::vector words(std::from_range, call.words);
        words.front() = {.text = call.program.substr(1)};
        return run_wrapped_command(call, words, false);
    }
    if (run_written_file(call)) {
        return {};
    }
    if (const auto* entry = std::ranges::find(k_handlers, call.program, &CommandHandler::program);
        entry != k_handlers.end()) {
        return (this->*entry->handler)(call);
    }
    if (is_shell(call.program)) {
        return run_shell(call);
    }
    return m_programs != nullptr ? m_programs->run_program(*this, call)
                                 : write_unknown_output(call);
}

ExecutionOutcome Evaluator::run_unknown_command(const CommandCall& call) {
    if (m_placeholders.has_flag(call.program, &Placeholder::has_omitted_files)) {
        m_budget.throw_limit_error();
    }
    const Placeholder* placeholder = m_placeholders.find_exact(call.words.front().text);
    const auto run_candidate = [&](std::vector<Word> words) {
        words.append_range(call.get_arguments());
        run_in_subshell([&] { run_wrapped_command(call, words, false); });
    };
    if (placeholder != nullptr && placeholder->producer && *placeholder->producer < call.index) {
        if (const auto name = find_lookup_operand(m_commands[*placeholder->producer])) {
            run_candidate({{.text = *name}});
            return {};
        }
    }
    mark_opaque(call);
    if (placeholder == nullptr) {
        return {};
    }
    const ScopedRestore conditional_guard(m_context.conditional_depth,
                                          m_context.conditional_depth + 1);
    const ScopedRestore scope_guard(m_context.level, StepLevel::within_step);
    const std::string_view inferred_text =
        is_shell_variable(placeholder->source_text) ? "bash" : infer_placeholder_text(*placeholder);
    for (const std::string_view line : kit::split(inferred_text, '\n')) {
        run_candidate(split_fields(line));
    }
    // `$SUDO rm x` is most likely `rm x`, with or without a wrapper.
    const auto inner = std::ranges::find_if(call.words, &Word::known);
    if (call.words.front().many && inner != call.words.end() && !inner->text.starts_with('-')) {
        run_in_subshell([&] { run_wrapped_command(call, {inner, call.words.end()}, false); });
    }
    return {};
}

/// Records `git push $(test -n "$x" && echo --force)` again for each option or subcommand in the
/// placeholder's `likely_text`. Other operands stay unknown.
void Evaluator::run_with_inferred_words(Words words, std::string_view source) {
    for (std::size_t index = 1; index < words.size(); ++index) {
        const Placeholder* placeholder =
            words[index].known ? nullptr : m_placeholders.find_exact(words[index].text);
        if (placeholder == nullptr) {
            continue;
        }
        m_budget.consume(placeholder->likely_text.size());
        for (const std::string_view line : kit::split(placeholder->likely_text, '\n')) {
            if (line.starts_with('-') || (index == 1 && words[0].is("git"))) {
                std::vector inferred_words(std::from_range, words.first(index));
                inferred_words.append_range(split_fields(line));
                inferred_words.append_range(words.subspan(index + 1));
                const ScopedRestore conditional_guard(m_context.conditional_depth,
                                                      m_context.conditional_depth + 1);
                const ScopedRestore scope_guard(m_context.level, StepLevel::within_step);
                run_in_subshell([&] { invoke_command(inferred_words, source, false); });
            }
        }
    }
}

std::vector<Word> Evaluator::split_fields(std::string_view line, std::string_view separators) {
    FieldBuilder fields(FieldBuilder::ExpansionMode::words, m_budget);
    fields.append_split_text({.text = line}, separators);
    return sdk::abi::each(fields.take_fields(), [&](const FieldBuilder::ExpandedField& field) {
        return m_placeholders.make_word(m_arena->copy_string(field.text));
    });
}

ExecutionOutcome Evaluator::run_wrapped_command(const CommandCall& call, Words words,
                                                bool finds_functions) {
    if (words.empty()) {
        return write_unknown_output(call);
    }
    const auto scope_guard = m_budget.enter_nesting_level();
    const ScopedRestore parent_guard(m_context.parent, sdk::Index(call.index));
    m_commands[call.index].wraps = true;
    const std::string_view first = m_analysis.script.source.substr(
        words.front().begin, words.front().end - words.front().begin);
    const bool is_tail = !first.empty() && is_subview(first, call.source);
    return invoke_command(
        words, is_tail ? std::string_view(first.begin(), call.source.end()) : call.source,
        finds_functions);
}

void Evaluator::record_child_command(const CommandCall& call, Words words) {
    const ScopedRestore parent_guard(m_context.parent, sdk::Index(call.index));
    record_command(words, call.source);
}

void Evaluator::mark_opaque(const CommandCall& call) {
    m_commands[call.index].opaque = true;
    write_unknown_output(call);
}

} // namespace gatehouse::shell
