#include <gatehouse/kit/capture.hpp>

#include <gatehouse/kit/system.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace gatehouse::kit {
namespace {

rlim_t get_file_size_limit() {
    rlimit limit{};
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

/// Appends the pipe's available bytes to `stream`. Returns false at end of file or on an error.
bool drain_pipe(CapturedStream& stream, std::size_t max_bytes) {
    std::array<char, 16UZ * 1024> buffer{};
    while (stream.bytes) {
        const ssize_t count = read_some_bytes(stream.descriptor, buffer.data(), buffer.size());
        if (count == 0 || (count < 0 && errno == EAGAIN)) {
            return count != 0;
        }
        if (count < 0) {
            stream.bytes = make_errno_error();
        } else if (stream.bytes->append(buffer.data(), static_cast<std::size_t>(count)).size() >
                   max_bytes) {
            stream.bytes = make_error(std::errc::value_too_large, "the output exceeds ",
                                      max_bytes / k_mebibyte, " MiB");
        }
    }
    return false;
}

std::optional<int> wait_and_drain(pid_t pid, Deadline deadline, std::span<CapturedStream> streams,
                                  std::size_t max_bytes) {
    // A grandchild may keep a pipe open, so the end of the output does not signal the exit.
    constexpr int k_poll_interval_ms = 1;
    std::vector<pollfd> pipes(streams.size());
    for (;;) {
        const Deadline now = std::chrono::steady_clock::now();
        const auto status = wait_for_child(pid, now);
        for (std::size_t index = 0; CapturedStream& stream : streams) {
            pipes[index++] = {.fd = drain_pipe(stream, max_bytes) ? stream.descriptor : -1,
                              .events = POLLIN,
                              .revents = 0};
        }
        if (status || now >= deadline) {
            return status;
        }
        poll(pipes.data(), pipes.size(), k_poll_interval_ms);
    }
}

} // namespace

Result<CaptureChannel> open_capture() {
    if (get_file_size_limit() != RLIM_INFINITY) {
        auto pipe = open_pipe();
        if (pipe && fcntl(pipe->reader.get(), F_SETFL, O_NONBLOCK) != 0) {
            return make_errno_error();
        }
        return pipe;
    }
    FileDescriptor reader = open_memory_file();
    FileDescriptor writer(reader ? fcntl(reader.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1);
    if (!writer) {
        return make_errno_error();
    }
    return CaptureChannel{.reader = std::move(reader), .writer = std::move(writer)};
}

Result<FileDescriptor> open_input(std::string_view bytes) {
    if (bytes.size() > get_file_size_limit()) {
        return open_pipe().and_then([&](CaptureChannel&& pipe) -> Result<FileDescriptor> {
            if (!reserve_pipe_capacity(pipe, bytes.size())) {
                return make_error(std::errc::file_too_large, "an input of ", bytes.size(),
                                  " bytes exceeds the file size limit (ulimit -f)");
            }
            return write_all_bytes(pipe.writer.get(), bytes).transform([&] {
                return std::move(pipe.reader);
            });
        });
    }
    FileDescriptor file = open_memory_file();
    if (!file || !write_all_bytes(file.get(), bytes) || lseek(file.get(), 0, SEEK_SET) != 0) {
        return make_errno_error();
    }
    return file;
}

std::optional<int> wait_and_capture(pid_t pid, Deadline deadline, std::span<CapturedStream> streams,
                                    std::size_t max_bytes) {
    if (lseek(streams.front().descriptor, 0, SEEK_CUR) < 0) {
        return wait_and_drain(pid, deadline, streams, max_bytes);
    }
    const auto status = wait_for_child(pid, deadline);
    if (status) {
        for (CapturedStream& stream : streams) {
            lseek(stream.descriptor, 0, SEEK_SET);
            stream.bytes = read_all_bytes(stream.descriptor, max_bytes);
        }
    }
    return status;
}

} // namespace gatehouse::kit
