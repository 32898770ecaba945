// The builtins that set variables and options.
#include "shell/interpreter/evaluator.hpp"
#include "shell/syntax/printing.hpp"

namespace gatehouse::shell {
namespace {

std::string_view get_variable_name(const Word& word) {
    return word.text.substr(0, syntax::get_identifier_length(word.text));
}

/// The leading options of `declare`, where `+x` undoes `-x`.
struct DeclareOptions {
    std::string enabled_letters;
    std::string disabled_letters;
    Words operands;

    explicit DeclareOptions(Words words) : operands(words) {
        for (; !operands.empty() && operands[0].text.find_first_of("-+") == 0;
             operands = operands.subspan(1)) {
            (operands[0].text.starts_with('-') ? enabled_letters : disabled_letters) +=
                operands[0].text.substr(1);
        }
    }

    SymbolKey make_symbol_key(const Word& operand) const {
        return has_any_letter("f") ? SymbolKey{.text = operand.text, .kind = SymbolKind::function}
                                   : SymbolKey{.text = get_variable_name(operand)};
    }

    bool has_any_letter(std::string_view letters) const {
        return enabled_letters.find_first_of(letters) != std::string::npos;
    }
};

std::string_view get_set_option_name(char letter) {
    switch (letter) {
    case 'a': return "allexport";
    case 'e': return "errexit";
    case 'f': return "noglob";
    case 'u': return "nounset";
    default: return "";
    }
}

} // namespace

/// `assignment` is already expanded: `x=1`, `x+=1`, `x[2]=1`, or `x=` and an array placeholder.
void Evaluator::apply_assignment(const Word& assignment) {
    const std::string_view name = get_variable_name(assignment);
    const auto offset = syntax::find_value_offset(assignment.text);
    if (!offset) {
        m_state.invalidate_variable(name);
        return;
    }
    const std::string_view operation = assignment.text.substr(0, *offset).substr(name.size());
    const Word value = m_placeholders.make_word(assignment.text.substr(*offset));
    const Placeholder* placeholder = m_placeholders.find_exact(value.text);
    const auto elements = placeholder != nullptr ? placeholder->elements : std::nullopt;
    if (operation == "+=") {
        append_to_variable(name, value, elements);
    } else if (operation != "=") {
        assign_array_element(name, operation.substr(1, operation.size() - 3), value);
    } else if (elements) {
        m_state.assign_variable(name, *elements);
    } else if (m_state.lookup_binding({.text = name}).items.size() > 1) {
        assign_array_element(name, "0", value);
    } else {
        m_state.assign_variable(name, value);
    }
}

void Evaluator::assign_array_element(std::string_view name, std::string_view subscript,
                                     const Word& value) {
    const SymbolBinding previous = m_state.read_binding({.text = name});
    const long index = parse_integer(subscript).value_or(-1);
    if (index < 0 || index > std::ssize(previous.items) ||
        (!previous.is_known && previous.write_time != 0)) {
        m_state.invalidate_variable(name);
    } else if (index == std::ssize(previous.items)) {
        m_state.store_variable(
            name, m_item_appender.append_items(previous.items, {&value, 1}, *m_arena, m_budget));
    } else {
        std::vector items(std::from_range, previous.items);
        items[static_cast<std::size_t>(index)] = value;
        m_state.assign_variable(name, items);
    }
}

/// If the previous value of `name` is unknown, a placeholder precedes the appended value.
void Evaluator::append_to_variable(std::string_view name, const Word& value,
                                   std::optional<Words> elements) {
    auto previous = m_state.get_items(name);
    if (!previous) {
        Word unknown = m_placeholders.make_placeholder(
            {.source_text = m_arena->copy_string(kit::concat("${", name, "}"))});
        unknown.many = elements.has_value();
        previous = Words(m_arena->make_object(unknown), 1);
    }
    if (elements) {
        std::vector appended(std::from_range, *elements);
        for (Word& item : appended) {
            item.begin = item.end = 0;
        }
        m_state.store_variable(
            name, m_item_appender.append_items(*previous, appended, *m_arena, m_budget));
        return;
    }
    std::vector items(std::from_range, *previous);
    items.resize(std::max(items.size(), 1UZ));
    items.front() = m_placeholders.make_word(std::string_view(
        m_text_appender.append_items(items.front().text, value.text, *m_arena, m_budget)));
    m_state.assign_variable(name, items);
}

ExecutionOutcome Evaluator::run_declare(const CommandCall& call) {
    const DeclareOptions parsed_arguments(call.get_arguments());
    const bool is_export = call.program == "export";
    const bool unexports = parsed_arguments.disabled_letters.contains('x') ||
                           (is_export && parsed_arguments.has_any_letter("n"));
    const bool exports = !unexports && (is_export || parsed_arguments.has_any_letter("x"));
    const bool has_conversion = !is_export && parsed_arguments.has_any_letter("Ailnu");
    const bool is_local = m_function_frame != nullptr && !is_export && call.program != "readonly" &&
                          !parsed_arguments.has_any_letter("g");
    if (parsed_arguments.operands.empty() || parsed_arguments.has_any_letter("pF") ||
        (parsed_arguments.has_any_letter("f") && !exports)) {
        return write_unknown_output(call);
    }
    for (const Word& operand : parsed_arguments.operands) {
        const SymbolKey name = parsed_arguments.make_symbol_key(operand);
        if (name.text.empty()) {
            continue;
        }
        SymbolBinding binding = m_state.lookup_binding(name);
        if (is_local) {
            m_function_frame->locals.push_back({.name = name, .binding = binding});
            binding = {.is_known = true, .exported = binding.exported};
        }
        if (binding.has_conversion || has_conversion) {
            binding = {.exported = binding.exported, .has_conversion = true};
        }
        const bool has_value = name.text.size() < operand.text.size();
        const bool exported = exports || (binding.exported && !unexports);
        binding.exported = has_value ? binding.exported : exported;
        m_state.set_binding(name, binding);
        if (has_value) {
            apply_assignment(operand);
            m_state.set_exported(name.text, exported || m_state.is_option_set("allexport"));
        }
    }
    return {ExitStatus::success};
}

ExecutionOutcome Evaluator::run_unset(const CommandCall& call) {
    const DeclareOptions parsed_arguments(call.get_arguments());
    for (const Word& operand : parsed_arguments.operands) {
        const SymbolKey function{.text = operand.text, .kind = SymbolKind::function};
        if (!parsed_arguments.has_any_letter("v") &&
            m_state.lookup_binding(function).body != nullptr) {
            m_state.set_binding(function, {});
        }
        if (parsed_arguments.has_any_letter("f") || get_variable_name(operand).empty()) {
            continue;
        }
        if (get_variable_name(operand) == operand.text) {
            m_state.unset_variable(operand.text);
        } else {
            m_state.invalidate_variable(get_variable_name(operand));
        }
    }
    return {ExitStatus::success};
}

ExecutionOutcome Evaluator::run_set(const CommandCall& call) {
    Words remaining = call.get_arguments();
    if (remaining.empty()) {
        return write_unknown_output(call);
    }
    bool replaces = false;
    while (!replaces && !remaining.empty() && remaining[0].text.find_first_of("-+") == 0) {
        const std::string_view letters = take_word(remaining).text;
        replaces = letters == "--";
        for (const char letter : letters) {
            const std::string_view name =
                letter == 'o' ? take_word(remaining).text : get_set_option_name(letter);
            if (!name.empty()) {
                m_state.set_option(name, letters.starts_with('-'));
            }
        }
    }
    if (replaces || !remaining.empty()) {
        m_state.assign_variable("@", remaining);
    }
    return {ExitStatus::success};
}

ExecutionOutcome Evaluator::run_shopt(const CommandCall& call) {
    const DeclareOptions parsed_arguments(call.get_arguments());
    if (!parsed_arguments.has_any_letter("su")) {
        return write_unknown_output(call);
    }
    for (const Word& name : parsed_arguments.operands) {
        m_state.set_option(name.text, parsed_arguments.has_any_letter("s"));
    }
    return {ExitStatus::success};
}

ExecutionOutcome Evaluator::run_shift(const CommandCall& call) {
    const auto items = m_state.get_items("@");
    auto count = call.words.size() > 1 ? parse_integer(call.words[1].text) : 1;
    // `shift $((OPTIND - 1))`
    if (!count && call.source.contains("OPTIND") && m_state.is_in_script()) {
        count = parse_integer(m_state.get_text("OPTIND").value_or("")).value_or(0) - 1;
    }
    if (!items || !count || *count < 0 ||
        std::ranges::any_of(*items | std::views::take(*count), &Word::many)) {
        m_state.invalidate_variable("@");
    } else if (*count <= std::ssize(*items)) {
        m_state.store_variable("@", items->subspan(static_cast<std::size_t>(*count)));
    }
    return {};
}

ExecutionOutcome Evaluator::run_let(const CommandCall& call) {
    for (const Word& expression : call.get_arguments()) {
        m_expander.evaluate_arithmetic(expression.text);
    }
    return {};
}

ExecutionOutcome Evaluator::run_getopts(const CommandCall& call) {
    if (const auto status = run_known_getopts(call)) {
        return {*status};
    }
    m_state.invalidate_variable("OPTARG");
    m_state.invalidate_variable("OPTIND");
    if (call.words.size() > 2) {
        m_state.invalidate_variable(get_variable_name(call.words[2]));
    }
    return {};
}

ExecutionOutcome Evaluator::run_read(const CommandCall& call) {
    static constexpr Word k_reply{.text = "REPLY"};
    const auto parsed_arguments =
        kit::parse_arguments(call.get_arguments(),
                             {.options = "r s e a= d= i= n= N= p= t= u=", .stop_at_operand = true});
    const ScopedRestore descriptor_guard(m_descriptors);
    if (const auto descriptor = parsed_arguments.find_value("u")) {
        const auto number = static_cast<std::size_t>(parse_integer(descriptor->text).value_or(-1));
        m_descriptors.streams[0] =
            number < m_descriptors.streams.size() ? m_descriptors.streams.at(number) : nullptr;
    }
    const bool has_length_limit =
        parsed_arguments.has_option("n") || parsed_arguments.has_option("N");
    if (const auto status = has_length_limit ? std::nullopt : read_known_line(parsed_arguments)) {
        return {*status};
    }
    const auto array = parsed_arguments.find_value("a");
    const Words names =
        parsed_arguments.operands.empty() ? Words(&k_reply, 1) : parsed_arguments.operands;
    for (const Word& name : array ? Words(&*array, 1) : names) {
        m_state.invalidate_variable(get_variable_name(name));
    }
    if (!array && !has_length_limit && names.size() == 1) {
        Word line = make_stdin_placeholder(names[0].text);
        line.many = false;
        m_state.assign_variable(get_variable_name(names[0]), line);
    }
    // The amount of remaining input is now unknown.
    if (TextStream* stream = m_descriptors.streams[0];
        stream != nullptr && get_stream_text(*stream).known) {
        stream->append_text(
            m_placeholders.make_placeholder({.source_text = "cat", .is_output = true}),
            stream->get_writer());
    }
    return {};
}

/// Returns nullopt if the next input line is unknown.
std::optional<ExitStatus> Evaluator::read_known_line(const kit::ParsedArguments& parsed_arguments) {
    const auto text = peek_stdin();
    if (!text || !text->known || !m_state.get_items("IFS")) {
        return std::nullopt;
    }
    const std::string_view delimiter =
        parsed_arguments.find_value("d").value_or(Word{.text = "\n"}).text;
    const std::size_t end = text->text.find(delimiter.empty() ? '\0' : delimiter[0]);
    const std::string_view line = text->text.substr(0, end);
    m_budget.consume(line.size());
    if (!parsed_arguments.has_option("r") && line.contains('\\')) {
        return std::nullopt;
    }
    const bool has_delimiter = end != std::string_view::npos;
    m_descriptors.streams[0]->set_text({.text = has_delimiter ? text->text.substr(end + 1) : ""});
    if (const auto array = parsed_arguments.find_value("a")) {
        m_state.assign_variable(get_variable_name(*array),
                                split_fields(line, m_state.get_text("IFS").value_or(k_blanks)));
    } else if (parsed_arguments.operands.empty()) {
        m_state.assign_variable("REPLY", Word{.text = line});
    } else {
        assign_fields(line, parsed_arguments.operands);
    }
    return has_delimiter ? ExitStatus::success : ExitStatus::failure;
}

/// Assigns one field of `line` to each of `names`. The last name receives the remainder.
void Evaluator::assign_fields(std::string_view line, Words names) {
    const std::string_view separators = m_state.get_text("IFS").value_or(k_blanks);
    m_budget.consume((line.size() + names.size()) * (1 + (separators.size() / 16)));
    const std::string blanks(std::from_range, separators | std::views::filter([](char c) {
                                                  return c == ' ' || c == '\t' || c == '\n';
                                              }));
    const auto skip_blanks = [&] {
        line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
    };
    line = line.substr(0, line.find_last_not_of(blanks) + 1);
    for (const Word& name : names) {
        skip_blanks();
        const std::size_t size = std::min(line.find_first_of(separators), line.size());
        const bool takes_remainder = &name == &names.back() && size + 1 < line.size();
        m_state.assign_variable(get_variable_name(name),
                                Word{.text = takes_remainder ? line : line.substr(0, size)});
        line.remove_prefix(size);
        skip_blanks();
        line.remove_prefix(!line.empty() && separators.contains(line.front()) ? 1 : 0);
    }
}

ExecutionOutcome Evaluator::run_mapfile(const CommandCall& call) {
    const auto parsed_arguments =
        kit::parse_arguments(call.get_arguments(), {.options = "t d= n= O= s= u= C= c="});
    const std::string_view name = parsed_arguments.operands.empty()
                                      ? "MAPFILE"
                                      : get_variable_name(parsed_arguments.operands[0]);
    const auto text = peek_stdin();
    if (parsed_arguments.has_option("C")) {
        mark_opaque(call);
    }
    if (text && text->known && parsed_arguments.options.size() == 1 &&
        parsed_arguments.has_option("t")) {
        m_budget.consume(text->text.size() +
                         (WorkBudget::k_word_cost *
                          static_cast<std::size_t>(std::ranges::count(text->text, '\n'))));
        m_state.assign_variable(name, sdk::abi::each(kit::split_lines(text->text),
                                                     [](auto line) { return Word{.text = line}; }));
    } else if (parsed_arguments.has_option("u") || parsed_arguments.has_option("O")) {
        m_state.invalidate_variable(name);
    } else {
        m_state.assign_variable(name, make_stdin_placeholder(name));
    }
    return {};
}

} // namespace gatehouse::shell
