#include "analysis/programs/created_directories.hpp"

#include <gatehouse/kit/paths.hpp>

#include <climits>

namespace gatehouse::analysis {
namespace {

/// Returns whether `command` may create and populate the directories named by its operands.
bool can_populate_directories(const sdk::Command& command) {
    const auto has_argument = [&](std::string_view subcommand) {
        return std::ranges::any_of(command.arguments(),
                                   [&](auto& word) { return word.is(subcommand); });
    };
    return kit::is_one_of(command.program(), {"cp", "mv", "ln", "rsync", "tar", "unzip"}) ||
           std::ranges::any_of(std::initializer_list<std::string_view>{"clone", "init", "worktree",
                                                                       "new", "create", "venv"},
                               has_argument);
}

/// Returns the name of the directory created by cloning or extracting `source`.
std::string_view infer_directory_name(std::string_view source) {
    source = source.substr(0, source.find_last_not_of('/') + 1);
    source = source.substr(source.find_last_of("/:") + 1);
    for (const std::string_view suffix : {".git", ".gz", ".xz", ".bz2", ".tgz", ".tar", ".zip"}) {
        source.remove_suffix(source.ends_with(suffix) ? suffix.size() : 0);
    }
    return source;
}

} // namespace

void record_created_directories(const sdk::Command& command,
                                shell::CreatedDirectories& created_directories) {
    const bool populates = can_populate_directories(command);
    if (!populates && command.program() != "mkdir") {
        return;
    }
    for (const sdk::Word& word : command.arguments()) {
        if (!word.known || word.text.size() > PATH_MAX || word.text.starts_with('-')) {
            continue;
        }
        const std::string path = kit::make_absolute_path(command.directory, word.text);
        created_directories[path] |= populates;
        if (populates) {
            created_directories[kit::make_absolute_path(command.directory,
                                                        infer_directory_name(word.text))] = true;
        }
    }
}

} // namespace gatehouse::analysis
