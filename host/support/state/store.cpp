#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/paths.hpp>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>

namespace gatehouse::state {

std::uint64_t compute_checksum(std::string_view bytes) {
    return XXH3_64bits(bytes.data(), bytes.size());
}

std::string hash_to_hex(std::string_view text) {
    constexpr std::string_view k_digits = "0123456789abcdef";
    const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
    std::string name;
    for (const std::uint64_t half : {hash.high64, hash.low64}) {
        for (int shift = 60; shift >= 0; shift -= 4) {
            name += k_digits[(half >> shift) % k_digits.size()];
        }
    }
    return name;
}

std::chrono::nanoseconds get_current_time() {
    return std::chrono::system_clock::now().time_since_epoch();
}

kit::FileDescriptor open_private_file(std::string_view path, int extra_flags) {
    const int flags = O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | extra_flags;
    kit::FileDescriptor file = kit::open_file(path, flags);
    if (!file && errno == ENOENT && kit::create_directories(kit::get_parent_path(path))) {
        file = kit::open_file(path, flags);
    }
    return file;
}

kit::FileDescriptor open_locked_file(std::string_view path, int extra_flags) {
    constexpr std::chrono::seconds k_timeout{3};
    constexpr useconds_t k_retry_interval_us = 2000;
    kit::FileDescriptor file = open_private_file(path, extra_flags);
    const auto deadline = std::chrono::steady_clock::now() + k_timeout;
    while (file && flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK || std::chrono::steady_clock::now() >= deadline) {
            return kit::FileDescriptor();
        }
        usleep(k_retry_interval_us);
    }
    return file;
}

void prune_directory(std::string_view directory, std::chrono::seconds max_age,
                     std::size_t max_file_count) {
    const auto names = kit::read_sorted_names(directory);
    if (!names) {
        return; // Pruning only frees space, and the next call retries it.
    }
    std::vector<std::pair<std::chrono::seconds, std::string>> files;
    for (const std::string& name : *names) {
        std::string path = kit::make_absolute_path(directory, name);
        if (const auto file_status = kit::get_link_status(path)) {
            files.emplace_back(file_status->st_mtime, std::move(path));
        }
    }
    std::ranges::sort(files, std::greater{});
    for (std::size_t rank = 0; const auto& [modification_time, path] : files) {
        if (++rank > max_file_count || get_current_time() - modification_time > max_age) {
            unlink(path.c_str());
        }
    }
}

bool is_private(const struct stat& status) {
    return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

} // namespace gatehouse::state
