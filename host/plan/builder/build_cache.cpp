#include "plan/builder/build_cache.hpp"

#include "plan/reader/cache.hpp"
#include "support/state/directories.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

namespace gatehouse::plan {
namespace {

constexpr std::size_t k_max_entry_count = 200;

struct EntryHeader {
    std::uint64_t checksum = 0;
    std::uint64_t size = 0;
};

} // namespace

BuildCacheEntry::BuildCacheEntry(std::string_view kind, std::string_view key) {
    if (const std::string& cache = state::get_directories().cache; !cache.empty()) {
        m_directory = kit::join_path(cache, kind);
        m_file = state::open_locked_file(
            kit::join_path(m_directory, state::hash_to_hex(kit::concat(get_build_stamp(), key))));
    }
}

std::optional<std::string> BuildCacheEntry::read_bytes() const {
    struct stat status{};
    EntryHeader header;
    if (fstat(m_file.get(), &status) != 0 || !state::is_private(status) ||
        pread(m_file.get(), &header, sizeof header, 0) != sizeof header ||
        std::cmp_greater(header.size, status.st_size)) {
        return std::nullopt;
    }
    std::string bytes(header.size, '\0');
    if (pread(m_file.get(), bytes.data(), bytes.size(), sizeof header) < 0 ||
        state::compute_checksum(bytes) != header.checksum) {
        return std::nullopt;
    }
    futimens(m_file.get(), nullptr); // Updating the mtime prevents pruning.
    return bytes;
}

void BuildCacheEntry::write_bytes(std::string_view bytes) const {
    if (m_file) {
        const EntryHeader header{.checksum = state::compute_checksum(bytes), .size = bytes.size()};
        std::ignore = kit::write_all_bytes(m_file.get(), kit::pack(header).append(bytes));
        state::prune_directory(m_directory, k_cache_lifetime, k_max_entry_count);
    }
}

std::string load_or_compute(std::string_view kind, std::string_view key,
                            const std::function<std::string()>& compute) {
    const BuildCacheEntry entry(kind, key);
    if (auto cached = entry.read_bytes()) {
        return *std::move(cached);
    }
    std::string bytes = compute();
    entry.write_bytes(bytes);
    return bytes;
}

} // namespace gatehouse::plan
