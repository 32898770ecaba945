#pragma once

#include <gatehouse/kit/error.hpp>

#include <sys/stat.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gatehouse::kit {

/// Owns a file descriptor and closes it on destruction. -1 means no descriptor.
class FileDescriptor {
public:
    explicit FileDescriptor(int fd = -1) : m_fd(fd) {}
    FileDescriptor(const FileDescriptor&) = delete;
    FileDescriptor(FileDescriptor&& other) noexcept : m_fd(std::exchange(other.m_fd, -1)) {}
    FileDescriptor& operator=(const FileDescriptor&) = delete;
    FileDescriptor& operator=(FileDescriptor&& other) noexcept {
        std::swap(m_fd, other.m_fd);
        return *this;
    }
    ~FileDescriptor();

    int get() const { return m_fd; }
    explicit operator bool() const { return m_fd >= 0; }

private:
    int m_fd;
};

inline constexpr std::size_t k_mebibyte = 1024UZ * 1024;
inline constexpr mode_t k_private_file_mode = 0600;

/// Calls open(2) with `flags` and O_CLOEXEC.
FileDescriptor open_file(std::string_view path, int flags, mode_t mode = k_private_file_mode);
/// Reads `descriptor` to end of file. Fails if it has more than `max_bytes` bytes.
Result<std::string> read_all_bytes(int descriptor, std::size_t max_bytes);
/// Fails unless `path` is a regular file, so that a pipe or device cannot block the caller.
Result<std::string> read_file(std::string_view path, std::size_t max_bytes = 4 * k_mebibyte);
Result<> write_all_bytes(int descriptor, std::string_view bytes);
/// Replaces `path` atomically with `bytes`. Creates missing parent directories with mode 0700.
Result<> replace_file(std::string_view path, std::string_view bytes,
                      mode_t mode = k_private_file_mode);
Result<> create_directories(std::string_view path, mode_t mode = S_IRWXU);

/// Wrappers of stat(2) and lstat(2). They return nullopt on error.
std::optional<struct stat> get_file_status(std::string_view path);
std::optional<struct stat> get_link_status(std::string_view path);
bool is_directory(std::string_view path);
std::optional<std::string> read_link_target(std::string_view path);
/// Returns `directory` or its nearest ancestor that contains `name`, or nullopt.
std::optional<std::string> find_ancestor_containing(std::string_view directory,
                                                    std::string_view name);

} // namespace gatehouse::kit
