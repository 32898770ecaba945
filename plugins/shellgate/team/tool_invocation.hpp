// One invocation of a tool, and its context: variables, files and standard input.
#pragma once

#include "team/file_content.hpp"
#include "team/settings.hpp"

#include <gatehouse/kit/arguments.hpp>
#include <gatehouse/sdk/call.hpp>

#include <set>

namespace gatehouse::shellgate::team {

/// A setting's value and a user-facing description of its source: "DATABASE_URL in .env".
struct SourcedValue {
    std::string text;
    std::string source;
};

/// The variables that a script may assign values that the shell analyzer cannot determine.
class ScriptVariables {
public:
    explicit ScriptVariables(std::string_view source) : m_unscanned_source(source) {}

    bool contains_name(std::string_view name);

private:
    /// Scanned on the first query, because most scripts are never queried.
    std::string_view m_unscanned_source;
    std::set<std::string_view> m_names;
};

struct ToolInvocation {
    const sdk::Call* call = nullptr;
    const TeamSettings* settings = nullptr;

    const sdk::Script* script = nullptr;
    const sdk::Command* command = nullptr;
    ScriptVariables* script_variables = nullptr;
    /// The invocation that launches this one. Its standard input is inherited.
    const ToolInvocation* parent = nullptr;
    /// The index of `command` in `script`.
    std::uint32_t command_index = 0;

    /// The tool's name and arguments, with launchers removed.
    std::vector<sdk::Word> words{};
    /// The working directory. Empty if unknown.
    std::string directory{};
    const gh_variable* environment = nullptr;
    /// The files that the script or a launcher loads variables from. The first definition applies.
    std::vector<std::string> env_files{};
    /// Describes the package script or ssh command that runs the tool. Empty for a direct call.
    std::string launcher_description{};
    /// In a container no variables are inherited, and an unqualified host is another container.
    bool in_container = false;
    /// The host on which ssh runs the tool, whose files and variables are unknown. Empty if local.
    std::string ssh_host{};
    /// The launcher that fetches the tool's variables at run time, such as `doppler run`, or null.
    const sdk::Command* environment_provider = nullptr;

    /// Returns the program name without its directory or version.
    std::string_view get_program() const;
    kit::ParsedArguments parse_arguments(const kit::OptionGrammar& grammar) const;

    /// Returns a copy whose directory is the application root: the nearest that contains `marker`.
    ToolInvocation relocate_to_app_root(std::string_view marker) const;
    bool inherits_variables() const { return !in_container && ssh_host.empty(); }

    /// Returns an empty string if `name` is relative and `directory` is unknown.
    std::string get_absolute_path(std::string_view name) const;
    /// Returns `name` in the home directory. In a container, returns a nonexistent path.
    std::string get_home_path(std::string_view name) const;
    /// Returns `path` relative to the project root, for display.
    std::string_view get_display_path(std::string_view get_absolute_path) const;
    /// Returns the predicted content of the file `name` at the time of this invocation.
    FileContent read_file(std::string_view name) const;
    /// Like `read_file`, but a missing file is unknown if an earlier step or another host may have
    /// it.
    FileContent read_script(std::string_view name) const;
    /// Returns a null value if the file `name` is missing or is not valid JSON.
    sdk::Value read_json(std::string_view name) const;
    /// Returns the standard input. Its text is empty if nothing is redirected or piped in.
    FileContent read_input() const;

    /// Looks up `name` in the script, the environment, `env_files` and the tool's `dotenv` files,
    /// in that order. Returns the first definition, or nullopt if the variable is unset or empty.
    std::optional<SourcedValue> find_variable(std::string_view name,
                                              std::span<const std::string> dotenv = {}) const;
    /// Returns all variable names in order of definition, except those that only files define.
    std::vector<std::string_view> list_variable_names() const;
    /// Returns `text` with each resolvable `$NAME`, `${NAME}` and `${NAME:-default}` expanded.
    std::string expand_variables(std::string_view text,
                                 std::span<const std::string> dotenv = {}) const;
};

inline constexpr std::string_view k_identifier_characters =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

std::string get_text_or_default(const std::optional<SourcedValue>& found,
                                std::string_view default_text = "");
/// Returns true if `word` is one of the `|`-separated `aliases`.
bool matches_alias(std::string_view word, std::string_view aliases);
/// Returns the last value of option `name`, with the option as its source.
std::optional<SourcedValue> find_option(const kit::ParsedArguments& arguments,
                                        std::string_view name);
/// Returns the variable that a `NAME=value` word assigns, prepended to the list `previous`.
std::optional<gh_variable> parse_assignment(const sdk::Word& word, const gh_variable* previous);
/// Removes the quotes around `value` or, if it is unquoted, a trailing `#` comment.
std::string_view unquote_value(std::string_view value);

} // namespace gatehouse::shellgate::team
