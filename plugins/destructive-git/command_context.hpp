// The context in which one git command is evaluated.
#pragma once

#include "history.hpp"
#include "loss.hpp"

#include <gatehouse/kit/arguments.hpp>

#include <functional>

namespace gatehouse::git {

using WordSpan = std::span<const sdk::Word>;
using PatternSpan = std::span<const std::string_view>;

/// The interface through which a `GitCommandContext` queries the script that contains its command.
class ScriptContext {
public:
    ScriptContext() = default;
    ScriptContext(const ScriptContext&) = delete;
    ScriptContext& operator=(const ScriptContext&) = delete;
    virtual ~ScriptContext() = default;

    /// Returns the location of `invocation`, including the config values that prior commands set.
    virtual kit::GitLocation get_location(const GitInvocation& invocation) const = 0;
    /// Throws `MeasurementError` if the repository of `invocation` is unknown or does not exist.
    virtual Repository& open_repository(const GitInvocation& invocation) = 0;
    /// Opens the submodule or other work tree at `directory`.
    virtual Repository& open_other_repository(const std::string& directory) = 0;
    virtual std::span<const PriorCommand> get_prior_commands() = 0;
    /// Returns the paths that prior commands of any program write, and the ignore files that they
    /// remove.
    virtual StringList predict_written_paths() = 0;
    /// Returns the command's standard input, or nullopt if it cannot be predicted.
    virtual std::optional<std::string> predict_input() = 0;
    /// Returns the previous pipeline stage or the command in `<(...)`, or null if there is neither.
    virtual const sdk::Command* find_input_producer() const = 0;
    virtual const sdk::Call& get_call() const = 0;
    /// Returns the directory that displayed paths are relative to.
    virtual std::string_view get_display_root() const = 0;
};

class GitCommandContext {
public:
    GitCommandContext(ScriptContext& enclosing_script, const sdk::Command& shell_command,
                      const GitInvocation& git_invocation, kit::ParsedArguments parsed_arguments)
        : script_context(&enclosing_script), command(&shell_command), invocation(&git_invocation),
          arguments(std::move(parsed_arguments)) {}

    Repository& get_repository() const {
        return m_other_repository != nullptr ? *m_other_repository
                                             : script_context->open_repository(*invocation);
    }
    bool has_known_directory() const;
    /// Calls `measure` while `get_repository()` returns the submodule or work tree at `directory`.
    void measure_in_repository(const std::string& directory, const std::function<void()>& measure);

    /// Runs `measure`. If git fails, marks the loss incomplete and returns false, so that the
    /// remaining parts are still measured and saved.
    bool try_measure(const std::function<void()>& measure);

    /// Sets the `rule` under which the command may lose work. After this call, a measurement error
    /// causes a hold. If several rules are set, the hold uses the first one that has a loss.
    void set_risk_rule(const RiskRule& rule, std::string_view flag = {});

    /// For an unknown word, these two functions add an uncertainty and return the worst-case value.
    std::string resolve_word(const sdk::Word& word, std::string_view worst_case);
    StringList make_pathspecs(WordSpan words);
    /// Like `make_pathspecs`, but also supports `--pathspec-from-file`.
    StringList collect_pathspecs(WordSpan words);
    /// Returns the lines or NUL-terminated records on standard input. If they cannot be predicted,
    /// adds an uncertainty and returns nullopt.
    std::optional<StringList> predict_input_records(bool is_nul_terminated);
    /// Returns true if standard input is piped or redirected, and so could answer interactive
    /// prompts.
    bool has_redirected_input() const;
    bool is_submodule_recursion_enabled() const;

    /// Returns the most recent prior command that has one of the GH_GIT_* `flags`, or null.
    const PriorCommand* find_prior_command(std::uint32_t flags) const;
    const PriorCommand* find_prior_command(bool GitStateChange::* change_flag) const;
    /// Adds the uncertainty "`COMMAND` `effect_text` first" if `find_prior_command(change)` finds
    /// a command.
    void add_uncertainty_if_preceded_by(std::uint32_t change, std::string_view effect_text) {
        if (const PriorCommand* step = find_prior_command(change)) {
            add_command_uncertainty(step->source, effect_text);
        }
    }
    void add_uncertainty_if_preceded_by(bool GitStateChange::* change,
                                        std::string_view effect_text) {
        if (const PriorCommand* step = find_prior_command(change)) {
            add_command_uncertainty(step->source, effect_text);
        }
    }
    void add_command_uncertainty(std::string_view source, std::string_view effect_text);
    /// Formats the absolute `path` for display in a hold.
    std::string format_display_path(std::string_view path) const;

    ScriptContext* script_context;
    const sdk::Command* command;
    const GitInvocation* invocation;
    kit::ParsedArguments arguments;
    /// The globs in `protectedBranches`, and the matching branches that the command pushes to.
    PatternSpan protected_patterns;
    StringList protected_destinations;

    const RiskRule* risk_rule = nullptr;
    /// The option that makes the subcommand destructive. It appears in the hold's title.
    std::string_view destructive_option;
    WorkLoss loss;
    GitStateChange state_change;

private:
    Repository* m_other_repository = nullptr;
};

/// Returns the text of each of `words`. For an unknown word, this is its source text.
StringList copy_word_texts(WordSpan words);

} // namespace gatehouse::git
