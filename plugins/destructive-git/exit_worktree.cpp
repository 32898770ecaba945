#include "exit_worktree.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::git {
namespace {

/// Returns the nearest linked work tree that contains `directory`, which may be in a submodule.
std::optional<Repository> find_linked_worktree(std::string_view directory, kit::Deadline deadline) {
    auto root = kit::find_ancestor_containing(directory, ".git");
    while (root && *root != "/" && !kit::is_directory(kit::join_path(*root, ".git"))) {
        kit::Git git = unwrap_or_throw(kit::Git::open_other_repository(*root, deadline));
        if (git.get_git_dir() != git.get_common_dir()) {
            return Repository(std::move(git));
        }
        root = kit::find_ancestor_containing(kit::get_parent_path(*root), ".git");
    }
    return std::nullopt;
}

/// The client deletes the branch that it created with the work tree, even if another is checked
/// out by now. If none has the client's name for it, the current branch is assumed.
std::optional<std::string> find_deleted_branch(const Repository& worktree) {
    const std::string created =
        kit::concat(k_branch_prefix, "worktree-", kit::get_base_name(worktree.get_root()));
    const std::string& branch =
        worktree.get_refs().contains(created) ? created : worktree.get_head_ref();
    return branch.starts_with(k_branch_prefix)
               ? std::optional(branch.substr(k_branch_prefix.size()))
               : std::nullopt;
}

} // namespace

std::optional<sdk::Script> translate_exit_worktree(const sdk::Call& call, std::string& text,
                                                   kit::Deadline deadline) {
    const sdk::Value input = call.tool_input();
    auto worktree = input["action"].text() == "remove"
                        ? find_linked_worktree(call.directory(), deadline)
                        : std::nullopt;
    if (!worktree) {
        return std::nullopt;
    }
    // Without discard_changes the client refuses to lose edits or commits, but not ignored files.
    const sdk::Value discard = input["discard_changes"];
    const bool is_forced = discard.boolean() == true || discard.text() == "true";
    text = kit::concat("git worktree remove ", is_forced ? "--force " : "",
                       kit::quote_shell_word(worktree->get_root()));
    if (const auto branch = find_deleted_branch(*worktree)) {
        text += kit::concat(" && git branch ", is_forced ? "-D " : "-d ",
                            kit::quote_shell_word(*branch));
    }
    // The stakes must name a repository path that still exists after the removal.
    auto script = call.read_shell(text, worktree->get_worktrees().front().path);
    if (!script) {
        throw MeasurementError{kit::concat("cannot parse `", text, '`')};
    }
    return script;
}

} // namespace gatehouse::git
