#include "analysis/programs/unknown_programs.hpp"

#include <gatehouse/kit/paths.hpp>

#include <climits>

namespace gatehouse::analysis {
namespace {

/// A launcher has few operands of its own before the command.
constexpr std::size_t k_max_candidate_count = 8;
constexpr std::size_t k_max_candidate_word_count = 64;
constexpr std::size_t k_max_inference_depth = 8;

bool is_option_word(const Word& word) {
    return word.known_prefix().starts_with('-');
}

class CommandInferrer : public ProgramModel {
public:
    CommandInferrer(shell::Interpreter& interpreter, const ResolverOptions& options)
        : ProgramModel(interpreter), m_options(&options) {}

    void run_operands(const CommandCall& call) {
        const Words command = count_inferred_ancestors(call) < k_max_inference_depth
                                  ? find_command(call.get_arguments())
                                  : Words();
        if (command.empty()) {
            return;
        }
        gh_launch launch = get_current_launch();
        launch.flags |= GH_LAUNCH_INFERRED;
        TextStream* const input = m_descriptors->streams[0];
        run_embedded(call, launch, [&] {
            m_descriptors->streams[0] = input;
            m_shell->run_wrapped_command(call, command, false);
        });
    }

private:
    std::size_t count_inferred_ancestors(const CommandCall& call) const {
        std::size_t count = 0;
        for (sdk::Index index = call.index; index && (*m_commands)[*index].launch.is_inferred();
             index = (*m_commands)[*index].parent) {
            ++count;
        }
        return count;
    }

    Words find_command(Words arguments) {
        const auto separator = std::ranges::find(arguments, "--", &Word::text);
        const auto operand_count = static_cast<std::size_t>(separator - arguments.begin());
        std::vector<Words> candidates;
        for (std::size_t index = 0;
             index < operand_count && candidates.size() <= k_max_candidate_count; ++index) {
            if (is_program_name(arguments[index])) {
                candidates.push_back(arguments.subspan(index));
            }
        }
        std::vector<std::uint32_t> patterns;
        for (std::size_t index = 0; index < std::min(candidates.size(), k_max_candidate_count);
             ++index) {
            const Words candidate = candidates[index];
            const auto matched = index == 0 ? find_patterns(candidate) : std::move(patterns);
            patterns = index + 1 < candidates.size() ? find_patterns(candidates[index + 1])
                                                     : std::vector<std::uint32_t>();
            // A pattern that also matches the next candidate does not match at this word.
            const bool is_watched = std::ranges::any_of(matched, [&](std::uint32_t pattern) {
                return !std::ranges::contains(patterns, pattern);
            });
            if ((is_watched || is_launching_program(candidate)) && !may_be_subcommand(candidate)) {
                return candidate;
            }
        }
        const Words remainder = arguments.subspan(std::min(operand_count + 1, arguments.size()));
        return !remainder.empty() && is_program_name(remainder.front()) ? remainder : Words();
    }

    static bool is_program_name(const Word& word) {
        return word.known && !word.globbed && !word.text.empty() && !is_option_word(word) &&
               word.text.size() < PATH_MAX &&
               word.text.find_first_of(" \t\n=") == std::string_view::npos;
    }

    bool is_launching_program(Words command) const {
        const std::string_view program = kit::get_base_name(command.front().text);
        return command.size() > 1 && (shell::is_shell(program) || program == "xargs" ||
                                      !m_options->launchers.find_launchers(program).empty());
    }

    /// `tool rm name` is a subcommand of `tool`. With a short option, as in `tool rm -rf name`, it
    /// is taken for the program. `tool install` never is.
    bool may_be_subcommand(Words command) const {
        const auto is_short_option = [](const Word& word) {
            return is_option_word(word) && !word.text.starts_with("--");
        };
        return command.front().is("install") ||
               (m_options->launchers.is_common_subcommand(command.front().text) &&
                std::ranges::none_of(command, is_short_option));
    }

    std::vector<std::uint32_t> find_patterns(Words command) {
        if (!m_options->find_guard_patterns) {
            return {};
        }
        const std::string line = shell::format_command_line(
            {.words = {std::from_range, command | std::views::take(k_max_candidate_word_count)}});
        m_budget->consume(line.size());
        return m_options->find_guard_patterns(line);
    }

    const ResolverOptions* m_options;
};

} // namespace

void run_inferred_command(shell::Interpreter& interpreter, const CommandCall& call,
                          const ResolverOptions& options) {
    CommandInferrer(interpreter, options).run_operands(call);
}

} // namespace gatehouse::analysis
