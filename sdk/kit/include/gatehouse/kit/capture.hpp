// Collects the output of a child process.
#pragma once

#include <gatehouse/kit/process.hpp>
#include <gatehouse/kit/system.hpp>

#include <span>

namespace gatehouse::kit {

/// The two file descriptors of a channel. The parent closes `writer` once the child has started.
using CaptureChannel = Pipe;

/// Opens a memory file, on which no writer blocks. RLIMIT_FSIZE applies to memory files too, so
/// under that limit it opens a pipe.
Result<CaptureChannel> open_capture();

/// Returns a descriptor from which a child reads `bytes`.
Result<FileDescriptor> open_input(std::string_view bytes);

struct CapturedStream {
    /// The `reader` of a CaptureChannel.
    int descriptor = -1;
    /// Becomes an error if a read fails or exceeds `max_bytes`.
    Result<std::string> bytes{};
};

/// As wait_for_child, and fills `streams` with what the child wrote.
std::optional<int> wait_and_capture(pid_t pid, Deadline deadline, std::span<CapturedStream> streams,
                                    std::size_t max_bytes);

} // namespace gatehouse::kit
