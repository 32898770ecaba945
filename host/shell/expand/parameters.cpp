#include "shell/expand/expander.hpp"
#include "shell/expand/patterns.hpp"
#include "shell/syntax/printing.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::shell {
namespace {

using syntax::Expansion;
using syntax::WordPart;

bool is_ascii(std::string_view text) {
    return std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

/// A parameter expansion operator that transforms a known value.
struct ParameterOperator {
    std::string_view operation;
    FieldBuilder::ExpandedField operand;
    std::string_view replacement;
    WorkBudget* budget;

    /// Returns the length of the shortest or longest match at the start or end of `text`.
    std::optional<std::size_t> find_match_length(std::string_view text, bool at_end,
                                                 bool longest) const {
        const std::string& pattern = operand.pattern;
        const bool has_variable_length = pattern.find_first_of("*(") != std::string::npos;
        const std::size_t max_length =
            std::min(text.size(), has_variable_length ? text.size() : pattern.size());
        for (std::size_t step = 0; step <= max_length; ++step) {
            const std::size_t size = longest ? max_length - step : step;
            budget->consume(16 + (size / 4) + pattern.size());
            if (matches_pattern(pattern, text.substr(at_end ? text.size() - size : 0, size))) {
                return size;
            }
        }
        return std::nullopt;
    }

    std::optional<std::string> apply_operator(std::string_view text) const {
        // Character boundaries depend on the locale.
        const bool counts_characters = operand.pattern.find_first_of("?[") != std::string::npos ||
                                       operation.find_first_of(":^,") == 0;
        if (counts_characters && !is_ascii(text)) {
            return std::nullopt;
        }
        switch (operation.front()) {
        case '#':
        case '%': return replace_affix(text, operation.front() == '%', operation.size() == 2);
        case '/': return replace_matches(text);
        case ':': return extract_substring(text);
        default: return change_case(text);
        }
    }

    std::string replace_affix(std::string_view text, bool at_end, bool longest) const {
        const auto size = find_match_length(text, at_end, longest);
        if (!size) {
            return std::string(text);
        }
        return at_end ? kit::concat(text.substr(0, text.size() - *size), replacement)
                      : kit::concat(replacement, text.substr(*size));
    }

    std::optional<std::string> replace_matches(std::string_view text) const {
        if (replacement.contains('&')) {
            return std::nullopt;
        }
        if (operation == "/#" || operation == "/%") {
            return replace_affix(text, operation == "/%", true);
        }
        const bool is_pattern = is_glob(operand.pattern);
        std::string result;
        for (bool should_continue = true; should_continue && !text.empty();) {
            const std::size_t literal = text.starts_with(operand.text) ? operand.text.size() : 0;
            const std::size_t size =
                is_pattern ? find_match_length(text, false, true).value_or(0) : literal;
            budget->consume(1 + (size > 0 ? replacement.size() : operand.text.size() / 16));
            result += size > 0 ? replacement : text.substr(0, 1);
            text.remove_prefix(std::max(size, 1UZ));
            should_continue = size == 0 || operation == "//";
        }
        return result.append(text);
    }

    /// Returns the offset and count that a slice such as `:1:2` selects from `size` elements.
    std::optional<std::pair<std::size_t, std::size_t>> parse_slice_range(std::size_t size) const {
        const std::string_view bounds = operand.text;
        const std::size_t colon = bounds.find(':');
        const long total = static_cast<long>(size);
        const auto offset = colon == 0 ? 0 : parse_integer(kit::trim(bounds.substr(0, colon)));
        const auto count = colon == std::string_view::npos
                               ? total
                               : parse_integer(kit::trim(bounds.substr(colon + 1)));
        if (!offset || !count) {
            return std::nullopt;
        }
        const long requested_offset = *offset < 0 ? total + *offset : *offset;
        const long begin = requested_offset < 0 ? total : std::min(requested_offset, total);
        const long end = *count < 0 ? total + *count : begin + std::min(*count, total - begin);
        return std::pair<std::size_t, std::size_t>(begin, std::max(end, begin) - begin);
    }

    std::optional<std::string> extract_substring(std::string_view text) const {
        return parse_slice_range(text.size()).transform([&](auto part) {
            return std::string(text.substr(part.first, part.second));
        });
    }

    std::optional<std::string> change_case(std::string_view text) const {
        std::string result(text);
        for (char& c : result | std::views::take(operation.size() == 2 ? result.size() : 1)) {
            c = static_cast<char>(operation.front() == '^' ? std::toupper(c) : std::tolower(c));
        }
        return operand.text.empty() ? std::optional(result) : std::nullopt;
    }
};

bool has_fixed_count(Words items) {
    return std::ranges::none_of(items, &Word::many);
}

/// Returns the element at `index`, or nullopt if an unknown number of elements precedes it.
std::optional<Words> get_array_element(Words items, long index) {
    const long size = std::ssize(items);
    const long position = index < 0 ? size + index : index;
    const long prefix_count = index < 0 ? size : std::min(index, size - 1) + 1;
    if (!has_fixed_count(items.first(static_cast<std::size_t>(prefix_count)))) {
        return std::nullopt;
    }
    return position >= 0 && position < size ? items.subspan(static_cast<std::size_t>(position), 1)
                                            : Words{};
}

} // namespace

void WordExpander::add_parameter(const WordPart& part, FieldBuilder& fields) {
    const Expansion& parameter = *part.expansion;
    const bool is_simple =
        parameter.operation.empty() && parameter.operand.empty() && parameter.subscript.empty();
    if (is_simple && parameter.prefix != '#') {
        add_items(part, lookup_parameter(parameter), fields);
        return;
    }
    const auto depth_guard = m_budget->enter_nesting_level();
    ParameterValue value = lookup_parameter(parameter);
    if (parameter.operation.find_first_of("-=?+") == std::string_view::npos) {
        // If the operator cannot be evaluated, the original value approximates the result.
        value.candidates = parameter.prefix == 0 ? value.items.value_or(value.candidates) : Words{};
        value.items = apply_parameter_operator(parameter, value);
    } else if (add_conditional_expansion(part, value, fields)) {
        return;
    }
    add_items(part, value, fields);
}

WordExpander::ParameterValue WordExpander::lookup_parameter(const Expansion& parameter) {
    const auto subscript = parameter.subscript.empty()
                               ? std::nullopt
                               : std::optional(expand_parts_unsplit(parameter.subscript));
    ParameterValue value = lookup_parameter(parameter.name, subscript);
    if (parameter.prefix != '!') {
        if (m_state->is_in_script()) {
            apply_unset_rules(parameter, value);
        }
        return value;
    }
    if (value.all_selector != 0 && subscript && value.items && has_fixed_count(*value.items)) {
        return {.items = make_number_words(0, value.items->size()),
                .all_selector = value.all_selector};
    }
    if (value.all_selector == 0 && value.items && value.items->size() == 1) {
        return lookup_parameter(value.items->front().text, std::nullopt);
    }
    return {.items = std::nullopt, .all_selector = value.all_selector};
}

WordExpander::ParameterValue WordExpander::lookup_parameter(std::string_view name,
                                                            const std::optional<Word>& subscript) {
    const auto position = parse_integer(name).value_or(0);
    const bool positional = position > 0 || kit::is_one_of(name, {"@", "*", "#"});
    const auto items = m_state->get_items(positional ? "@" : name);
    const std::string_view selector = subscript ? subscript->text : name;
    if (subscript || positional) {
        m_budget->consume(items.value_or(Words{}).size() / 4);
    }
    const Words candidates =
        subscript || !items ? get_candidate_values(positional ? "@" : name) : Words{};
    if (selector == "@" || selector == "*") {
        return {.items = items, .all_selector = selector.front(), .candidates = candidates};
    }
    if (items && name == "#" && has_fixed_count(*items)) {
        return {.items = make_number_words(items->size(), 1)};
    }
    // A subscript is an arithmetic expression, in which a variable needs no `$`.
    const auto variable =
        subscript && !kit::is_number(selector) ? m_state->get_text(selector) : std::nullopt;
    const auto index =
        subscript ? parse_integer(variable.value_or(selector)) : std::max(position - 1, 0L);
    const auto item =
        items && index && name != "#" ? get_array_element(*items, *index) : std::nullopt;
    return {.items = item, .candidates = candidates};
}

/// In a script file, a variable that nothing sets is empty, unless `set -u` or `:?` requires it: it
/// is then unknown. A required positional parameter that is missing makes the shell exit.
void WordExpander::apply_unset_rules(const Expansion& parameter, ParameterValue& value) {
    const bool has_default = parameter.operation.find_first_of("-=+") != std::string_view::npos;
    const bool is_required =
        parameter.operation.ends_with('?') || (!has_default && m_state->is_option_set("nounset"));
    if (!value.items && m_state->is_never_set(parameter.name)) {
        if (is_required) {
            m_state->invalidate_variable(parameter.name);
        } else {
            value.items = Words{};
        }
    } else if (is_required && value.items && value.items->empty() && value.all_selector == 0) {
        m_has_fatal_error = m_has_fatal_error || kit::is_number(parameter.name);
        value.items.reset();
    }
}

/// Returns the elements of the array `name`, or the values that branches have assigned to it.
Words WordExpander::get_candidate_values(std::string_view name) {
    const SymbolBinding binding = m_state->lookup_binding({.text = name});
    if (binding.possible_values.empty()) {
        return binding.items;
    }
    return m_arena->copy_range(sdk::abi::each(binding.possible_values, [&](Words choice) {
        std::string line(join_likely_lines(choice));
        std::ranges::replace(line, '\n', choice.size() > 1 ? ' ' : '\n');
        return Word{.text = m_arena->copy_string(line)};
    }));
}

/// Returns `count` consecutive numbers starting at `first`.
Words WordExpander::make_number_words(std::size_t first, std::size_t count) {
    m_budget->consume(count * WorkBudget::k_word_cost);
    const auto words = m_arena->copy_range(std::views::repeat(Word{}, count));
    for (Word& word : words) {
        word.text = m_arena->copy_string(kit::concat(first++));
    }
    return words;
}

/// Expands `${#x}`, or `${#x[@]}` if `counts_elements` is true.
std::optional<Words> WordExpander::expand_length(Words items, bool counts_elements) {
    const Word first = items.empty() ? Word{} : items.front();
    const std::size_t size = counts_elements ? items.size() : first.text.size();
    m_budget->consume(size);
    const bool known = counts_elements ? has_fixed_count(items) : is_ascii(first.text);
    return known ? std::optional(make_number_words(size, 1)) : std::nullopt;
}

/// Expands `${x:-y}` and related operators. Returns true if it added the operand to `fields`;
/// otherwise the caller must add `value`.
bool WordExpander::add_conditional_expansion(const WordPart& part, ParameterValue& value,
                                             FieldBuilder& fields) {
    const Expansion& parameter = *part.expansion;
    const char operation = parameter.operation.back();
    if (!value.items && operation == '-' && m_state->is_likely_unset(parameter.name)) {
        value.items = Words{};
    }
    const Words items = value.items.value_or(Words{});
    const bool needs_text = parameter.operation.starts_with(':') && items.size() == 1;
    const bool missing = items.empty() || (needs_text && items[0].text.empty());
    const bool is_known =
        value.items && (missing || m_placeholders->find_exact(items[0].text) == nullptr);
    if (!is_known || operation == '?' || missing == (operation == '+')) {
        const ShellState::Checkpoint checkpoint = m_state->make_checkpoint();
        expand_parts_unsplit(parameter.operand);
        m_state->invalidate_changes_since(checkpoint);
        if (operation == '?' ? missing : !is_known) {
            value.items.reset();
        } else if (operation == '+') {
            value.items = Words{};
        }
        return false;
    }
    if (operation == '=') {
        m_state->assign_variable(parameter.name, expand_parts_unsplit(parameter.operand));
        value.items = m_state->get_items(parameter.name);
        return false;
    }
    fields.append_text({}, part.quoted);
    for (const WordPart& operand_part : parameter.operand) {
        const bool has_tilde =
            &operand_part == parameter.operand.data() && operand_part.text.starts_with('~');
        if (operand_part.is_unquoted_text() && !has_tilde) {
            add_value(m_placeholders->make_word(operand_part.text), operand_part, fields);
        } else {
            add_parts({&operand_part, 1}, {}, fields);
        }
    }
    return true;
}

std::optional<Words> WordExpander::apply_parameter_operator(const Expansion& parameter,
                                                            const ParameterValue& value) {
    FieldBuilder operand(FieldBuilder::ExpansionMode::pattern, *m_budget);
    add_parts(parameter.operand, {}, operand);
    const Word replacement = expand_parts_unsplit(parameter.replacement);
    const ParameterOperator edit{parameter.operation, operand.get_current_field(), replacement.text,
                                 m_budget};
    if (!value.items || !m_placeholders->make_word(edit.operand.text).known ||
        !is_tractable_pattern(edit.operand.pattern)) {
        return std::nullopt;
    }
    const Words items = *value.items;
    if (parameter.prefix == '#') {
        return expand_length(items, value.all_selector != 0);
    }
    if (edit.operation.empty()) {
        return parameter.operand.empty() ? value.items : std::nullopt;
    }
    if (edit.operation == ":" && value.all_selector != 0) {
        // `$0` counts in a slice of the positional parameters.
        const std::size_t skipped = parameter.subscript.empty() ? 1 : 0;
        const auto range = edit.parse_slice_range(items.size() + skipped);
        if (!range || range->first < skipped || !has_fixed_count(items)) {
            return std::nullopt;
        }
        return items.subspan(range->first - skipped, range->second);
    }
    std::vector<Word> edited;
    for (const Word& item : items) {
        m_budget->consume(WorkBudget::k_word_cost + item.text.size() + replacement.text.size());
        const auto text = item.known ? edit.apply_operator(item.text) : std::nullopt;
        if (!text) {
            return std::nullopt;
        }
        edited.push_back(m_placeholders->make_word(m_arena->copy_string(*text)));
    }
    return m_arena->copy_range(edited);
}

void WordExpander::add_items(const WordPart& part, const ParameterValue& value,
                             FieldBuilder& fields) {
    if (!value.items) {
        Word word = m_placeholders->make_placeholder(
            {.source_text = part.text, .likely_text = join_likely_lines(value.candidates)});
        word.many = value.all_selector == '@';
        fields.append_text(word, part.quoted ||
                                     kit::is_one_of(part.expansion->name, {"$", "?", "!", "#"}));
        return;
    }
    const bool emits_separate_words =
        fields.is_splitting() && (value.all_selector == '@' || !part.quoted);
    fields.append_text({}, part.quoted && value.all_selector != '@');
    for (const Word& item : *value.items) {
        if (&item != value.items->data() && emits_separate_words) {
            fields.end_word();
        } else if (&item != value.items->data()) {
            const auto separators =
                value.all_selector == '*' ? m_state->get_text("IFS") : std::nullopt;
            fields.append_text({.text = separators.value_or(" ").substr(0, 1)}, true);
        }
        Word word = item;
        if (const Placeholder* placeholder = m_placeholders->find_exact(item.text)) {
            word.text = m_placeholders
                            ->make_placeholder({.source_text = part.text,
                                                .producer = placeholder->producer,
                                                .has_omitted_files = placeholder->has_omitted_files,
                                                .likely_text = placeholder->likely_text})
                            .text;
        }
        add_value(word, part, fields);
    }
}

} // namespace gatehouse::shell
