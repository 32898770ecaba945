// The clients' read and search tools differ only in the names and defaults of their parameters.
#include "clients/read_tools.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <array>

namespace gatehouse::clients {
namespace {

using CommandWords = std::vector<std::string>;

struct SearchParameter {
    std::string_view key;
    std::string_view option;
};

constexpr auto k_search_flags = std::to_array<SearchParameter>({{"-i", "-i"},
                                                                {"ignoreCase", "-i"},
                                                                {"-o", "-o"},
                                                                {"multiline", "-U"},
                                                                {"names_only", "-l"},
                                                                {"fixed_strings", "-F"},
                                                                {"literal", "-F"},
                                                                {"no_ignore", "--no-ignore"}});
constexpr auto k_search_values = std::to_array<SearchParameter>({{"-A", "-A"},
                                                                 {"after", "-A"},
                                                                 {"-B", "-B"},
                                                                 {"before", "-B"},
                                                                 {"-C", "-C"},
                                                                 {"context", "-C"},
                                                                 {"type", "-t"},
                                                                 {"glob", "-g"},
                                                                 {"include", "-g"},
                                                                 {"include_pattern", "-g"}});

/// Returns the texts of `value`, which is a scalar or a list.
std::vector<std::string_view> list_parameter_texts(sdk::Value value) {
    return value.text().empty() ? value.strings() : std::vector{value.text()};
}

void append_tool_paths(CommandWords& words, const Event& event) {
    words.emplace_back("--");
    for (const std::string_view key : {"file_path", "filePath", "path", "paths", "dir_path"}) {
        for (std::string_view path : list_parameter_texts(event.tool_input[key])) {
            // Gemini CLI drops the `@` of a file mention.
            path.remove_prefix(event.client == "gemini" && path.starts_with('@') ? 1 : 0);
            words.push_back(path.starts_with("~/")
                                ? kit::concat(kit::get_environment_variable("HOME"), path.substr(1))
                                : std::string(path));
        }
    }
}

/// Returns the sed command for the lines that `input` selects, or an empty string for all lines.
std::string format_line_selection(sdk::Value input) {
    constexpr std::int64_t k_max_line_number = 1'000'000'000;
    const std::vector<sdk::Value> range = input["view_range"].items();
    const auto first =
        range.size() == 2
            ? range.front().integer()
            : input["start_line"].integer().or_else([&] { return input["offset"].integer(); });
    auto last = range.size() == 2 ? range.back().integer() : input["end_line"].integer();
    const std::int64_t start = std::clamp<std::int64_t>(first.value_or(1), 1, k_max_line_number);
    if (const auto limit = input["limit"].integer(); limit && *limit > 0) {
        last = start + std::min(*limit, k_max_line_number) - 1;
    }
    if (last && *last > 0) {
        return kit::concat(start, ',', *last, 'p');
    }
    return start == 1 ? "" : kit::concat(start, ",$p");
}

CommandWords translate_search(const Event& event) {
    const sdk::Value input = event.tool_input;
    CommandWords words{"rg", "-e", std::string(input["pattern"].text())};
    if (event.client != "gemini") {
        words.emplace_back("--hidden");
    } else if (input["case_sensitive"].boolean() != true) {
        words.emplace_back("-i");
    }
    const std::string_view mode = input["output_mode"].text();
    if (mode.empty() ? kit::is_one_of(event.client, {"claude-code", "copilot"})
                     : mode != "content") {
        words.emplace_back("-l");
    }
    for (const SearchParameter& flag : k_search_flags) {
        if (input[flag.key].boolean() == true) {
            words.emplace_back(flag.option);
        }
    }
    for (const SearchParameter& parameter : k_search_values) {
        for (const std::string_view value : list_parameter_texts(input[parameter.key])) {
            words.insert(words.end(), {std::string(parameter.option), std::string(value)});
        }
    }
    append_tool_paths(words, event);
    return words;
}

/// Gemini CLI's `read_many_files` takes globs.
CommandWords translate_glob_read(sdk::Value input) {
    CommandWords words{"rg", "-e", ""};
    for (const std::string_view glob : input["include"].strings()) {
        words.insert(words.end(), {"-g", std::string(glob)});
    }
    for (const std::string_view glob : input["exclude"].strings()) {
        words.insert(words.end(), {"-g", kit::concat('!', glob)});
    }
    return words;
}

} // namespace

std::vector<std::string> translate_read_tool(const Event& event) {
    const sdk::Value input = event.tool_input;
    if (event.tool == "Grep") {
        return translate_search(event);
    }
    if (event.tool != "Read" && (event.tool != "Edit" || input["command"].text() != "view")) {
        return {};
    }
    if (input["include"].is_list()) {
        return translate_glob_read(input);
    }
    std::string selection = format_line_selection(input);
    CommandWords words =
        selection.empty() ? CommandWords{"cat"} : CommandWords{"sed", "-n", std::move(selection)};
    append_tool_paths(words, event);
    return words;
}

} // namespace gatehouse::clients
