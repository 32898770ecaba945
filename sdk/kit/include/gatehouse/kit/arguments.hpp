// Parses another program's command line with that program's option grammar.
#pragma once

#include <gatehouse/sdk/script.hpp>

namespace gatehouse::kit {

struct OptionGrammar {
    /// Space-separated option specifications: "f|force n|dry-run e|exclude= force-with-lease? 0".
    /// One letter is a short option. `=` requires a value; `?` accepts only an attached value.
    /// An option's canonical name is its last alias.
    std::string_view options{};
    /// Accepts an unambiguous prefix of a long option: `--forc` for `--force`.
    bool allows_abbreviations = false;
    /// `--no-force` cancels an earlier `--force`.
    bool allows_negations = false;
    /// The first operand ends the options, as for `sudo` or `env`.
    bool stop_at_operand = false;
    /// The characters that may separate a long option from its value.
    std::string_view value_separators = "=";
};

struct ParsedOption {
    std::string_view name;
    std::optional<sdk::Word> value{};
    bool negated = false;
};

struct ParsedArguments {
    std::vector<ParsedOption> options;
    /// A word with an unknown value is an operand, unless its known prefix starts with a dash.
    std::vector<sdk::Word> operands;
    /// The number of operands before `--`, or nullopt if there is no `--`.
    std::optional<std::size_t> separator_index;
    /// The words that contain an option that is not in the grammar.
    std::vector<sdk::Word> unrecognised;

    /// Returns true if option `name` is present and its last occurrence is not negated.
    bool has_option(std::string_view name) const;
    std::size_t count_option(std::string_view name) const;
    /// Returns the last value of option `name`, or nullopt if it has none.
    std::optional<sdk::Word> find_value(std::string_view name) const;
    std::vector<sdk::Word> get_values(std::string_view name) const;
};

ParsedArguments parse_arguments(std::span<const sdk::Word> words, const OptionGrammar& grammar);

/// Returns `word` without its first `size` bytes, which must be within its known prefix.
sdk::Word drop_word_prefix(sdk::Word word, std::size_t size);

} // namespace gatehouse::kit
