#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/tree_search.hpp>

#include <algorithm>

namespace gatehouse::kit {

TreeSearchResult search_tree(std::string directory, const TreeSearch& search) {
    TreeSearchResult result;
    std::vector<std::string> directories{std::move(directory)};
    for (std::size_t index = 0; index < directories.size(); ++index) {
        if (index == search.max_directory_count) {
            result.is_complete = false;
            break;
        }
        auto entries = read_directory(directories[index]).value_or(std::vector<DirectoryEntry>());
        std::ranges::sort(entries, {}, &DirectoryEntry::name);
        for (const DirectoryEntry& entry : entries) {
            std::string path = join_path(directories[index], entry.name);
            if (entry.type == S_IFDIR ? search.is_directory_entered(path)
                                      : search.is_file_selected(path)) {
                (entry.type == S_IFDIR ? directories : result.paths).push_back(std::move(path));
            }
            if (result.paths.size() == search.max_file_count) {
                result.is_complete = false;
                return result;
            }
        }
    }
    return result;
}

} // namespace gatehouse::kit
