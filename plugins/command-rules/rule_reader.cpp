#include "rule_reader.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::command_rules {
namespace {

std::string replace_non_breaking_spaces(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        std::size_t length = 0;
        for (const std::string_view space : {"\u00a0", "\u2007", "\u202f"}) {
            length = text.starts_with(space) ? space.size() : length;
        }
        result += length == 0 ? text.front() : ' ';
        text.remove_prefix(std::max(length, 1UZ));
    }
    return result;
}

/// Returns the indentation of `line`, including the dash of a list item.
std::string_view get_indentation(std::string_view line) {
    return line.substr(0, line.find_first_not_of(" \t-"));
}

std::string expand_indentation_tabs(std::string_view text, std::size_t tab_width) {
    std::string result;
    for (const std::string_view line : kit::split_lines(text)) {
        const std::size_t line_start = result.size();
        const std::string_view indentation = get_indentation(line);
        for (const char character : indentation) {
            const std::size_t column = result.size() - line_start;
            result.append(character == '\t' ? tab_width - (column % tab_width) : 1,
                          character == '\t' ? ' ' : character);
        }
        result.append(line.substr(indentation.size())) += '\n';
    }
    return result;
}

/// Returns the number of the first line that is indented with a tab, or 0 if there is none.
std::uint32_t find_tab_indented_line(std::string_view text) {
    for (std::uint32_t line_number = 1; !text.empty(); ++line_number) {
        const std::string_view line = kit::take_line(text);
        if (get_indentation(line).contains('\t') && !kit::trim(line).empty()) {
            return line_number;
        }
    }
    return 0;
}

std::expected<ParsedFile, FormatError> parse_rule_text(const sdk::Declare& plan,
                                                       std::string_view text) {
    const sdk::ParseResult document = plan.parse_yaml(text);
    if (!document.value) {
        return std::unexpected(
            FormatError{.line = document.error_line, .cause = std::string(document.error)});
    }
    return parse_rule_file(*document.value);
}

} // namespace

std::expected<ParsedFile, FormatError> read_rule_text(const sdk::Declare& plan,
                                                      std::string_view text) {
    if (text.starts_with("```")) {
        return std::unexpected(
            FormatError{.line = 1, .cause = "remove the Markdown code fence around the YAML"});
    }
    const std::string spaced_text = replace_non_breaking_spaces(text);
    auto result = parse_rule_text(plan, spaced_text);
    const std::uint32_t tab_line = result ? 0 : find_tab_indented_line(spaced_text);
    if (tab_line == 0) {
        return result;
    }
    for (const std::size_t tab_width : {2UZ, 4UZ, 8UZ}) {
        auto candidate = parse_rule_text(plan, expand_indentation_tabs(spaced_text, tab_width));
        if (candidate && result && kit::pack(candidate->file) != kit::pack(result->file)) {
            return std::unexpected(FormatError{
                .line = tab_line,
                .cause = "the rules depend on the width of a tab; indent with spaces, not tabs"});
        }
        if (candidate) {
            result = std::move(candidate);
        }
    }
    if (!result && !result.error().cause.ends_with("not tabs")) {
        result.error().cause +=
            kit::concat("; line ", tab_line, " has a tab: indent with spaces, not tabs");
    }
    return result;
}

} // namespace gatehouse::command_rules
