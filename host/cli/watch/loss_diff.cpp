#include "cli/watch/loss_diff.hpp"

#include "secrets/secrets.hpp"
#include "snapshot/capture/save.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/git.hpp>
#include <gatehouse/kit/text.hpp>

#include <map>
#include <set>

namespace gatehouse::watch {
namespace {

using kit::concat;
using Arguments = std::vector<std::string>;
namespace style = hold::style;

constexpr std::size_t k_max_diff_line_count = 5000;
constexpr std::size_t k_max_diff_line_length = 1000;
constexpr std::size_t k_max_diff_file_count = 200;
constexpr std::size_t k_max_diff_file_bytes = kit::k_mebibyte;
constexpr std::size_t k_max_patch_bytes = 4 * kit::k_mebibyte;

std::string format_diff_line(std::string_view line) {
    std::string expanded;
    for (const char character : kit::truncate_text(line, k_max_diff_line_length)) {
        expanded.append(character == '\t' ? 4 : 1, character == '\t' ? ' ' : character);
    }
    return kit::escape_control_characters(expanded);
}

std::string_view get_patch_line_style(std::string_view line) {
    switch (line.empty() ? ' ' : line.front()) {
    case '+': return style::success;
    case '-': return style::removal;
    case '@': return style::identifier;
    case ' ': return style::plain;
    default: return style::bold;
    }
}

/// Returns the revisions for `git log` that select the commits of a ref or stash stake.
Arguments make_revision_arguments(const sdk::Stake& stake) {
    if (stake.kind == sdk::Stake::Kind::stash) {
        // The third parent has the untracked files.
        return {"--no-walk", "-m", "--first-parent", stake.object, stake.object + "^3"};
    }
    if (stake.object.contains("..")) {
        return {stake.object};
    }
    if (stake.kind == sdk::Stake::Kind::ref) {
        return {stake.object, "--not", "--exclude=" + stake.name, "--glob=refs/*"};
    }
    // The pushed commit is not in the stake. It is usually the local ref of the same name.
    return {stake.object,
            "--not",
            stake.name,
            concat("--exclude=", stake.remote, '/', kit::relative_to(stake.name, "refs/heads")),
            concat("--exclude=", stake.remote, "/HEAD"),
            "--remotes"};
}

class LossDiffBuilder {
public:
    explicit LossDiffBuilder(std::string_view project) : m_project(project) {}

    void add_stakes(std::span<const sdk::Stake> stakes) {
        using enum sdk::Stake::Kind;
        std::vector<sdk::Stake> path_stakes;
        std::map<std::string, Arguments> staged_names;
        for (const sdk::Stake& stake : stakes) {
            if (stake.kind == path) {
                path_stakes.push_back(stake);
            } else if (stake.kind == staged) {
                staged_names[stake.path].push_back(stake.name);
            }
        }
        add_paths(path_stakes);
        for (const auto& [root, names] : staged_names) {
            add_file_patches(root, {"diff", "--cached"}, names, "  (staged)");
        }
        for (const sdk::Stake& stake : stakes) {
            // A plugin's stake must not become an option of git.
            if (stake.kind != path && stake.kind != staged && stake.kind != unsavable &&
                !stake.object.starts_with('-') && !stake.name.starts_with('-') && !is_full()) {
                Arguments arguments{"log",
                                    "--patch",
                                    "--ignore-missing",
                                    "--no-show-signature",
                                    "--format=commit %h %s",
                                    "--max-count=100"};
                arguments.append_range(make_revision_arguments(stake));
                add_patch(run_diff_command(stake.path, std::move(arguments), {}), "");
            }
        }
    }

    std::vector<hold::StyledText> take_lines() {
        if (m_is_truncated) {
            m_lines.push_back({"… the rest is too long to show", style::warning});
        }
        if (m_lines.empty()) {
            m_lines.push_back({"There is no file content or commit to show.", style::dim});
        }
        return std::move(m_lines);
    }

private:
    bool is_full() {
        m_is_truncated = m_is_truncated || m_lines.size() >= k_max_diff_line_count;
        return m_lines.size() >= k_max_diff_line_count;
    }

    void add_line(std::string_view text, std::string_view text_style) {
        if (!is_full()) {
            m_lines.push_back({format_diff_line(text), text_style});
        }
    }

    void add_error(const kit::Error& error) { add_line(error.message, style::warning); }

    kit::Result<std::string> run_git(const std::string& root, const Arguments& arguments) {
        auto found = m_repositories.find(root);
        if (found == m_repositories.end()) {
            found = m_repositories.emplace(root, kit::Git::open_other_repository(root, m_deadline))
                        .first;
        }
        return found->second
            .and_then([&](const kit::Git& git) { return git.run_command(arguments); })
            .transform_error(kit::make_error_wrapper("cannot read the repository " + root));
    }

    /// `arguments` start with a subcommand that prints a diff.
    kit::Result<std::string> run_diff_command(const std::string& root, Arguments arguments,
                                              std::span<const std::string> names) {
        arguments.insert_range(arguments.begin() + 1, kit::k_plain_diff_options);
        arguments.insert(arguments.begin() + 1,
                         {"--no-color", "--no-prefix", "--no-renames", "--submodule=short"});
        arguments.insert(arguments.begin(), {"-c", "core.quotePath=false"});
        arguments.emplace_back("--");
        arguments.append_range(sdk::abi::each(names, kit::make_literal_pathspec));
        return run_git(root, arguments);
    }

    /// Reduces each file's header to its name and `suffix`.
    void add_patch(const kit::Result<std::string>& patch, std::string_view suffix) {
        constexpr std::string_view k_file_header = "diff --git ";
        if (!patch) {
            add_error(patch.error());
            return;
        }
        m_is_truncated = m_is_truncated || patch->size() > k_max_patch_bytes;
        const std::string text = secrets::mask_secrets(patch->substr(0, k_max_patch_bytes));
        bool is_in_header = false;
        for (std::string_view line : kit::split_lines(text)) {
            if (line.starts_with(k_file_header)) {
                is_in_header = true;
                line.remove_prefix(k_file_header.size());
                add_line(concat(line.substr(0, line.size() / 2), suffix), style::bold);
            } else if (!is_in_header || !(line.starts_with("index ") || line.starts_with("--- ") ||
                                          line.starts_with("+++ "))) {
                is_in_header = is_in_header && !line.starts_with("@@");
                add_line(line, get_patch_line_style(line));
            }
        }
    }

    void add_file_patches(const std::string& root, Arguments arguments,
                          std::span<const std::string> names, std::string_view suffix) {
        m_is_truncated = m_is_truncated || names.size() > k_max_diff_file_count;
        if (!names.empty() && !is_full()) {
            add_patch(run_diff_command(root, std::move(arguments),
                                       names.first(std::min(names.size(), k_max_diff_file_count))),
                      suffix);
        }
    }

    void add_whole_file(const std::string& path) {
        if (is_full()) {
            return;
        }
        add_line(concat(kit::relative_to(path, m_project), "  (whole file)"), style::bold);
        const auto target = kit::read_link_target(path);
        const auto content =
            target ? "a symlink to " + *target : kit::read_file(path, k_max_diff_file_bytes);
        if (!content || content->contains('\0')) {
            add_line("not shown: " + (content ? "binary content" : content.error().message),
                     style::dim);
            return;
        }
        const std::string text = secrets::mask_secrets(*content);
        for (const std::string_view line : kit::split_lines(text)) {
            add_line(concat('+', line), style::success);
        }
    }

    /// Adds the edits of the tracked `paths`, and the others whole.
    void add_work_tree_files(const std::string& root, std::span<const std::string> paths) {
        const auto tracked_listing = run_git(root, {"ls-files", "-z"});
        const auto edited_listing = run_diff_command(root, {"diff", "--name-only", "-z"}, {});
        if (!tracked_listing || !edited_listing) {
            add_error(tracked_listing ? edited_listing.error() : tracked_listing.error());
            return;
        }
        const std::set<std::string_view> tracked(std::from_range, kit::split(*tracked_listing, 0));
        const std::set<std::string_view> edited(std::from_range, kit::split(*edited_listing, 0));
        Arguments edited_names;
        for (const std::string& path : paths) {
            if (const std::string_view name = kit::relative_to(path, root); edited.contains(name)) {
                edited_names.emplace_back(name);
            }
        }
        add_file_patches(root, {"diff"}, edited_names, "");
        for (const std::string& path : paths) {
            if (!tracked.contains(kit::relative_to(path, root))) {
                add_whole_file(path);
            }
        }
    }

    void add_paths(std::span<const sdk::Stake> stakes) {
        using enum snapshot::SavedPath::Kind;
        const auto listing = snapshot::save_stakes({.project = m_project}, stakes,
                                                   snapshot::CommitPolicy::predict_only);
        if (!listing) {
            add_error(listing.error());
            return;
        }
        // By the root of their work tree, which is empty outside a repository.
        std::map<std::string, Arguments> paths_by_root;
        for (const snapshot::SavedPath& saved : listing->paths) {
            if (saved.kind == directory && saved.path.ends_with("/.git")) {
                add_line(concat(kit::relative_to(saved.path, m_project), "  (repository data)"),
                         style::bold);
            } else if ((saved.kind == file || saved.kind == link) &&
                       !saved.path.contains("/.git/")) {
                paths_by_root[find_work_tree(kit::get_parent_path(saved.path))].push_back(
                    saved.path);
            }
        }
        for (const auto& [root, paths] : paths_by_root) {
            if (root.empty()) {
                std::ranges::for_each(paths, [&](const auto& path) { add_whole_file(path); });
            } else {
                add_work_tree_files(root, paths);
            }
        }
        for (const std::string& description : listing->unsaved) {
            add_line("not shown: " + description, style::dim);
        }
    }

    const std::string& find_work_tree(std::string_view directory) {
        const auto [entry, is_new] = m_work_trees.try_emplace(std::string(directory));
        if (is_new) {
            entry->second = kit::find_ancestor_containing(directory, ".git").value_or("");
        }
        return entry->second;
    }

    std::string m_project;
    kit::Deadline m_deadline = kit::make_deadline(kit::k_measurement_timeout);
    std::map<std::string, kit::Result<kit::Git>> m_repositories;
    /// The results of `find_work_tree`, by directory.
    std::map<std::string, std::string> m_work_trees;
    std::vector<hold::StyledText> m_lines;
    bool m_is_truncated = false;
};

} // namespace

std::vector<hold::StyledText> read_loss_diff(const hold::ApprovalRequest& request) {
    LossDiffBuilder builder(request.record.project);
    builder.add_stakes(request.stakes);
    return builder.take_lines();
}

} // namespace gatehouse::watch
