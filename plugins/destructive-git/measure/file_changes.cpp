#include "measure/file_changes.hpp"

#include <gatehouse/kit/text.hpp>

#include <set>

namespace gatehouse::git {
namespace {

std::vector<FilePatch> parse_file_patches(std::string_view diff) {
    std::vector<FilePatch> patches;
    std::string_view index_line;
    bool is_in_hunk = false;
    for (const std::string_view line : kit::split(diff, '\n')) {
        if (line.starts_with("diff --git ")) {
            patches.push_back({.header = std::string(line), .lines = {}});
            is_in_hunk = false;
        } else if (patches.empty()) {
            continue;
        } else if (line.starts_with("@@ ")) {
            is_in_hunk = true;
        } else if (line.starts_with("index ")) {
            index_line = line;
        } else if (line.starts_with("Binary files ")) {
            patches.back().lines.emplace_back(index_line);
        } else if (is_in_hunk ? line.starts_with('+') || line.starts_with('-')
                              : line.starts_with("new ") || line.starts_with("deleted ")) {
            patches.back().lines.emplace_back(line);
        }
    }
    return patches;
}

std::vector<FilePatch> read_patches(const Repository& repo, StringList arguments,
                                    const StringList& paths, std::string_view input) {
    arguments.insert(arguments.end(), {"--patch", "--unified=0", "--full-index", "--no-renames"});
    arguments.append_range(kit::k_plain_diff_options);
    return parse_file_patches(
        repo.run_git(append_pathspecs(std::move(arguments), make_root_pathspecs(paths)), input));
}

} // namespace

std::vector<FileVersion> list_file_versions(const Repository& repo, std::string_view commits) {
    // Without a pathspec, the listing would cover only git's working directory.
    const std::string listing = repo.run_git(
        append_pathspecs({"diff-tree", "--stdin", "--root", "--no-commit-id", "-r", "-z", "--raw",
                          "--no-abbrev", "--no-renames", "--ignore-submodules=none"},
                         {std::string(k_root_pathspec)}),
        kit::concat(kit::trim(commits), '\n'));
    std::vector<FileVersion> versions;
    for (std::string_view remaining = listing; !remaining.empty();) {
        const auto fields = kit::split(kit::take_field(remaining), ' ');
        kit::GitBlob blob = kit::make_git_blob(fields.at(1), fields.at(3));
        versions.push_back({.path = std::string(kit::take_field(remaining)),
                            .mode = std::move(blob.mode),
                            .object = std::move(blob.object)});
    }
    return versions;
}

std::vector<FilePatch> read_commit_patches(const Repository& repo, std::string_view commits,
                                           const StringList& paths) {
    return read_patches(repo, {"diff-tree", "--stdin", "--root", "--no-commit-id", "-r"}, paths,
                        kit::concat(kit::trim(commits), '\n'));
}

std::vector<FilePatch> read_work_tree_patches(const Repository& repo, const std::string& base,
                                              const StringList& paths) {
    return read_patches(repo, {"diff-index", base}, paths, {});
}

StringList list_version_paths(std::span<const FileVersion> versions) {
    const std::set<std::string> paths(std::from_range,
                                      versions | std::views::transform(&FileVersion::path));
    return {paths.begin(), paths.end()};
}

} // namespace gatehouse::git
