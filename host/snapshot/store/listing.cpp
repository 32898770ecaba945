// Lists the store's records by their headers.
#include "snapshot/store/store.hpp"

#include "support/threads.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/file_system.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <ranges>

namespace gatehouse::snapshot {
namespace {

constexpr std::size_t k_header_read_size = 8192;
constexpr std::size_t k_min_records_per_thread = 256;

std::optional<SnapshotSummary> read_header(const kit::FileDescriptor& file) {
    std::array<char, k_header_read_size> prefix; // NOLINT(cppcoreguidelines-pro-type-member-init)
    const ssize_t size = read(file.get(), prefix.data(), prefix.size());
    // A short read has reached the end of the record.
    struct stat status{};
    status.st_size = size;
    if (size < 0 || (std::cmp_equal(size, prefix.size()) && fstat(file.get(), &status) != 0)) {
        return std::nullopt;
    }
    return parse_summary({prefix.data(), static_cast<std::size_t>(size)},
                         static_cast<std::size_t>(status.st_size));
}

} // namespace

kit::Result<std::vector<std::string>> SnapshotStore::read_ids() const {
    const std::string directory = m_directory + "/snapshots";
    std::vector<std::string> ids;
    if (!kit::get_link_status(directory) && errno == ENOENT) {
        return ids;
    }
    auto entries = kit::read_directory(directory);
    if (!entries) {
        return kit::wrap_error(entries.error(), "cannot read ", directory);
    }
    for (kit::DirectoryEntry& entry : *entries) {
        // Version 0.1.0 wrote its temporary files here, as ID.part-XXXXXX.
        if (!entry.name.contains('.')) {
            ids.push_back(std::move(entry.name));
        }
    }
    return ids;
}

kit::Result<SnapshotSummary> SnapshotStore::read_summary(const kit::FileDescriptor& directory,
                                                         const std::string& id) const {
    const kit::FileDescriptor file(
        openat(directory.get(), id.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (auto summary = read_header(file); summary && summary->header.id == id) {
        return *std::move(summary);
    }
    // The header is long, damaged or from version 0.1.0, which recorded no roots.
    return read_snapshot(id).transform([](Snapshot&& snapshot) {
        if (snapshot.roots.empty()) {
            snapshot.roots = find_repository_roots(snapshot);
        }
        return make_summary(snapshot);
    });
}

kit::Result<SnapshotStore::SnapshotListing> SnapshotStore::list_snapshots() const {
    return read_ids().transform([&](const std::vector<std::string>& ids) {
        const kit::FileDescriptor directory = kit::open_directory_handle(get_snapshot_path(""));
        std::vector<kit::Result<SnapshotSummary>> results(ids.size());
        std::atomic<std::size_t> next_index = 0;
        run_on_threads(ids.size() / k_min_records_per_thread, [&] {
            for (std::size_t index = next_index++; index < ids.size(); index = next_index++) {
                results[index] = read_summary(directory, ids[index]);
            }
        });
        SnapshotListing listing;
        // A summary is too large to move at each step of a sort.
        std::vector<std::pair<std::int64_t, SnapshotSummary*>> by_time;
        for (auto [id, result] : std::views::zip(ids, results)) {
            if (result && !is_expired(result->header)) {
                by_time.emplace_back(result->header.time, &*result);
            } else if (!result &&
                       (kit::get_link_status(get_snapshot_path(id)) || errno != ENOENT)) {
                listing.unreadable.push_back(
                    {.id = id, .error = std::move(result.error().message)});
            }
        }
        std::ranges::sort(by_time, std::greater{});
        listing.summaries.reserve(by_time.size());
        for (const auto& [time, summary] : by_time) {
            listing.summaries.push_back(std::move(*summary));
        }
        return listing;
    });
}

} // namespace gatehouse::snapshot
