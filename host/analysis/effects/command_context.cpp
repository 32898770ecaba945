#include "analysis/effects/command_context.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <climits>

namespace gatehouse::analysis {
namespace {

constexpr std::string_view k_placeholder = "{}";

/// The nearest enclosing `find` or `xargs` command, and the program that it launches.
struct ArgumentSupplier {
    std::uint32_t command_index;
    std::string_view launched_program;
};

std::optional<ArgumentSupplier> find_argument_supplier(const CommandContext& context) {
    for (const sdk::Command* inner = context.command; inner->parent;) {
        const sdk::Command& outer = context.script->commands[*inner->parent];
        if (kit::is_one_of(outer.program(), {"find", "xargs"})) {
            return ArgumentSupplier{.command_index = *inner->parent,
                                    .launched_program = inner->program()};
        }
        inner = &outer;
    }
    return std::nullopt;
}

/// Returns true if `word` comes from a loop over a glob: `for f in *.py; do rm "$f"; done`.
bool is_loop_expansion(const CommandContext& context, const sdk::Word& word) {
    constexpr std::size_t k_max_search_length = 4096;
    const std::string_view source = context.script->source;
    return context.command->source.contains('$') &&
           (source.size() > k_max_search_length ||
            (source.find_first_of("*?[") != std::string_view::npos &&
             !source.contains(kit::get_base_name(word.text)))) &&
           !context.command->source.contains(kit::get_base_name(word.text));
}

std::string substitute_placeholder(std::string_view pattern, std::string_view item) {
    std::string text;
    for (std::size_t offset = 0;
         (offset = pattern.find(k_placeholder)) != std::string_view::npos;) {
        text.append(pattern.substr(0, offset)).append(item);
        pattern.remove_prefix(offset + k_placeholder.size());
    }
    return text.append(pattern);
}

std::optional<PathListing> predict_word_listing(const CommandContext& context,
                                                const sdk::Word& word) {
    const auto supplier = find_argument_supplier(context);
    const bool has_placeholder = !word.producer && supplier && word.text.contains(k_placeholder) &&
                                 !word.text.contains('$') && !word.text.contains('`');
    sdk::Index producer = word.producer;
    if (has_placeholder) {
        const sdk::Command& outer = context.script->commands[supplier->command_index];
        producer = outer.program() == "find" ? supplier->command_index : outer.piped_from;
    }
    if (!producer) {
        return std::nullopt;
    }
    const CommandContext source = context.make_context_at(*producer);
    auto listing =
        supplier && supplier->command_index == *producer && source.command->program() == "find"
            ? predict_find_exec_paths(source, supplier->launched_program)
            : predict_output(source);
    if (listing && has_placeholder) {
        for (std::string& item : listing->items) {
            item = substitute_placeholder(word.text, item);
        }
    }
    return listing;
}

std::vector<PathOperand> make_operands(PathListing listing, bool splits_words) {
    const Certainty certainty = listing.is_exact ? Certainty::exact : Certainty::possible;
    std::vector<PathOperand> operands;
    for (std::string& item : listing.items) {
        if (splits_words && !listing.preserves_spaces && item.contains(' ')) {
            for (const std::string_view piece : kit::split(item, ' ')) {
                operands.push_back({std::string(piece), certainty, true});
            }
        }
        operands.push_back({std::move(item), certainty, true});
    }
    for (std::string& directory : listing.skipped_directories) {
        operands.push_back({std::move(directory), Certainty::possible, true});
    }
    return operands;
}

/// Returns the existing paths that start with `prefix`, such as `logs/run-`, as possible operands.
std::vector<PathOperand> complete_path_prefix(const CommandContext& context,
                                              std::string_view prefix) {
    const std::string_view directory = prefix.substr(0, prefix.rfind('/') + 1);
    const std::string path =
        context.resolve_operand({kit::concat(directory, ".")}, SymlinkPolicy::follow);
    std::vector<PathOperand> operands;
    // `/dev/sd$letter` names a disk even where a sandbox hides the device nodes.
    if (kit::is_in_directory(path, "/dev") && !kit::is_in_directory(path, "/dev/shm") &&
        prefix != directory) {
        operands.push_back({std::string(prefix), Certainty::possible, true});
    }
    for (const kit::DirectoryEntry& entry : context.state->list_entries(path)) {
        if (entry.name.starts_with(prefix.substr(directory.size()))) {
            operands.push_back({kit::concat(directory, entry.name), Certainty::possible, true});
        }
    }
    return operands;
}

/// Adds files that earlier commands move into `directory`. The shell analyzer expands globs
/// against the current file system, so it omits them.
void add_moved_in_matches(const CommandContext& context, std::string_view directory,
                          std::vector<PathOperand>& operands) {
    const std::string path =
        context.resolve_operand({kit::concat(directory, ".")}, SymlinkPolicy::follow);
    const auto moved_in_names = context.state->list_moved_in_names(path);
    const bool is_new =
        !kit::is_directory(kit::make_absolute_path(context.command->directory, directory));
    // As in Bash, a glob matches nothing in an unreadable directory.
    for (const std::string& name :
         is_new ? kit::read_sorted_names(context.state->get_current_path(path))
                      .value_or(std::vector<std::string>())
                : std::vector<std::string>(moved_in_names.begin(), moved_in_names.end())) {
        const auto matches_name = [&](std::string_view source_text) {
            return source_text.find_first_of("*?[") != std::string_view::npos &&
                   kit::glob_matches(kit::get_base_name(source_text), name);
        };
        if (std::ranges::any_of(kit::split(context.command->source, ' '), matches_name)) {
            operands.push_back({kit::concat(directory, name), Certainty::possible, true});
        }
    }
}

} // namespace

bool is_plain_glob(std::string_view pattern) {
    return !pattern.empty() && !pattern.starts_with('#') &&
           pattern.find_first_of(" \n\t'\"\\$`;&|<>()") == std::string_view::npos;
}

std::vector<std::string> copy_word_texts(std::span<const sdk::Word> words) {
    return sdk::abi::each(words, [](const sdk::Word& word) { return std::string(word.text); });
}

CommandContext CommandContext::make_context_at(std::uint32_t index) const {
    return make_command_context(script->commands[index]);
}

CommandContext CommandContext::make_command_context(const sdk::Command& other) const {
    CommandContext context = *this;
    context.command = &other;
    return context;
}

std::string
CommandContext::apply_directory_options(std::span<const sdk::Word> directory_options) const {
    std::string directory(command->directory);
    for (const sdk::Word& option_value : directory_options) {
        const bool has_known_directory = !directory.empty() || option_value.text.starts_with('/');
        directory = option_value.known && has_known_directory
                        ? kit::make_absolute_path(directory, option_value.text)
                        : "";
    }
    return directory;
}

std::vector<PathOperand> CommandContext::expand_operands(const sdk::Word& word) const {
    const bool has_known_directory =
        word.known_prefix().starts_with('/') || !command->directory.empty();
    if (word.is("")) {
        return {};
    }
    if (word.known && has_known_directory) {
        const bool is_expanded =
            word.globbed || find_argument_supplier(*this) || is_loop_expansion(*this, word);
        return {{.text = std::string(word.text), .is_expanded = is_expanded}};
    }
    if (auto listing = word.known ? std::nullopt : predict_word_listing(*this, word)) {
        return make_operands(std::move(*listing), word.many);
    }
    // A client's sandbox sets TMPDIR for commands but not for hooks. Otherwise it is empty.
    if (constexpr std::string_view k_tmpdir_prefix = "$TMPDIR/";
        word.text.starts_with(k_tmpdir_prefix) &&
        word.text.find_first_of("$`*?[{", 1) == std::string_view::npos) {
        const std::string_view rest = word.text.substr(k_tmpdir_prefix.size());
        return {{kit::join_path("/tmp", rest)}, {kit::join_path("/", rest)}};
    }
    if (has_known_directory && !word.known_prefix().empty() && !word.text.contains("..")) {
        return complete_path_prefix(*this, word.known_prefix());
    }
    return {{std::string(word.text), Certainty::unknown}};
}

std::vector<PathOperand> CommandContext::expand_operands(std::span<const sdk::Word> words) const {
    std::vector<PathOperand> operands;
    std::optional<std::string_view> globbed_directory;
    for (const sdk::Word& word : words) {
        operands.append_range(expand_operands(word));
        const std::string_view directory = word.text.substr(0, word.text.rfind('/') + 1);
        if ((word.globbed || (word.known && word.text.contains('*'))) &&
            directory != globbed_directory) {
            add_moved_in_matches(*this, directory, operands);
            globbed_directory = directory;
        }
    }
    return operands;
}

std::string CommandContext::resolve_operand(const PathOperand& operand, SymlinkPolicy links) const {
    const bool has_known_directory = operand.text.starts_with('/') || !command->directory.empty();
    // Resolving a path takes time proportional to length times depth. Real paths are far shallower.
    constexpr std::ptrdiff_t k_max_path_depth = 200;
    const bool too_deep =
        operand.text.size() >= PATH_MAX || std::ranges::count(operand.text, '/') > k_max_path_depth;
    return operand.certainty == Certainty::unknown || !has_known_directory || too_deep
               ? ""
               : state->resolve_simulated_path(command->directory, operand.text, links);
}

FileEffect CommandContext::make_effect(Kind kind, const PathOperand& operand,
                                       SymlinkPolicy links) const {
    FileEffect effect{
        .kind = kind, .command_index = command_index, .path = resolve_operand(operand, links)};
    effect.certainty = effect.path.empty() ? Certainty::unknown : operand.certainty;
    effect.in_place = links == SymlinkPolicy::follow;
    effect.is_explicit = effect.certainty == Certainty::exact && !operand.is_expanded;
    if (effect.certainty != Certainty::exact) {
        effect.source_text = operand.text;
    }
    return effect;
}

void CommandContext::record_effects(Kind kind, std::span<const sdk::Word> words,
                                    SymlinkPolicy links, bool recursive) const {
    for (const PathOperand& operand : expand_operands(words)) {
        if (is_past_deadline()) {
            return;
        }
        FileEffect effect = make_effect(kind, operand, links);
        if (recursive) {
            const auto info = kit::get_link_status(state->get_current_path(effect.path));
            effect.recursive = !info || S_ISDIR(info->st_mode);
            effect.is_explicit = effect.is_explicit && !(info && effect.recursive);
        }
        state->record_effect(std::move(effect));
    }
}

void CommandContext::record_possible_effect(Kind kind, const sdk::Word& directory) const {
    for (PathOperand& operand : expand_operands(directory)) {
        operand.certainty = std::max(operand.certainty, Certainty::possible);
        FileEffect effect = make_effect(kind, operand, SymlinkPolicy::follow);
        effect.recursive = true;
        state->record_effect(std::move(effect));
    }
}

std::optional<std::vector<std::string>> predict_word_values(const CommandContext& context,
                                                            const sdk::Word& word) {
    return predict_word_listing(context, word).transform([&](PathListing&& listing) {
        return sdk::abi::each(make_operands(std::move(listing), word.many),
                              [](const PathOperand& operand) { return operand.text; });
    });
}

} // namespace gatehouse::analysis
