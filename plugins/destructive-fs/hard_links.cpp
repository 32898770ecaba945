#include "hard_links.hpp"

#include <gatehouse/kit/file_classifier.hpp>

#include <deque>
#include <map>

namespace gatehouse::fs {
namespace {

constexpr std::chrono::seconds k_search_timeout{1};

/// No system call lists the names of an inode, so directories are searched until all are found.
class HardLinkSearch {
public:
    /// Returns the set of hard links to `path`, which searches extend, or null if it has only one.
    const std::set<std::string>* add_file(const std::string& path) {
        const auto info = kit::get_link_status(path);
        // A package manager links its store into dependency directories.
        if (!info || !S_ISREG(info->st_mode) || info->st_nlink < 2 || is_in_dependencies(path)) {
            return nullptr;
        }
        const auto [inode, is_new] = m_inodes.try_emplace({info->st_dev, info->st_ino});
        m_missing_count += is_new ? info->st_nlink : 0;
        record_name(path, *info);
        return &inode->second;
    }

    /// Searches breadth first, since links are mostly close to each other.
    void search_directory(std::string_view root) {
        for (std::deque<std::string> queue{std::string(root)}; !queue.empty() && !is_finished();
             queue.pop_front()) {
            if (m_searched_directories.insert(queue.front()).second) {
                read_entries(queue.front(), queue);
            }
        }
    }

private:
    static bool is_dependency_directory(std::string_view name) {
        return kit::is_regenerable_directory(name, {}, kit::DirectoryClass::versioned);
    }

    static bool is_in_dependencies(std::string_view path) {
        for (path = kit::get_parent_path(path); path.size() > 1;
             path = kit::get_parent_path(path)) {
            if (is_dependency_directory(kit::get_base_name(path))) {
                return true;
            }
        }
        return false;
    }

    bool is_finished() const {
        return m_missing_count == 0 || std::chrono::steady_clock::now() > m_deadline;
    }

    void record_name(const std::string& path, const struct stat& info) {
        const auto inode = m_inodes.find({info.st_dev, info.st_ino});
        if (inode != m_inodes.end() && inode->second.insert(path).second) {
            --m_missing_count;
        }
    }

    void read_entries(const std::string& directory, std::deque<std::string>& queue) {
        const auto entries = kit::read_directory(directory);
        if (!entries) {
            return; // Its links stay counted as missing.
        }
        for (const kit::DirectoryEntry& entry : *entries) {
            std::string path = kit::join_path(directory, entry.name);
            if (S_ISDIR(entry.type) && entry.name != ".git" &&
                !is_dependency_directory(entry.name)) {
                queue.push_back(std::move(path));
            } else if (const auto info =
                           S_ISREG(entry.type) ? kit::get_link_status(path) : std::nullopt) {
                record_name(path, *info);
            }
        }
    }

    kit::Deadline m_deadline = kit::make_deadline(k_search_timeout);
    std::map<std::pair<dev_t, ino_t>, std::set<std::string>> m_inodes;
    std::set<std::string> m_searched_directories;
    std::size_t m_missing_count = 0;
};

} // namespace

std::set<std::string> add_hard_link_effects(std::vector<sdk::FileEffect>& effects,
                                            std::string_view project, std::string_view home) {
    HardLinkSearch search;
    std::map<std::string, const std::set<std::string>*> names_by_path;
    for (const sdk::FileEffect& effect : effects) {
        if (const auto* names = effect.in_place && effect.is_destructive()
                                    ? search.add_file(effect.path)
                                    : nullptr) {
            names_by_path.emplace(effect.path, names);
        }
    }
    if (names_by_path.empty()) {
        return {};
    }
    search.search_directory(project);
    for (const auto& [path, names] : names_by_path) {
        search.search_directory(kit::get_parent_path(path));
    }
    search.search_directory(home);

    std::set<std::string> incomplete_paths;
    for (const auto& [path, names] : names_by_path) {
        if (const auto info = kit::get_link_status(path); info && info->st_nlink > names->size()) {
            incomplete_paths.insert(path);
        }
    }
    for (sdk::FileEffect& effect : std::exchange(effects, {})) {
        const auto linked = names_by_path.find(effect.path);
        if (linked == names_by_path.end() || !effect.in_place || !effect.is_destructive()) {
            effects.push_back(std::move(effect));
            continue;
        }
        for (const std::string& name : *linked->second) {
            effects.emplace_back(effect).path = name;
        }
    }
    return incomplete_paths;
}

} // namespace gatehouse::fs
