// Utilities shared by the state and cache directories.
#pragma once

#include <gatehouse/kit/files.hpp>

#include <chrono>
#include <cstdint>

namespace gatehouse::state {

/// Returns a non-cryptographic hash of `bytes`, which detects corruption but not tampering.
std::uint64_t compute_checksum(std::string_view bytes);
/// Returns a hash of `text` as 32 hexadecimal digits, for use as a file name.
std::string hash_to_hex(std::string_view text);

/// Returns the time since the Unix epoch.
std::chrono::nanoseconds get_current_time();

/// Opens a private file to read and write, creating it and its directories if necessary.
kit::FileDescriptor open_private_file(std::string_view path, int extra_flags = 0);

/// As open_private_file, and takes the file's lock, which lasts until it is closed. Returns no
/// descriptor after a timeout of three seconds, since the lock's owner may be suspended.
kit::FileDescriptor open_locked_file(std::string_view path, int extra_flags = 0);

/// Deletes the files in `directory` older than `max_age`, and all but the newest `max_file_count`.
void prune_directory(std::string_view directory, std::chrono::seconds max_age,
                     std::size_t max_file_count);

/// Whether nobody but the user could have written a file. A plan names code to run.
bool is_private(const struct stat& status);

} // namespace gatehouse::state
