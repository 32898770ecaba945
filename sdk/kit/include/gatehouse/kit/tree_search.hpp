#pragma once

#include <functional>
#include <string>
#include <vector>

namespace gatehouse::kit {

struct TreeSearch {
    /// Both take an absolute path.
    std::function<bool(const std::string&)> is_file_selected;
    std::function<bool(const std::string&)> is_directory_entered;
    std::size_t max_directory_count = 0;
    std::size_t max_file_count = 0;
};

struct TreeSearchResult {
    std::vector<std::string> paths;
    /// False if the search reached a limit.
    bool is_complete = true;
};

/// Searches the descendants of `directory`, shallowest first. It follows no symbolic link, and
/// skips a directory that cannot be read, as a program of the same user would.
TreeSearchResult search_tree(std::string directory, const TreeSearch& search);

} // namespace gatehouse::kit
