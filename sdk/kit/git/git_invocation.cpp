#include <gatehouse/kit/arguments.hpp>
#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/git_invocation.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::kit {
namespace {

constexpr std::string_view k_git_subcommand_names =
    "status log diff show grep blame describe shortlog rev-parse rev-list merge-base ls-files "
    "ls-tree ls-remote cat-file check-ignore show-ref for-each-ref symbolic-ref diff-tree remote "
    "clone help version archive format-patch bisect --version add am apply branch checkout "
    "checkout-index cherry-pick clean commit config fetch filter-branch filter-repo gc init merge "
    "mv prune pull push read-tree rebase reflog repack reset restore revert rm send-pack stash "
    "submodule switch tag update-index update-ref worktree";

constexpr OptionGrammar k_global_options{
    .options = "C= c= config-env= git-dir= work-tree= namespace= super-prefix= attr-source= "
               "shallow-file= exec-path? bare literal-pathspecs glob-pathspecs noglob-pathspecs "
               "icase-pathspecs h|v|help|version|html-path|man-path|info-path|prints",
    .stop_at_operand = true};

/// An environment variable that git reads, and the equivalent global option, if any.
struct GitEnvironmentVariable {
    std::string_view name, option{};
    /// The pathspec magic that the variable enables.
    std::string_view magic{};
    bool is_path = false;
};

constexpr std::array k_git_environment_variables = std::to_array<GitEnvironmentVariable>({
    {.name = "GIT_DIR", .option = "git-dir", .is_path = true},
    {.name = "GIT_WORK_TREE", .option = "work-tree", .is_path = true},
    {.name = "GIT_COMMON_DIR", .is_path = true},
    {.name = "GIT_INDEX_FILE"},
    {.name = "GIT_OBJECT_DIRECTORY"},
    {.name = "GIT_CEILING_DIRECTORIES"},
    {.name = "GIT_NAMESPACE", .option = "namespace"},
    {.name = "GIT_LITERAL_PATHSPECS", .option = "literal-pathspecs", .magic = "literal"},
    {.name = "GIT_NOGLOB_PATHSPECS", .option = "noglob-pathspecs", .magic = "literal"},
    {.name = "GIT_GLOB_PATHSPECS", .option = "glob-pathspecs", .magic = "glob"},
    {.name = "GIT_ICASE_PATHSPECS", .option = "icase-pathspecs", .magic = "icase"},
    {.name = "HOME"},
    {.name = "XDG_CONFIG_HOME"},
});

const GitEnvironmentVariable* find_git_variable(std::string_view GitEnvironmentVariable::* member,
                                                std::string_view value) {
    const auto* const found = std::ranges::find(k_git_environment_variables, value, member);
    return found == k_git_environment_variables.end() ? nullptr : found;
}

/// Splits `text`, the value of a non-shell alias, into words.
std::vector<std::string> split_alias(std::string_view text) {
    std::vector<std::string> words;
    bool is_in_word = false;
    char quote = 0;
    for (std::size_t index = 0; index < text.size(); ++index) {
        const char c = text[index];
        if (quote == 0 && (c == ' ' || c == '\t' || c == '\n')) {
            is_in_word = false;
            continue;
        }
        if (!std::exchange(is_in_word, true)) {
            words.emplace_back();
        }
        if (quote == 0 && (c == '\'' || c == '"')) {
            quote = c;
        } else if (c == quote) {
            quote = 0;
        } else {
            index +=
                static_cast<std::size_t>(c == '\\' && quote != '\'' && index + 1 < text.size());
            words.back() += text[index];
        }
    }
    return words;
}

} // namespace

void GitInvocation::set_variable(std::string_view name, const sdk::Word& value) {
    const GitEnvironmentVariable* variable = find_git_variable(&GitEnvironmentVariable::name, name);
    if (variable == nullptr && !name.starts_with("GIT_CONFIG_")) {
        return;
    }
    if (variable != nullptr && !variable->magic.empty()) {
        if (!is_one_of(value.text, {"", "0", "false"})) {
            pathspec_magic.push_back(variable->magic);
        }
    } else if (!value.known) {
        unknown_directory_reason = format_unknown_word_reason(value);
    } else if (value.text.empty()) {
        location.environment.emplace_back(name);
    } else {
        location.environment.push_back(concat(name, '=', value.text));
    }
}

void GitInvocation::add_setting(const sdk::Word& setting) {
    if (setting.known) {
        location.options.insert(location.options.end(), {"-c", std::string(setting.text)});
    } else if (to_lowercase(setting.known_prefix()).starts_with("core.worktree")) {
        unknown_directory_reason = format_unknown_word_reason(setting);
    }
}

void GitInvocation::change_directory(const sdk::Word& directory) {
    if (!directory.known) {
        location.directory.clear();
    } else if (directory.text.starts_with('/')) {
        location.directory = resolve_path(directory.text);
    } else if (!location.directory.empty()) {
        location.directory = resolve_path(join_path(location.directory, directory.text));
    }
}

void GitInvocation::apply_environment(const sdk::Command& command) {
    std::vector<const gh_variable*> newest_first;
    for (const gh_variable* node = command.environment; node != nullptr; node = node->previous) {
        newest_first.push_back(node);
    }
    for (const gh_variable* node : newest_first | std::views::reverse) {
        set_variable(sdk::abi::view(node->name), sdk::Word::from(node->value));
    }
}

void GitInvocation::parse_global_options(const sdk::Command& command) {
    const ParsedArguments arguments = parse_arguments(words, k_global_options);
    words = arguments.has_option("prints") ? std::vector<sdk::Word>{} : arguments.operands;
    for (const ParsedOption& option : arguments.options) {
        const sdk::Word value = option.value.value_or(sdk::Word{.text = "1"});
        if (const GitEnvironmentVariable* variable =
                find_git_variable(&GitEnvironmentVariable::option, option.name)) {
            set_variable(variable->name, value);
        } else if (option.name == "C") {
            change_directory(value);
        } else if (option.name == "c") {
            add_setting(value);
        } else if (option.name == "config-env" && value.text.contains('=')) {
            const std::size_t name_offset = value.text.rfind('=') + 1;
            const std::string name(value.text.substr(name_offset));
            const sdk::Word variable_value = command.variable(name).value_or(
                sdk::Word{.text = get_environment_variable(name.c_str())});
            const std::string setting =
                concat(value.text.substr(0, name_offset), variable_value.text);
            add_setting({.text = setting, .known = variable_value.known});
        }
    }
    // Make the paths absolute: a shell alias inherits them but runs in a different directory.
    for (std::string& assignment : location.environment) {
        std::string_view path = assignment;
        const GitEnvironmentVariable* variable =
            find_git_variable(&GitEnvironmentVariable::name, take_field(path, '='));
        if (variable != nullptr && variable->is_path && !path.empty() && !path.starts_with('/')) {
            assignment = concat(variable->name, '=', join_path(location.directory, path));
        }
    }
}

std::optional<std::string_view> GitInvocation::expand_aliases(const sdk::Command& command,
                                                              Arena& arena,
                                                              const AliasLookup& find_alias) {
    constexpr std::size_t k_max_alias_depth = 16;
    for (std::size_t depth = 0; depth < k_max_alias_depth; ++depth) {
        parse_global_options(command);
        const bool may_be_alias =
            !words.empty() && words.front().known &&
            !std::ranges::contains(list_git_subcommands(), words.front().text);
        const auto alias = may_be_alias ? find_alias(words.front().text) : std::nullopt;
        if (!alias) {
            return std::nullopt;
        }
        words.erase(words.begin());
        if (alias->starts_with('!')) {
            return arena.copy_string(alias->substr(1));
        }
        words.insert_range(words.begin(),
                           sdk::abi::each(split_alias(*alias), [&](const std::string& word) {
                               return sdk::Word{.text = arena.copy_string(word)};
                           }));
    }
    // git refuses a cycle of aliases.
    words.clear();
    return std::nullopt;
}

std::string GitInvocation::make_pathspec(std::string_view source_text) const {
    if (pathspec_magic.empty() ||
        (source_text.starts_with(':') && !std::ranges::contains(pathspec_magic, "literal"))) {
        return std::string(source_text);
    }
    return concat(":(", join(pathspec_magic, ","), ')', source_text);
}

bool is_git_command(const sdk::Command& command) {
    if (command.function || command.words.empty()) {
        return false;
    }
    if (!command.words.front().known) {
        return to_lowercase(command.program()).contains("git");
    }
    return command.program() == "git" || command.program().starts_with("git-");
}

GitInvocation make_git_invocation(const sdk::Command& command) {
    GitInvocation invocation{.location = {.directory = std::string(command.directory)}};
    if (constexpr std::string_view k_prefix = "git-"; command.program().starts_with(k_prefix)) {
        invocation.words.push_back({.text = command.program().substr(k_prefix.size())});
    }
    invocation.words.append_range(command.arguments());
    invocation.apply_environment(command);
    return invocation;
}

std::vector<std::string_view> list_git_subcommands() {
    return split(k_git_subcommand_names, ' ');
}

std::string make_git_alias_pattern() {
    return concat(R"(^git (?!(?:-C \S+ |-c (?!(?i:alias|remote))\S+ |--no-pager )*(?:)",
                  join(list_git_subcommands(), "|"), ")(?: |$))");
}

std::optional<std::string_view> find_git_alias(const Git& git, std::string_view name) {
    const std::string key = "alias." + to_lowercase(name);
    const auto alias =
        git.find_setting(key).or_else([&] { return git.find_setting(key + ".command"); });
    if (alias || is_one_of(git.find_setting("help.autocorrect").value_or("0"),
                           {"0", "false", "off", "no", "show", "never", "prompt"})) {
        return alias;
    }
    return find_closest_match(name, list_git_subcommands());
}

std::string normalize_stash_name(std::string_view name) {
    if (name.find_first_not_of("0123456789") == std::string_view::npos || name == "stash") {
        return concat("stash@{", name.empty() || name == "stash" ? "0" : name, '}');
    }
    return std::string(name.starts_with("refs/") ? name.substr(name.find('/') + 1) : name);
}

std::string format_unknown_word_reason(const sdk::Word& word) {
    constexpr std::size_t k_max_word_length = 60;
    return concat(truncate_text(word.text, k_max_word_length), " is not known until run time");
}

} // namespace gatehouse::kit
