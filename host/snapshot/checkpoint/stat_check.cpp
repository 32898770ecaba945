// The hot loop of a checkpoint: one fstatat for each entry of the mapped manifest.
#include "snapshot/checkpoint/pass.hpp"

#include "support/threads.hpp"

#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/paths.hpp>

#include <fcntl.h>

#include <algorithm>
#include <atomic>

namespace gatehouse::snapshot {
namespace {

/// About 400 entries. For fewer, starting a thread costs more than it saves.
constexpr std::size_t k_min_bytes_per_thread = 12UZ * 1024;
constexpr std::size_t k_directories_per_batch = 4;

bool has_stamp(int directory, const char* name, std::uint64_t stamp) {
    struct stat status{};
    return fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           compute_file_stamp(status) == stamp;
}

class StatChecker {
public:
    StatChecker(Pass& pass, CheckScope scope)
        : m_pass(pass), m_is_walk(scope == CheckScope::all_entries),
          m_root(kit::open_directory_handle(pass.state.root)) {
        for (const DirectoryRecord& record : pass.manifest.list_records()) {
            if (record.is_in_walk() && (m_is_walk || record.unsaved_count != 0)) {
                m_records.push_back(&record);
                m_byte_count += m_is_walk ? record.entries.size() : record.unsaved_count * 32UZ;
            }
        }
        m_is_changed.resize(m_records.size());
        m_first_index = m_is_walk ? pass.state.resume_index : 0;
    }

    std::vector<DirectoryRecord> find_changes() {
        run_on_threads(m_byte_count / k_min_bytes_per_thread, [this] { check_batches(); });
        if (m_is_walk) {
            const bool is_complete = m_next_index >= m_records.size();
            m_pass.is_complete = m_pass.is_complete && is_complete;
            m_pass.state.resume_index = is_complete ? 0 : m_first_index + m_next_index;
        }
        std::vector<DirectoryRecord> changed;
        for (std::size_t index = 0; index < m_records.size(); ++index) {
            if (m_is_changed[index] != 0) {
                changed.push_back(*m_records[index]);
            }
        }
        return changed;
    }

private:
    void check_batches() {
        std::string relative_path;
        while (!m_pass.is_past_deadline()) {
            const std::size_t begin = m_next_index.fetch_add(k_directories_per_batch);
            if (begin >= m_records.size()) {
                return;
            }
            const std::size_t end = std::min(begin + k_directories_per_batch, m_records.size());
            for (std::size_t offset = begin; offset < end; ++offset) {
                const std::size_t index = (m_first_index + offset) % m_records.size();
                const DirectoryRecord& record = *m_records[index];
                relative_path.assign(".").append(record.path.substr(m_pass.state.root.size()));
                m_is_changed[index] = is_unchanged(record, relative_path) ? 0 : 1;
            }
        }
    }

    bool is_unchanged(const DirectoryRecord& record, std::string& relative_path) const {
        const FileState min_state = m_is_walk ? FileState::committed : FileState::saved;
        // For a few files, the longer lookups are cheaper than opening the directory.
        const bool is_small = m_is_walk ? record.entries.size() < 128 : record.unsaved_count < 4;
        const kit::FileDescriptor directory(
            is_small ? -1
                     : openat(m_root.get(), relative_path.c_str(),
                              O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        struct stat status{};
        if (m_is_walk &&
            !(directory ? fstat(directory.get(), &status) == 0 &&
                              compute_file_stamp(status) == record.header.stamp
                        : has_stamp(m_root.get(), relative_path.c_str(), record.header.stamp))) {
            return false;
        }
        const std::size_t prefix_length = relative_path.append("/").size();
        bool is_equal = true;
        record.visit_entries([&](const PackedEntry& entry) {
            if (!is_equal || entry.state < min_state) {
                return;
            }
            if (directory) {
                // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it includes the NUL.
                is_equal = has_stamp(directory.get(), entry.terminated_name.data(), entry.stamp);
            } else {
                relative_path.erase(prefix_length).append(entry.get_name());
                is_equal = has_stamp(m_root.get(), relative_path.c_str(), entry.stamp);
            }
        });
        return is_equal;
    }

    Pass& m_pass;
    bool m_is_walk;
    kit::FileDescriptor m_root;
    std::vector<const DirectoryRecord*> m_records;
    std::vector<char> m_is_changed;
    std::size_t m_byte_count = 0;
    std::size_t m_first_index = 0;
    std::atomic<std::size_t> m_next_index = 0;
};

} // namespace

std::vector<DirectoryRecord> find_changed_directories(Pass& pass, CheckScope scope) {
    return StatChecker(pass, scope).find_changes();
}

} // namespace gatehouse::snapshot
