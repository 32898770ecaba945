#pragma once

#include "analysis/effects/simulated_state.hpp"

#include <gatehouse/kit/arguments.hpp>
#include <gatehouse/kit/directories.hpp>

namespace gatehouse::analysis {

inline constexpr sdk::Word k_current_directory{.text = "."};

// Shell text that is equivalent to a call in another language.
inline constexpr std::string_view k_remove_tree_command = "rm -r";
inline constexpr std::string_view k_edit_command = "sed -i -e ''";
inline constexpr std::string_view k_globstar = "shopt -s globstar; ";

/// Returns true if `pattern` is safe unquoted in shell text, where it expands only to paths.
bool is_plain_glob(std::string_view pattern);
std::vector<std::string> copy_word_texts(std::span<const sdk::Word> words);

/// One of the paths that a word expands to.
struct PathOperand {
    /// The argument that the program receives, or the source text if the operand is unknown.
    std::string text;
    Certainty certainty = Certainty::exact;
    /// The operand comes from a glob or from another command's output.
    bool is_expanded = false;
};

/// The context in which the effects of one command are predicted.
struct CommandContext {
    /// The files that the script writes by redirection, with their text.
    std::span<const sdk::Write> writes;
    const sdk::Script* script;
    const sdk::Command* command;
    SimulatedState* state;
    kit::Deadline deadline;
    /// The index of the command that the effects are attributed to.
    std::uint32_t command_index = 0;
    /// The number of interpreters and pipes that were followed to reach `command`.
    unsigned depth = 0;

    CommandContext make_context_at(std::uint32_t index) const;
    CommandContext make_command_context(const sdk::Command& other) const;
    bool is_past_deadline() const { return std::chrono::steady_clock::now() > deadline; }

    /// Returns the working directory after options such as `-C`, or an empty string if unknown.
    std::string apply_directory_options(std::span<const sdk::Word> directory_options) const;

    std::vector<PathOperand> expand_operands(const sdk::Word& word) const;
    std::vector<PathOperand> expand_operands(std::span<const sdk::Word> words) const;
    /// Returns the absolute path of `operand`, or an empty string if it is unknown.
    std::string resolve_operand(const PathOperand& operand, SymlinkPolicy links) const;
    /// Returns an effect on `operand` without recording it.
    FileEffect make_effect(Kind kind, const PathOperand& operand, SymlinkPolicy links) const;
    void record_effects(Kind kind, std::span<const sdk::Word> words, SymlinkPolicy links,
                        bool recursive = false) const;
    /// Records a possible effect on unspecified descendants of `directory`.
    void record_possible_effect(Kind kind, const sdk::Word& directory) const;
};

/// The lines that a command prints, or the paths that `find` passes to a command.
struct PathListing {
    std::vector<std::string> items{};
    /// Items are not subject to word splitting at spaces.
    bool preserves_spaces = false;
    /// False if `items` may be a superset of the actual items.
    bool is_exact = true;
    /// Directories that were not traversed. Any of their descendants may also be an item.
    std::vector<std::string> skipped_directories{};
};

/// Records the effects of `context.command`.
void record_command(const CommandContext& context);
/// Records the effects of `text`, a shell equivalent of `context.command`, run in `directory`.
void record_shell_text(const CommandContext& context, std::string_view text,
                       std::string_view directory);

/// Returns the values of the unknown `word` of `context.command`, or nullopt if unpredictable.
std::optional<std::vector<std::string>> predict_word_values(const CommandContext& context,
                                                            const sdk::Word& word);
std::optional<PathListing> predict_output(const CommandContext& context);
std::optional<PathListing> predict_find_output(const CommandContext& context);
/// Returns the paths for which `find` runs `program`.
std::optional<PathListing> predict_find_exec_paths(const CommandContext& context,
                                                   std::string_view program);

void record_find(const CommandContext& context, const kit::ParsedArguments& arguments);
void record_copy(const CommandContext& context, const kit::ParsedArguments& arguments);
void record_move(const CommandContext& context, const kit::ParsedArguments& arguments);
void record_link(const CommandContext& context, const kit::ParsedArguments& arguments);
void record_install(const CommandContext& context, const kit::ParsedArguments& arguments);
void record_rsync(const CommandContext& context, const kit::ParsedArguments& arguments);
void record_tar(const CommandContext& context, const kit::ParsedArguments& arguments);
void record_zip(const CommandContext& context, const kit::ParsedArguments& arguments);
void record_unzip(const CommandContext& context, const kit::ParsedArguments& arguments);
void record_compression(const CommandContext& context, const kit::ParsedArguments& arguments);
void record_patch(const CommandContext& context, const kit::ParsedArguments& arguments);
void record_git(const CommandContext& context, const kit::ParsedArguments& arguments);
void record_inline_code(const CommandContext& context);
void record_one_liner(const CommandContext& context);

} // namespace gatehouse::analysis
