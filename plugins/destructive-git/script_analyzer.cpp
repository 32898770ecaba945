#include "script_analyzer.hpp"

#include "commands.hpp"
#include "exit_worktree.hpp"
#include "repository_pool.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/sdk/code.hpp>
#include <gatehouse/sdk/effects.hpp>

#include <algorithm>
#include <list>

namespace gatehouse::git {
namespace {

constexpr RiskRule k_unknown_command_rule{
    .rule = "unknown",
    .reason = "may discard work, and could not be checked.",
    .lesson = "What cannot be read or measured beforehand could be any git command.",
    .alternative = "Run the git commands one at a time, spelled out."};

constexpr RiskRule k_protected_branch_rule{
    .rule = k_protected_branch_rule_name,
    .reason = "changes a branch that is listed in protectedBranches.",
    .lesson = "Others pull a protected branch, and a push to it may start a deployment.",
    .alternative = "Push to another branch and open a pull request."};

bool has_help_option(const kit::ParsedArguments& arguments) {
    return std::ranges::any_of(arguments.unrecognised, [](const sdk::Word& word) {
        return word.is("-h") || word.is("--help");
    });
}

/// Returns true if git itself causes `effect`, rather than another program or a redirection.
bool is_git_effect(const sdk::FileEffect& effect, const sdk::Script& script) {
    const sdk::Command& command = script.commands[effect.command_index];
    return kit::is_git_command(command) &&
           !std::ranges::contains(command.redirects, effect.path, &sdk::Redirect::path);
}

struct PendingHold {
    std::uint32_t command_index;
    const RiskRule* risk_rule;
    std::string title;
    WorkLoss loss;
};

/// In a script file, a local loss counts only if it is certain and measured.
bool is_unmeasured_script_loss(const PendingHold& hold, const sdk::Script& script) {
    return !script.commands[hold.command_index].launch.get_script_file().empty() &&
           hold.loss.remote.empty() && !hold.title.contains("push") &&
           (hold.loss.is_worst_case ||
            std::ranges::all_of(hold.loss.items, &WorkLoss::LostItem::is_recoverable));
}

class ScriptAnalyzer final : public ScriptContext {
public:
    ScriptAnalyzer(sdk::Call& call, const GitSettings& settings)
        : m_call(&call), m_settings(&settings) {}

    void evaluate_call() {
        const bool is_shell = m_call->event() == sdk::Event::before_shell;
        if (is_shell) {
            analyze_script(m_call->script());
        } else {
            evaluate_exit_worktree();
        }
        for (PendingHold& hold : m_holds) {
            if (is_shell && is_unmeasured_script_loss(hold, m_call->script())) {
                continue;
            }
            sdk::Finding finding =
                make_hold_finding(*hold.risk_rule, std::move(hold.title), std::move(hold.loss));
            finding.command = is_shell ? sdk::Index(hold.command_index) : std::nullopt;
            m_call->report(finding);
        }
    }

    kit::GitLocation get_location(const GitInvocation& invocation) const override {
        kit::GitLocation location = invocation.location;
        location.options.insert_range(location.options.begin(), m_history.get_config_options());
        return location;
    }

    Repository& open_repository(const GitInvocation& invocation) override {
        const std::string& directory = invocation.location.directory;
        if (!invocation.unknown_directory_reason.empty() || directory.empty()) {
            throw MeasurementError{invocation.unknown_directory_reason.empty()
                                       ? "its directory is not known until run time"
                                       : invocation.unknown_directory_reason};
        }
        if (!kit::is_directory(directory)) {
            throw MeasurementError{kit::concat("there is no directory ", directory, " yet"), true};
        }
        Repository& repo = open_with_config(invocation);
        if (!repo.get_git().is_in_repository()) {
            throw MeasurementError{kit::concat(directory, " is not in a git repository"), true};
        }
        if (m_display_root.empty()) {
            m_display_root = repo.get_root();
        }
        return repo;
    }

    Repository& open_other_repository(const std::string& directory) override {
        return m_repositories.open_other_repository(directory);
    }

    std::span<const PriorCommand> get_prior_commands() override {
        return m_history.get_prior_commands(m_frames);
    }

    StringList predict_written_paths() override {
        const std::uint32_t command_index = m_frames.front().command_index;
        if (command_index > m_predicted_count) {
            // Doubling keeps the total work linear in the number of commands.
            predict_writes(std::max(command_index, 2 * m_predicted_count));
        }
        StringList paths;
        for (const sdk::FileEffect& effect : m_writes) {
            if (effect.command_index < command_index) {
                paths.push_back(effect.path);
            }
        }
        return paths;
    }

    std::optional<std::string> predict_input() override {
        const sdk::Command& command = m_frames.back().get_command();
        if (command.input && command.input->known) {
            return std::string(command.input->text);
        }
        for (const sdk::Redirect& redirect : command.redirects | std::views::reverse) {
            if (redirect.kind == sdk::Redirect::Kind::read) {
                auto text = kit::read_file(redirect.path);
                return text && predict_written_paths().empty() ? std::optional(std::move(*text))
                                                               : std::nullopt;
            }
        }
        const auto lines = predict_word({.known = false, .producer = command.piped_from});
        return lines.transform([](const StringList& found) { return kit::join(found, "\n"); });
    }

    const sdk::Command* find_input_producer() const override {
        const ScriptFrame& frame = m_frames.back();
        sdk::Index command_index = frame.get_command().piped_from;
        if (!command_index && frame.command_index > 0 &&
            frame.get_command().source.contains("<(")) {
            command_index = frame.command_index - 1;
        }
        return command_index ? &frame.script->commands[*command_index] : nullptr;
    }

    const sdk::Call& get_call() const override { return *m_call; }

    std::string_view get_display_root() const override {
        return m_display_root.empty() ? m_call->project() : m_display_root;
    }

private:
    void predict_writes(std::uint32_t command_count) {
        m_predicted_count = command_count;
        m_writes = sdk::predict_effects(*m_call, m_call->script(), command_count).items;
        std::erase_if(m_writes, [&](const sdk::FileEffect& effect) {
            const bool is_ignore_file =
                kit::is_one_of(kit::get_base_name(effect.path), {".gitignore", "exclude"});
            // The history already covers git's own writes, except for the destination of `git mv`.
            const bool is_in_history =
                is_git_effect(effect, m_call->script()) && effect.source.empty();
            return effect.path.empty() || effect.kind == sdk::FileEffect::Kind::create ||
                   (!is_ignore_file && (!effect.writes_content() || is_in_history));
        });
    }

    void evaluate_exit_worktree() try {
        if (const auto script = translate_exit_worktree(*m_call, store_string({}), m_deadline)) {
            analyze_script(*script);
        }
    } catch (const MeasurementError& error) {
        add_unknown_command_hold(error.cause);
    }

    std::string& store_string(std::string text) {
        return m_string_storage.emplace_back(std::move(text));
    }
    bool is_past_deadline() const { return std::chrono::steady_clock::now() > m_deadline; }

    /// Also succeeds outside a repository, where only the user's config is available.
    Repository& open_with_config(const GitInvocation& invocation) {
        return m_repositories.open_location(get_location(invocation));
    }

    void analyze_script(const sdk::Script& script) {
        m_frames.push_back({.script = &script, .id = m_next_frame_id++});
        for (std::uint32_t index = 0; index < script.commands.size(); ++index) {
            m_frames.back().command_index = index;
            const sdk::Command& command = script.commands[index];
            if (is_past_deadline() && kit::is_git_command(command)) {
                add_unknown_command_hold("time ran out before the whole line was measured");
                break;
            }
            if (kit::is_git_command(command) ||
                (command.program() == "patch" && find_input_producer() != nullptr)) {
                evaluate_git_command(command);
            }
        }
        m_frames.pop_back();
    }

    /// Returns the values of the unknown `word` if the command that produces it has predictable
    /// output.
    std::optional<StringList> predict_word(const sdk::Word& word,
                                           std::optional<std::uint32_t> command_index = {}) {
        const ScriptFrame& frame = m_frames.back();
        auto items = sdk::predict_word(*m_call, *frame.script,
                                       command_index.value_or(frame.command_index), word);
        const bool may_change = items && (!m_history.empty() || !predict_written_paths().empty());
        if (may_change) {
            m_prediction_uncertainty = kit::format_unknown_word_reason(word);
        }
        return may_change && items->empty() ? std::nullopt : items;
    }

    /// Predicts the working directory after commands such as `cd "$(git rev-parse
    /// --show-toplevel)"`.
    std::string predict_directory() {
        ScriptFrame& frame = m_frames.back();
        for (std::uint32_t& index = frame.scanned_count; index < frame.command_index; ++index) {
            const sdk::Command& command = frame.script->commands[index];
            if (kit::is_one_of(command.program(), {"cd", "pushd", "popd"})) {
                const auto directories = command.words.size() == 2 && !command.words[1].known
                                             ? predict_word(command.words[1], index)
                                             : std::nullopt;
                const bool is_single_absolute_path = directories && directories->size() == 1 &&
                                                     directories->front().starts_with('/');
                frame.predicted_directory = is_single_absolute_path ? directories->front() : "";
            }
        }
        m_prediction_uncertainty.clear();
        return frame.get_command().parent ? "" : frame.predicted_directory;
    }

    void evaluate_git_command(const sdk::Command& command) {
        GitInvocation invocation;
        m_prediction_uncertainty.clear();
        invocation.location.directory =
            command.directory.empty() ? predict_directory() : command.directory;
        invocation.words.clear();
        if (command.program() == "patch") {
            invocation.words.push_back({.text = "apply"});
        } else if (command.program().starts_with("git-")) {
            invocation.words.push_back({.text = command.program().substr(4)});
        }
        for (const sdk::Word& word : command.arguments()) {
            const auto items = word.known ? std::nullopt : predict_word(word);
            if (!items) {
                invocation.words.push_back(word);
            }
            for (const std::string& item : items.value_or(StringList{})) {
                invocation.words.push_back({.text = store_string(item)});
            }
        }
        invocation.apply_environment(command);
        try {
            resolve_subcommand(command, invocation);
        } catch (const MeasurementError& error) {
            if (is_past_deadline()) {
                add_unknown_command_hold(error.cause);
            }
        }
    }

    /// Expands the aliases in `invocation` until it names a subcommand, and evaluates that
    /// subcommand.
    void resolve_subcommand(const sdk::Command& command, GitInvocation& invocation) {

        const auto shell_alias =
            invocation.expand_aliases(command, m_arena, [&](std::string_view name) {
                return kit::find_git_alias(open_for_aliases(invocation), name);
            });
        std::vector<sdk::Word>& words = invocation.words;
        // The host lists the commands of a shell alias.
        if (shell_alias) {
            return;
        }
        if (words.empty() || !words.front().known) {
            evaluate_unknown_subcommand(words);
        } else if (const auto subcommand = take_subcommand(words)) {
            evaluate_subcommand(*subcommand, command, invocation);
        }
    }

    /// Holds the command only if `words` contains a destructive option.
    void evaluate_unknown_subcommand(WordSpan words) {
        const auto is_force_option = [](const sdk::Word& word) {
            return kit::is_one_of(word.text, {"--hard", "--force", "-f", "-fd", "-fdx", "-D"});
        };
        if (std::ranges::any_of(words, is_force_option)) {
            add_unknown_command_hold(kit::format_unknown_word_reason(words.front()));
        }
    }

    /// If the directory of `invocation` is unknown or missing, opens the call's directory.
    const kit::Git& open_for_aliases(GitInvocation invocation) {
        if (!kit::is_directory(invocation.location.directory)) {
            invocation.location.directory = m_call->directory();
        }
        return open_with_config(invocation).get_git();
    }

    void evaluate_subcommand(const Subcommand& subcommand, const sdk::Command& command,
                             const GitInvocation& invocation) {
        GitCommandContext context(
            *this, command, invocation,
            kit::parse_arguments(invocation.words, {.options = subcommand.options,
                                                    .allows_abbreviations = true,
                                                    .allows_negations = true}));
        if (has_help_option(context.arguments)) {
            return;
        }
        context.protected_patterns = m_settings->protected_branches;
        const ScriptFrame& frame = m_frames.back();
        context.state_change = {
            sdk::predict_git_change(*m_call, *frame.script, frame.command_index)};
        if (!command.parent ||
            m_frames.back().script->commands[*command.parent].program() != "git") {
            m_display_root.clear();
        }
        run_measurement(context, kit::concat("git ", subcommand.name), [&] {
            if (subcommand.evaluate != nullptr) {
                subcommand.evaluate(context);
            }
        });
    }

    /// Calls `measure` to populate `context`, and adds a hold if the command would lose work.
    void run_measurement(GitCommandContext& context, std::string_view name,
                         const std::function<void()>& measure) {
        const kit::GitLocation& location = context.invocation->location;
        m_history.begin_command(location);
        try {
            measure();
        } catch (const MeasurementError& error) {
            handle_measurement_error(context, error);
        }
        if (!context.protected_destinations.empty()) {
            context.set_risk_rule(k_protected_branch_rule);
            context.loss.protected_branches = std::move(context.protected_destinations);
        }
        if (is_past_deadline() && context.loss.uncertainties.empty()) {
            context.loss.mark_incomplete("measuring took too long");
        }
        if (!m_prediction_uncertainty.empty()) {
            context.loss.add_uncertainty(m_prediction_uncertainty);
            context.loss.overwritten_remote_refs.clear();
        }
        m_history.record_command(std::move(context.state_change), m_frames.back(), location);
        if (context.risk_rule != nullptr &&
            (!context.loss.is_harmless() ||
             (context.risk_rule->always_holds && !m_settings->pass_when_nothing_lost))) {
            const std::string_view separator = context.destructive_option.empty() ? "" : " ";
            add_hold(*context.risk_rule, kit::concat(name, separator, context.destructive_option),
                     std::move(context.loss));
        } else if (!m_holds.empty() && m_holds.back().risk_rule->rule == "remove-worktree") {
            // A restored work tree needs its branch, even one whose commits other refs have.
            std::erase_if(context.loss.stakes, [](const sdk::Stake& stake) {
                return stake.kind != sdk::Stake::Kind::ref;
            });
            m_holds.back().loss.stakes.append_range(context.loss.stakes);
        }
    }

    void handle_measurement_error(GitCommandContext& context, const MeasurementError& error) {
        if (is_past_deadline() && context.risk_rule == nullptr) {
            context.set_risk_rule(k_unknown_command_rule);
        }
        if (context.risk_rule != nullptr &&
            (!error.is_repository_missing || context.risk_rule->always_holds ||
             may_have_work_at_run_time(context))) {
            context.loss.mark_incomplete(error.cause);
        }
    }

    /// Returns true if prior commands may create a repository over existing files, or move one, in
    /// a directory that has no repository now.
    bool may_have_work_at_run_time(const GitCommandContext& context) {
        const std::string& directory = context.invocation->location.directory;
        if (context.find_prior_command(GH_GIT_CREATES_REPOSITORY) != nullptr) {
            return context.risk_rule->discards_edits && kit::is_directory(directory) &&
                   context.find_prior_command(GH_GIT_CREATES_COMMIT) == nullptr;
        }
        return std::ranges::any_of(predict_written_paths(), [&](const std::string& path) {
            return kit::is_in_directory(directory, path);
        });
    }

    void add_unknown_command_hold(std::string reason) {
        WorkLoss loss;
        loss.mark_incomplete(std::move(reason));
        add_hold(k_unknown_command_rule, "This git command", std::move(loss));
    }

    /// Merges holds with the same command and `title`: `submodule foreach` yields one per
    /// submodule.
    void add_hold(const RiskRule& risk_rule, std::string title, WorkLoss loss) {
        std::uint32_t command_index = m_frames.empty() ? 0 : m_frames.front().command_index;
        if (!m_frames.empty()) {
            const auto& commands = m_frames.front().script->commands;
            const sdk::Index parent = commands[command_index].parent;
            command_index =
                parent && commands[*parent].program() == "git" ? *parent : command_index;
        }
        if (!m_holds.empty() && m_holds.back().command_index == command_index &&
            m_holds.back().title == title) {
            m_holds.back().loss.merge_loss(std::move(loss));
        } else {
            m_holds.push_back({command_index, &risk_rule, std::move(title), std::move(loss)});
        }
    }

    sdk::Call* m_call;
    const GitSettings* m_settings;
    kit::Deadline m_deadline = kit::make_deadline(kit::k_measurement_timeout);
    RepositoryPool m_repositories{m_deadline};
    std::list<std::string> m_string_storage;
    kit::Arena m_arena;
    std::vector<ScriptFrame> m_frames;
    std::size_t m_next_frame_id = 0;
    std::vector<PendingHold> m_holds;
    CommandHistory m_history{*m_call};
    /// The writes of the call's first `m_predicted_count` commands.
    std::vector<sdk::FileEffect> m_writes;
    std::uint32_t m_predicted_count = 0;

    // State of the command that is being evaluated.
    std::string m_display_root;
    /// The reason that a predicted word may have a different value at run time.
    std::string m_prediction_uncertainty;
};

} // namespace

void evaluate_git_commands(sdk::Call& call, const GitSettings& settings) {
    ScriptAnalyzer(call, settings).evaluate_call();
}

} // namespace gatehouse::git
