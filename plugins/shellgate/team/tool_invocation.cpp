#include "team/tool_invocation.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/system.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

#include <algorithm>
#include <ranges>

namespace gatehouse::shellgate::team {
namespace {

using Text = std::string_view;
using FileList = std::span<const std::string>;

/// Returns the last value, including quotes, that the dotenv content `file` assigns to `name`.
std::optional<Text> find_dotenv_value(Text file, Text name) {
    std::optional<Text> value;
    for (Text line : kit::split_lines(file)) {
        line = kit::trim(line);
        line = kit::trim(line.starts_with("export ") ? line.substr(Text("export").size()) : line);
        if (const std::size_t equals = line.find('=');
            equals != Text::npos && kit::trim(line.substr(0, equals)) == name) {
            value = kit::trim(line.substr(equals + 1));
        }
    }
    return value;
}

/// Looks up variables, and expands the variable references in their values.
class VariableResolver {
public:
    VariableResolver(const ToolInvocation& invocation, FileList dotenv)
        : m_invocation(&invocation), m_files(invocation.env_files) {
        m_files.append_range(dotenv);
    }

    std::optional<SourcedValue> find_variable(Text name) {
        const sdk::Command line{.environment = m_invocation->environment};
        if (const auto word = line.variable(name)) {
            if (!word->text.empty()) {
                return SourcedValue{word->known ? std::string(word->text)
                                                : expand_variables(word->text),
                                    kit::concat(name, " on the command line")};
            }
        } else if (const Text value = kit::get_environment_variable(std::string(name).c_str());
                   !value.empty() && m_invocation->inherits_variables()) {
            return SourcedValue{std::string(value), kit::concat(name, " in the environment")};
        }
        return find_dotenv_variable(name);
    }

    std::string expand_variables(Text text) {
        std::string expanded;
        for (std::size_t offset = text.find('$'); offset != Text::npos; offset = text.find('$')) {
            expanded += text.substr(0, offset);
            text.remove_prefix(offset);
            const bool braced = text.starts_with("${") && text.contains('}');
            const Text source_text =
                text.substr(0, braced ? text.find('}') + 1
                                      : text.find_first_not_of(k_identifier_characters, 1));
            expanded += resolve_reference(braced ? source_text.substr(2, source_text.size() - 3)
                                                 : source_text.substr(1))
                            .value_or(std::string(source_text));
            text.remove_prefix(source_text.size());
            if (m_remaining_expansions <= 0) {
                break;
            }
        }
        return expanded.append(text);
    }

private:
    /// `reference` is `NAME` or `NAME:-default`.
    std::optional<std::string> resolve_reference(Text reference) {
        const Text name = reference.substr(0, reference.find_first_not_of(k_identifier_characters));
        const Text rest = reference.substr(name.size());
        const bool has_default = rest.starts_with(":-") || rest.starts_with('-');
        if (--m_remaining_expansions < 0 || name.empty() ||
            !(rest.empty() || has_default || rest.starts_with(":?"))) {
            return std::nullopt;
        }
        const auto found = find_variable(name);
        if ((!found && !has_default) || m_invocation->script_variables->contains_name(name)) {
            return std::nullopt;
        }
        return get_text_or_default(found, rest.substr(rest.find('-') + 1));
    }

    std::optional<SourcedValue> find_dotenv_variable(Text name) {
        for (const std::string& file : m_files) {
            const FileContent content = m_invocation->read_file(file);
            const std::string source =
                kit::concat(name, " in ",
                            m_invocation->get_display_path(m_invocation->get_absolute_path(file)));
            if (content.state == FileContent::ReadState::unknown) {
                return SourcedValue{kit::concat('$', name), source};
            }
            if (const auto value = find_dotenv_value(content.text, name)) {
                const Text text = unquote_value(*value);
                return text.empty() ? std::nullopt
                                    : std::optional(SourcedValue{expand_variables(text), source});
            }
        }
        return std::nullopt;
    }

    const ToolInvocation* m_invocation;
    std::vector<std::string> m_files;
    /// Bounds the expansion, because values may reference each other cyclically.
    int m_remaining_expansions = 16;
};

} // namespace

bool ScriptVariables::contains_name(Text name) {
    // Collect `NAME=…`, and unquoted words as in `read NAME` and `for NAME in`.
    while (!m_unscanned_source.empty()) {
        const bool after_space = m_unscanned_source.starts_with(' ');
        m_unscanned_source.remove_prefix(kit::is_word_character(m_unscanned_source[0]) ? 0 : 1);
        const Text word(m_unscanned_source.begin(),
                        std::ranges::find_if_not(m_unscanned_source, kit::is_word_character));
        m_unscanned_source.remove_prefix(word.size());
        if (after_space || m_unscanned_source.starts_with('=')) {
            m_names.insert(word);
        }
    }
    return m_names.contains(name);
}

Text ToolInvocation::get_program() const {
    const Text name = words.empty() ? "" : kit::get_base_name(words.front().text);
    return name.substr(0, name.find('@'));
}

kit::ParsedArguments ToolInvocation::parse_arguments(const kit::OptionGrammar& grammar) const {
    return kit::parse_arguments(std::span(words).subspan(1), grammar);
}

ToolInvocation ToolInvocation::relocate_to_app_root(Text marker) const {
    ToolInvocation app = *this;
    if (const std::string program = get_absolute_path(words.front().text); !program.empty()) {
        const bool is_invoked_by_path =
            words.front().text.contains('/') && kit::get_file_status(program);
        app.directory = kit::find_ancestor_containing(
                            is_invoked_by_path ? kit::get_parent_path(program) : directory, marker)
                            .value_or(directory);
    }
    return app;
}

std::string ToolInvocation::get_absolute_path(Text name) const {
    return directory.empty() && !name.starts_with('/') ? ""
                                                       : kit::make_absolute_path(directory, name);
}

std::string ToolInvocation::get_home_path(Text name) const {
    return kit::concat(in_container ? "/nonexistent" : call->places().home, '/', name);
}

Text ToolInvocation::get_display_path(Text path) const {
    return path.empty() ? "a directory that is not known yet"
                        : kit::relative_to(path, call->project());
}

FileContent ToolInvocation::read_file(Text name) const {
    return ssh_host.empty() ? predict_file_text(*call, command_index, get_absolute_path(name))
                            : FileContent{.state = FileContent::ReadState::missing};
}

FileContent ToolInvocation::read_script(Text name) const {
    FileContent content = read_file(name);
    const bool may_exist = !inherits_variables() || call->script().commands[command_index].step > 0;
    if (content.state == FileContent::ReadState::missing && may_exist) {
        content.state = FileContent::ReadState::unknown;
    }
    return content;
}

sdk::Value ToolInvocation::read_json(Text name) const {
    return call->parse_json(read_file(name).text).value_or(sdk::Value());
}

FileContent ToolInvocation::read_input() const {
    const sdk::Command& reader = *command;
    if (reader.input && !reader.input->producer) {
        return {.state = reader.input->known ? FileContent::ReadState::known
                                             : FileContent::ReadState::unknown,
                .text = std::string(reader.input->text)};
    }
    for (const sdk::Redirect& redirect : reader.redirects | std::views::reverse) {
        if (redirect.kind == sdk::Redirect::Kind::read) {
            const Text file = redirect.path.empty() ? redirect.target.text : redirect.path;
            return file == "/dev/null" ? FileContent() : read_script(file);
        }
    }
    if (!reader.piped_from && reader.input) {
        return {.state = FileContent::ReadState::unknown};
    }
    if (!reader.piped_from) {
        return parent == nullptr ? FileContent() : parent->read_input();
    }
    const sdk::Command& writer = script->commands[*reader.piped_from];
    FileContent content{.state = writer.program() == "cat" && !writer.arguments().empty()
                                     ? FileContent::ReadState::known
                                     : FileContent::ReadState::unknown};
    for (const sdk::Word& file : writer.arguments()) {
        if (content.state == FileContent::ReadState::known) {
            const FileContent part =
                read_script(kit::make_absolute_path(writer.directory, file.text));
            content = {.state = part.state, .text = std::move(content.text) + part.text};
        }
    }
    return content;
}

std::optional<SourcedValue> ToolInvocation::find_variable(Text name, FileList dotenv) const {
    return VariableResolver(*this, dotenv).find_variable(name);
}

std::vector<Text> ToolInvocation::list_variable_names() const {
    std::vector<Text> names;
    for (char** entry = kit::get_environment(); *entry != nullptr && inherits_variables();
         ++entry) {
        names.push_back(Text(*entry).substr(0, Text(*entry).find('=')));
    }
    const auto inherited = static_cast<std::ptrdiff_t>(names.size());
    for (const gh_variable* variable = environment; variable != nullptr;
         variable = variable->previous) {
        names.push_back(sdk::abi::view(variable->name));
    }
    std::reverse(names.begin() + inherited, names.end());
    return names;
}

std::string ToolInvocation::expand_variables(Text text, FileList dotenv) const {
    return VariableResolver(*this, dotenv).expand_variables(text);
}

std::string get_text_or_default(const std::optional<SourcedValue>& found, Text default_text) {
    return found ? found->text : std::string(default_text);
}

bool matches_alias(Text word, Text aliases) {
    return std::ranges::contains(kit::split(aliases, '|'), word);
}

std::optional<SourcedValue> find_option(const kit::ParsedArguments& arguments, Text name) {
    return arguments.find_value(name).transform([&](const sdk::Word& word) {
        return SourcedValue{std::string(word.text),
                            kit::concat(name.size() == 1 ? "-" : "--", name)};
    });
}

std::optional<gh_variable> parse_assignment(const sdk::Word& word, const gh_variable* previous) {
    const std::size_t equals = word.known_prefix().find('=');
    if (equals == Text::npos) {
        return std::nullopt;
    }
    return gh_variable{.name = sdk::abi::str(word.text.substr(0, equals)),
                       .value = kit::drop_word_prefix(word, equals + 1).raw(),
                       .previous = previous};
}

Text unquote_value(Text value) {
    value = kit::trim(value);
    if (value.starts_with('"') || value.starts_with('\'')) {
        return value.substr(1, value.find(value[0], 1) - 1);
    }
    const std::size_t comment = std::min(value.find(" #"), value.find("\t#"));
    return value.starts_with('#') ? "" : kit::trim(value.substr(0, comment));
}

} // namespace gatehouse::shellgate::team
