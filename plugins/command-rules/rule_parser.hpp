#pragma once

#include "rule.hpp"

#include <gatehouse/sdk/value.hpp>

#include <expected>

namespace gatehouse::command_rules {

struct FormatError {
    std::uint32_t line = 0;
    std::string cause{};
};

struct Samples {
    std::vector<std::string> should_match{};
    std::vector<std::string> should_pass{};
};

struct ParsedFile {
    RuleFile file{};
    /// One for each of `file.rules`.
    std::vector<Samples> samples{};
};

/// Validates a YAML `document`, and returns its rules or its first error.
std::expected<ParsedFile, FormatError> parse_rule_file(sdk::Value document);

} // namespace gatehouse::command_rules
