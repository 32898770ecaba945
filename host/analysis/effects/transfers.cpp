// Effects of cp, mv, ln, install and rsync: each source's destination, and the files overwritten.
#include "analysis/effects/command_context.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <ranges>
#include <set>

namespace gatehouse::analysis {
namespace {

auto take_until_deadline(const CommandContext& context) {
    return std::views::take_while([&context](const auto&) { return !context.is_past_deadline(); });
}

struct FileTransfer {
    PathOperand source;
    PathOperand destination;
};

/// How an existing destination file is handled.
struct OverwritePolicy {
    bool never = false;
    bool if_older = false;
    bool backs_up = false;

    static OverwritePolicy parse_options(const kit::ParsedArguments& arguments) {
        const std::string_view update = arguments.find_value("update").value_or(sdk::Word{}).text;
        return {.never = arguments.has_option("no-clobber") ||
                         arguments.has_option("ignore-existing") || update.starts_with("none"),
                .if_older = arguments.has_option("u") ||
                            (arguments.has_option("update") && update != "all"),
                .backs_up = arguments.has_option("b") || arguments.has_option("backup") ||
                            arguments.has_option("backup-dir")};
    }

    bool skips_destination(std::string_view source, std::string_view destination) const {
        const auto destination_status =
            never || if_older ? kit::get_link_status(destination) : std::nullopt;
        const auto source_status = destination_status ? kit::get_file_status(source) : std::nullopt;
        return destination_status &&
               (never || (source_status && source_status->st_mtime < destination_status->st_mtime));
    }
};

std::string_view get_last_component(std::string_view text) {
    return kit::get_base_name(text.substr(0, text.find_last_not_of('/') + 1));
}

void add_transfers(const CommandContext& context, const kit::ParsedArguments& arguments,
                   std::span<const PathOperand> sources, const PathOperand& destination,
                   std::vector<FileTransfer>& transfers) {
    const std::string path = context.resolve_operand(destination, SymlinkPolicy::follow);
    const bool as_file =
        arguments.has_option("no-target-directory") ||
        (arguments.has_option("no-dereference") &&
         kit::read_link_target(context.resolve_operand(destination, SymlinkPolicy::no_follow))
             .has_value());
    const bool is_directory = sources.size() > 1 || context.state->is_directory(path);
    for (const PathOperand& source : sources | take_until_deadline(context)) {
        const bool copies_into_directory =
            !as_file && !path.empty() &&
            (is_directory || (destination.text.ends_with('/') &&
                              !context.state->is_directory(
                                  context.resolve_operand(source, SymlinkPolicy::no_follow))));
        FileTransfer transfer{.source = source, .destination = destination};
        transfer.destination.is_expanded = source.is_expanded || destination.is_expanded;
        if (copies_into_directory && source.certainty == Certainty::unknown) {
            transfer.destination.certainty = Certainty::possible;
        } else if (copies_into_directory) {
            transfer.destination.text = kit::join_path(
                destination.text,
                arguments.has_option("parents") ? source.text : get_last_component(source.text));
        }
        transfers.push_back(std::move(transfer));
    }
}

std::vector<FileTransfer> list_transfers(const CommandContext& context,
                                         const kit::ParsedArguments& arguments) {
    std::span words(arguments.operands);
    auto target = arguments.find_value("target-directory");
    if (!target && words.size() > 1) {
        target = words.back();
        words = words.first(words.size() - 1);
    }
    if (!target) {
        return {};
    }
    const auto sources = context.expand_operands(words);
    auto destinations = context.expand_operands(*target);
    if (destinations.empty() || destinations.front().certainty != Certainty::exact) {
        destinations = {{std::string(target->text), Certainty::unknown}};
    }
    // Lists of equal length are assumed to come from one loop: `mv {} {}.bak`.
    const bool paired = sources.size() == destinations.size();
    std::vector<FileTransfer> transfers;
    for (std::size_t index = 0; index < destinations.size() && !context.is_past_deadline();
         ++index) {
        add_transfers(context, arguments, paired ? std::span(sources).subspan(index, 1) : sources,
                      destinations[index], transfers);
    }
    return transfers;
}

FileEffect make_destination_effect(const CommandContext& context, const FileTransfer& transfer,
                                   const OverwritePolicy& overwrite_policy, SymlinkPolicy links) {
    FileEffect effect = context.make_effect(overwrite_policy.backs_up ? Kind::edit : Kind::replace,
                                            transfer.destination, links);
    effect.source = context.resolve_operand(transfer.source, links);
    effect.recursive =
        effect.certainty == Certainty::possible || context.state->is_directory(effect.source);
    return effect;
}

/// Returns the path of `destination_effect`, or its source text if that identifies the directory.
std::string get_destination(const FileEffect& destination_effect) {
    const std::string& text = destination_effect.source_text;
    if (!destination_effect.path.empty()) {
        return destination_effect.path;
    }
    if (text.starts_with("$TMPDIR") || text.starts_with("${TMPDIR")) {
        return kit::join_path("/tmp", kit::get_base_name(text));
    }
    return text.starts_with('/') ? text : "";
}

/// rsync's `--include` and `--exclude` rules. The first matching rule applies.
class RsyncFilter {
public:
    RsyncFilter() = default;
    explicit RsyncFilter(const kit::ParsedArguments& arguments) {
        for (const kit::ParsedOption& option : arguments.options) {
            const std::string_view text = option.value ? option.value->text : "";
            if (kit::is_one_of(option.name, {"include", "exclude"})) {
                m_rules.push_back({.glob = text, .excludes = option.name == "exclude"});
            } else if (option.name == "filter" &&
                       kit::is_one_of(text.substr(0, 2), {"- ", "+ ", "P "})) {
                m_rules.push_back({.glob = text.substr(2), .excludes = text.front() != '+'});
            }
        }
    }

    /// `path` is relative to the transfer root, and starts with a slash.
    bool excludes_path(std::string_view path, bool is_directory) const {
        const auto rule = std::ranges::find_if(m_rules, [&](const FilterRule& candidate) {
            std::string_view glob = candidate.glob;
            const bool directories_only = glob.ends_with('/');
            glob.remove_suffix(directories_only ? 1 : 0);
            return (is_directory || !directories_only) &&
                   (glob.contains('/')
                        ? kit::glob_matches(kit::concat(glob.starts_with('/') ? "" : "*/", glob),
                                            path)
                        : kit::glob_matches(glob, kit::get_base_name(path)));
        });
        return rule != m_rules.end() && rule->excludes;
    }

    bool empty() const { return m_rules.empty(); }

private:
    struct FilterRule {
        std::string_view glob;
        bool excludes;
    };

    std::vector<FilterRule> m_rules;
};

/// Simulates copying a directory tree over the existing content of its destination.
struct TreeCopier {
    const CommandContext* context;
    OverwritePolicy overwrite_policy;
    SymlinkPolicy links = SymlinkPolicy::follow;
    RsyncFilter filter{};
    bool deletes_extraneous = false;
    bool deletes_excluded = false;

    void copy_tree(FileEffect effect, const std::string& relative_path = {}) const {
        if (!effect.recursive || effect.certainty != Certainty::exact ||
            !context->state->is_directory(effect.path)) {
            if (!overwrite_policy.skips_destination(effect.source, effect.path) &&
                effect.source != effect.path) {
                context->state->record_effect(std::move(effect));
            }
            return;
        }
        effect.is_explicit = false;
        if (context->is_past_deadline()) {
            effect.kind = Kind::remove;
            effect.certainty = Certainty::possible;
            context->state->record_effect(std::move(effect));
            return;
        }
        std::set<std::string> copied_names;
        for (kit::DirectoryEntry& entry : context->state->list_entries(effect.source)) {
            const std::string child_relative_path = kit::join_path(relative_path, entry.name);
            if (!filter.excludes_path(child_relative_path, S_ISDIR(entry.type))) {
                FileEffect child_effect = effect;
                child_effect.source = kit::join_path(effect.source, entry.name);
                child_effect.recursive = S_ISDIR(entry.type);
                child_effect.path = context->state->resolve_simulated_path(
                    effect.path, entry.name,
                    S_ISREG(entry.type) ? links : SymlinkPolicy::no_follow);
                copy_tree(std::move(child_effect), child_relative_path);
                copied_names.insert(std::move(entry.name));
            }
        }
        if (deletes_extraneous) {
            remove_extraneous_entries(effect.path, relative_path, copied_names);
        }
    }

    void remove_extraneous_entries(const std::string& directory, const std::string& relative_path,
                                   const std::set<std::string>& copied_names) const {
        for (const kit::DirectoryEntry& entry : context->state->list_entries(directory)) {
            const std::string child_relative_path = kit::join_path(relative_path, entry.name);
            const bool is_directory = S_ISDIR(entry.type);
            if (copied_names.contains(entry.name) ||
                (!deletes_excluded && filter.excludes_path(child_relative_path, is_directory))) {
                continue;
            }
            const std::string path = kit::join_path(directory, entry.name);
            if (is_directory && !filter.empty() && !deletes_excluded &&
                !context->is_past_deadline()) {
                remove_extraneous_entries(path, child_relative_path, {});
            } else {
                context->state->record_effect(
                    {.kind = overwrite_policy.backs_up ? Kind::move : Kind::remove,
                     .command_index = context->command_index,
                     .path = path,
                     .recursive = is_directory});
            }
        }
    }
};

bool is_remote_path(std::string_view text) {
    return text.substr(0, text.find('/')).contains(':');
}

void record_rsync_source(const TreeCopier& copier, const kit::ParsedArguments& arguments,
                         const PathOperand& source, PathOperand destination, bool is_only_source) {
    const CommandContext& context = *copier.context;
    const bool copies_contents =
        source.text.ends_with('/') || get_last_component(source.text) == ".";
    const bool is_directory =
        context.state->is_directory(context.resolve_operand(source, SymlinkPolicy::follow));
    // An earlier command, such as a build or `mktemp`, may create a directory that is missing now.
    const bool is_source_unknown = source.certainty == Certainty::unknown ||
                                   is_remote_path(source.text) ||
                                   (copies_contents && !is_directory && context.command_index > 0);
    const bool may_be_directory = is_source_unknown || is_directory;
    if (may_be_directory && !is_source_unknown && !arguments.has_option("recursive") &&
        !arguments.has_option("dirs")) {
        return;
    }
    const bool copies_into_directory =
        may_be_directory || !is_only_source || destination.text.ends_with('/') ||
        context.state->is_directory(context.resolve_operand(destination, SymlinkPolicy::follow));
    std::string relative_path;
    if (copies_into_directory && source.certainty != Certainty::unknown &&
        (!copies_contents || arguments.has_option("relative"))) {
        const std::string_view path =
            std::string_view(source.text).substr(source.text.find(':') + 1);
        relative_path =
            kit::concat("/", arguments.has_option("relative") ? path : get_last_component(path));
    }
    destination.text += relative_path.empty() && copies_into_directory ? "/" : relative_path;
    destination.is_expanded = destination.is_expanded || source.is_expanded;
    if (is_source_unknown) {
        destination.certainty = std::max(destination.certainty, Certainty::possible);
    }
    FileEffect effect = make_destination_effect(context, {source, destination},
                                                copier.overwrite_policy, SymlinkPolicy::no_follow);
    if (effect.certainty != Certainty::exact && copier.deletes_extraneous) {
        effect.kind = Kind::remove;
        effect.recursive = true;
    }
    if (arguments.has_option("remove-source-files") && !is_source_unknown) {
        FileEffect move_effect = context.make_effect(Kind::move, source, SymlinkPolicy::no_follow);
        move_effect.recursive = may_be_directory;
        move_effect.destination = get_destination(effect);
        context.state->record_effect(std::move(move_effect));
    }
    if (!copier.filter.excludes_path(relative_path, may_be_directory) || relative_path.empty()) {
        copier.copy_tree(std::move(effect), relative_path);
    }
}

} // namespace

void record_copy(const CommandContext& context, const kit::ParsedArguments& arguments) {
    const TreeCopier copier{.context = &context,
                            .overwrite_policy = OverwritePolicy::parse_options(arguments),
                            .links = arguments.has_option("remove-destination")
                                         ? SymlinkPolicy::no_follow
                                         : SymlinkPolicy::follow};
    for (const FileTransfer& transfer :
         list_transfers(context, arguments) | take_until_deadline(context)) {
        FileEffect effect =
            make_destination_effect(context, transfer, copier.overwrite_policy, copier.links);
        effect.kind = arguments.has_option("attributes-only") ? Kind::attributes : effect.kind;
        effect.is_link = arguments.has_option("symbolic-link");
        if (!effect.recursive || arguments.has_option("recursive") ||
            effect.certainty != Certainty::exact) {
            copier.copy_tree(std::move(effect));
        }
    }
}

void record_move(const CommandContext& context, const kit::ParsedArguments& arguments) {
    // A move to /dev/null succeeds for root, and the next write to that path destroys the file.
    if (!arguments.operands.empty() && arguments.operands.back().is("/dev/null")) {
        context.record_effects(Kind::remove,
                               std::span(arguments.operands).first(arguments.operands.size() - 1),
                               SymlinkPolicy::no_follow);
        return;
    }
    const OverwritePolicy overwrite_policy = OverwritePolicy::parse_options(arguments);
    for (const FileTransfer& transfer :
         list_transfers(context, arguments) | take_until_deadline(context)) {
        FileEffect effect =
            make_destination_effect(context, transfer, overwrite_policy, SymlinkPolicy::no_follow);
        const bool fails =
            effect.certainty == Certainty::exact &&
            (effect.source == effect.path ||
             (context.state->is_directory(effect.path) && !kit::read_link_target(effect.path) &&
              !kit::is_empty_directory(effect.path).value_or(true)));
        if (!fails && !overwrite_policy.skips_destination(effect.source, effect.path)) {
            FileEffect move_effect =
                context.make_effect(Kind::move, transfer.source, SymlinkPolicy::no_follow);
            move_effect.recursive = effect.recursive;
            move_effect.destination = get_destination(effect);
            context.state->record_effect(std::move(move_effect));
            context.state->record_effect(std::move(effect));
        }
    }
}

void record_link(const CommandContext& context, const kit::ParsedArguments& arguments) {
    OverwritePolicy overwrite_policy = OverwritePolicy::parse_options(arguments);
    overwrite_policy.never = !arguments.has_option("force") && !overwrite_policy.backs_up;
    for (const FileTransfer& transfer :
         list_transfers(context, arguments) | take_until_deadline(context)) {
        FileEffect effect =
            make_destination_effect(context, transfer, overwrite_policy, SymlinkPolicy::no_follow);
        effect.is_link = true;
        effect.recursive = false;
        if (arguments.has_option("symbolic") && !arguments.has_option("relative") &&
            !effect.source.empty()) {
            effect.source = kit::resolve_path(
                kit::make_absolute_path(kit::get_parent_path(effect.path), transfer.source.text));
        }
        if (!overwrite_policy.skips_destination(effect.source, effect.path)) {
            context.state->record_effect(std::move(effect));
        }
    }
}

void record_install(const CommandContext& context, const kit::ParsedArguments& arguments) {
    if (arguments.has_option("directory")) {
        context.record_effects(Kind::create, arguments.operands, SymlinkPolicy::follow);
        return;
    }
    for (const FileTransfer& transfer :
         list_transfers(context, arguments) | take_until_deadline(context)) {
        context.state->record_effect(
            make_destination_effect(context, transfer, OverwritePolicy::parse_options(arguments),
                                    SymlinkPolicy::no_follow));
    }
}

void record_rsync(const CommandContext& context, const kit::ParsedArguments& arguments) {
    if (arguments.has_option("dry-run") || arguments.operands.size() < 2 ||
        is_remote_path(arguments.operands.back().text)) {
        return;
    }
    const auto sources =
        context.expand_operands(std::span(arguments.operands).first(arguments.operands.size() - 1));
    const TreeCopier copier{.context = &context,
                            .overwrite_policy = OverwritePolicy::parse_options(arguments),
                            .links = SymlinkPolicy::no_follow,
                            .filter = RsyncFilter(arguments),
                            .deletes_extraneous = arguments.has_option("delete") ||
                                                  arguments.has_option("delete-excluded"),
                            .deletes_excluded = arguments.has_option("delete-excluded")};
    for (const PathOperand& destination : context.expand_operands(arguments.operands.back())) {
        for (const PathOperand& source : sources) {
            record_rsync_source(copier, arguments, source, destination, sources.size() == 1);
        }
    }
}

} // namespace gatehouse::analysis
