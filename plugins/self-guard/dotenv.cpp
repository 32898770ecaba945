#include "dotenv.hpp"

#include <gatehouse/kit/dotenv.hpp>
#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::self_guard {
namespace {

using kit::concat;

void append_strings(sdk::Value value, std::string& text) {
    text.append(value.text()) += '\n';
    for (const sdk::Value child : value.is_map() ? value.members() : value.items()) {
        append_strings(child, text);
    }
}

/// Returns all the text from which the unknown result of `change` may be built.
std::string collect_source_text(const ProtectedFileChange& change, const sdk::Call& call) {
    std::string text =
        change.source_path.empty() ? "" : read_normalized_text(change.source_path) + '\n';
    for (const sdk::Write& write : call.writes()) {
        text.append(write.added) += '\n';
    }
    if (call.event() == sdk::Event::before_other_tool) {
        append_strings(call.tool_input(), text);
    }
    for (const sdk::Command& command : call.script().commands) {
        if (command.wraps || command.assigns || command.program() == "export") {
            continue;
        }
        text.append(command.input ? command.input->text : "") += '\n';
        for (const sdk::Word& word : command.arguments()) {
            const std::string path = command.program() == "cat"
                                         ? kit::make_absolute_path(command.directory, word.text)
                                         : "";
            text += concat(word.text, '\n',
                           path == change.target.path ? "" : read_normalized_text(path), '\n');
        }
    }
    return text;
}

/// The name may follow a sed command or an escape, as in `$aNAME=` and `\nNAME=`.
bool mentions_assignment(std::string_view text, std::string_view name) {
    const std::string assignment = concat(name, '=');
    for (std::size_t index = text.find(assignment); index != std::string_view::npos;
         index = text.find(assignment, index + 1)) {
        const char previous = index == 0 ? ' ' : text[index - 1];
        if (previous != '_' && (previous < 'A' || previous > 'Z')) {
            return true;
        }
    }
    return false;
}

} // namespace

std::vector<std::string> find_added_variables(const ProtectedFileChange& change,
                                              const ClientFacts& facts, const sdk::Call& call) {
    if (change.kind != ProtectedFileChange::Kind::write) {
        return {};
    }
    std::vector<OffSwitch> variables = facts.dotenv_variables;
    if (change.target.kind == ProtectedPathKind::overriding_dotenv) {
        variables.push_back({.name = "HOME"});
    }
    const std::string old_text = read_normalized_text(change.target.path);
    const std::string new_text =
        change.predicted_text ? *change.predicted_text : collect_source_text(change, call);
    std::vector<std::string> lines;
    for (const OffSwitch& variable : variables) {
        const auto old_values = kit::find_dotenv_values(old_text, variable.name);
        const auto new_values = kit::find_dotenv_values(new_text, variable.name);
        const auto added = std::ranges::find_if(new_values, [&](const kit::DotenvValue& value) {
            return (!value.is_literal || variable.is_off_value(value.text) ||
                    value.text.contains('$')) &&
                   !std::ranges::contains(old_values, value.text, &kit::DotenvValue::text);
        });
        if (added != new_values.end()) {
            lines.push_back(concat("+ ", variable.name, '=', added->text));
        } else if (!change.predicted_text && new_values.empty() &&
                   mentions_assignment(new_text, variable.name)) {
            lines.push_back(concat("+ ", variable.name));
        }
    }
    return lines;
}

} // namespace gatehouse::self_guard
