// Command definitions, from which parsing, help and completion are derived.
// To add a command, define `Command make_NAME_command()` in commands/NAME.cpp, as
// commands/completion.cpp does, and list it in table.def.
#pragma once

#include <gatehouse/kit/error.hpp>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace gatehouse::cli {

enum class ExitCode : std::uint8_t {
    ok = 0,
    /// A finding, a failed check or an error.
    failed = 1,
    usage_error = 2,
};

/// Prints the usage and exits with ExitCode::usage_error. Other exceptions give ExitCode::failed.
class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Returns the value of `result`, or throws std::runtime_error with "CONTEXT: cause".
template <class T> T unwrap_or_throw(kit::Result<T> result, std::string_view context = {}) {
    if (!result) {
        throw std::runtime_error(std::string(context)
                                     .append(context.empty() ? "" : ": ")
                                     .append(result.error().message));
    }
    if constexpr (!std::is_void_v<T>) {
        return *std::move(result);
    }
}

/// A `value_name` of FILE, PATH or DIR enables path completion.
struct FlagDefinition {
    /// The long name, without the dashes.
    std::string_view name;
    /// 0 if the flag has no short form.
    char short_name = 0;
    /// The placeholder for the value in help. Empty for a boolean flag.
    std::string_view value_name{};
    std::string_view help;
    /// The allowed values. Empty allows any value.
    std::vector<std::string_view> choices{};
    /// The flag may occur more than once with a value.
    bool is_repeatable = false;
};

enum class OperandArity : std::uint8_t { one, optional, any };

/// Required operands come first, and only the last operand may have OperandArity::any.
struct OperandDefinition {
    std::string_view name;
    std::string_view help;
    OperandArity arity = OperandArity::one;
    std::vector<std::string_view> choices{};
};

struct UsageExample {
    std::string_view command_line;
    std::string_view description{};
};

/// A command line that is valid for its command's definition. Flag names have no dashes.
struct CommandInvocation {
    /// In command-line order. The value of a boolean flag is empty.
    std::vector<std::pair<std::string, std::string>> flags;
    std::vector<std::string> operands;

    bool has_flag(std::string_view flag) const { return find_flag_value(flag).has_value(); }
    std::optional<std::string> find_flag_value(std::string_view flag) const;
    std::vector<std::string> get_flag_values(std::string_view flag) const;
    /// Throws UsageError unless the value of `flag` is a non-negative integer.
    std::optional<std::size_t> parse_integer_flag(std::string_view flag) const;
    std::optional<std::string> find_operand(std::size_t index = 0) const;
    /// Throws UsageError if more than one of the flags in `names` is present.
    void check_exclusive_flags(std::initializer_list<std::string_view> names) const;
};

struct Command {
    std::string_view name;
    /// One line, with no trailing period.
    std::string_view summary;
    /// Additional text for the command's help. Each line is word-wrapped.
    std::string_view description{};
    std::vector<FlagDefinition> flags{};
    std::vector<OperandDefinition> operands{};
    std::vector<UsageExample> examples{};
    std::vector<Command> subcommands{};
    /// May be null for a command that has subcommands.
    ExitCode (*handler)(const CommandInvocation&) = nullptr;
    /// Omits the command from help, suggestions and completion.
    bool is_hidden = false;
    /// The section of the parent's help that lists the command. Set in table.def.
    std::string_view heading = "Commands";

    const Command* find_subcommand(std::string_view word) const;
};

/// Returns the `gatehouse` command, whose subcommands are listed in table.def.
const Command& get_root_command();

} // namespace gatehouse::cli
