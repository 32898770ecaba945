#include "analysis/programs/launchers.hpp"

#include "analysis/programs/launch_context.hpp"

#include <gatehouse/kit/paths.hpp>

namespace gatehouse::analysis {
namespace {

/// Returns the program that a tool's own container `image` passes its arguments to.
std::optional<std::string_view> find_image_entrypoint(std::string_view image) {
    static constexpr auto k_entrypoints =
        std::to_array<std::pair<std::string_view, std::string_view>>({
            {"/alpine/helm", "helm"},
            {"/amazon/aws-cli", "aws"},
            {"/aws-cli/aws-cli", "aws"},
            {"/bitnami/kubectl", "kubectl"},
            {"/digitalocean/doctl", "doctl"},
            {"/hashicorp/terraform", "terraform"},
            {"/minio/mc", "mc"},
            {"/opentofu/opentofu", "tofu"},
            {"/pulumi/pulumi", "pulumi"},
            {"/rclone/rclone", "rclone"},
            {"/restic/restic", "restic"},
        });
    const std::string name =
        kit::concat('/', image.substr(0, image.find_first_of(":@", image.rfind('/'))));
    for (const auto& [suffix, program] : k_entrypoints) {
        if (name.ends_with(suffix)) {
            return program;
        }
    }
    return std::nullopt;
}

using Trait = LauncherTrait;

class LauncherParser : public ProgramModel {
public:
    LauncherParser(shell::Interpreter& interpreter, const CommandCall& call,
                   const Launcher& launcher)
        : ProgramModel(interpreter), m_parsed{.call = &call, .launcher = &launcher} {}

    /// Returns nullopt if the call does not have the launcher's subcommand.
    std::optional<LauncherCall> parse_call() && {
        const Launcher& launcher = *m_parsed.launcher;
        const Words words = m_parsed.call->get_arguments();
        std::string_view subcommands = launcher.subcommand;
        // Most calls of a program with subcommands launch nothing, and are not parsed.
        const std::string_view last_subcommand = subcommands.substr(subcommands.rfind(' ') + 1);
        if (!subcommands.empty() && std::ranges::none_of(words, [&](const Word& word) {
                return is_listed(word.text, last_subcommand);
            })) {
            return std::nullopt;
        }
        if (subcommands.empty() && !launcher.after.empty() &&
            std::ranges::none_of(
                words, [&](const Word& word) { return is_listed(word.text, launcher.after); })) {
            return std::nullopt;
        }
        m_budget->consume((16 + words.size()) * launcher.options.size());
        parse_options(words);
        while (!subcommands.empty()) {
            const std::string_view expected = kit::take_field(subcommands, ' ');
            if (get_operands().empty() ||
                !(expected == "FILTER" || is_listed(get_operands()[0].text, expected))) {
                return std::nullopt;
            }
            if (expected == "FILTER") {
                m_parsed.arguments.options.push_back(
                    {.name = "filter", .value = get_operands()[0]});
            }
            parse_options(get_operands().subspan(1));
        }
        expand_split_string();
        parse_own_operands();
        return std::move(m_parsed);
    }

private:
    Words get_operands() const { return m_parsed.arguments.operands; }

    kit::ParsedArguments parse_words(Words words, bool permutes) const {
        return kit::parse_arguments(words,
                                    {.options = m_parsed.launcher->options,
                                     .allows_abbreviations = m_parsed.has_trait(Trait::wrapper),
                                     .stop_at_operand = !permutes});
    }

    /// Adds the options at the start of `words`, and makes the remaining words the operands.
    void parse_options(Words words, bool permutes = false) {
        const std::string_view marker = m_parsed.launcher->after;
        const auto found =
            marker.empty() ? words.end() : std::ranges::find_if(words, [&](const Word& word) {
                return is_listed(word.text, marker);
            });
        if (found != words.end()) {
            m_marked_command.assign(found + 1, words.end());
        }
        kit::ParsedArguments additional = parse_words(
            {words.begin(), found}, permutes || m_parsed.has_trait(Trait::permutes_options));
        m_parsed.arguments.options.append_range(additional.options);
        m_parsed.arguments.unrecognised.append_range(additional.unrecognised);
        m_parsed.arguments.operands = std::move(additional.operands);
    }

    /// The words of `env -S` replace the option, so they determine whether later words are options.
    void expand_split_string() {
        const auto texts = m_parsed.arguments.get_values("split-string");
        if (texts.empty()) {
            return;
        }
        const CommandCall& call = *m_parsed.call;
        const auto option_word = std::ranges::find_if(call.get_arguments(), [&](const Word& word) {
            return word.text.end() == texts.front().text.end();
        });
        m_parsed.arguments = parse_words({call.words.begin() + 1, option_word + 1}, false);
        std::vector<Word> words = m_shell->split_shell_words(call, texts.front());
        words.append_range(Words(option_word + 1, call.words.end()));
        const std::size_t split_count = m_parsed.arguments.count_option("split-string");
        parse_options(words);
        (*m_commands)[call.index].opaque |=
            m_parsed.arguments.count_option("split-string") > split_count;
    }

    void parse_own_operands() {
        std::vector<Word>& operands = m_parsed.arguments.operands;
        const bool has_command_operands =
            m_parsed.launcher->after.empty() && !m_parsed.has_trait(Trait::permutes_options);
        if (!operands.empty() && (m_parsed.launcher->operand_count > 0 || !has_command_operands)) {
            m_parsed.target = operands.front();
        }
        if (!has_command_operands) {
            parse_options(get_operands(), true);
            operands = std::move(m_marked_command);
            return;
        }
        for (std::uint32_t count = 0; count < m_parsed.launcher->operand_count && !operands.empty();
             ++count) {
            operands.erase(operands.begin());
            if (m_parsed.has_trait(Trait::late_options)) {
                parse_options(get_operands());
            }
        }
        // npm also parses its options after the script name, up to `--`.
        if (m_parsed.has_trait(Trait::only_package_scripts)) {
            parse_options(get_operands(), true);
        }
        if (const auto entrypoint = m_parsed.arguments.find_value("entrypoint");
            entrypoint && !entrypoint->text.empty()) {
            operands.insert(operands.begin(), *entrypoint);
        } else if (!entrypoint && m_parsed.target && m_parsed.has_trait(Trait::container)) {
            if (const auto program = find_image_entrypoint(m_parsed.target->text)) {
                operands.insert(operands.begin(), Word{.text = *program});
            }
        }
    }

    LauncherCall m_parsed;
    /// The words after the launcher's `after` marker.
    std::vector<Word> m_marked_command;
};

bool runs_no_command(const LauncherCall& parsed) {
    const kit::ParsedArguments& arguments = parsed.arguments;
    const Launcher& launcher = *parsed.launcher;
    const std::string_view program = arguments.operands.empty() ? "" : arguments.operands[0].text;
    return (!parsed.has_trait(Trait::only_package_scripts) &&
            std::ranges::any_of(arguments.unrecognised, is_help_option)) ||
           std::ranges::any_of(kit::split(launcher.unless, '|'),
                               [&](auto name) { return arguments.has_option(name); }) ||
           (!launcher.only.empty() && !is_listed(program, launcher.only)) ||
           is_listed(program, launcher.except) ||
           (parsed.has_trait(Trait::interpreter) && (program.empty() || program == "-")) ||
           (parsed.leaves_machine() && launcher.operand_count > 0 && !parsed.target);
}

/// Returns true if `words` start a shell that reads its script from standard input.
bool is_stdin_shell(Words words) {
    return words.empty() || words[0].is("bash -s") ||
           ((words[0].is("sh") || words[0].is("bash")) &&
            (words.size() == 1 || (words.size() == 2 && words[1].is("-s"))));
}

class LauncherRunner : public ProgramModel {
public:
    LauncherRunner(shell::Interpreter& interpreter, const LauncherCall& parsed,
                   PackageCache& packages)
        : ProgramModel(interpreter), m_parsed(&parsed), m_call(parsed.call),
          m_scripts(interpreter, packages) {}

    ExecutionOutcome run_call() {
        LaunchContext context(*m_shell, *m_parsed);
        if (context.has_opaque_options()) {
            m_shell->mark_opaque(*m_call);
        }
        const Words operands = m_parsed->arguments.operands;
        if (m_parsed->has_trait(Trait::current_shell)) {
            return m_shell->run_wrapped_command(*m_call, operands,
                                                m_call->words.front().is("time"));
        }
        if (m_call->program == "exec" && operands.empty()) {
            return {ExitStatus::success};
        }
        if (m_parsed->has_trait(Trait::wrapper)) {
            m_shell->run_child_process([&] { run_process(context); });
        } else {
            run_launched(context.make_launch(), [&] { run_process(context); });
        }
        return {};
    }

private:
    void run_process(LaunchContext& context) {
        const ScopedRestore context_guard(*m_context);
        if (m_parsed->has_trait(Trait::repeats)) {
            m_context->level = StepLevel::within_step;
            ++m_context->conditional_depth;
        }
        if (m_parsed->leaves_machine()) {
            // The launcher's redirections name this machine's files.
            m_shell->write_unknown_output(*m_call);
            *m_descriptors = m_descriptors->make_inherited();
        }
        const Words command = context.apply_to_process();
        const std::size_t inner_index = m_commands->size();
        for (const std::string_view directory : list_directories()) {
            m_shell->run_child_process([&] {
                m_state->set_directory(directory);
                run_command(command);
            });
        }
        if (inner_index < m_commands->size()) {
            (*m_commands)[inner_index].assigns |=
                command.size() < m_parsed->arguments.operands.size();
        } else if (m_parsed->has_trait(Trait::remote)) {
            // A login has no command, and its destination is still listed.
            m_shell->record_child_command(*m_call, {});
        } else {
            m_shell->write_unknown_output(*m_call);
        }
    }

    /// Returns the directories of the selected workspace packages, or else the working directory.
    std::vector<std::string_view> list_directories() {
        std::vector<Word> filters = m_parsed->arguments.get_values("filter");
        if (filters.empty() && m_parsed->arguments.has_option("recursive")) {
            filters.push_back({.text = "*"});
        }
        std::vector<std::string_view> directories;
        for (const Word& filter : filters) {
            for (const std::string& directory : m_scripts.find_matching_packages(filter.text)) {
                directories.push_back(m_arena->copy_string(directory));
            }
        }
        return directories.empty() ? std::vector{m_state->get_directory()} : directories;
    }

    void run_command(Words command) {
        // These keys end the line that `tmux send-keys` types.
        while (m_parsed->has_trait(Trait::shell_text) && !command.empty() &&
               is_listed(command.back().text, "Enter|ENTER|C-m")) {
            command = command.first(command.size() - 1);
        }
        if (const auto text = find_shell_text(command)) {
            run_in_shell(*m_call, *text);
        } else if (m_parsed->has_trait(Trait::shell_operands) ||
                   m_parsed->has_trait(Trait::script_operands)) {
            run_each_operand(command);
        } else if (!command.empty() && !run_package_script(command)) {
            run_program(command);
        }
    }

    std::optional<Word> find_shell_text(Words command) {
        const kit::ParsedArguments& arguments = m_parsed->arguments;
        // `flock file -c text` has its option after the operand.
        if (command.size() == 2 && m_parsed->has_trait(Trait::wrapper) &&
            is_listed(command[0].text, "-c|--command")) {
            return command[1];
        }
        if (const auto text = arguments.find_value("command")) {
            return text;
        }
        const bool starts_shell =
            m_parsed->has_trait(Trait::starts_shell) ||
            (m_parsed->has_trait(Trait::wrapper) &&
             (arguments.has_option("shell") || arguments.has_option("login")));
        const bool has_remote_input =
            m_parsed->has_trait(Trait::remote) && m_descriptors->streams[0] != nullptr;
        if (starts_shell && (command.empty() || (has_remote_input && is_stdin_shell(command)))) {
            return m_shell->consume_stdin(*m_call);
        }
        const bool joins =
            (m_parsed->has_trait(Trait::joins_arguments) && !arguments.has_option("exec")) ||
            arguments.has_option("shell-mode") ||
            (m_parsed->has_trait(Trait::shell_text) && command.size() == 1);
        return joins && !command.empty() ? std::optional(m_shell->join_words(command))
                                         : std::nullopt;
    }

    void run_each_operand(Words operands) {
        m_shell->write_unknown_output(*m_call);
        for (const Word& operand : operands) {
            std::string_view name = operand.text;
            if (m_parsed->has_trait(Trait::script_operands) ||
                is_listed(kit::take_field(name, ':'), "npm|pnpm|yarn|bun")) {
                m_scripts.run_matching_scripts(*m_call, kit::take_field(name, ' '));
            } else {
                run_in_shell(*m_call, operand);
            }
        }
    }

    /// Returns false if `command` names a program instead.
    bool run_package_script(Words command) {
        const bool requires_script = m_parsed->has_trait(Trait::only_package_scripts);
        return ((requires_script || m_parsed->has_trait(Trait::package_scripts)) &&
                m_scripts.run_script(*m_call, command[0].text, command.subspan(1))) ||
               requires_script;
    }

    void run_program(Words command) {
        // The operand is a file or module in another language, so it is listed and not evaluated.
        if (m_parsed->has_trait(Trait::interpreter)) {
            m_shell->invalidate_argument_files(*m_call);
            m_shell->write_unknown_output(*m_call);
            m_descriptors->redirects = {};
            m_shell->record_child_command(*m_call, command);
            return;
        }
        std::vector words(std::from_range, command);
        if (m_parsed->has_trait(Trait::versioned) && words[0].known) {
            words[0].text = words[0].text.substr(0, words[0].text.find('@', 1));
        }
        m_shell->run_wrapped_command(*m_call, words, false);
    }

    const LauncherCall* m_parsed;
    const CommandCall* m_call;
    PackageScriptRunner m_scripts;
};

} // namespace

std::optional<ExecutionOutcome> run_launcher(shell::Interpreter& interpreter,
                                             const CommandCall& call,
                                             std::span<const Launcher> launchers,
                                             PackageCache& packages) {
    for (const Launcher& launcher : launchers) {
        if (const auto parsed = LauncherParser(interpreter, call, launcher).parse_call()) {
            if (runs_no_command(*parsed)) {
                return std::nullopt;
            }
            return LauncherRunner(interpreter, *parsed, packages).run_call();
        }
    }
    return std::nullopt;
}

} // namespace gatehouse::analysis
