#pragma once

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/paths.hpp>

#include <sys/types.h>

#include <ranges>
#include <string>
#include <string_view>
#include <vector>

namespace gatehouse::kit {

struct DirectoryEntry {
    std::string name;
    /// S_IFREG, S_IFDIR, S_IFLNK and so on.
    mode_t type = 0;
};

/// Returns the entries of `path` in no order, or the error from opendir or readdir.
Result<std::vector<DirectoryEntry>> read_directory(std::string_view path);
/// Returns the sorted names of the entries of `path`, or the error from `read_directory`.
Result<std::vector<std::string>> read_sorted_names(std::string_view path);
Result<bool> is_empty_directory(std::string_view path);

inline std::string join_path(std::string_view directory, std::string_view name) {
    return std::string(directory).append(directory.ends_with('/') ? "" : "/").append(name);
}

/// Returns `path` relative to `directory` if it is inside it, else with `home` abbreviated to `~`.
inline std::string format_display_path(std::string_view path, std::string_view directory,
                                       std::string_view home) {
    if (is_in_directory(path, directory) && path != directory) {
        return std::string(relative_to(path, directory));
    }
    return is_in_directory(path, home) && path != home ? join_path("~", relative_to(path, home))
                                                       : std::string(path);
}

/// Returns the subrange of the sorted map or set `paths` that is strictly inside `directory`.
template <class Sorted> auto find_descendants(const Sorted& paths, std::string_view directory) {
    std::string bound = join_path(directory, "");
    const auto first = paths.lower_bound(bound);
    ++bound.back();
    return std::ranges::subrange(first, paths.lower_bound(bound));
}

/// Returns the iterator into the sorted map or set `paths` for `path` or its nearest ancestor.
template <class Sorted> auto find_self_or_ancestor(const Sorted& paths, std::string_view path) {
    auto found = paths.find(path);
    while (found == paths.end() && path.size() > 1) {
        path = get_parent_path(path);
        found = paths.find(path);
    }
    return found;
}

} // namespace gatehouse::kit
