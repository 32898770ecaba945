// Splits a justfile into settings, variables and recipes. Expressions stay unevaluated.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

namespace gatehouse::analysis {

using JustTokens = std::vector<std::string_view>;

struct JustRecipe {
    std::string_view name;
    JustTokens attributes{};
    JustTokens parameters{};
    JustTokens dependencies{};
    /// The line number of `body[0]`.
    std::uint32_t first_line = 0;
    std::vector<std::string_view> body{};
    /// The path of the file that defines it.
    std::string_view file{};
};

struct Justfile {
    std::map<std::string_view, JustTokens> settings;
    std::map<std::string_view, JustTokens> variables;
    std::vector<std::string_view> exported_names;
    std::map<std::string_view, std::string_view> aliases;
    std::vector<JustRecipe> recipes;
    /// The paths in `import` statements, without quotes.
    std::vector<std::string_view> imports;

    /// Adds the definitions of `imported`. Those of this file take precedence.
    void merge_import(Justfile imported);
};

/// Returns the names, strings and operators of `text`, up to a comment.
JustTokens split_just_tokens(std::string_view text);
/// The result refers to `path` and `text`. Lines that it does not recognize are skipped.
Justfile parse_justfile(std::string_view path, std::string_view text);

} // namespace gatehouse::analysis
