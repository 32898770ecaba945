// Programs whose output can be predicted from their arguments and input.
#include "analysis/programs/getopt.hpp"
#include "analysis/programs/program_model.hpp"
#include "shell/syntax/printing.hpp"

#include <gatehouse/kit/paths.hpp>

#include <climits>

namespace gatehouse::analysis {
namespace {

using RedirectKind = sdk::Redirect::Kind;

std::string_view trim_trailing_slashes(std::string_view path) {
    return path.substr(0, std::max(path.find_last_not_of('/') + 1, 1UZ));
}

class StreamPredictor : public ProgramModel {
public:
    using ProgramModel::ProgramModel;

    ExecutionOutcome run_cat(const CommandCall& call);
    ExecutionOutcome run_tee(const CommandCall& call);
    ExecutionOutcome run_dd(const CommandCall& call);
    ExecutionOutcome run_copy_command(const CommandCall& call);
    ExecutionOutcome run_tr(const CommandCall& call);
    ExecutionOutcome run_seq(const CommandCall& call);
    ExecutionOutcome run_getopt(const CommandCall& call);
    ExecutionOutcome run_realpath(const CommandCall& call);
    ExecutionOutcome run_git(const CommandCall& call);
    ExecutionOutcome run_mktemp(const CommandCall& call);
    ExecutionOutcome run_dirname_or_basename(const CommandCall& call);
    ExecutionOutcome run_succeeding_command(const CommandCall& call);
    ExecutionOutcome run_reading_command(const CommandCall& call);
};

ExecutionOutcome StreamPredictor::run_cat(const CommandCall& call) {
    static constexpr Word k_input{.text = "-"};
    if (m_descriptors->streams[1] == nullptr) {
        return {};
    }
    for (const Word& file : call.words.size() == 1 ? Words(&k_input, 1) : call.get_arguments()) {
        if (TextStream* source =
                file.is("-") ? m_descriptors->streams[0] : m_shell->open_input_file(file)) {
            m_shell->write_stream(m_descriptors->streams[1], get_stream_text(*source), call);
        } else if (!file.is("/dev/null") && !file.is("--")) {
            m_shell->write_unknown_output(call);
        }
    }
    return {};
}

/// `tee` and `sponge`.
ExecutionOutcome StreamPredictor::run_tee(const CommandCall& call) {
    const auto parsed_arguments = kit::parse_arguments(
        call.get_arguments(),
        {.options = "a|append i|ignore-interrupts p output-error?", .allows_abbreviations = true});
    const Word text = m_descriptors->streams[0] != nullptr
                          ? get_stream_text(*m_descriptors->streams[0])
                          : m_shell->make_output_placeholder(call);
    for (const Word& file : parsed_arguments.operands) {
        m_shell->write_file(file,
                            parsed_arguments.has_option("append") ? RedirectKind::append
                                                                  : RedirectKind::write,
                            text, call);
    }
    if (call.program == "tee" || parsed_arguments.operands.empty()) {
        m_shell->write_stream(m_descriptors->streams[1], text, call);
    }
    return {};
}

ExecutionOutcome StreamPredictor::run_dd(const CommandCall& call) {
    std::optional<Word> file;
    bool copies_input = m_descriptors->streams[0] != nullptr;
    for (const Word& word : call.get_arguments()) {
        file = word.text.starts_with("of=") ? m_placeholders->make_word(word.text.substr(3)) : file;
        copies_input = copies_input && (word.text.starts_with("of=") ||
                                        word.text.starts_with("bs=") || word.is("status=none"));
    }
    if (!file || !copies_input) {
        return m_shell->write_unknown_output(call);
    }
    m_shell->write_file(*file, RedirectKind::write, get_stream_text(*m_descriptors->streams[0]),
                        call);
    return {};
}

/// `cp`, `mv` and `install` propagate tracked contents if the script wrote the source file.
ExecutionOutcome StreamPredictor::run_copy_command(const CommandCall& call) {
    m_shell->write_unknown_output(call);
    if (!m_shell->has_tracked_files() && m_descriptors->streams[0] == nullptr) {
        return {};
    }
    const auto parsed_arguments =
        kit::parse_arguments(call.get_arguments(), {.options = "a D f|force p v|verbose m|mode="});
    TextStream* const source =
        parsed_arguments.operands.size() == 2 && parsed_arguments.unrecognised.empty()
            ? m_shell->open_input_file(parsed_arguments.operands[0])
            : nullptr;
    if (source == nullptr ||
        m_placeholders->remove_output_markers(get_stream_text(*source).text).empty()) {
        m_shell->invalidate_argument_files(call);
        return {};
    }
    Word target = parsed_arguments.operands[1];
    if (target.text.ends_with('/') || kit::is_directory(m_shell->resolve_word_path(target))) {
        target = m_placeholders->make_word(m_arena->copy_string(
            kit::concat(target.text, '/', kit::get_base_name(parsed_arguments.operands[0].text))));
    }
    m_shell->write_file(target, RedirectKind::write, get_stream_text(*source), call);
    return {};
}

/// Supports only single-character sets, as in `tr , '\n'`.
ExecutionOutcome StreamPredictor::run_tr(const CommandCall& call) {
    const auto text = m_descriptors->streams[1] != nullptr && call.words.size() == 3
                          ? m_shell->peek_stdin()
                          : std::nullopt;
    if (!text || !text->known) {
        return m_shell->write_unknown_output(call);
    }
    const std::string from =
        shell::decode_escapes(call.words[1].text, shell::EscapeDialect::format).text;
    const std::string to =
        shell::decode_escapes(call.words[2].text, shell::EscapeDialect::format).text;
    if (from.size() != 1 || to.size() != 1) {
        return m_shell->write_unknown_output(call);
    }
    std::string output(text->text);
    std::ranges::replace(output, from.front(), to.front());
    m_shell->write_stdout(call, output);
    return {ExitStatus::success};
}

ExecutionOutcome StreamPredictor::run_seq(const CommandCall& call) {
    constexpr long k_max_sequence_value = 1000;
    constexpr std::size_t k_number_cost = 512;
    const Words bounds = call.get_arguments();
    if (m_descriptors->streams[1] == nullptr || bounds.empty() || bounds.size() > 2) {
        return m_shell->write_unknown_output(call);
    }
    const long first = bounds.size() == 2 ? shell::parse_integer(bounds[0].text).value_or(-1) : 1;
    const long last = shell::parse_integer(bounds.back().text).value_or(-1);
    if (first < 0 || last < first || last > k_max_sequence_value ||
        !m_budget->try_consume(static_cast<std::size_t>(last - first) * k_number_cost)) {
        return m_shell->write_unknown_output(call);
    }
    std::string lines;
    for (long number = first; number <= last; ++number) {
        lines += kit::concat(number, '\n');
    }
    m_shell->write_stdout(call, lines);
    return {ExitStatus::success};
}

ExecutionOutcome StreamPredictor::run_getopt(const CommandCall& call) {
    const auto output = predict_getopt_output(call.get_arguments());
    if (!output) {
        return m_shell->write_unknown_output(call);
    }
    m_shell->write_stdout(call, *output);
    return {ExitStatus::success};
}

/// `realpath` and `readlink -f`.
ExecutionOutcome StreamPredictor::run_realpath(const CommandCall& call) {
    const auto parsed_arguments = kit::parse_arguments(call.get_arguments(), {.options = "e|f|m"});
    const bool is_plain =
        m_descriptors->streams[1] != nullptr && m_state->get_launch().is_local() &&
        parsed_arguments.unrecognised.empty() && parsed_arguments.operands.size() == 1 &&
        (call.program == "realpath" || parsed_arguments.has_option("m"));
    if (!is_plain || m_shell->resolve_word_path(parsed_arguments.operands[0]).empty() ||
        parsed_arguments.operands[0].text.size() > PATH_MAX) {
        return m_shell->write_unknown_output(call);
    }
    // Symlinks are resolved before `..`, so the path is not normalized first.
    const std::string_view source_text = parsed_arguments.operands[0].text;
    const std::string path =
        kit::concat(source_text.starts_with('/') ? "" : m_state->get_directory(), '/', source_text);
    m_budget->consume(path.size() * WorkBudget::k_path_byte_cost);
    m_shell->write_stdout(call, kit::resolve_path(path) + '\n');
    return {ExitStatus::success};
}

/// Predicts `git rev-parse --show-toplevel`, which scripts use to find the repository root.
ExecutionOutcome StreamPredictor::run_git(const CommandCall& call) {
    const auto is_set = [&](std::string_view name) {
        return m_state->lookup_binding({.text = name}).write_time != 0;
    };
    if (m_descriptors->streams[1] != nullptr && m_state->get_launch().is_local() &&
        call.words.size() == 3 && call.words[1].is("rev-parse") &&
        call.words[2].is("--show-toplevel") && !is_set("GIT_DIR") && !is_set("GIT_WORK_TREE") &&
        kit::is_directory(m_state->get_directory())) {
        m_budget->consume(m_state->get_directory().size() * WorkBudget::k_path_byte_cost);
        if (const auto repository_root = kit::find_ancestor_containing(
                kit::resolve_path(m_state->get_directory()), ".git")) {
            m_shell->write_stdout(call, *repository_root + '\n');
            return {ExitStatus::success};
        }
    }
    return m_shell->write_unknown_output(call);
}

ExecutionOutcome StreamPredictor::run_mktemp(const CommandCall& call) {
    const auto parsed_arguments = kit::parse_arguments(
        call.get_arguments(), {.options = "d|directory u|dry-run q|quiet suffix= p= tmpdir? t",
                               .allows_abbreviations = true});
    const Word pattern = parsed_arguments.operands.empty() ? Word{.text = "tmp."}
                                                           : parsed_arguments.operands.front();
    auto directory = parsed_arguments.find_value("p").or_else(
        [&] { return parsed_arguments.find_value("tmpdir"); });
    if (!directory && (parsed_arguments.operands.empty() || parsed_arguments.has_option("t") ||
                       parsed_arguments.has_option("tmpdir"))) {
        directory = Word{.text = m_state->get_text("TMPDIR").value_or("/tmp")};
    }
    std::string stem = kit::concat(directory ? kit::concat(directory->text, "/") : "",
                                   pattern.text.substr(0, pattern.text.rfind("XXX")));
    stem.erase(stem.find_last_not_of('X') + 1);
    // The file name is unique even if its directory is unknown.
    if (!m_placeholders->make_word(stem).known) {
        stem = "/tmp/tmp.";
    }
    m_shell->write_stdout(
        call, kit::concat(stem, shell::k_temporary_name, m_shell->generate_unique_number(), "\n"));
    return {ExitStatus::success};
}

/// `dirname` and `basename`.
ExecutionOutcome StreamPredictor::run_dirname_or_basename(const CommandCall& call) {
    const auto parsed_arguments = kit::parse_arguments(call.get_arguments(), {});
    const bool is_base = call.program == "basename";
    if (!parsed_arguments.unrecognised.empty() || parsed_arguments.operands.empty() ||
        parsed_arguments.operands.size() > (is_base ? 2U : 1U) ||
        !std::ranges::all_of(parsed_arguments.operands, &Word::known)) {
        return m_shell->write_unknown_output(call);
    }
    const std::string_view path = trim_trailing_slashes(parsed_arguments.operands[0].text);
    std::string_view part = is_base ? kit::get_base_name(path) : kit::get_parent_path(path);
    if (const std::string_view suffix = parsed_arguments.operands.back().text;
        parsed_arguments.operands.size() == 2 && part != suffix && part.ends_with(suffix)) {
        part.remove_suffix(suffix.size());
    }
    const std::string_view fallback = is_base ? path : ".";
    m_shell->write_stdout(call,
                          kit::concat(part.empty() ? fallback : trim_trailing_slashes(part), "\n"));
    return {ExitStatus::success};
}

/// Handles programs that print nothing and rarely fail, so `mkdir x && cd x` is assumed to succeed.
ExecutionOutcome StreamPredictor::run_succeeding_command(const CommandCall& call) {
    if (std::ranges::any_of(call.get_arguments(), [](const Word& word) {
            return word.text.starts_with('-') && word.text.contains('v');
        })) {
        m_shell->write_unknown_output(call);
    }
    return {ExitStatus::success};
}

/// Handles programs that leave the contents of their file operands unchanged.
ExecutionOutcome StreamPredictor::run_reading_command(const CommandCall& call) {
    return m_shell->write_unknown_output(call);
}

} // namespace

std::optional<ExecutionOutcome> predict_program_output(shell::Interpreter& interpreter,
                                                       const CommandCall& call) {
    static constexpr auto k_methods = std::to_array<ProgramMethod<StreamPredictor>>({
        {"cat", &StreamPredictor::run_cat},
        {"tee", &StreamPredictor::run_tee},
        {"sponge", &StreamPredictor::run_tee},
        {"dd", &StreamPredictor::run_dd},
        {"cp", &StreamPredictor::run_copy_command},
        {"mv", &StreamPredictor::run_copy_command},
        {"install", &StreamPredictor::run_copy_command},
        {"tr", &StreamPredictor::run_tr},
        {"seq", &StreamPredictor::run_seq},
        {"getopt", &StreamPredictor::run_getopt},
        {"realpath", &StreamPredictor::run_realpath},
        {"readlink", &StreamPredictor::run_realpath},
        {"git", &StreamPredictor::run_git},
        {"mktemp", &StreamPredictor::run_mktemp},
        {"dirname", &StreamPredictor::run_dirname_or_basename},
        {"basename", &StreamPredictor::run_dirname_or_basename},
        {"mkdir", &StreamPredictor::run_succeeding_command},
        {"rm", &StreamPredictor::run_succeeding_command},
        {"chmod", &StreamPredictor::run_reading_command},
        {"ls", &StreamPredictor::run_reading_command},
        {"wc", &StreamPredictor::run_reading_command},
        {"head", &StreamPredictor::run_reading_command},
        {"tail", &StreamPredictor::run_reading_command},
    });
    return run_program_method<StreamPredictor>(k_methods, interpreter, call);
}

} // namespace gatehouse::analysis
