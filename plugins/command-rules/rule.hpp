// The parsed form of a rule file. Every view points into the YAML document or the check's data.
#pragma once

#include <gatehouse/sdk/finding.hpp>

namespace gatehouse::command_rules {

using Strings = std::vector<std::string_view>;

/// Globs. A text matches if it matches one of `include` and none of `exclude`.
struct GlobSet {
    Strings include{};
    Strings exclude{};
};

/// `--method|-X=DELETE`. With no `values`, the option must be present and not set to false.
struct OptionTest {
    Strings names{};
    GlobSet values{};
};

/// A test on one member of an MCP tool's input, or on one environment variable.
struct InputTest {
    std::string_view key{};
    GlobSet values{};
};

/// Which local files and variables say what a command would reach.
enum class TargetKind : std::uint8_t {
    none,
    kubernetes,
    terraform,
    aws,
    gcloud,
    azure,
    compose,
    npm,
    cargo,
    python,
    repository,
    machine,
    remote,
    volume
};

/// docs/command-rules.md documents each field under its YAML key.
struct Rule {
    std::string_view name{};
    Strings programs{};
    /// Alternatives, each with one GlobSet for each leading operand.
    std::vector<std::vector<GlobSet>> subcommands{};
    Strings value_options{};
    std::vector<OptionTest> with{};
    std::vector<OptionTest> without{};
    std::vector<GlobSet> operands{};
    GlobSet without_operands{};
    GlobSet operands_from{};
    GlobSet command_line{};
    GlobSet kinds{};
    Strings paths{};
    std::vector<InputTest> variables{};
    bool with_input = false;
    bool with_output = false;
    bool takes_operands = false;
    GlobSet tool{};
    std::vector<InputTest> input{};
    TargetKind target = TargetKind::none;
    sdk::Verdict verdict = sdk::Verdict::hold;
    bool irreversible = false;
    std::string_view reason{};
    std::string_view impact{};
    std::string_view lesson{};
    std::string_view alternative{};
};

struct RuleFile {
    /// The file name without its extension.
    std::string_view name{};
    std::string_view path{};
    Strings value_options{};
    std::vector<OptionTest> without{};
    GlobSet safe_verbs{};
    bool abbreviations = false;
    std::vector<Rule> rules{};
};

/// In a subcommand, stands for any number of operands.
inline bool is_operand_gap(const GlobSet& token) {
    return token.include.size() == 1 && token.include.front() == "**";
}

/// Returns the part of `glob` before its first wildcard.
inline std::string_view get_literal_prefix(std::string_view glob) {
    return glob.substr(0, glob.find_first_of("*?["));
}

} // namespace gatehouse::command_rules
