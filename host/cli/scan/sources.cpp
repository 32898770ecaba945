#include "cli/scan/sources.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/git.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <unordered_set>

namespace gatehouse::scan {
namespace {

using ScanPathList = std::vector<ScanFile>;

/// The user can interrupt a scan, so the timeout only prevents a git process from hanging forever.
kit::Deadline make_scan_deadline() {
    return kit::make_deadline(std::chrono::hours(1));
}

kit::Result<> add_git_listed_files(const kit::Git& git, ScanPathList& paths) {
    return git
        .run_command(
            {"ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"})
        .transform([&](const std::string& listing) {
            for (const std::string_view name : kit::split(listing, '\0')) {
                paths.emplace_back(kit::join_path(git.get_directory(), name), true);
            }
        });
}

void add_files_recursively(const std::string& directory, ScanPathList& paths) {
    const auto entries = kit::read_directory(directory);
    if (!entries) {
        paths.emplace_back(directory); // Reading the path later reports the error.
        return;
    }
    if (std::ranges::contains(*entries, ".git", &kit::DirectoryEntry::name) &&
        add_git_listed_files(kit::Git::open_without_discovery(directory, make_scan_deadline()),
                             paths)) {
        return;
    }
    for (const kit::DirectoryEntry& entry : *entries) {
        if (S_ISREG(entry.type)) {
            paths.emplace_back(kit::join_path(directory, entry.name));
        } else if (S_ISDIR(entry.type) && !kit::is_one_of(entry.name, {".git", ".hg", ".svn"})) {
            add_files_recursively(kit::join_path(directory, entry.name), paths);
        }
    }
}

kit::Result<> add_directory_files(const std::string& directory, ScanPathList& paths) {
    const kit::Git git = kit::Git::open_without_discovery(directory, make_scan_deadline());
    if (kit::find_ancestor_containing(directory, ".git") &&
        !git.run_command({"check-ignore", "--quiet", "."})) {
        return add_git_listed_files(git, paths);
    }
    add_files_recursively(directory, paths);
    return {};
}

/// Returns the first line number in the new file for a `hunk` header such as `@@ -1,2 +3,4 @@`.
std::uint32_t parse_hunk_start_line(std::string_view hunk) {
    kit::take_field(hunk, '+');
    std::uint32_t line_number = 0;
    std::from_chars(hunk.begin(), hunk.end(), line_number);
    return line_number;
}

/// Removes one file header from the start of `patch`, and returns a change with no lines.
FileChange take_diff_header(std::string_view& patch, std::string_view work_tree) {
    constexpr std::string_view k_diff_prefix = "diff --git ";
    constexpr std::string_view k_rename_prefix = "rename to ";
    FileChange change;
    std::string_view name;
    do {
        const std::string_view line = kit::take_line(patch);
        if (line.starts_with(k_diff_prefix)) {
            // The line contains the path twice, unless a rename line follows.
            name = line.substr(k_diff_prefix.size(), (line.size() - k_diff_prefix.size()) / 2);
        } else if (line.starts_with(k_rename_prefix)) {
            name = line.substr(k_rename_prefix.size());
        }
        change.is_binary = change.is_binary || line.starts_with("Binary files ");
    } while (!patch.empty() && !patch.starts_with("@@") && !patch.starts_with("diff "));
    change.path = kit::make_absolute_path(work_tree, kit::unquote_git_path(name));
    return change;
}

/// Removes one file's diff from the start of `patch`, and returns its change.
FileChange take_file_change(std::string_view& patch, std::string_view work_tree) {
    FileChange change = take_diff_header(patch, work_tree);
    std::unordered_set<std::string_view> removed;
    std::vector<std::pair<std::uint32_t, std::string_view>> added;
    for (std::uint32_t next_line_number = 0; !patch.empty() && !patch.starts_with("diff ");) {
        const std::string_view line = kit::take_line(patch);
        if (line.starts_with("@@")) {
            next_line_number = parse_hunk_start_line(line);
        } else if (line.starts_with('-')) {
            removed.insert(kit::strip_bom(line.substr(1)));
        } else if (line.starts_with('+')) {
            added.emplace_back(next_line_number++, kit::strip_bom(line.substr(1)));
        } else if (!line.starts_with('\\')) {
            ++next_line_number;
        }
    }
    for (const auto& [line_number, line] : added) {
        if (!removed.contains(line)) {
            change.added_lines.append(line).push_back('\n');
            change.line_numbers.push_back(line_number);
        }
    }
    return change;
}

kit::Result<std::vector<FileChange>>
run_git_diff(const kit::Git& git, const std::vector<std::string>& revision_arguments) {
    std::vector<std::string> arguments{"diff",          "--unified=0",    "--no-prefix",
                                       "--no-relative", "--no-color",     "--find-renames",
                                       "--histogram",   "--diff-filter=d"};
    arguments.append_range(kit::k_plain_diff_options);
    arguments.emplace_back("--ignore-submodules=all");
    arguments.append_range(revision_arguments);
    return git.run_command(arguments).transform([&](std::string_view patch) {
        std::vector<FileChange> changes;
        while (!patch.empty()) {
            if (FileChange change = take_file_change(patch, git.get_work_tree());
                change.is_binary || !change.added_lines.empty()) {
                changes.push_back(std::move(change));
            }
        }
        return changes;
    });
}

kit::Result<kit::Git> open_work_tree(const std::string& directory) {
    kit::Result<kit::Git> git = kit::Git::open({.directory = directory}, make_scan_deadline());
    if (git && git->get_work_tree().empty()) {
        return kit::make_error(std::errc::no_such_file_or_directory,
                               "the directory is not in a git work tree");
    }
    return git;
}

} // namespace

kit::Result<ScanPathList> list_files_to_scan(const std::string& path) {
    const auto file_status = kit::get_file_status(path);
    if (!file_status) {
        return kit::make_errno_error();
    }
    if (!S_ISDIR(file_status->st_mode)) {
        return ScanPathList{{.path = path}};
    }
    ScanPathList paths;
    return add_directory_files(path, paths).transform([&] { return std::move(paths); });
}

kit::Result<std::vector<FileChange>> read_staged_changes(const std::string& directory) {
    return open_work_tree(directory).and_then(
        [](const kit::Git& git) { return run_git_diff(git, {"--cached"}); });
}

kit::Result<std::vector<FileChange>> read_range_changes(std::string_view range,
                                                        const std::string& directory) {
    const std::size_t separator_index = std::min(range.find(".."), range.size());
    const auto get_revision = [](std::string_view name) {
        return std::string(name.empty() ? "HEAD" : name);
    };
    const std::string from = get_revision(range.substr(0, separator_index));
    const std::string to = get_revision(
        range.substr(std::min(range.find_first_not_of('.', separator_index), range.size())));
    if (range.starts_with("..") && to == from) {
        // "$BASE..HEAD" with BASE unset gives an empty range, which would always pass.
        return kit::make_error(std::errc::invalid_argument, "the range has no start");
    }
    return open_work_tree(directory).and_then([&](const kit::Git& git) {
        // A shallow clone may have no merge base. `git diff` reports an invalid revision.
        const std::string merge_base =
            git.run_command({"merge-base", "--end-of-options", from, to}).value_or(from);
        return run_git_diff(git,
                            {"--end-of-options", std::string(kit::trim(merge_base)), to, "--"});
    });
}

} // namespace gatehouse::scan
