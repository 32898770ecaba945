// File operations whose system calls differ between operating systems. Errors name no path.
#pragma once

#include <gatehouse/kit/files.hpp>

#include <chrono>

namespace gatehouse::kit {

/// File times are durations since the Unix epoch.
std::chrono::nanoseconds get_modification_time(const struct stat& status);
std::chrono::nanoseconds get_change_time(const struct stat& status);
/// Does not follow a final symlink. Returns nullopt if the file system does not record the time.
std::optional<std::chrono::nanoseconds> read_creation_time(const std::string& path);

/// Opens `path` for use only as the directory argument of fstatat(2) and similar calls.
FileDescriptor open_directory_handle(std::string_view path);
/// Returns true if one system call proves that no component of `path` is a symlink.
bool is_known_symlink_free(std::string_view path);
/// On a volume that ignores case, gives the last component of `path` the case that it is stored in.
/// Only the POSIX back end tests for such a volume.
void correct_letter_case(std::string& path);

/// Flushes `file` to the storage device. Fails with the current errno if `file` is not open.
Result<> sync_file(const FileDescriptor& file);
Result<> sync_directory(std::string_view path);
/// Flushes the whole file system that contains `file`.
Result<> sync_file_system(const FileDescriptor& file);

/// Renames `source`, or fails with `file_exists` if `destination` exists.
Result<> rename_if_absent(const std::string& source, const std::string& destination);
/// Renames the file `source`, or fails with `no_such_file_or_directory` unless `destination`
/// exists.
Result<> rename_if_present(const std::string& source, const std::string& destination);

/// Makes the start of `destination` a copy-on-write clone (reflink) of `size` bytes of `source` at
/// `offset`. The range must be aligned to blocks, or end where `source` does.
Result<> clone_file_range(const FileDescriptor& source, std::uint64_t offset, std::uint64_t size,
                          const FileDescriptor& destination);

/// Opens a new file for writing in `directory` that has no name until `link_unnamed_file`. Returns
/// no descriptor where that is unsupported.
FileDescriptor open_unnamed_file(std::string_view directory);
Result<> link_unnamed_file(const FileDescriptor& file, const std::string& path);

/// Locks the byte at `offset` until this process closes any descriptor of `file`. Fails with
/// `device_or_resource_busy` if another process holds the lock. On Darwin it conflicts with
/// flock(2).
Result<> try_lock_byte(const FileDescriptor& file, off_t offset);

/// An open regular file. `status` describes the descriptor, so it cannot race with a rename.
struct RegularFile {
    FileDescriptor descriptor;
    struct stat status{};

    /// Fails with `file_too_large` if the file has more than `max_bytes` bytes.
    Result<std::string> read_bytes(std::size_t max_bytes) const;
};

/// Opens `path` for reading. Fails, without blocking, if it is a pipe, device or directory.
Result<RegularFile> open_regular_file(std::string_view path, int extra_flags = 0);

} // namespace gatehouse::kit
