#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/system.hpp>
#include <gatehouse/kit/text.hpp>

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace gatehouse::kit {
namespace {

std::optional<struct stat> stat_path(std::string_view path, int flags) {
    struct stat file_status{};
    const bool exists = fstatat(AT_FDCWD, std::string(path).c_str(), &file_status, flags) == 0;
    return exists ? std::optional(file_status) : std::nullopt;
}

std::unexpected<Error> make_size_limit_error(std::size_t max_bytes) {
    return make_error(std::errc::file_too_large, "the size is over the limit of ",
                      max_bytes / k_mebibyte, " MiB");
}

/// `expected_size` is only a hint that reduces the number of reads and copies.
Result<std::string> read_limited_bytes(int descriptor, std::size_t max_bytes,
                                       std::size_t expected_size) {
    constexpr std::size_t k_min_read_size = 4096;
    std::string bytes;
    bytes.reserve(expected_size + k_min_read_size);
    for (ssize_t count = 1; count != 0;) {
        const std::size_t size = bytes.size();
        bytes.resize_and_overwrite(
            std::max(bytes.capacity(), size + k_min_read_size),
            [&](char* data, std::size_t capacity) {
                count = read_some_bytes(descriptor, data + size, capacity - size);
                return size + static_cast<std::size_t>(std::max<ssize_t>(count, 0));
            });
        if (count < 0) {
            return make_errno_error();
        }
        if (bytes.size() > max_bytes) {
            return make_size_limit_error(max_bytes);
        }
    }
    return bytes;
}

} // namespace

std::unexpected<Error> make_errno_error() {
    const auto code = static_cast<std::errc>(errno);
    return make_error(code, std::strerror(errno));
}

FileDescriptor::~FileDescriptor() {
    if (m_fd >= 0) {
        close(m_fd);
    }
}

FileDescriptor open_file(std::string_view path, int flags, mode_t mode) {
    return FileDescriptor(open(std::string(path).c_str(), flags | O_CLOEXEC, mode));
}

Result<std::string> read_all_bytes(int descriptor, std::size_t max_bytes) {
    return read_limited_bytes(descriptor, max_bytes, 0);
}

ssize_t read_some_bytes(int descriptor, char* buffer, std::size_t size) {
    return retry_on_interrupt([&] { return read(descriptor, buffer, size); });
}

Result<RegularFile> open_regular_file(std::string_view path, int extra_flags) {
    RegularFile file{.descriptor = open_file(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | extra_flags)};
    if (!file.descriptor || fstat(file.descriptor.get(), &file.status) != 0) {
        return make_errno_error();
    }
    if (!S_ISREG(file.status.st_mode)) {
        return make_error(S_ISDIR(file.status.st_mode) ? std::errc::is_a_directory
                                                       : std::errc::not_supported,
                          "not a regular file");
    }
    return file;
}

Result<std::string> RegularFile::read_bytes(std::size_t max_bytes) const {
    const auto size = static_cast<std::size_t>(status.st_size);
    return size > max_bytes ? make_size_limit_error(max_bytes)
                            : read_limited_bytes(descriptor.get(), max_bytes, size);
}

Result<std::string> read_file(std::string_view path, std::size_t max_bytes) {
    const auto file = open_regular_file(path);
    return file ? file->read_bytes(max_bytes) : std::unexpected(file.error());
}

Result<> sync_directory(std::string_view path) {
    return sync_file(open_file(path, O_RDONLY | O_DIRECTORY));
}

Result<> try_lock_byte(const FileDescriptor& file, off_t offset) {
    struct flock range{};
    range.l_type = F_WRLCK;
    range.l_whence = SEEK_SET;
    range.l_start = offset;
    range.l_len = 1;
    if (fcntl(file.get(), F_SETLK, &range) == 0) {
        return {};
    }
    return errno == EAGAIN || errno == EACCES
               ? make_error(std::errc::device_or_resource_busy, "locked by another process")
               : make_errno_error();
}

Result<> write_all_bytes(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count =
            retry_on_interrupt([&] { return write(descriptor, bytes.data(), bytes.size()); });
        if (count < 0) {
            return make_errno_error();
        }
        bytes.remove_prefix(static_cast<std::size_t>(count));
    }
    return {};
}

Result<> replace_file(std::string_view path, std::string_view bytes, mode_t mode) {
    if (auto created = create_directories(get_parent_path(path)); !created) {
        return created;
    }
    std::string temporary_file = concat(path, ".part-XXXXXX");
    const FileDescriptor file(mkostemp(temporary_file.data(), O_CLOEXEC));
    if (!file) {
        return make_errno_error();
    }
    Result<> written = write_all_bytes(file.get(), bytes);
    if (written && (fchmod(file.get(), mode) != 0 ||
                    rename(temporary_file.c_str(), std::string(path).c_str()) != 0)) {
        written = make_errno_error();
    }
    if (!written) {
        unlink(temporary_file.c_str());
    }
    return written;
}

Result<> create_directories(std::string_view path, mode_t mode) {
    if (path.empty() || is_directory(path)) {
        return {};
    }
    return create_directories(get_parent_path(path), mode).and_then([&]() -> Result<> {
        // Another hook process may have created the directory concurrently.
        const bool created = mkdir(std::string(path).c_str(), mode) == 0 || is_directory(path);
        return created ? Result<>{} : make_errno_error();
    });
}

std::optional<struct stat> get_file_status(std::string_view path) {
    return stat_path(path, 0);
}

std::optional<struct stat> get_link_status(std::string_view path) {
    return stat_path(path, AT_SYMLINK_NOFOLLOW);
}

bool is_directory(std::string_view path) {
    const auto file_status = get_file_status(path);
    return file_status && S_ISDIR(file_status->st_mode);
}

std::optional<std::string> read_link_target(std::string_view path) {
    std::array<char, PATH_MAX> target{};
    const ssize_t size = readlink(std::string(path).c_str(), target.data(), target.size());
    if (size < 0) {
        return std::nullopt;
    }
    return std::string(target.data(), static_cast<std::size_t>(size));
}

Result<std::vector<DirectoryEntry>> read_directory(std::string_view path) {
    const std::unique_ptr<DIR, decltype([](DIR* stream) { closedir(stream); })> directory(
        opendir(std::string(path).c_str()));
    if (!directory) {
        return make_errno_error();
    }
    std::vector<DirectoryEntry> entries;
    for (errno = 0; const dirent* entry = readdir(directory.get()); errno = 0) {
        if (!is_one_of(entry->d_name, {".", ".."})) {
            const auto info = entry->d_type == DT_UNKNOWN
                                  ? get_link_status(join_path(path, entry->d_name))
                                  : std::nullopt;
            const mode_t mode = info ? info->st_mode : static_cast<mode_t>(DTTOIF(entry->d_type));
            entries.push_back({.name = entry->d_name, .type = static_cast<mode_t>(mode & S_IFMT)});
        }
    }
    if (errno != 0) {
        return make_errno_error();
    }
    return entries;
}

Result<std::vector<std::string>> read_sorted_names(std::string_view path) {
    return read_directory(path).transform([](std::vector<DirectoryEntry>&& entries) {
        std::vector<std::string> names;
        names.reserve(entries.size());
        for (DirectoryEntry& entry : entries) {
            names.push_back(std::move(entry.name));
        }
        std::ranges::sort(names);
        return names;
    });
}

Result<bool> is_empty_directory(std::string_view path) {
    return read_directory(path).transform([](const auto& entries) { return entries.empty(); });
}

std::optional<std::string> find_ancestor_containing(std::string_view directory,
                                                    std::string_view name) {
    for (; !directory.empty(); directory = directory == "/" ? "" : get_parent_path(directory)) {
        if (directory.size() < PATH_MAX && get_link_status(make_absolute_path(directory, name))) {
            return std::string(directory);
        }
    }
    return std::nullopt;
}

} // namespace gatehouse::kit
