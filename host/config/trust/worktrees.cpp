#include "config/trust/worktrees.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

namespace gatehouse::trust {
namespace {

/// Returns the real path that follows `prefix` in `file`, a regular file that the user owns.
std::optional<std::string> read_git_link(const std::string& file, std::string_view prefix,
                                         support::InputTracker& inputs) {
    // A `.git` directory changes often, and must not become an input of the plan.
    const auto status = kit::get_link_status(file);
    if (!status || !S_ISREG(status->st_mode)) {
        return std::nullopt;
    }
    std::string_view text =
        inputs.read_file(file, support::OwnerPolicy::user_without_symlink).value_or("");
    const std::string_view line = kit::take_line(text);
    if (line.size() <= prefix.size() || !line.starts_with(prefix)) {
        return std::nullopt;
    }
    return kit::resolve_path(
        kit::make_absolute_path(kit::get_parent_path(file), line.substr(prefix.size())));
}

/// Returns the repository's git directory, if it and the worktree at `root` point to each other.
std::optional<std::string> find_common_directory(std::string_view root,
                                                 support::InputTracker& inputs) {
    const std::string git_file = kit::join_path(root, ".git");
    const auto entry = read_git_link(git_file, "gitdir: ", inputs);
    if (!entry || kit::get_base_name(kit::get_parent_path(*entry)) != "worktrees" ||
        read_git_link(*entry + "/gitdir", "", inputs) != git_file) {
        return std::nullopt;
    }
    return std::string(kit::get_parent_path(kit::get_parent_path(*entry)));
}

std::vector<std::string> find_source_checkouts(const std::string& common_directory,
                                               support::InputTracker& inputs) {
    const std::string parent(kit::get_parent_path(common_directory));
    if (kit::get_base_name(common_directory) == ".git") {
        return {parent};
    }
    std::vector<std::string> roots;
    // An unreadable list of worktrees grants no trust.
    const auto names = inputs.list_directory(common_directory + "/worktrees");
    for (const std::string& name : names.value_or(std::vector<std::string>())) {
        const auto git_file = read_git_link(
            kit::concat(common_directory, "/worktrees/", name, "/gitdir"), "", inputs);
        if (git_file &&
            find_common_directory(kit::get_parent_path(*git_file), inputs) == common_directory) {
            roots.emplace_back(kit::get_parent_path(*git_file));
        }
    }
    return roots;
}

} // namespace

std::vector<std::string> find_trust_sources(std::string_view directory,
                                            support::InputTracker& inputs) {
    const std::string real_directory = kit::resolve_path(directory);
    const auto root = kit::find_ancestor_containing(real_directory, ".git");
    const auto common_directory = root ? find_common_directory(*root, inputs) : std::nullopt;
    if (!common_directory) {
        return {};
    }
    std::vector<std::string> sources;
    for (const std::string& checkout : find_source_checkouts(*common_directory, inputs)) {
        if (checkout != *root) {
            sources.push_back(checkout + real_directory.substr(root->size()));
        }
    }
    return sources;
}

} // namespace gatehouse::trust
