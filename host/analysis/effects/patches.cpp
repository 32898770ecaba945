// Effects of patch and git, whose input names the files that they modify.
#include "analysis/effects/command_context.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::analysis {
namespace {

/// Returns the patch text from `file`, or else from standard input.
std::optional<std::string> read_patch_text(const CommandContext& context,
                                           std::optional<sdk::Word> file) {
    const sdk::Command& command = *context.command;
    for (const sdk::Redirect& redirect : command.redirects) {
        if (!file && redirect.kind == sdk::Redirect::Kind::read) {
            file = redirect.target;
        }
    }
    if (!file || file->is("-")) {
        return command.input.transform([](const auto& input) { return std::string(input.text); });
    }
    const std::string path =
        context.resolve_operand({std::string(file->text)}, SymlinkPolicy::follow);
    for (const sdk::Write& write : context.writes) {
        if (write.real_path == path) {
            return std::string(write.added);
        }
    }
    auto text = kit::read_file(path);
    return text ? std::optional(std::move(*text)) : std::nullopt;
}

/// Returns the path in a unified diff header `line`, or an empty string for any other line.
std::string_view parse_patched_path(std::string_view line) {
    for (const std::string_view prefix : {"--- a/", "+++ b/", "+++ "}) {
        if (line.starts_with(prefix)) {
            line.remove_prefix(prefix.size());
            return kit::trim(kit::take_field(line, '\t'));
        }
    }
    return {};
}

void record_patched_files(const CommandContext& context, const std::optional<std::string>& patch,
                          const sdk::Word& directory) {
    if (!patch || !directory.known) {
        context.record_possible_effect(Kind::edit, directory);
        return;
    }
    for (const std::string_view line : kit::split_lines(*patch)) {
        if (const std::string_view file = parse_patched_path(line);
            !kit::is_one_of(file, {"", "/dev/null"})) {
            const PathOperand operand{.text = file.starts_with('/')
                                                  ? std::string(file)
                                                  : kit::join_path(directory.text, file)};
            context.state->record_effect(
                context.make_effect(Kind::edit, operand, SymlinkPolicy::follow));
        }
    }
}

/// Records no destructive effect, because the git plugin evaluates data loss by these subcommands.
void record_git_subcommand(const CommandContext& context, std::string_view name,
                           kit::ParsedArguments arguments) {
    if (name == "mv") {
        arguments.options.push_back(
            {.name = arguments.has_option("force") ? "backup" : "no-clobber"});
        record_move(context, arguments);
    } else if (name == "rm" && !arguments.has_option("cached")) {
        context.record_effects(Kind::move, arguments.operands, SymlinkPolicy::no_follow, true);
    } else if (name == "apply" && !arguments.has_option("cached")) {
        const auto file =
            arguments.operands.empty() ? std::nullopt : std::optional(arguments.operands[0]);
        record_patched_files(context, read_patch_text(context, file), k_current_directory);
    } else if (kit::is_one_of(name, {"checkout", "restore"}) &&
               (!arguments.has_option("staged") || arguments.has_option("worktree"))) {
        const auto paths =
            std::span(arguments.operands).subspan(arguments.separator_index.value_or(0));
        context.record_effects(Kind::edit, paths, SymlinkPolicy::no_follow, true);
    }
}

} // namespace

void record_patch(const CommandContext& context, const kit::ParsedArguments& arguments) {
    if (arguments.has_option("dry-run")) {
        return;
    }
    if (arguments.operands.empty()) {
        record_patched_files(context, read_patch_text(context, arguments.find_value("input")),
                             arguments.find_value("directory").value_or(k_current_directory));
    } else {
        context.record_effects(Kind::edit, std::span(arguments.operands).first(1),
                               SymlinkPolicy::follow);
    }
}

void record_git(const CommandContext& context, const kit::ParsedArguments&) {
    const kit::GitInvocation invocation =
        context.state->get_git_state().resolve_invocation(context);
    if (invocation.words.empty()) {
        return;
    }
    sdk::Command relocated_command = *context.command;
    relocated_command.directory = invocation.location.directory;
    kit::ParsedArguments arguments = kit::parse_arguments(
        std::span(invocation.words).subspan(1),
        {.options = "f|force n|check|stat|numstat|summary|help|dry-run cached S|staged W|worktree "
                    "s|source= b|B|orphan="});
    if (!arguments.has_option("dry-run")) {
        record_git_subcommand(context.make_command_context(relocated_command),
                              invocation.words.front().text, std::move(arguments));
    }
}

} // namespace gatehouse::analysis
