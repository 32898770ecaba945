#include "nested_agents.hpp"

#include "changes.hpp"
#include "settings.hpp"

#include <gatehouse/kit/arguments.hpp>
#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::self_guard {
namespace {

using kit::concat;
using sdk::OffCondition;
using Words = std::span<const sdk::Word>;

bool starts_session(Words arguments, const ClientProgram& program) {
    const auto is_query = [](const sdk::Word& word) {
        return kit::is_one_of(word.text, {"--help", "-h", "--version", "-v", "-V"});
    };
    return std::ranges::none_of(arguments, is_query) &&
           (arguments.empty() ||
            !std::ranges::contains(kit::split(program.management_commands, ' '),
                                   arguments.front().text));
}

/// Returns the value of `option` if `words` starts with it, as `-o v`, `-ov` or `--option=v`.
std::optional<sdk::Word> find_option_value(Words words, std::string_view option) {
    const sdk::Word& word = words.front();
    if (word.is(option)) {
        return words.size() > 1 ? std::optional(words[1]) : std::nullopt;
    }
    if (word.known_prefix().starts_with(concat(option, '='))) {
        return kit::drop_word_prefix(word, option.size() + 1);
    }
    const bool is_attached = !option.starts_with("--") && word.known_prefix().starts_with(option);
    return is_attached ? std::optional(kit::drop_word_prefix(word, option.size())) : std::nullopt;
}

class LaunchAnalyzer {
public:
    LaunchAnalyzer(const sdk::Command& command, std::string_view program, const ClientFacts& facts,
                   const sdk::Call& call)
        : m_command(&command), m_program(program), m_facts(&facts), m_call(&call) {}

    std::optional<std::string> find_off_variable() const {
        for (const OffSwitch& variable : m_facts->variables) {
            const auto value = m_command->variable(variable.name);
            if (value && (variable.program.empty() || variable.program == m_program) &&
                (!value->known || is_new_off_value(variable, value->text))) {
                return concat(variable.name, '=',
                              kit::truncate_text(value->text, k_max_value_length));
            }
        }
        return std::nullopt;
    }

    std::optional<std::string> find_off_option(Words words) const {
        for (; !words.empty(); words = words.subspan(1)) {
            for (const OffSwitch& option : m_facts->options) {
                if (option.program != m_program) {
                    continue;
                }
                if (option.condition == OffCondition::is_present && words.front().is(option.name)) {
                    return std::string(option.name);
                }
                const auto value = find_option_value(words, option.name);
                if (value && is_off_option_value(option, *value)) {
                    return concat(option.name, ' ',
                                  kit::truncate_text(value->text, k_max_value_length));
                }
            }
        }
        return std::nullopt;
    }

private:
    static constexpr std::size_t k_max_value_length = 80;

    /// Returns whether `value` disables gatehouse and differs from the value currently in effect.
    bool is_new_off_value(const OffSwitch& variable, std::string_view value) const {
        const std::string_view current =
            kit::get_environment_variable(std::string(variable.name).c_str());
        const bool is_default_path =
            variable.condition == OffCondition::is_set && current.empty() &&
            kit::make_absolute_path("/", value) ==
                kit::make_absolute_path(m_call->places().home, variable.operand);
        return is_off_text(variable, value) && value != current && !is_default_path;
    }

    bool has_off_switch(std::string_view text, ProtectedPathKind path_kind) const {
        return !parse_client_settings(text, path_kind, *m_facts, *m_call).off_switches.empty();
    }

    bool is_off_profile(std::string_view name) const {
        return std::ranges::any_of(m_facts->files, [&](const ClientFile& file) {
            return file.name.starts_with('*') &&
                   has_off_switch(
                       read_normalized_text(concat(get_user_directory(file, m_call->places().home),
                                                   '/', name, file.name.substr(1))),
                       ProtectedPathKind::client_toml);
        });
    }

    bool is_off_assignment(std::string_view assignment) const {
        // The value of any other key may be bare text, which is not TOML.
        const std::string_view key = kit::trim(assignment.substr(0, assignment.find('=')));
        const auto is_switch_table = [&](const OffSwitch& setting) {
            return key.starts_with(setting.name.substr(0, setting.name.find('.')));
        };
        return key.starts_with("hooks.state") ||
               (std::ranges::any_of(m_facts->settings, is_switch_table) &&
                has_off_switch(assignment, ProtectedPathKind::client_toml));
    }

    bool is_off_option_value(const OffSwitch& option, const sdk::Word& value) const {
        return value.known ? is_off_text(option, value.text)
                           : option.condition == OffCondition::is_set;
    }

    bool is_off_text(const OffSwitch& entry, std::string_view value) const {
        switch (entry.condition) {
        case OffCondition::has_json_switch:
            return has_off_switch(kit::trim(value).starts_with('{') ? std::string(value)
                                                                    : read_settings_file(value),
                                  ProtectedPathKind::client_settings);
        case OffCondition::has_toml_switch: return is_off_assignment(value);
        case OffCondition::selects_profile: return is_off_profile(value);
        default: return entry.is_off_value(value);
        }
    }

    /// Returns what the call writes to `path`, or else its current content.
    std::string read_settings_file(std::string_view path) const {
        const std::string absolute_path = kit::make_absolute_path(
            m_command->directory.empty() ? m_call->directory() : m_command->directory, path);
        const auto writes =
            std::ranges::find_last(m_call->writes(), absolute_path, &sdk::Write::path);
        return writes.empty() ? read_normalized_text(absolute_path)
                              : std::string(writes.front().added);
    }

    const sdk::Command* m_command;
    std::string_view m_program;
    const ClientFacts* m_facts;
    const sdk::Call* m_call;
};

} // namespace

std::optional<std::string> find_launch_switch(const sdk::Command& command, const ClientFacts& facts,
                                              const sdk::Call& call) {
    const ClientProgram* program = find_client_program(command, facts);
    if (program == nullptr || command.function) {
        return std::nullopt;
    }
    const Words all_arguments = command.arguments();
    const Words arguments(all_arguments.begin(),
                          std::ranges::find(all_arguments, "--", &sdk::Word::text));
    if (!starts_session(arguments, *program)) {
        return std::nullopt;
    }
    const LaunchAnalyzer analyzer(command, program->name, facts, call);
    return analyzer.find_off_option(arguments).or_else(
        [&] { return analyzer.find_off_variable(); });
}

} // namespace gatehouse::self_guard
