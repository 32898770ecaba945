// Variable references and functions in a Makefile. A function that is not modelled is unknown.
#include "analysis/programs/makefile.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::analysis {
namespace {

/// Returns the offset after the reference whose `$` is at `offset`.
std::size_t find_reference_end(std::string_view text, std::size_t offset) {
    const char opener = offset + 1 < text.size() ? text[offset + 1] : '\0';
    if (opener != '(' && opener != '{') {
        return std::min(offset + 2, text.size());
    }
    const char closer = opener == '(' ? ')' : '}';
    int depth = 0;
    for (std::size_t index = offset + 1; index < text.size(); ++index) {
        depth += (text[index] == opener ? 1 : 0) - (text[index] == closer ? 1 : 0);
        if (depth == 0) {
            return index + 1;
        }
    }
    return text.size();
}

std::vector<std::string_view> split_function_arguments(std::string_view text) {
    std::vector<std::string_view> arguments;
    for (std::size_t comma = 0; comma != std::string_view::npos;) {
        comma = find_outside_references(text, ",");
        arguments.push_back(text.substr(0, comma));
        text.remove_prefix(comma == std::string_view::npos ? 0 : comma + 1);
    }
    return arguments;
}

/// Joins the nonempty results of `transform` for the words of `text`.
std::string map_make_words(std::string_view text,
                           const std::function<std::string(std::string_view)>& transform) {
    std::string result;
    for (const std::string_view word : split_make_words(text)) {
        if (const std::string mapped = transform(word); !mapped.empty()) {
            result.append(result.empty() ? "" : " ").append(mapped);
        }
    }
    return result;
}

std::string substitute_pattern(std::string_view pattern, std::string_view replacement,
                               std::string_view text) {
    return map_make_words(text, [&](std::string_view word) {
        const auto stem = match_make_pattern(pattern, word);
        return stem ? substitute_stem(replacement, *stem) : std::string(word);
    });
}

std::string substitute_text(std::string_view old_text, std::string_view new_text,
                            std::string_view text) {
    std::string result;
    for (std::size_t offset = text.find(old_text);
         !old_text.empty() && offset != std::string_view::npos; offset = text.find(old_text)) {
        result.append(text.substr(0, offset)).append(new_text);
        text.remove_prefix(offset + old_text.size());
    }
    return result.append(text);
}

std::optional<std::string> call_unary_function(std::string_view name, std::string_view text) {
    const auto words = split_make_words(text);
    if (name == "firstword" || name == "lastword") {
        const std::size_t index = name == "firstword" ? 0 : words.size() - 1;
        return std::string(words.empty() ? "" : words[index]);
    }
    if (name == "strip" || name == "sort") {
        return kit::join(words, " ");
    }
    if (name != "dir" && name != "notdir") {
        return std::nullopt;
    }
    return map_make_words(text, [&](std::string_view word) {
        const std::size_t offset = word.rfind('/') + 1;
        const std::string_view directory = offset == 0 ? "./" : word.substr(0, offset);
        return std::string(name == "dir" ? directory : word.substr(offset));
    });
}

std::optional<std::string> call_binary_function(std::string_view name, std::string_view first,
                                                std::string_view text) {
    if (name == "findstring") {
        return std::string(text.contains(first) ? first : "");
    }
    if (name == "addprefix" || name == "addsuffix") {
        return map_make_words(text, [&](std::string_view word) {
            return name == "addprefix" ? kit::concat(first, word) : kit::concat(word, first);
        });
    }
    if (name != "filter" && name != "filter-out") {
        return std::nullopt;
    }
    const auto patterns = split_make_words(first);
    return map_make_words(text, [&](std::string_view word) {
        const bool is_match = std::ranges::any_of(
            patterns, [&](auto pattern) { return match_make_pattern(pattern, word).has_value(); });
        return std::string(is_match == (name == "filter") ? word : "");
    });
}

} // namespace

std::size_t find_outside_references(std::string_view text, std::string_view characters) {
    for (std::size_t index = 0; index < text.size();
         index = text[index] == '$' ? find_reference_end(text, index) : index + 1) {
        if (characters.contains(text[index])) {
            return index;
        }
    }
    return std::string_view::npos;
}

std::vector<std::string_view> split_make_words(std::string_view text) {
    std::vector<std::string_view> words;
    while (!text.empty()) {
        const std::string_view word = text.substr(0, text.find_first_of(" \t\n"));
        text.remove_prefix(std::max(word.size(), 1UZ));
        if (!word.empty()) {
            words.push_back(word);
        }
    }
    return words;
}

std::optional<std::string_view> match_make_pattern(std::string_view pattern,
                                                   std::string_view word) {
    const std::size_t percent = pattern.find('%');
    if (percent == std::string_view::npos) {
        return pattern == word ? std::optional(word) : std::nullopt;
    }
    if (word.size() + 1 < pattern.size() || !word.starts_with(pattern.substr(0, percent)) ||
        !word.ends_with(pattern.substr(percent + 1))) {
        return std::nullopt;
    }
    return word.substr(percent, word.size() + 1 - pattern.size());
}

std::string substitute_stem(std::string_view pattern, std::string_view stem) {
    const std::size_t percent = pattern.find('%');
    return percent == std::string_view::npos
               ? std::string(pattern)
               : kit::concat(pattern.substr(0, percent), stem, pattern.substr(percent + 1));
}

std::string Makefile::expand_recipe_line(const MakeRecipeLine& line) {
    m_file = line.file;
    m_line = line.line;
    return expand_text(line.text);
}

std::string Makefile::expand_text(std::string_view text) {
    const auto depth_guard = m_budget->enter_nesting_level();
    m_budget->consume(16 + text.size());
    std::string result;
    for (std::size_t offset = text.find('$'); offset != std::string_view::npos;
         offset = text.find('$')) {
        const std::size_t end = find_reference_end(text, offset);
        const std::string_view reference = text.substr(offset + 1, end - offset - 1);
        const std::string value =
            reference == "$"
                ? "$"
                : expand_reference(
                      reference.size() < 2 ? reference : reference.substr(1, reference.size() - 2));
        m_budget->consume(shell::WorkBudget::k_word_cost + value.size());
        result.append(text.substr(0, offset)).append(value);
        text.remove_prefix(end);
    }
    return result.append(text);
}

std::string Makefile::expand_variable(std::string_view name) {
    if (const auto found = m_variables.find(name); found != m_variables.end()) {
        const MakeVariable variable = found->second;
        return variable.is_recursive ? expand_text(variable.value) : variable.value;
    }
    if (const auto value = m_environment->find_variable(name)) {
        return std::string(*value);
    }
    const bool is_plain_name = std::ranges::all_of(
        name, [](char c) { return kit::is_word_character(c) || c == '-' || c == '.'; });
    const bool is_empty =
        kit::is_number(name) || (is_plain_name && !m_has_unread_text && !name.starts_with("MAKE") &&
                                 !name.starts_with('.'));
    return std::string(is_empty ? "" : m_environment->make_unknown(kit::concat("$(", name, ')')));
}

/// `reference` is the text between `$(` and `)`.
std::string Makefile::expand_reference(std::string_view reference) {
    if (const std::size_t blank = find_outside_references(reference, " \t:");
        blank != std::string_view::npos && reference[blank] != ':') {
        const auto value = call_function(reference.substr(0, blank), reference.substr(blank + 1));
        m_has_unread_text = m_has_unread_text || (!value && reference.contains("(eval "));
        return value ? *value
                     : std::string(m_environment->make_unknown(kit::concat("$(", reference, ')')));
    }
    const std::string expanded = expand_text(reference);
    std::string_view substitution = expanded;
    if (!expanded.contains(':') || !expanded.contains('=')) {
        return expand_variable(expanded);
    }
    const std::string value = expand_variable(kit::take_field(substitution, ':'));
    const std::string_view pattern = kit::take_field(substitution, '=');
    const std::string_view prefix = pattern.contains('%') ? "" : "%";
    m_budget->consume(value.size() * (1 + (expanded.size() / 16)));
    return substitute_pattern(kit::concat(prefix, pattern), kit::concat(prefix, substitution),
                              value);
}

std::string Makefile::expand_with_variables(std::string_view text, const Variables& locals) {
    std::vector<Variables::node_type> shadowed;
    for (const auto& [name, variable] : locals) {
        shadowed.push_back(m_variables.extract(name));
        m_variables[name] = variable;
    }
    std::string result = expand_text(text);
    for (const auto& [name, variable] : locals) {
        m_variables.erase(name);
    }
    for (Variables::node_type& node : shadowed) {
        m_variables.insert(std::move(node));
    }
    return result;
}

/// Handles the functions that do not expand all of their `arguments` first.
std::optional<std::string>
Makefile::call_control_function(std::string_view name,
                                std::span<const std::string_view> arguments) {
    const std::string first(kit::trim(expand_text(arguments[0])));
    if (!m_environment->is_known(first)) {
        return std::nullopt;
    }
    if (name == "if") {
        const std::size_t index = first.empty() ? 2 : 1;
        return index < arguments.size() ? expand_text(arguments[index]) : "";
    }
    if (name == "or") {
        const auto depth_guard = m_budget->enter_nesting_level();
        return first.empty() && arguments.size() > 1
                   ? call_control_function(name, arguments.subspan(1))
                   : first;
    }
    if (name == "call") {
        Variables locals;
        for (std::size_t index = 1; index < arguments.size(); ++index) {
            locals[kit::concat(index)].value = expand_text(arguments[index]);
        }
        return expand_with_variables(kit::concat("$(", first, ')'), locals);
    }
    if (arguments.size() < 3) {
        return std::nullopt;
    }
    const std::string_view body(arguments[2].begin(), arguments.back().end());
    return map_make_words(expand_text(arguments[1]), [&](std::string_view word) {
        return expand_with_variables(body, {{first, {.value = std::string(word)}}});
    });
}

/// Returns nullopt if the result is unknown.
std::optional<std::string> Makefile::call_function(std::string_view name, std::string_view text) {
    if (kit::is_one_of(name, {"info", "warning", "error"})) {
        return "";
    }
    if (name == "eval") {
        parse_evaluated_text(text);
        return "";
    }
    if (name == "shell") {
        const std::string command(kit::trim(expand_text(text)));
        m_environment->run_shell(command, m_file, m_line);
        return command == "pwd" ? std::optional(expand_variable("CURDIR")) : std::nullopt;
    }
    const auto arguments = split_function_arguments(text);
    if (kit::is_one_of(name, {"if", "or", "call", "foreach"})) {
        return call_control_function(name, arguments);
    }
    std::vector<std::string> values;
    for (const std::string_view argument : arguments) {
        values.push_back(expand_text(argument));
        if (!m_environment->is_known(values.back())) {
            return std::nullopt;
        }
    }
    if (values.size() == 1 && kit::is_one_of(name, {"abspath", "realpath"})) {
        const std::string directory = expand_variable("CURDIR");
        return map_make_words(values[0], [&](std::string_view word) {
            m_budget->consume(directory.size());
            return kit::make_absolute_path(directory, word);
        });
    }
    if (values.size() == 1) {
        return call_unary_function(name, values[0]);
    }
    // The other arguments may be repeated for each word of the last.
    m_budget->consume(values.back().size() * (1 + (values[values.size() - 2].size() / 16)));
    if (values.size() == 2) {
        return call_binary_function(name, values[0], values[1]);
    }
    if (name == "subst") {
        return substitute_text(values[0], values[1], values[2]);
    }
    return name == "patsubst"
               ? std::optional(substitute_pattern(kit::trim(values[0]), values[1], values[2]))
               : std::nullopt;
}

} // namespace gatehouse::analysis
