#include "analysis/programs/git_commands.hpp"

#include <gatehouse/kit/git_invocation.hpp>
#include <gatehouse/kit/paths.hpp>

namespace gatehouse::analysis {
namespace {

/// Bounds aliases that call themselves.
constexpr std::size_t k_max_git_depth = 16;

/// Quotes `text` as git does in GIT_CONFIG_PARAMETERS.
std::string quote_config_parameter(std::string_view text) {
    std::string quoted = "'";
    for (const char c : text) {
        quoted += c == '\'' ? R"('\'')" : std::string_view(&c, 1);
    }
    return quoted + '\'';
}

class GitCommandRunner : public ProgramModel {
public:
    GitCommandRunner(shell::Interpreter& interpreter, const CommandCall& call,
                     GitConfigCache& cache)
        : ProgramModel(interpreter), m_call(&call), m_cache(&cache),
          m_invocation(kit::make_git_invocation((*m_commands)[call.index])) {}

    void run_subcommand() {
        const auto shell_alias = m_invocation.expand_aliases(
            (*m_commands)[m_call->index], *m_arena, [&](std::string_view name) {
                const kit::Git* git = open_repository(get_config_location());
                return git == nullptr ? std::nullopt : kit::find_git_alias(*git, name);
            });
        Words words = m_invocation.words;
        if (shell_alias) {
            run_in_work_tree({.text = *shell_alias}, words);
            return;
        }
        const Word subcommand = shell::take_word(words);
        if (subcommand.is("config")) {
            record_alias(words);
        } else if (subcommand.is("rebase")) {
            for (const Word& text :
                 kit::parse_arguments(words,
                                      {.options = "x|exec= s|strategy= X|strategy-option= onto=",
                                       .allows_abbreviations = true})
                     .get_values("exec")) {
                run_in_work_tree(text, {});
            }
        } else if (subcommand.is("bisect") && words.size() > 1 && words[0].is("run")) {
            run_in_work_tree({}, words.subspan(1));
        } else if (subcommand.is("submodule")) {
            run_submodule_command(words);
        }
    }

private:
    /// If the command's directory is unknown or missing, the script's first one supplies aliases.
    kit::GitLocation get_config_location() const {
        kit::GitLocation location = m_invocation.location;
        if (!kit::is_directory(location.directory)) {
            location.directory = m_commands->front().directory;
        }
        location.options.insert_range(location.options.begin(), m_cache->alias_options);
        return location;
    }

    /// Returns null on another machine, or if git fails, in which case the command would too.
    const kit::Git* open_repository(kit::GitLocation location) {
        if (!m_state->get_launch().is_local() || location.directory.empty()) {
            return nullptr;
        }
        const std::string key =
            kit::concat(location.directory, '\0', kit::join(location.options, "\n"), '\0',
                        kit::join(location.environment, "\n"));
        m_budget->consume(key.size());
        auto found = m_cache->repositories.find(key);
        if (found == m_cache->repositories.end()) {
            m_cache->deadline =
                m_cache->deadline.value_or(kit::make_deadline(kit::k_measurement_timeout));
            if (std::chrono::steady_clock::now() > *m_cache->deadline) {
                throw shell::LimitExceededError{kit::concat(
                    "reading the config of its git commands takes longer than the limit of ",
                    kit::k_measurement_timeout.count(), " seconds")};
            }
            found = m_cache->repositories
                        .emplace(key, kit::Git::open(std::move(location), *m_cache->deadline))
                        .first;
        }
        return found->second ? &*found->second : nullptr;
    }

    void record_alias(Words words) {
        const auto name = std::ranges::find_if(words, [](const Word& word) {
            return word.known && kit::to_lowercase(word.text).starts_with("alias.");
        });
        if (words.end() - name == 2 && name[1].known && m_state->get_launch().is_local()) {
            m_cache->alias_options.insert(m_cache->alias_options.end(),
                                          {"-c", kit::concat(name->text, '=', name[1].text)});
        }
    }

    void run_in_work_tree(const Word& text, Words arguments) {
        std::string_view directory = m_invocation.location.directory;
        if (const kit::Git* git =
                kit::is_directory(directory) ? open_repository(get_config_location()) : nullptr;
            git != nullptr && !git->get_work_tree().empty()) {
            directory = git->get_work_tree();
        }
        run_text(m_invocation.unknown_directory_reason.empty() ? directory : "", text, arguments,
                 m_invocation.location.environment);
    }

    void run_submodule_command(Words words) {
        const auto outer = kit::parse_arguments(words, {.stop_at_operand = true});
        if (outer.operands.empty() || !outer.operands[0].is("foreach")) {
            return;
        }
        const auto arguments = kit::parse_arguments(
            Words(outer.operands).subspan(1), {.options = "recursive", .stop_at_operand = true});
        if (arguments.operands.empty()) {
            return;
        }
        const bool is_known = m_invocation.unknown_directory_reason.empty() &&
                              !m_invocation.location.directory.empty();
        if (!is_known || !run_in_submodules(m_invocation.location, arguments)) {
            run_text("", arguments.operands[0], Words(arguments.operands).subspan(1), {});
        }
    }

    /// Returns false if the submodules at `location` cannot be listed.
    bool run_in_submodules(kit::GitLocation location, const kit::ParsedArguments& arguments) {
        const auto depth_guard = m_budget->enter_nesting_level();
        const kit::Git* git = open_repository(std::move(location));
        if (git == nullptr) {
            return false;
        }
        if (git->get_work_tree().empty()) {
            return true;
        }
        const auto listing = git->run_command(
            {"ls-files", "--stage", "--full-name", "-z", "--", std::string(kit::k_root_pathspec)});
        if (!listing) {
            return false;
        }
        bool is_complete = true;
        for (std::string_view entry : kit::split(*listing, '\0')) {
            const bool is_submodule = kit::take_field(entry, ' ') == "160000";
            const std::string_view commit = kit::take_field(entry, ' ');
            kit::take_field(entry, '\t');
            const std::string directory =
                is_submodule ? kit::concat(git->get_work_tree(), '/', entry) : "";
            if (!is_submodule || !kit::get_link_status(directory + "/.git")) {
                continue;
            }
            std::vector<std::string> variables{kit::concat("sha1=", commit),
                                               "toplevel=" + git->get_work_tree()};
            for (const std::string_view name : {"name=", "sm_path=", "path=", "displaypath="}) {
                variables.push_back(kit::concat(name, entry));
            }
            m_shell->run_child_process([&] {
                for (const std::string_view name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) {
                    m_state->unset_variable(name);
                }
                run_text(directory, arguments.operands[0], Words(arguments.operands).subspan(1),
                         variables);
            });
            if (arguments.has_option("recursive")) {
                is_complete = run_in_submodules({.directory = directory}, arguments) && is_complete;
            }
        }
        return is_complete;
    }

    /// Converts a word of the recorded command back to the interpreter's form.
    Word restore_word(const Word& word) {
        if (word.known) {
            return make_word(word.text);
        }
        const Word marker = m_placeholders->make_placeholder(
            {.source_text = word.text.substr(word.known_size), .producer = word.producer});
        return make_word(kit::concat(word.known_prefix(), marker.text));
    }

    /// Runs `text "$@"` in a shell, as git does. `variables` are `NAME=value` assignments.
    void run_text(std::string_view directory, const Word& text, Words arguments,
                  std::span<const std::string> variables) {
        if (m_cache->depth == k_max_git_depth) {
            throw shell::LimitExceededError{
                kit::concat("its git aliases are nested deeper than the limit of ", k_max_git_depth,
                            " levels")};
        }
        const ScopedRestore depth_guard(m_cache->depth, m_cache->depth + 1);
        std::vector<Word> parameters{{.text = "sh"}};
        for (const Word& argument : arguments) {
            parameters.push_back(restore_word(argument));
        }
        run_embedded(*m_call, get_current_launch(), [&] {
            m_state->set_directory(m_arena->copy_string(directory));
            for (const std::string& assignment : variables) {
                std::string_view value = m_arena->copy_string(assignment);
                const std::string_view name = kit::take_field(value, '=');
                export_variable(name, {.text = value});
            }
            export_config_options();
            m_shell->run_shell_text(
                *m_call, make_word(kit::concat(text.text, arguments.empty() ? "" : R"( "$@")")),
                parameters);
        });
    }

    void export_config_options() {
        std::string parameters(m_state->get_text("GIT_CONFIG_PARAMETERS").value_or(""));
        for (const std::string& option : m_invocation.location.options) {
            if (option != "-c") {
                parameters +=
                    kit::concat(parameters.empty() ? "" : " ", quote_config_parameter(option));
            }
        }
        if (!parameters.empty()) {
            m_budget->consume(parameters.size());
            export_variable("GIT_CONFIG_PARAMETERS", make_word(parameters));
        }
    }

    const CommandCall* m_call;
    GitConfigCache* m_cache;
    kit::GitInvocation m_invocation;
};

/// Returns false for a subcommand that runs no command, without parsing git's options in full.
bool may_run_commands(Words words) {
    while (words.size() > 2 && (words[0].is("-C") || words[0].is("-c"))) {
        words = words.subspan(2);
    }
    static const std::vector<std::string_view> builtin_names = kit::list_git_subcommands();
    return !words.empty() &&
           (kit::is_one_of(words[0].text, {"config", "rebase", "bisect", "submodule"}) ||
            !std::ranges::contains(builtin_names, words[0].text));
}

} // namespace

void run_git_commands(shell::Interpreter& interpreter, const CommandCall& call,
                      GitConfigCache& cache) {
    if (may_run_commands(call.get_arguments())) {
        GitCommandRunner(interpreter, call, cache).run_subcommand();
    }
}

} // namespace gatehouse::analysis
