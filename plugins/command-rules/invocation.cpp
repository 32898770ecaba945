#include "invocation.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::command_rules {
namespace {

std::string_view strip_dashes(std::string_view name) {
    return name.substr(name.find_first_not_of('-'));
}

bool is_single_dash_long(std::string_view word) {
    return word.starts_with('-') && word.size() > 2 && word[1] != '-' && word[2] != '=';
}

} // namespace

Invocation::Invocation(const sdk::Call& call, const sdk::Command& command, const RuleFile& file,
                       const Rule& rule)
    : m_call(&call), m_command(&command),
      m_has_local_state(call.get_tested_rule().empty() && command.launch.is_local()) {
    // The first declaration of a name wins, so the value options come first.
    add_options(rule.value_options, true);
    add_options(file.value_options, true);
    add_options(rule.with);
    add_options(rule.without);
    add_options(file.without);
    m_grammar += "help";

    std::vector<sdk::Word> words(std::from_range, command.arguments());
    for (sdk::Word& word : words) {
        if (m_single_dash && is_single_dash_long(word.known_prefix())) {
            word.text = m_strings.emplace_back(kit::concat('-', word.text));
            ++word.known_size;
        }
    }
    m_arguments = kit::parse_arguments(words, {.options = m_grammar,
                                               .allows_abbreviations = file.abbreviations,
                                               .allows_negations = true});
    for (kit::ParsedOption& option : m_arguments.options) {
        if (option.name.size() == 1 && option.value &&
            option.value->known_prefix().starts_with('=')) {
            option.value = kit::drop_word_prefix(*option.value, 1);
        }
    }
}

void Invocation::add_options(const Strings& names, bool takes_value) {
    for (const std::string_view name : names) {
        m_single_dash = m_single_dash || is_single_dash_long(name);
        m_grammar += kit::concat(strip_dashes(name), takes_value ? "= " : " ");
    }
}

void Invocation::add_options(std::span<const OptionTest> tests) {
    for (const OptionTest& test : tests) {
        add_options(test.names, !test.values.include.empty());
    }
}

std::vector<kit::ParsedOption> Invocation::find_options(const Strings& names) const {
    std::vector<kit::ParsedOption> found;
    for (const kit::ParsedOption& option : m_arguments.options) {
        if (std::ranges::contains(names, option.name, strip_dashes)) {
            found.push_back(option);
        }
    }
    return found;
}

std::optional<Setting> Invocation::find_variable(std::string_view name) const {
    const std::string_view inherited =
        m_has_local_state ? kit::get_environment_variable(std::string(name).c_str()) : "";
    const sdk::Word word = m_command->variable(name).value_or(sdk::Word{.text = inherited});
    if (word.text.empty()) {
        return std::nullopt;
    }
    return Setting{
        .value = std::string(word.text), .source = kit::concat('$', name), .known = word.known};
}

std::optional<Setting> Invocation::find_setting(const Strings& names,
                                                const Strings& variables) const {
    if (const auto options = find_options(names); !options.empty() && options.back().value) {
        const sdk::Word& word = *options.back().value;
        return Setting{.value = std::string(word.text),
                       .source = std::string(names.front()),
                       .known = word.known};
    }
    for (const std::string_view name : variables) {
        if (auto setting = find_variable(name)) {
            return setting;
        }
    }
    return std::nullopt;
}

std::string Invocation::resolve_path(std::string_view path) const {
    if (path.starts_with('/')) {
        return kit::make_absolute_path("/", path);
    }
    if (path == "~" || path.starts_with("~/")) {
        // Another machine's home directory is unknown, so root's stands in for it.
        const sdk::Word home = m_command->variable("HOME").value_or(
            sdk::Word{.text = m_command->launch.is_local() ? m_call->places().home : "/root"});
        return home.known && !home.text.empty()
                   ? kit::make_absolute_path("/", kit::concat(home.text, path.substr(1)))
                   : "";
    }
    return m_command->directory.empty() ? "" : kit::make_absolute_path(m_command->directory, path);
}

std::optional<std::string> Invocation::read_file(std::string_view path) const {
    if (!m_has_local_state) {
        return std::nullopt;
    }
    auto text = kit::read_file(resolve_path(path));
    return text ? std::optional(std::move(*text)) : std::nullopt;
}

sdk::Value Invocation::read_json(std::string_view path) const {
    const std::string& text = m_strings.emplace_back(read_file(path).value_or(""));
    return m_call->parse_json(text).value_or(sdk::Value());
}

sdk::Value Invocation::read_yaml(std::string_view path) const {
    const auto text = read_file(path);
    return text ? m_call->parse_yaml(*text).value.value_or(sdk::Value()) : sdk::Value();
}

std::optional<std::string> Invocation::find_in_ancestors(std::string_view name) const {
    if (!m_has_local_state || m_command->directory.empty()) {
        return std::nullopt;
    }
    return kit::find_ancestor_containing(m_command->directory, name)
        .transform([&](const auto& directory) { return kit::make_absolute_path(directory, name); });
}

} // namespace gatehouse::command_rules
