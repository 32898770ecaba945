#pragma once

#include "rule.hpp"

#include <gatehouse/kit/arguments.hpp>
#include <gatehouse/sdk/call.hpp>

#include <deque>

namespace gatehouse::command_rules {

inline constexpr std::string_view k_command_line_source = "the command line";

/// A setting's value, and the option, variable or file that supplies it.
struct Setting {
    std::string value{};
    std::string source{};
    bool known = true;

    /// Whether an operand, option or variable of the command supplies it, rather than a file.
    bool is_from_command() const {
        return source == k_command_line_source || source.starts_with('-') ||
               source.starts_with('$');
    }
};

/// One command, parsed with the options that one rule declares. Targets read variables and files
/// only through this class, so it alone decides which machine's state applies to a command.
class Invocation {
public:
    Invocation(const sdk::Call& call, const sdk::Command& command, const RuleFile& file,
               const Rule& rule);
    Invocation(const Invocation&) = delete;
    Invocation(Invocation&&) = delete;
    Invocation& operator=(const Invocation&) = delete;
    Invocation& operator=(Invocation&&) = delete;
    ~Invocation() = default;

    const sdk::Call& get_call() const { return *m_call; }
    const sdk::Command& get_command() const { return *m_command; }
    const kit::ParsedArguments& get_arguments() const { return m_arguments; }

    /// Returns each occurrence of the options `names`, which are written with their dashes.
    std::vector<kit::ParsedOption> find_options(const Strings& names) const;
    /// Returns the last value of the options `names`, else of the first of `variables` that is set.
    std::optional<Setting> find_setting(const Strings& names, const Strings& variables = {}) const;
    /// Returns `path` made absolute, with `~/` expanded. Empty if its base is not known.
    std::string resolve_path(std::string_view path) const;
    /// Returns the file's content. Nothing if it is unreadable: a target is then reported as
    /// unknown.
    std::optional<std::string> read_file(std::string_view path) const;
    /// Return null if the file is unreadable or does not parse.
    sdk::Value read_json(std::string_view path) const;
    sdk::Value read_yaml(std::string_view path) const;
    /// Returns the path of `name` in the command's directory or its nearest ancestor that has it.
    std::optional<std::string> find_in_ancestors(std::string_view name) const;

private:
    void add_options(const Strings& names, bool takes_value);
    void add_options(std::span<const OptionTest> tests);
    std::optional<Setting> find_variable(std::string_view name) const;

    const sdk::Call* m_call;
    const sdk::Command* m_command;
    /// False if this machine's files and inherited variables do not apply to the command.
    bool m_has_local_state;
    std::string m_grammar;
    /// True for a program whose long options have one dash, as `-auto-approve` has.
    bool m_single_dash = false;
    /// Owns the words and file contents that views point into.
    mutable std::deque<std::string> m_strings;
    kit::ParsedArguments m_arguments;
};

} // namespace gatehouse::command_rules
