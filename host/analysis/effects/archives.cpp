// Effects of tar, zip and compressors: files overwritten on extraction or removed on archiving.
#include "analysis/effects/command_context.hpp"

#include <gatehouse/kit/arena.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::analysis {
namespace {

/// The path of an archive: empty if it is unknown, and nullopt if the output is discarded.
using ArchivePath = std::optional<std::string>;

const sdk::Command* find_next_pipeline_stage(const sdk::Script& script,
                                             const sdk::Command& command) {
    const auto next = std::ranges::find_if(script.commands, [&](const sdk::Command& other) {
        return other.piped_from && &script.commands[*other.piped_from] == &command;
    });
    return next == script.commands.end() ? nullptr : &*next;
}

ArchivePath find_stdout_archive_path(const CommandContext& context) {
    for (const sdk::Command* stage = context.command;
         stage != nullptr && !context.is_past_deadline();
         stage = find_next_pipeline_stage(*context.script, *stage)) {
        if (stage != context.command && !stage->program().ends_with("sum") &&
            !kit::is_one_of(stage->program(), {"cat", "gzip", "bzip2", "xz", "zstd", "base64",
                                               "head", "tail", "wc", "true", ":"})) {
            return "";
        }
        for (const sdk::Redirect& redirect : stage->redirects) {
            if (redirect.kind != sdk::Redirect::Kind::read && redirect.path != "/dev/null") {
                // A later stage's redirection is not recorded yet, and would appear to overwrite
                // the archive.
                const bool is_direct_redirect = stage == context.command && !redirect.path.empty();
                return is_direct_redirect ? kit::resolve_path(redirect.path) : "";
            }
        }
    }
    return std::nullopt;
}

ArchivePath find_archive_path(const CommandContext& context, const std::optional<sdk::Word>& file) {
    if (!file || file->is("-") || file->is("/dev/stdout")) {
        return find_stdout_archive_path(context);
    }
    const std::string path =
        file->known ? context.resolve_operand({std::string(file->text)}, SymlinkPolicy::follow)
                    : "";
    return kit::is_one_of(path, {"/dev/null", "/dev/zero"}) ? std::nullopt : ArchivePath(path);
}

/// Records that `members` are removed from the file system and remain only in `archive`.
void record_archived_members(const CommandContext& context, std::span<const sdk::Word> members,
                             const ArchivePath& archive, bool recursive) {
    const std::size_t first = context.state->get_effects().size();
    context.record_effects(archive ? Kind::move : Kind::remove, members, SymlinkPolicy::no_follow,
                           recursive);
    for (FileEffect& effect : std::span(context.state->get_effects()).subspan(first)) {
        effect.destination = archive.value_or("");
        if (recursive || !context.state->is_directory(effect.path)) {
            context.state->record_archived_path(archive.value_or(""), effect.path);
        }
    }
}

/// Returns the archive's members if they are operands or if `git archive` produces the archive.
std::optional<PathListing> predict_archive_members(const CommandContext& context,
                                                   const kit::ParsedArguments& arguments) {
    const sdk::Index producer_index = context.command->piped_from;
    if (arguments.has_option("strip-components")) {
        return std::nullopt;
    }
    if (producer_index && context.script->commands[*producer_index].program() == "git") {
        return predict_output(context.make_context_at(*producer_index));
    }
    if (arguments.operands.empty()) {
        return std::nullopt;
    }
    return PathListing{.items = copy_word_texts(arguments.operands)};
}

kit::ParsedArguments parse_tar_arguments(const sdk::Command& command, kit::Arena& arena) {
    std::span rest = command.arguments();
    std::vector<sdk::Word> words;
    // In `tar xfz a.tgz`, the first word is options without a dash, and their values follow it.
    if (!rest.empty() && rest.front().known && !rest.front().text.starts_with('-')) {
        for (const char letter : std::exchange(rest, rest.subspan(1)).front().text) {
            words.push_back({.text = arena.copy_string(kit::concat('-', letter))});
            if (std::string_view("fCTXI").contains(letter) && !rest.empty()) {
                words.push_back(std::exchange(rest, rest.subspan(1)).front());
            }
        }
    }
    words.append_range(rest);
    return kit::parse_arguments(
        words,
        {.options = "x|get|extract c|create f|file= C|directory= O|to-stdout exclude= "
                    "k|skip-old-files|keep-old-files strip-components= T|files-from= "
                    "X|exclude-from= I|use-compress-program= remove-files b|block-size= format= "
                    "include= options= uid= gid= uname= gname=",
         .allows_abbreviations = true});
}

/// Records `tar -c ... | tar -x` as a copy. Returns false if the command is not such a pipeline.
bool record_piped_copy(const CommandContext& context, const sdk::Word& directory,
                       kit::Arena& arena) {
    const sdk::Index producer_index = context.command->piped_from;
    const sdk::Command* producer =
        producer_index ? &context.script->commands[*producer_index] : nullptr;
    if (producer == nullptr || producer->program() != "tar" || producer->directory.empty()) {
        return false;
    }
    const kit::ParsedArguments producer_arguments = parse_tar_arguments(*producer, arena);
    const std::string source_directory = kit::make_absolute_path(
        producer->directory,
        producer_arguments.find_value("directory").value_or(k_current_directory).text);
    for (const sdk::Word& member : producer_arguments.operands) {
        record_copy(
            context,
            {.options = {{.name = "recursive"}, {.name = "no-target-directory"}},
             .operands = {{.text =
                               arena.copy_string(kit::join_path(source_directory, member.text))},
                          {.text = arena.copy_string(kit::join_path(directory.text, member.text)),
                           .globbed = true}},
             .separator_index = {},
             .unrecognised = {}});
    }
    return true;
}

void record_extraction(const CommandContext& context, const kit::ParsedArguments& arguments,
                       kit::Arena& arena) {
    const Kind kind = arguments.has_option("keep-old-files") ? Kind::create : Kind::replace;
    const sdk::Word directory = arguments.find_value("directory").value_or(k_current_directory);
    if (kind == Kind::replace && directory.known && record_piped_copy(context, directory, arena)) {
        return;
    }
    const auto members =
        directory.known ? predict_archive_members(context, arguments) : std::nullopt;
    if (!members) {
        context.record_possible_effect(kind, directory);
        return;
    }
    for (const std::string& member : members->items) {
        const PathOperand operand{.text = kit::join_path(directory.text, member),
                                  .is_expanded = true};
        context.state->record_effect(context.make_effect(kind, operand, SymlinkPolicy::no_follow));
    }
}

} // namespace

void record_tar(const CommandContext& context, const kit::ParsedArguments&) {
    kit::Arena arena;
    const kit::ParsedArguments arguments = parse_tar_arguments(*context.command, arena);
    const auto file = arguments.find_value("file");
    if (arguments.has_option("create") && file && !file->is("-")) {
        context.record_effects(Kind::replace, std::array{*file}, SymlinkPolicy::follow);
    }
    if (arguments.has_option("remove-files")) {
        const std::string directory =
            context.apply_directory_options(arguments.get_values("directory"));
        sdk::Command relocated_command = *context.command;
        relocated_command.directory = directory;
        record_archived_members(context.make_command_context(relocated_command), arguments.operands,
                                find_archive_path(context, file), true);
    }
    if (arguments.has_option("extract") && !arguments.has_option("to-stdout")) {
        record_extraction(context, arguments, arena);
    }
}

void record_zip(const CommandContext& context, const kit::ParsedArguments& arguments) {
    if (!arguments.has_option("move") || arguments.operands.empty()) {
        return;
    }
    ArchivePath archive = find_archive_path(context, arguments.operands.front());
    if (archive && !archive->empty() && !arguments.operands.front().is("-") &&
        !kit::get_base_name(*archive).contains('.')) {
        *archive += ".zip";
    }
    record_archived_members(context, std::span(arguments.operands).subspan(1), archive,
                            arguments.has_option("recurse-paths"));
}

void record_unzip(const CommandContext& context, const kit::ParsedArguments& arguments) {
    if (!arguments.has_option("list")) {
        context.record_possible_effect(Kind::replace,
                                       arguments.find_value("d").value_or(k_current_directory));
    }
}

void record_compression(const CommandContext& context, const kit::ParsedArguments& arguments) {
    if (arguments.has_option("keep") || arguments.has_option("stdout") ||
        arguments.has_option("list") || arguments.has_option("test")) {
        return;
    }
    const std::string_view program = context.command->program();
    const std::string_view bzip2_or_xz = program == "xz" ? ".xz" : ".bz2";
    const std::string_view suffix =
        arguments.find_value("suffix")
            .value_or(sdk::Word{.text = program == "gzip" ? ".gz" : bzip2_or_xz})
            .text;
    const std::size_t first = context.state->get_effects().size();
    context.record_effects(Kind::move, arguments.operands, SymlinkPolicy::no_follow,
                           arguments.has_option("recursive"));
    for (const FileEffect& effect : std::span(context.state->get_effects()).subspan(first)) {
        context.state->record_archived_path(kit::concat(effect.path, suffix), effect.path);
    }
}

} // namespace gatehouse::analysis
