#include "snapshot/store/lease.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <ftw.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace gatehouse::snapshot {
namespace {

constexpr std::size_t k_max_pins_size = 1024 * kit::k_mebibyte;

/// Removes as much of `directory` as it can. The next prune retries the rest.
void remove_tree(const std::string& directory) {
    constexpr int k_max_descriptor_count = 16;
    const auto remove_entry = [](const char* path, const struct stat*, int, FTW*) {
        std::ignore = std::remove(path);
        return 0;
    };
    nftw(directory.c_str(), remove_entry, k_max_descriptor_count, FTW_DEPTH | FTW_PHYS);
}

/// Returns no descriptor, with errno set, if `directory` cannot be opened or is locked.
kit::FileDescriptor try_lock_directory(const std::string& directory) {
    kit::FileDescriptor lock = kit::open_file(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    return lock && flock(lock.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(lock)
                                                             : kit::FileDescriptor();
}

} // namespace

void insert_chunk_names(ChunkNames& names, std::string_view content) {
    for (std::size_t offset = 0; offset < content.size(); offset += k_chunk_name_length) {
        names.emplace(content.substr(offset, k_chunk_name_length));
    }
}

Lease::Lease(std::string directory, kit::FileDescriptor lock)
    : m_directory(std::move(directory)), m_lock(std::move(lock)) {}

Lease::~Lease() {
    if (m_lock) {
        remove_tree(m_directory);
    }
}

kit::Result<Lease> Lease::create_in_directory(const std::string& parent_directory) {
    if (auto created = kit::create_directories(parent_directory); !created) {
        return std::unexpected(std::move(created.error()));
    }
    // Until the directory is locked, a pruner can take it for a dead lease and remove it.
    constexpr int k_max_attempt_count = 100;
    for (int attempt = 0; attempt < k_max_attempt_count; ++attempt) {
        std::string directory = parent_directory + "/XXXXXX";
        if (mkdtemp(directory.data()) == nullptr) {
            break;
        }
        if (kit::FileDescriptor lock = try_lock_directory(directory)) {
            Lease lease(directory, std::move(lock));
            lease.m_pins = kit::open_file(directory + "/pins", O_WRONLY | O_CREAT | O_APPEND);
            if (lease.m_pins) {
                return lease;
            }
            if (errno != ENOENT) {
                return kit::make_errno_error();
            }
        } else if (errno != ENOENT && errno != EWOULDBLOCK) {
            break;
        }
    }
    return kit::make_errno_error();
}

kit::Result<> Lease::pin_chunks(std::string_view content) const {
    return kit::write_all_bytes(m_pins.get(), content);
}

kit::Result<ChunkNames> collect_pinned_chunks(const std::string& parent_directory) {
    ChunkNames names;
    const auto entries = kit::create_directories(parent_directory).and_then([&] {
        return kit::read_directory(parent_directory);
    });
    if (!entries) {
        return std::unexpected(entries.error());
    }
    for (const kit::DirectoryEntry& entry : *entries) {
        const std::string directory = kit::join_path(parent_directory, entry.name);
        if (const kit::FileDescriptor lock = try_lock_directory(directory)) {
            remove_tree(directory);
            continue;
        }
        const kit::FileDescriptor file = kit::open_file(directory + "/pins", O_RDONLY);
        if (!file && (errno == ENOENT || errno == ENOTDIR)) {
            continue;
        }
        const auto pins =
            file ? kit::read_all_bytes(file.get(), k_max_pins_size) : kit::make_errno_error();
        if (!pins) {
            return kit::wrap_error(pins.error(), "cannot read ", directory, "/pins");
        }
        insert_chunk_names(names, *pins);
    }
    return names;
}

} // namespace gatehouse::snapshot
