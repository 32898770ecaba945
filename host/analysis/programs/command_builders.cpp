// Programs that build command lines from a list: xargs, parallel, find and fd.
#include "analysis/programs/program_model.hpp"
#include "shell/syntax/printing.hpp"

namespace gatehouse::analysis {
namespace {

constexpr kit::OptionGrammar k_xargs_grammar{
    .options = "0|null a|arg-file= d|delimiter= E= e|eof? I= i|replace? J= L= l|max-lines? "
               "n|max-args= o|open-tty P|max-procs= p|interactive process-slot-var= "
               "R= r|no-run-if-empty S= s|max-chars= show-limits t|verbose x|exit",
    .allows_abbreviations = true,
    .stop_at_operand = true};

constexpr kit::OptionGrammar k_parallel_grammar{
    .options = "0|null j|P|jobs= k|keep-order u|ungroup q|quote v t|verbose X m n|N|max-args= I= "
               "a|arg-file= r|no-run-if-empty bar eta progress tag lb|line-buffer halt= joblog= "
               "timeout= delay= retries= will-cite no-notice dry-run",
    .stop_at_operand = true};

constexpr kit::OptionGrammar k_script_operands_grammar{
    .options = "p|s|setup|cleanup|conclude|prepare= w|warmup= r|runs= m|min-runs= M|max-runs= "
               "n|command-name= export-json= export-markdown= S|shell="};

constexpr Word k_echo{.text = "echo"};

/// Splits `text` at `separators`, honoring quotes and backslashes as xargs does by default.
std::vector<std::string> split_quoted_items(std::string_view text, std::string_view separators,
                                            WorkBudget& budget) {
    std::vector<std::string> items;
    bool in_item = false;
    char quote = 0;
    for (std::size_t index = 0; index < text.size(); ++index) {
        const char c = text[index];
        if (quote == 0 && (separators.contains(c) || (!in_item && (c == ' ' || c == '\t')))) {
            in_item = false;
            continue;
        }
        if (!std::exchange(in_item, true)) {
            budget.consume(2 * WorkBudget::k_word_cost);
            items.emplace_back();
        }
        if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
            quote = quote == 0 ? c : '\0';
        } else {
            index += static_cast<std::size_t>(c == '\\' && quote == 0 && index + 1 < text.size());
            items.back() += text[index];
        }
    }
    return items;
}

std::vector<std::string> split_xargs_input(std::string_view text,
                                           const kit::ParsedArguments& parsed_arguments,
                                           bool by_line, WorkBudget& budget) {
    budget.consume(2 * text.size());
    const auto delimiter = parsed_arguments.find_value("delimiter");
    if (!delimiter && !parsed_arguments.has_option("null")) {
        return split_quoted_items(text, by_line ? "\n" : shell::k_blanks, budget);
    }
    const char separator =
        delimiter ? shell::decode_escapes(delimiter->text, shell::EscapeDialect::format).text[0]
                  : '\0';
    budget.consume(static_cast<std::size_t>(std::ranges::count(text, separator)) * 2 *
                   WorkBudget::k_word_cost);
    return {std::from_range, kit::split(text, separator) | std::views::transform([](auto item) {
                                 return std::string(item);
                             })};
}

std::optional<std::string_view> find_replace_string(const kit::ParsedArguments& parsed_arguments) {
    for (const std::string_view name : {"I", "J", "replace"}) {
        if (parsed_arguments.has_option(name)) {
            return parsed_arguments.find_value(name).value_or(Word{.text = "{}"}).text;
        }
    }
    return std::nullopt;
}

std::size_t get_batch_size(const kit::ParsedArguments& parsed_arguments, std::size_t item_count) {
    const auto count =
        shell::parse_integer(parsed_arguments.find_value("max-args").value_or(Word{}).text)
            .value_or(0);
    return count > 0 ? static_cast<std::size_t>(count) : std::max(item_count, 1UZ);
}

bool is_exec_action(const Word& word) {
    return kit::is_one_of(word.text, {"-exec", "-execdir", "-ok", "-okdir"});
}

bool has_pattern_argument(const Word& word) {
    return kit::is_one_of(word.text, {"-name", "-iname", "-path", "-ipath", "-regex", "-printf"});
}

/// Returns the number of `words` before the terminating `;` or `{} +`.
std::size_t count_exec_words(Words words) {
    std::size_t size = 0;
    while (size < words.size() && !words[size].is(";") &&
           (size == 0 || !words[size].is("+") || !words[size - 1].is("{}"))) {
        ++size;
    }
    return size;
}

class CommandBuilder : public ProgramModel {
public:
    using ProgramModel::ProgramModel;

    void run_batch(const CommandCall& call, Words words);
    std::vector<Word> replace_in_words(Words words, std::string_view replace_string,
                                       const Word& value);
    ExecutionOutcome run_xargs(const CommandCall& call);
    std::vector<Word>
    build_batch_command(Words command, std::optional<std::string_view> replace_string, Words items);
    bool run_known_batches(const CommandCall& call, const kit::ParsedArguments& parsed_arguments,
                           Words command);
    ExecutionOutcome run_parallel(const CommandCall& call);
    ExecutionOutcome run_operands_as_scripts(const CommandCall& call);
    ExecutionOutcome run_fd(const CommandCall& call);
    ExecutionOutcome run_find(const CommandCall& call);
};

void CommandBuilder::run_batch(const CommandCall& call, Words words) {
    const ScopedRestore level_guard(m_context->level, StepLevel::within_step);
    m_shell->run_child_process([&] {
        m_descriptors->streams[0] = nullptr;
        m_descriptors->channels[0] = {};
        m_descriptors->piped_from.reset();
        m_shell->run_wrapped_command(call, words, false);
    });
}

std::vector<Word> CommandBuilder::replace_in_words(Words words, std::string_view replace_string,
                                                   const Word& value) {
    return sdk::abi::each(words, [&](const Word& word) {
        m_budget->consume(word.text.size() * (1 + (replace_string.size() / 16)));
        if (replace_string.empty() || !word.text.contains(replace_string)) {
            return word;
        }
        std::string text;
        std::string_view separator;
        for (const auto segment : std::views::split(word.text, replace_string)) {
            m_budget->consume(separator.size());
            text.append(std::exchange(separator, value.text)).append(std::string_view(segment));
        }
        Word result = m_placeholders->make_word(m_arena->copy_string(text));
        result.many = word.many || (value.many && word.text == replace_string);
        return result;
    });
}

ExecutionOutcome CommandBuilder::run_xargs(const CommandCall& call) {
    const auto parsed_arguments = kit::parse_arguments(call.get_arguments(), k_xargs_grammar);
    if (std::ranges::any_of(parsed_arguments.unrecognised, is_help_option)) {
        return m_shell->write_unknown_output(call);
    }
    if (!parsed_arguments.unrecognised.empty()) {
        m_shell->mark_opaque(call);
    }
    const ScopedRestore descriptor_guard(*m_descriptors);
    if (const auto file = parsed_arguments.find_value("arg-file")) {
        m_descriptors->streams[0] = m_shell->open_input_file(*file);
    }
    const Words command =
        parsed_arguments.operands.empty() ? Words(&k_echo, 1) : parsed_arguments.operands;
    if (!run_known_batches(call, parsed_arguments, command)) {
        const auto replace_string = find_replace_string(parsed_arguments);
        const Word items = m_shell->make_stdin_placeholder(replace_string.value_or(""));
        const ScopedRestore conditional_guard(m_context->conditional_depth,
                                              m_context->conditional_depth + 1);
        run_batch(call, build_batch_command(command, replace_string, {&items, 1}));
    }
    return {};
}

std::vector<Word>
CommandBuilder::build_batch_command(Words command, std::optional<std::string_view> replace_string,
                                    Words items) {
    if (replace_string) {
        return replace_in_words(command, *replace_string, items.front());
    }
    std::vector words(std::from_range, command);
    words.append_range(items);
    return words;
}

/// Returns false if the input of xargs is the unknown output of another command.
bool CommandBuilder::run_known_batches(const CommandCall& call,
                                       const kit::ParsedArguments& parsed_arguments,
                                       Words command) {
    const auto text = m_shell->peek_stdin();
    if (!text || m_placeholders->has_output(text->text) ||
        m_placeholders->find_exact(kit::trim(text->text)) != nullptr) {
        return false;
    }
    const auto replace_string = find_replace_string(parsed_arguments);
    const bool by_lines =
        parsed_arguments.has_option("L") || parsed_arguments.has_option("max-lines");
    m_budget->consume(by_lines ? 8 * text->text.size() : 0);
    const std::size_t initial_command_count = m_commands->size();
    for (const std::string_view part :
         by_lines ? kit::split(text->text, '\n') : std::vector{text->text}) {
        const auto items = sdk::abi::each(
            split_xargs_input(part, parsed_arguments, replace_string.has_value(), *m_budget),
            [&](const std::string& item) {
                Word word = m_placeholders->make_word(m_arena->copy_string(item));
                word.many = !word.known;
                return word;
            });
        const std::size_t size =
            replace_string ? 1 : get_batch_size(parsed_arguments, items.size());
        for (std::size_t index = 0; index < items.size(); index += size) {
            const Words batch = Words(items).subspan(index, std::min(size, items.size() - index));
            run_batch(call, build_batch_command(command, replace_string, batch));
        }
    }
    // With empty input, xargs still runs the command once.
    if (m_commands->size() == initial_command_count && !replace_string &&
        !parsed_arguments.has_option("no-run-if-empty")) {
        run_batch(call, command);
    }
    return true;
}

/// The command of `parallel` is shell code. Without a command, each item is shell code.
ExecutionOutcome CommandBuilder::run_parallel(const CommandCall& call) {
    const auto parsed_arguments = kit::parse_arguments(call.get_arguments(), k_parallel_grammar);
    if (parsed_arguments.has_option("dry-run") ||
        std::ranges::any_of(parsed_arguments.unrecognised, is_help_option)) {
        return m_shell->write_unknown_output(call);
    }
    const auto is_list_separator = [](const Word& word) { return word.text.starts_with(":::"); };
    const Words command(parsed_arguments.operands.begin(),
                        std::ranges::find_if(parsed_arguments.operands, is_list_separator));
    const Words list = Words(parsed_arguments.operands).subspan(command.size());
    const ScopedRestore descriptor_guard(*m_descriptors);
    const ScopedRestore level_guard(m_context->level, StepLevel::within_step);
    if (command.empty() && list.empty()) {
        if (const auto text = m_shell->consume_stdin(call)) {
            run_in_shell(call, *text);
        }
        return {};
    }
    if (!list.empty() || parsed_arguments.has_option("arg-file")) {
        m_descriptors->streams[0] = nullptr;
    }
    const std::string_view replace_string = find_replace_string(parsed_arguments).value_or("{}");
    const Word unknown = m_shell->make_stdin_placeholder(replace_string);
    const bool is_listed = !list.empty() && list[0].is(":::") &&
                           std::ranges::none_of(list.subspan(1), is_list_separator);
    const bool has_replace_string = std::ranges::any_of(
        command, [&](const Word& word) { return word.text.contains(replace_string); });
    *m_descriptors = {.redirects = m_descriptors->redirects, .channels = m_descriptors->channels};
    for (Word item : is_listed ? list.subspan(1) : Words(&unknown, 1)) {
        if (item.known && !command.empty()) {
            item.text = m_arena->copy_string(kit::quote_shell_word(item.text));
        }
        const auto active_replace_string =
            has_replace_string ? std::optional(replace_string) : std::nullopt;
        run_in_shell(call, m_shell->join_words(
                               build_batch_command(command, active_replace_string, {&item, 1})));
    }
    return {};
}

/// Handles programs that run each operand in a shell.
ExecutionOutcome CommandBuilder::run_operands_as_scripts(const CommandCall& call) {
    const auto parsed_arguments =
        kit::parse_arguments(call.get_arguments(), k_script_operands_grammar);
    m_shell->write_unknown_output(call);
    const ScopedRestore level_guard(m_context->level, StepLevel::within_step);
    std::vector<Word> texts = parsed_arguments.get_values("prepare");
    texts.append_range(parsed_arguments.operands);
    for (const Word& text : texts) {
        run_in_shell(call, text);
    }
    return {};
}

ExecutionOutcome CommandBuilder::run_fd(const CommandCall& call) {
    m_shell->write_unknown_output(call);
    const auto option = std::ranges::find_if(call.words, [](const Word& word) {
        return kit::is_one_of(word.text, {"-x", "-X", "--exec", "--exec-batch"});
    });
    if (option == call.words.end()) {
        return {};
    }
    const Words command(option + 1,
                        std::ranges::find(option + 1, call.words.end(), ";", &Word::text));
    Word path_word = m_placeholders->make_placeholder({.source_text = "{}"});
    path_word.many = true;
    const bool has_replace_string =
        std::ranges::any_of(command, [](const Word& word) { return word.text.contains("{}"); });
    const ScopedRestore conditional_guard(m_context->conditional_depth,
                                          m_context->conditional_depth + 1);
    run_batch(call,
              build_batch_command(command, has_replace_string ? std::optional("{}") : std::nullopt,
                                  {&path_word, 1}));
    return {};
}

ExecutionOutcome CommandBuilder::run_find(const CommandCall& call) {
    m_shell->write_unknown_output(call);
    const ScopedRestore conditional_guard(m_context->conditional_depth,
                                          m_context->conditional_depth + 1);
    for (Words remaining = call.get_arguments(); !remaining.empty();) {
        const Word action = shell::take_word(remaining);
        if (has_pattern_argument(action)) {
            shell::take_word(remaining);
        } else if (is_exec_action(action)) {
            const std::size_t size = count_exec_words(remaining);
            Word path_word =
                m_placeholders->make_placeholder({.source_text = "{}", .producer = call.index});
            path_word.many = size < remaining.size() && remaining[size].is("+");
            m_shell->run_child_process([&] {
                if (action.text.ends_with("dir")) {
                    m_state->set_directory("");
                }
                run_batch(call, replace_in_words(remaining.first(size), "{}", path_word));
            });
            remaining = remaining.subspan(size);
        }
    }
    return {};
}

} // namespace

std::optional<ExecutionOutcome> run_command_builder(shell::Interpreter& interpreter,
                                                    const CommandCall& call) {
    static constexpr auto k_methods = std::to_array<ProgramMethod<CommandBuilder>>({
        {"xargs", &CommandBuilder::run_xargs},
        {"parallel", &CommandBuilder::run_parallel},
        {"find", &CommandBuilder::run_find},
        {"fd", &CommandBuilder::run_fd},
        {"fdfind", &CommandBuilder::run_fd},
        {"hyperfine", &CommandBuilder::run_operands_as_scripts},
    });
    return run_program_method<CommandBuilder>(k_methods, interpreter, call);
}

} // namespace gatehouse::analysis
