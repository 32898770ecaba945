// Separates options from operands for any program. Unlike kit::parse_arguments, it needs no
// complete grammar, and records each point at which the result is uncertain.
#pragma once

#include <gatehouse/sdk/script.hpp>

namespace gatehouse::shellgate::policy {

struct ParsedOption {
    /// The name that its aliases share. The `--` separator has the name `--`.
    std::string_view name;
    std::string_view alias;
    /// The whole word that contains the option.
    std::string_view source_text;
    std::optional<sdk::Word> value{};
    /// `value` is the next word, which is also listed as an operand.
    bool may_be_flag = false;
    /// The option follows an unknown letter in a cluster, so it may be that letter's value.
    bool may_be_value = false;
    /// The option is a letter of a word such as `-name`, which is also listed as a long option.
    bool is_alternative = false;
    /// The option precedes the subcommand of a program such as git, where `-C` has another meaning.
    bool is_global = false;
};

struct ParsedOperand {
    sdk::Word word;
    /// The operand follows an option that may take a value.
    bool may_be_value = false;
};

struct CommandLine {
    std::vector<ParsedOption> options;
    std::vector<ParsedOperand> operands;
    /// A word such as `$FLAGS` may expand to any options.
    bool has_unknown_options = false;
};

/// `words` starts with the program, and is not empty.
CommandLine parse_command_line(std::span<const sdk::Word> words);

} // namespace gatehouse::shellgate::policy
