#include "analysis/programs/justfile.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

namespace gatehouse::analysis {
namespace {

std::size_t get_just_token_length(std::string_view text) {
    std::size_t size = 1;
    if (std::string_view("'\"`").contains(text[0])) {
        while (size < text.size() && text[size] != text[0]) {
            size += text[0] == '"' && text[size] == '\\' ? 2UZ : 1UZ;
        }
        return std::min(size + 1, text.size());
    }
    while (kit::is_word_character(text[0]) && size < text.size() &&
           (kit::is_word_character(text[size]) || text[size] == '-')) {
        ++size;
    }
    return kit::is_one_of(text.substr(0, 2), {":=", "==", "!=", "&&"}) ? 2 : size;
}

/// Adds `tokens` to `justfile` if they are an import, setting, alias or variable. Returns false
/// otherwise.
bool add_just_definition(Justfile& justfile, const JustTokens& tokens) {
    const auto sign = std::ranges::find(tokens, std::string_view(":="));
    if (tokens[0] == "import" &&
        tokens.size() == (std::ranges::contains(tokens, std::string_view("?")) ? 3 : 2) &&
        tokens.back().size() > 2 && std::string_view("'\"").contains(tokens.back()[0])) {
        justfile.imports.push_back(tokens.back().substr(1, tokens.back().size() - 2));
        return true;
    }
    const JustTokens value(sign == tokens.end() ? sign : sign + 1, tokens.end());
    if (tokens[0] == "set" && tokens.size() > 1 && (sign != tokens.end() || tokens.size() == 2) &&
        tokens[1] != ":") {
        justfile.settings[tokens[1]] = value;
        return true;
    }
    if (sign == tokens.begin() || value.empty()) {
        return false;
    }
    const std::string_view name = *(sign - 1);
    if (tokens[0] == "alias") {
        justfile.aliases[name] = value[0];
        return true;
    }
    justfile.variables[name] = value;
    if (tokens[0] == "export") {
        justfile.exported_names.push_back(name);
    }
    return true;
}

} // namespace

JustTokens split_just_tokens(std::string_view text) {
    JustTokens tokens;
    for (text = kit::trim(text); !text.empty() && text[0] != '#'; text = kit::trim(text)) {
        tokens.push_back(text.substr(0, get_just_token_length(text)));
        text.remove_prefix(tokens.back().size());
    }
    return tokens;
}

void Justfile::merge_import(Justfile imported) {
    settings.merge(imported.settings);
    variables.merge(imported.variables);
    aliases.merge(imported.aliases);
    exported_names.append_range(imported.exported_names);
    recipes.append_range(std::views::as_rvalue(imported.recipes));
}

Justfile parse_justfile(std::string_view path, std::string_view text) {
    Justfile justfile;
    JustTokens attributes;
    bool is_in_recipe = false;
    for (std::uint32_t line_number = 1; !text.empty(); ++line_number) {
        const std::string_view line = kit::take_line(text);
        if (line.empty() || line[0] == ' ' || line[0] == '\t') {
            if (is_in_recipe) {
                justfile.recipes.back().body.push_back(line);
            }
            continue;
        }
        is_in_recipe = false;
        const JustTokens tokens = split_just_tokens(line.substr(line[0] == '@' ? 1 : 0));
        const auto colon = std::ranges::find(tokens, std::string_view(":"));
        if (line[0] == '[') {
            attributes.append_range(tokens);
        } else if (!tokens.empty() && !add_just_definition(justfile, tokens) &&
                   colon != tokens.begin() && colon != tokens.end()) {
            justfile.recipes.push_back({.name = tokens[0],
                                        .attributes = std::exchange(attributes, {}),
                                        .parameters = JustTokens(tokens.begin() + 1, colon),
                                        .dependencies = JustTokens(colon + 1, tokens.end()),
                                        .first_line = line_number + 1,
                                        .file = path});
            is_in_recipe = true;
        }
    }
    return justfile;
}

} // namespace gatehouse::analysis
