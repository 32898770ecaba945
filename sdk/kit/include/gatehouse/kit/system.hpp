// Portable signatures for extensions of the C library and the kernel.
#pragma once

#include <gatehouse/kit/files.hpp>

#include <sys/types.h>

#include <cerrno>

namespace gatehouse::kit {

/// Repeats `system_call` while it fails with EINTR, and returns its result.
template <class SystemCall> auto retry_on_interrupt(SystemCall system_call) {
    auto result = system_call();
    while (result == -1 && errno == EINTR) {
        result = system_call();
    }
    return result;
}

/// Calls read(2), and retries on EINTR.
ssize_t read_some_bytes(int descriptor, char* buffer, std::size_t size);

/// Equivalent to `text.rfind(byte)`, but vectorized.
std::size_t find_last_byte(std::string_view text, char byte);

/// Calls fnmatch(3) with `flags`, and with the extended patterns `?()`, `*()`, `+()`, `@()`, `!()`.
bool matches_extended_glob(const std::string& pattern, std::string_view text, int flags);

/// Opens an empty, seekable file that is not in any directory. It is closed on exec.
FileDescriptor open_memory_file();

struct Pipe {
    FileDescriptor reader;
    FileDescriptor writer;
};

/// Both descriptors are closed on exec.
Result<Pipe> open_pipe();
/// Returns false unless `size` bytes can now be written to the empty `pipe` without blocking.
bool reserve_pipe_capacity(const Pipe& pipe, std::size_t size);

/// Returns `environ`.
char**& get_environment();

/// Requests SIGKILL for this process when the thread that created it exits.
void request_kill_on_parent_exit();

} // namespace gatehouse::kit
