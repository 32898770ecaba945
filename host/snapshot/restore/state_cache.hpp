// The current state of files and repositories, read once however many snapshots are compared with
// it.
#pragma once

#include "snapshot/capture/repository.hpp"

#include <gatehouse/kit/text.hpp>

#include <stdexcept>

namespace gatehouse::snapshot {

/// Returns the value of `result`, or throws its error as std::runtime_error, after `context`.
template <class T> T unwrap_result(kit::Result<T> result, std::string_view context = {}) {
    if (!result) {
        throw std::runtime_error(
            kit::concat(context, context.empty() ? "" : ": ", result.error().message));
    }
    if constexpr (!std::is_void_v<T>) {
        return *std::move(result);
    }
}

/// Opens `directory` with filters enabled, so that files are checked out as by the user's git.
kit::Git open_git(std::string_view directory);

/// Each part is read on first use. A failure throws std::runtime_error.
class RepositoryState {
public:
    /// `path` is a work tree's root or a git directory.
    explicit RepositoryState(const std::string& path);

    /// Returns the repository with its directories and settings, and without filters.
    const kit::Git& get_repository() const;
    const RefMap& get_refs();
    /// Returns the commit of HEAD, or an empty string if it is unborn.
    const std::string& get_head();
    const IndexEntryMap& get_index();
    const std::vector<SavedStash>& get_stashes();

private:
    kit::Result<kit::Git> m_repository;
    std::optional<RefMap> m_refs;
    std::optional<std::string> m_head;
    std::optional<IndexEntryMap> m_index;
    std::optional<std::vector<SavedStash>> m_stashes;
};

class StateCache {
public:
    RepositoryState& get_repository_state(const std::string& path);
    /// Returns the `ChunkList` that saving the file at `path` would give, or the read error.
    const kit::Result<ChunkList>& get_content(const std::string& path);

private:
    std::map<std::string, RepositoryState> m_repositories;
    std::map<std::string, kit::Result<ChunkList>> m_contents;
};

} // namespace gatehouse::snapshot
