// Infers which files `git am` wrote. Unlike a merge, it does not record its result in AUTO_MERGE.
#include "measure.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::git {
namespace {

bool is_conflict_marker(std::string_view line) {
    return kit::is_one_of(line.substr(0, 8), {"<<<<<<< ", "||||||| ", "=======", ">>>>>>> "});
}

} // namespace

std::set<std::string> find_files_written_by_am(const Repository& repo, const StringList& paths) {
    const std::string patch =
        kit::read_file(repo.get_state_path("rebase-apply/patch")).value_or("");
    std::set<std::string_view> patched_paths;
    std::set<std::string_view> patch_lines;
    for (const std::string_view line : kit::split(patch, '\n')) {
        patch_lines.insert(line.substr(1));
        if (line.starts_with("+++ b/")) {
            patched_paths.insert(kit::trim(line.substr(line.find('/') + 1)));
        }
    }
    std::set<std::string> written_paths;
    for (const std::string& path : paths) {
        if (!patched_paths.contains(path)) {
            continue;
        }
        const auto current_content = kit::read_file(repo.make_absolute_path(path));
        const std::string head_content =
            repo.get_git().run_command({"cat-file", "blob", "HEAD:" + path}).value_or("");
        const std::set old_lines(std::from_range, kit::split(head_content, '\n'));
        if (current_content &&
            std::ranges::all_of(kit::split(*current_content, '\n'), [&](std::string_view line) {
                return old_lines.contains(line) || patch_lines.contains(line) ||
                       is_conflict_marker(line);
            })) {
            written_paths.insert(path);
        }
    }
    return written_paths;
}

} // namespace gatehouse::git
