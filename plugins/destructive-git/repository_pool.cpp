#include "repository_pool.hpp"

#include <gatehouse/kit/directories.hpp>

namespace gatehouse::git {
namespace {

/// Returns the root of the work tree that git will discover from `location`, or nothing if a
/// variable or a directory that may be a bare repository could change that.
std::optional<std::string> predict_root(const kit::GitLocation& location) {
    if (!location.environment.empty()) {
        return std::nullopt;
    }
    const std::string directory = kit::resolve_path(location.directory);
    auto root = kit::find_ancestor_containing(directory, ".git");
    const auto bare = kit::find_ancestor_containing(directory, "HEAD");
    return root && bare && kit::is_in_directory(*bare, *root) ? std::nullopt : root;
}

} // namespace

Repository& RepositoryPool::open_location(const kit::GitLocation& location) {
    const std::string key = make_location_key(location);
    if (const auto found = m_by_location.find(key); found != m_by_location.end()) {
        return found->second;
    }
    const auto root = predict_root(location);
    const std::string root_key =
        make_location_key({.directory = root.value_or(""), .options = location.options});
    if (const auto found = m_by_root.find(root_key); found != m_by_root.end()) {
        return m_by_location.emplace(key, found->second->with_directory(location.directory))
            .first->second;
    }
    Repository& repository =
        m_by_location.emplace(key, unwrap_or_throw(kit::Git::open(location, m_deadline)))
            .first->second;
    if (root == repository.get_git().get_work_tree()) {
        m_by_root.emplace(root_key, &repository);
    }
    return repository;
}

Repository& RepositoryPool::open_other_repository(const std::string& directory) {
    auto found = m_by_location.find(directory);
    if (found == m_by_location.end()) {
        found =
            m_by_location
                .emplace(directory,
                         unwrap_or_throw(kit::Git::open_other_repository(directory, m_deadline)))
                .first;
    }
    return found->second;
}

} // namespace gatehouse::git
