// Predicts the path lists that `ls`, git and common filters would print.
#include "analysis/effects/command_context.hpp"
#include "analysis/effects/posix_regex.hpp"

#include <gatehouse/kit/git_invocation.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <functional>

namespace gatehouse::analysis {
namespace {

bool are_all_words_known(std::span<const sdk::Word> words) {
    return std::ranges::all_of(words, &sdk::Word::known);
}

std::span<const sdk::Word> default_to_current_directory(std::span<const sdk::Word> paths) {
    return paths.empty() ? std::span(&k_current_directory, 1) : paths;
}

PathListing parse_listing(std::string_view text) {
    const bool is_nul_separated = text.contains('\0');
    const auto items = is_nul_separated ? kit::split(text, '\0') : kit::split_lines(text);
    return {.items = {items.begin(), items.end()}, .preserves_spaces = is_nul_separated};
}

std::optional<PathListing> predict_input(const CommandContext& context) {
    const sdk::Command& command = *context.command;
    if (command.input && command.input->known) {
        return parse_listing(command.input->text);
    }
    return command.piped_from ? predict_output(context.make_context_at(*command.piped_from))
                              : std::nullopt;
}

std::optional<PathListing> predict_ls_output(const CommandContext& context,
                                             const kit::ParsedArguments& arguments) {
    PathListing listing;
    for (const PathOperand& operand :
         context.expand_operands(default_to_current_directory(arguments.operands))) {
        const std::string path = context.resolve_operand(operand, SymlinkPolicy::follow);
        if (arguments.has_option("d") || !context.state->is_directory(path)) {
            listing.items.push_back(operand.text);
            continue;
        }
        for (kit::DirectoryEntry& entry : context.state->list_entries(path)) {
            if (arguments.has_option("a") || !entry.name.starts_with('.')) {
                listing.items.push_back(std::move(entry.name));
            }
        }
    }
    return listing;
}

std::optional<PathListing> predict_echo_output(const CommandContext&,
                                               const kit::ParsedArguments& arguments) {
    return PathListing{.items = copy_word_texts(arguments.operands)};
}

std::optional<PathListing> predict_cat_output(const CommandContext& context,
                                              const kit::ParsedArguments& arguments) {
    if (arguments.operands.size() != 1) {
        return arguments.operands.empty() ? predict_input(context) : std::nullopt;
    }
    const std::string path =
        context.resolve_operand({std::string(arguments.operands[0].text)}, SymlinkPolicy::follow);
    const auto text = kit::read_file(path);
    return text && !context.state->is_path_written(path) ? std::optional(parse_listing(*text))
                                                         : std::nullopt;
}

std::optional<PathListing> predict_passthrough_output(const CommandContext& context,
                                                      const kit::ParsedArguments& arguments) {
    return arguments.operands.empty() ? predict_input(context) : std::nullopt;
}

std::optional<PathListing> predict_input_subset(const CommandContext& context) {
    auto listing = predict_input(context);
    if (listing) {
        listing->is_exact = false;
    }
    return listing;
}

std::optional<PathListing> predict_subset_output(const CommandContext& context,
                                                 const kit::ParsedArguments& arguments) {
    return arguments.operands.empty() ? predict_input_subset(context) : std::nullopt;
}

/// Handles `sed 1,3d` and `awk 'NR > 3'`, which select lines by number.
std::optional<PathListing> predict_line_range_output(const CommandContext& context,
                                                     const kit::ParsedArguments& arguments) {
    const std::string_view allowed_characters =
        context.command->program() == "sed" ? "0123456789,$!dpq " : "0123456789NR<>=!& ";
    const bool only_selects_lines =
        arguments.operands.size() == 1 &&
        arguments.operands[0].text.find_first_not_of(allowed_characters) == std::string_view::npos;
    return only_selects_lines ? predict_input_subset(context) : std::nullopt;
}

std::optional<PathListing> predict_tr_output(const CommandContext& context,
                                             const kit::ParsedArguments& arguments) {
    const bool ends_with_nul = arguments.operands.size() == 2 && arguments.operands[0].is("\\n") &&
                               kit::is_one_of(arguments.operands[1].text, {"\\0", "\\000"});
    auto listing = ends_with_nul ? predict_input(context) : std::nullopt;
    if (listing) {
        listing->preserves_spaces = true;
    }
    return listing;
}

std::optional<PathListing> predict_grep_output(const CommandContext& context,
                                               const kit::ParsedArguments& arguments) {
    auto patterns = arguments.get_values("e");
    std::span files(arguments.operands);
    if (patterns.empty() && !files.empty()) {
        patterns.push_back(files.front());
        files = files.subspan(1);
    }
    if (arguments.has_option("inexact")) {
        return files.empty() ? predict_input_subset(context) : std::nullopt;
    }
    const int flags =
        (arguments.has_option("E") || context.command->program() == "egrep" ? REG_EXTENDED : 0) |
        (arguments.has_option("i") ? REG_ICASE : 0);
    const auto regexes = sdk::abi::each(patterns, [&](const sdk::Word& word) {
        return PosixRegex(std::string(word.text), flags | REG_NOSUB);
    });
    auto listing = files.empty() ? predict_input(context) : std::nullopt;
    if (!listing || std::ranges::any_of(regexes, std::logical_not{})) {
        return std::nullopt;
    }
    std::erase_if(listing->items, [&](const std::string& item) {
        const auto matches_item = [&](const PosixRegex& regex) { return regex.matches_text(item); };
        return std::ranges::any_of(regexes, matches_item) == arguments.has_option("v");
    });
    return listing;
}

/// `grep -l` and `rg -l` print a subset of the files under their search paths.
std::optional<PathListing> predict_file_search_output(const CommandContext& context) {
    kit::ParsedArguments arguments = kit::parse_arguments(
        context.command->arguments(),
        {.options = "L|files-without-match|l|files-with-matches files f|file|regexp|e= include= "
                    "exclude= exclude-dir= g|glob= t|type= T|type-not= m|max-count="});
    if (!arguments.has_option("files-with-matches") && !arguments.has_option("files")) {
        return std::nullopt;
    }
    const bool has_pattern =
        !arguments.has_option("e") && !arguments.has_option("files") && !arguments.operands.empty();
    const auto paths = std::span(arguments.operands).subspan(has_pattern ? 1 : 0);
    if (paths.empty() && context.command->piped_from) {
        return std::nullopt;
    }
    return PathListing{.items = copy_word_texts(default_to_current_directory(paths)),
                       .preserves_spaces = true,
                       .is_exact = false};
}

/// A git subcommand that is read-only if it has no options other than `options`.
struct ReadOnlyGitCommand {
    std::string_view name;
    std::string_view options{};
    /// The option without which an operand makes the subcommand write. Empty if there is none.
    std::string_view list_option{};
};

constexpr std::array k_read_only_git_commands = std::to_array<ReadOnlyGitCommand>({
    {"ls-files", "c|cached o|others i|ignored m|modified d|deleted z exclude-standard directory "
                 "no-empty-directory x|exclude="},
    {"diff", "name-only z staged|cached diff-filter= relative"},
    {"rev-parse", "show-toplevel git-dir abbrev-ref short? verify q|quiet"},
    {"merge-base"},
    {"for-each-ref", "merged no-merged contains format= sort="},
    {"branch", "show-current l|merged|no-merged|contains|list format= sort= a r", "list"},
    {"tag", "l|merged|no-merged|contains|list format= sort=", "list"},
});

/// Returns read-only git arguments that list the same items as `words`, or nullopt.
std::optional<std::vector<std::string>> make_git_query(std::span<const sdk::Word> words) {
    const std::string_view name = words.front().text;
    if (name == "archive") {
        const kit::ParsedArguments arguments =
            kit::parse_arguments(words.subspan(1), {.options = "format="});
        std::vector<std::string> query{"ls-tree", "-r", "-z", "--name-only", "--"};
        query.append_range(copy_word_texts(arguments.operands));
        return arguments.unrecognised.empty() ? std::optional(query) : std::nullopt;
    }
    const auto* const git_command =
        std::ranges::find(k_read_only_git_commands, name, &ReadOnlyGitCommand::name);
    if (git_command == k_read_only_git_commands.end()) {
        return std::nullopt;
    }
    const kit::ParsedArguments arguments =
        kit::parse_arguments(words.subspan(1), {.options = git_command->options});
    // Showing a signature would start gpg.
    if (!arguments.unrecognised.empty() || (name == "diff" && !arguments.has_option("name-only")) ||
        (!git_command->list_option.empty() && !arguments.operands.empty() &&
         !arguments.has_option(git_command->list_option)) ||
        std::ranges::any_of(words,
                            [](const auto& word) { return word.text.contains("signature"); })) {
        return std::nullopt;
    }
    std::vector<std::string> query = copy_word_texts(words);
    if (name == "diff") {
        query.insert_range(query.begin() + 1, kit::k_plain_diff_options);
    }
    return query;
}

std::optional<PathListing> predict_git_output(const CommandContext& context) {
    kit::GitInvocation invocation = kit::make_git_invocation(*context.command);
    invocation.parse_global_options(*context.command);
    kit::GitLocation& location = invocation.location;
    const auto query = invocation.words.empty() ? std::nullopt : make_git_query(invocation.words);
    // The command's own config and variables are never passed on: they can name programs.
    if (!query || location.directory.empty() || !location.options.empty() ||
        !location.environment.empty() || !invocation.pathspec_magic.empty() ||
        !invocation.unknown_directory_reason.empty()) {
        return std::nullopt;
    }
    location.options = {"-c", "core.quotePath=false"};
    const auto output =
        kit::Git::open(std::move(location), context.deadline).and_then([&](const kit::Git& git) {
            return git.run_command(*query);
        });
    return output ? std::optional(parse_listing(*output)) : std::nullopt;
}

struct OutputPredictor {
    std::string_view name;
    std::optional<PathListing> (*predict)(const CommandContext&, const kit::ParsedArguments&);
    /// The supported options. With any other option, the output is not predicted.
    std::string_view options{};
};

constexpr std::string_view k_grep_options = "v i E e= z F|P|w|x|inexact";
constexpr std::string_view k_head_tail_options = "n= z 0 1 2 3 4 5 6 7 8 9";
constexpr std::array k_output_predictors = std::to_array<OutputPredictor>({
    {"ls", predict_ls_output, "A|a d 1 t r S"},
    {"echo", predict_echo_output, "n"},
    {"cat", predict_cat_output},
    {"sort", predict_passthrough_output, "r u n z V"},
    {"uniq", predict_passthrough_output},
    {"tac", predict_passthrough_output},
    {"tr", predict_tr_output},
    {"sed", predict_line_range_output, "n"},
    {"awk", predict_line_range_output},
    {"head", predict_subset_output, k_head_tail_options},
    {"tail", predict_subset_output, k_head_tail_options},
    {"grep", predict_grep_output, k_grep_options},
    {"egrep", predict_grep_output, k_grep_options},
});

} // namespace

std::optional<PathListing> predict_output(const CommandContext& context) {
    constexpr unsigned k_max_pipeline_depth = 32;
    CommandContext nested_context = context;
    const std::string_view program = context.command->program();
    if (++nested_context.depth > k_max_pipeline_depth || context.command->function ||
        context.is_past_deadline()) {
        return std::nullopt;
    }
    if (program == "find") {
        return predict_find_output(nested_context);
    }
    if (!are_all_words_known(context.command->words)) {
        return std::nullopt;
    }
    if (program == "git") {
        return predict_git_output(nested_context);
    }
    if (auto found = kit::is_one_of(program, {"grep", "rg"})
                         ? predict_file_search_output(nested_context)
                         : std::nullopt) {
        return found;
    }
    const auto* const predictor =
        std::ranges::find(k_output_predictors, program, &OutputPredictor::name);
    if (predictor == k_output_predictors.end() || context.command->directory.empty()) {
        return std::nullopt;
    }
    const kit::ParsedArguments arguments =
        kit::parse_arguments(context.command->arguments(), {.options = predictor->options});
    return arguments.unrecognised.empty() ? predictor->predict(nested_context, arguments)
                                          : std::nullopt;
}

} // namespace gatehouse::analysis
