// Helpers for poll(2).
#pragma once

#include <gatehouse/kit/process.hpp>
#include <gatehouse/kit/system.hpp>

#include <poll.h>

#include <algorithm>

namespace gatehouse::hold {

/// Returns the time until `deadline` as a timeout for poll(2).
inline int get_remaining_milliseconds(kit::Deadline deadline) {
    const auto remaining_time = deadline - std::chrono::steady_clock::now();
    return static_cast<int>(std::max<std::int64_t>(
        std::chrono::ceil<std::chrono::milliseconds>(remaining_time).count(), 0));
}

/// poll(2) ignores the result if `descriptor` is negative.
inline pollfd make_read_poll(int descriptor) {
    return {.fd = descriptor, .events = POLLIN, .revents = 0};
}

/// Returns false if `file` has neither data nor an end of file by `deadline`.
inline bool wait_until_readable(const kit::FileDescriptor& file, kit::Deadline deadline) {
    pollfd poll_fd = make_read_poll(file.get());
    return kit::retry_on_interrupt(
               [&] { return poll(&poll_fd, 1, get_remaining_milliseconds(deadline)); }) == 1;
}

/// Returns the next byte of `connection`, or nothing at its end or on an error.
inline std::optional<char> read_byte(const kit::FileDescriptor& connection) {
    char byte = 0;
    return kit::read_some_bytes(connection.get(), &byte, 1) == 1 ? std::optional(byte)
                                                                 : std::nullopt;
}

} // namespace gatehouse::hold
