// Parses a git command line up to its subcommand, to get its directory and config options.
#pragma once

#include <gatehouse/kit/arena.hpp>
#include <gatehouse/kit/git.hpp>
#include <gatehouse/sdk/script.hpp>

#include <functional>

namespace gatehouse::kit {

inline constexpr std::string_view k_root_pathspec = ":/";

struct GitInvocation {
    /// Returns the value of the alias `name` at the invocation's location, or nullopt.
    using AliasLookup = std::function<std::optional<std::string_view>(std::string_view name)>;

    /// `location.options` contains only `-c` options, and all paths are absolute.
    GitLocation location{};
    /// The reason that the repository is unknown until run time. Empty if it is known.
    std::string unknown_directory_reason{};
    /// The magic words that options such as `--literal-pathspecs` add to each pathspec.
    std::vector<std::string_view> pathspec_magic{};
    /// The subcommand and its arguments. Empty if git would only print help, its version or a path.
    std::vector<sdk::Word> words{};

    /// Applies the environment variables of `command` that affect git.
    void apply_environment(const sdk::Command& command);
    /// Applies git's global options and removes them from the front of `words`.
    void parse_global_options(const sdk::Command& command);
    /// Parses global options and expands aliases, storing new words in `arena`, until `words`
    /// starts with a name that is no alias. On reaching a shell alias, returns its text and leaves
    /// its arguments in `words`.
    std::optional<std::string_view> expand_aliases(const sdk::Command& command, Arena& arena,
                                                   const AliasLookup& find_alias);
    std::string make_pathspec(std::string_view source_text) const;

private:
    void set_variable(std::string_view name, const sdk::Word& value);
    void add_setting(const sdk::Word& setting);
    void change_directory(const sdk::Word& directory);
};

/// Returns true if `command` runs `git`, `git-*`, or an unknown program whose text contains "git".
bool is_git_command(const sdk::Command& command);
/// Returns the invocation of the git `command`, whose global options are not yet parsed.
GitInvocation make_git_invocation(const sdk::Command& command);
/// Returns the names of git's common subcommands. Any other name may be an alias.
std::vector<std::string_view> list_git_subcommands();
/// Returns a regex that matches a possible alias: a name that is not built in, or any name after a
/// `-c` option that defines an alias.
std::string make_git_alias_pattern();
/// Returns the value of the alias `name`, or the subcommand that `help.autocorrect` runs for it.
std::optional<std::string_view> find_git_alias(const Git& git, std::string_view name);
/// Returns "stash@{1}" for "1" or "refs/stash@{1}", and "stash@{0}" for an empty `name`.
std::string normalize_stash_name(std::string_view name);
std::string format_unknown_word_reason(const sdk::Word& word);

} // namespace gatehouse::kit
