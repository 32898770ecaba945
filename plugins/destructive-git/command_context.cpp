#include "command_context.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::git {
namespace {

StringList parse_records(std::string_view text, bool is_nul_terminated) {
    StringList records;
    for (const std::string_view record :
         is_nul_terminated ? kit::split(text, '\0') : kit::split_lines(text)) {
        records.push_back(is_nul_terminated ? std::string(record) : kit::unquote_git_path(record));
    }
    std::erase(records, "");
    return records;
}

} // namespace

bool GitCommandContext::has_known_directory() const {
    return invocation->unknown_directory_reason.empty() && !invocation->location.directory.empty();
}

void GitCommandContext::measure_in_repository(const std::string& directory,
                                              const std::function<void()>& measure) {
    Repository* const previous_repository =
        std::exchange(m_other_repository, &script_context->open_other_repository(directory));
    measure();
    m_other_repository = previous_repository;
}

bool GitCommandContext::try_measure(const std::function<void()>& measure) try {
    measure();
    return true;
} catch (const MeasurementError& failure) {
    loss.mark_incomplete(failure.cause);
    return false;
}

void GitCommandContext::set_risk_rule(const RiskRule& rule, std::string_view flag) {
    if (risk_rule == nullptr || (loss.is_harmless() && !risk_rule->always_holds)) {
        risk_rule = &rule;
        destructive_option = flag;
    }
}

std::string GitCommandContext::resolve_word(const sdk::Word& word, std::string_view worst_case) {
    if (word.known) {
        return std::string(word.text);
    }
    loss.add_uncertainty(kit::format_unknown_word_reason(word));
    loss.is_worst_case = true;
    return std::string(worst_case);
}

StringList GitCommandContext::make_pathspecs(WordSpan words) {
    const auto unknown = std::ranges::find(words, false, &sdk::Word::known);
    if (unknown != words.end()) {
        return {resolve_word(*unknown, k_root_pathspec)};
    }
    return sdk::abi::each(
        words, [&](const sdk::Word& word) { return invocation->make_pathspec(word.text); });
}

StringList GitCommandContext::collect_pathspecs(WordSpan words) {
    const auto file = arguments.find_value("pathspec-from-file");
    if (!file) {
        return make_pathspecs(words);
    }
    const bool is_nul_terminated = arguments.has_option("pathspec-file-nul");
    std::optional<StringList> paths;
    if (file->is("-")) {
        paths = predict_input_records(is_nul_terminated);
    } else if (const std::string path =
                   kit::make_absolute_path(get_repository().get_git().get_directory(), file->text);
               file->known && !std::ranges::contains(script_context->predict_written_paths(),
                                                     kit::resolve_path(path))) {
        if (const auto text = kit::read_file(path)) {
            paths = parse_records(*text, is_nul_terminated);
        }
    }
    if (!paths) {
        return {resolve_word({.text = "the list of paths", .known = false}, k_root_pathspec)};
    }
    return sdk::abi::each(*paths,
                          [&](const std::string& path) { return invocation->make_pathspec(path); });
}

std::optional<StringList> GitCommandContext::predict_input_records(bool is_nul_terminated) {
    const auto text = script_context->predict_input();
    if (!text) {
        resolve_word({.text = "its input", .known = false}, "");
        return std::nullopt;
    }
    return parse_records(*text, is_nul_terminated && text->contains('\0'));
}

bool GitCommandContext::has_redirected_input() const {
    return command->input || command->piped_from ||
           std::ranges::contains(command->redirects, sdk::Redirect::Kind::read,
                                 &sdk::Redirect::kind);
}

bool GitCommandContext::is_submodule_recursion_enabled() const {
    const auto flag =
        std::ranges::find_last(arguments.options, "recurse-submodules", &kit::ParsedOption::name);
    return flag.empty()
               ? get_repository().get_git().find_bool_setting("submodule.recurse").value_or(false)
               : !flag.front().negated;
}

const PriorCommand* GitCommandContext::find_prior_command(std::uint32_t flags) const {
    const auto found = std::ranges::find_last_if(
        script_context->get_prior_commands(),
        [&](const PriorCommand& step) { return step.state_change.has_flag(flags); });
    return found.empty() ? nullptr : &found.front();
}

const PriorCommand*
GitCommandContext::find_prior_command(bool GitStateChange::* change_flag) const {
    const auto found = std::ranges::find_last_if(
        script_context->get_prior_commands(),
        [&](const PriorCommand& step) { return step.state_change.*change_flag; });
    return found.empty() ? nullptr : &found.front();
}

void GitCommandContext::add_command_uncertainty(std::string_view source,
                                                std::string_view effect_text) {
    constexpr std::size_t k_max_command_length = 40;
    loss.add_uncertainty(
        kit::concat('`', kit::truncate_text(kit::take_line(source), k_max_command_length), "` ",
                    effect_text, " first"));
}

std::string GitCommandContext::format_display_path(std::string_view path) const {
    const std::string_view display_root = script_context->get_display_root();
    if (const std::string_view parent_directory = kit::get_parent_path(display_root);
        parent_directory.size() > 1 && kit::is_in_directory(path, parent_directory) &&
        !kit::is_in_directory(path, display_root)) {
        return kit::concat("../", kit::relative_to(path, parent_directory));
    }
    return std::string(kit::relative_to(path, display_root));
}

StringList copy_word_texts(WordSpan words) {
    return sdk::abi::each(words, [](const sdk::Word& word) { return std::string(word.text); });
}

} // namespace gatehouse::git
