#include "snapshot/restore/state_cache.hpp"

#include "snapshot/store/store.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::snapshot {
namespace {

constexpr std::chrono::hours k_git_timeout{1};

} // namespace

kit::Git open_git(std::string_view directory) {
    return kit::Git::open_without_discovery(directory, kit::make_deadline(k_git_timeout));
}

RepositoryState::RepositoryState(const std::string& path)
    : m_repository(kit::Git::open_other_repository(path, kit::make_deadline(k_git_timeout))) {
    // Git would otherwise use a repository further up.
    if (m_repository &&
        !kit::is_one_of(path, {m_repository->get_work_tree(), m_repository->get_git_dir(),
                               m_repository->get_common_dir()})) {
        m_repository = kit::make_error(std::errc::no_such_file_or_directory,
                                       "the directory is no longer a repository");
    }
}

const kit::Git& RepositoryState::get_repository() const {
    if (!m_repository) {
        throw std::runtime_error(m_repository.error().message);
    }
    return *m_repository;
}

const RefMap& RepositoryState::get_refs() {
    return m_refs ? *m_refs : m_refs.emplace(unwrap_result(read_refs(get_repository())));
}

const std::string& RepositoryState::get_head() {
    return m_head ? *m_head
                  : m_head.emplace(kit::trim(unwrap_result(get_repository().run_command(
                        {"rev-list", "--ignore-missing", "--no-walk", "HEAD", "--"}))));
}

const IndexEntryMap& RepositoryState::get_index() {
    return m_index ? *m_index : m_index.emplace(unwrap_result(read_index(get_repository())));
}

const std::vector<SavedStash>& RepositoryState::get_stashes() {
    return m_stashes ? *m_stashes
                     : m_stashes.emplace(unwrap_result(read_stashes(get_repository())));
}

RepositoryState& StateCache::get_repository_state(const std::string& path) {
    return m_repositories.try_emplace(path, path).first->second;
}

const kit::Result<ChunkList>& StateCache::get_content(const std::string& path) {
    const auto [entry, is_new] = m_contents.try_emplace(path);
    if (is_new) {
        ChunkList content;
        entry->second = read_chunks(path, [&](const FileChunk& chunk) {
                            content += state::hash_to_hex(chunk.bytes);
                            return kit::Result<>{};
                        }).transform([&] { return std::move(content); });
    }
    return entry->second;
}

} // namespace gatehouse::snapshot
