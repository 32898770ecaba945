#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/system.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <thread>

namespace gatehouse::kit {

std::size_t find_last_byte(std::string_view text, char byte) {
    return text.rfind(byte);
}

FileDescriptor open_memory_file() {
    for (const std::string_view directory : {get_environment_variable("TMPDIR"), {"/tmp"}}) {
        std::string path = concat(directory, "/gatehouse-XXXXXX");
        if (FileDescriptor file(directory.starts_with('/') ? mkostemp(path.data(), O_CLOEXEC) : -1);
            file) {
            unlink(path.c_str());
            return file;
        }
    }
    return FileDescriptor();
}

Result<Pipe> open_pipe() {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) {
        return make_errno_error();
    }
    for (const int end : ends) {
        fcntl(end, F_SETFD, FD_CLOEXEC);
    }
    return Pipe{.reader = FileDescriptor(ends[0]), .writer = FileDescriptor(ends[1])};
}

bool reserve_pipe_capacity(const Pipe& /*pipe*/, std::size_t size) {
    // The smaller of Darwin's and Linux's defaults.
    return size <= 16UZ * 1024;
}

void request_kill_on_parent_exit() {
    std::thread([parent = getppid()] {
        constexpr int k_poll_interval_ms = 20;
        while (getppid() == parent) {
            poll(nullptr, 0, k_poll_interval_ms);
        }
        kill(getpid(), SIGKILL);
    }).detach();
}

} // namespace gatehouse::kit
