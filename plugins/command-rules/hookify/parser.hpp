#pragma once

#include "rule_parser.hpp"

namespace gatehouse::command_rules::hookify {

/// `text` is the command of a shell call and the new text of an edit.
enum class Field : std::uint8_t { text, command, file_path, new_text, old_text };
enum class Operator : std::uint8_t {
    regex_match,
    contains,
    not_contains,
    equals,
    starts_with,
    ends_with
};

struct Condition {
    Field field = Field::text;
    Operator comparison = Operator::regex_match;
    std::string pattern{};
    std::uint32_t line = 0;
    /// For `regex_match`, the pattern's number in the check.
    std::uint32_t pattern_index = 0;
};

struct HookifyRule {
    std::string name{};
    std::string path{};
    std::string message{};
    /// Tool names separated by `|`, or `*`.
    std::string tools = "*";
    std::vector<Condition> conditions{};
    bool is_enabled = true;
    bool is_blocking = false;
    bool matches_shell = false;
    bool matches_edits = false;
    /// Why a valid rule cannot be applied. Empty if it can.
    std::string unsupported_reason{};
};

/// Parses a rule file. Its header is not YAML: `pattern: [a-z]+: #` is a valid line.
std::expected<HookifyRule, FormatError> parse_rule(std::string_view text);

} // namespace gatehouse::command_rules::hookify
