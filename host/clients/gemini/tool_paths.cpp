#include "clients/gemini/tool_paths.hpp"

#include "clients/tool_input.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/git.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <set>

namespace gatehouse::clients::gemini {
namespace {

using Paths = std::vector<std::string>;

/// Removes NUL bytes, and a leading `@` unless a file or directory has that name.
std::string sanitize_path(std::string_view workspace, std::string_view file_path) {
    std::string path(file_path);
    std::erase(path, '\0');
    const std::size_t start = path.find_first_not_of("/\\", 1);
    if (!path.starts_with('@') || start == std::string::npos) {
        return path;
    }
    const std::string literal = start > 1 ? path : path.substr(0, path.find_first_of("/\\"));
    return kit::get_file_status(kit::make_absolute_path(workspace, literal)) ? path
                                                                             : path.substr(start);
}

/// Returns the paths under `workspace` that git ignores, or an empty set if git fails.
std::set<std::string> list_ignored_paths(std::string_view workspace) {
    const std::string output =
        kit::Git::open_without_discovery(workspace, kit::make_deadline(kit::k_measurement_timeout))
            .start_command(
                {"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"})
            .wait_for_output()
            .value_or("");
    std::set<std::string> paths;
    for (const std::string_view path : kit::split(output, '\0')) {
        paths.insert(kit::make_absolute_path(workspace, path));
    }
    return paths;
}

/// Searches breadth first for files that have the base name of `suffix`, and end with it.
Paths search_workspace(std::string_view workspace, std::string_view suffix,
                       const std::set<std::string>& ignored_paths) {
    // Gemini's limit is 50 directories, excluding those in .geminiignore.
    constexpr std::size_t k_max_directory_count = 1000;
    Paths queue{std::string(workspace)};
    Paths matches;
    for (std::size_t index = 0; index < std::min(queue.size(), k_max_directory_count); ++index) {
        auto entries = kit::read_directory(queue[index]);
        if (!entries) {
            continue; // Gemini cannot search the directory either.
        }
        std::ranges::sort(*entries, {}, &kit::DirectoryEntry::name);
        for (const kit::DirectoryEntry& entry : *entries) {
            std::string path = kit::join_path(queue[index], entry.name);
            if (entry.name == ".git" || ignored_paths.contains(path)) {
                continue;
            }
            if (S_ISDIR(entry.type)) {
                queue.push_back(std::move(path));
            } else if (S_ISREG(entry.type) && entry.name == kit::get_base_name(suffix) &&
                       path.ends_with(suffix)) {
                matches.push_back(std::move(path));
            }
        }
    }
    return matches;
}

} // namespace

std::string resolve_tool_path(std::string_view workspace, std::string_view file_path) {
    const std::string path =
        kit::make_absolute_path(workspace, sanitize_path(workspace, file_path));
    return kit::make_absolute_path("/", decode_percent_escapes(path));
}

Paths find_replace_targets(std::string_view workspace, std::string_view file_path) {
    const std::string direct_path = resolve_tool_path(workspace, file_path);
    if (file_path.starts_with('/') || kit::get_file_status(direct_path)) {
        return {direct_path};
    }
    const std::string suffix = sanitize_path(workspace, file_path);
    const auto ignored_paths = list_ignored_paths(workspace);
    Paths matches = search_workspace(workspace, suffix, ignored_paths);
    // The setting `respectGitIgnore` may be off.
    if (matches.empty() && !ignored_paths.empty()) {
        matches = search_workspace(workspace, suffix, {});
    }
    return matches.empty() ? Paths{direct_path} : matches;
}

} // namespace gatehouse::clients::gemini
