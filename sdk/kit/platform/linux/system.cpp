#include <gatehouse/kit/system.hpp>

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

namespace gatehouse::kit {

std::size_t find_last_byte(std::string_view text, char byte) {
    const auto* found =
        text.empty() ? nullptr : static_cast<const char*>(memrchr(text.data(), byte, text.size()));
    return found == nullptr ? std::string_view::npos
                            : static_cast<std::size_t>(found - text.data());
}

bool matches_extended_glob(const std::string& pattern, std::string_view text, int flags) {
    return fnmatch(pattern.c_str(), std::string(text).c_str(), flags | FNM_EXTMATCH) == 0;
}

FileDescriptor open_memory_file() {
    return FileDescriptor(memfd_create("gatehouse", MFD_CLOEXEC));
}

Result<Pipe> open_pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        return make_errno_error();
    }
    return Pipe{.reader = FileDescriptor(ends[0]), .writer = FileDescriptor(ends[1])};
}

bool reserve_pipe_capacity(const Pipe& pipe, std::size_t size) {
    return fcntl(pipe.writer.get(), F_SETPIPE_SZ, size) >= 0;
}

void request_kill_on_parent_exit() {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

} // namespace gatehouse::kit
