#include "platform/back_end.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>

namespace gatehouse::kit {

Result<> check_return_value(int return_value) {
    return return_value == 0 ? Result<>{} : make_errno_error();
}

std::chrono::nanoseconds to_duration(std::int64_t seconds, std::int64_t nanoseconds) {
    using Duration = std::chrono::nanoseconds;
    constexpr std::int64_t k_max_seconds = (Duration::max().count() / std::nano::den) - 1;
    return std::chrono::seconds(std::clamp(seconds, -k_max_seconds, k_max_seconds)) +
           Duration(nanoseconds);
}

Result<> rename_after_test(const std::string& source, const std::string& destination,
                           bool must_exist) {
    if (get_link_status(destination).has_value() != must_exist) {
        errno = must_exist ? ENOENT : EEXIST;
        return make_errno_error();
    }
    return check_return_value(std::rename(source.c_str(), destination.c_str()));
}

void prepare_child_process(const std::array<int, 3>& standard_files) {
    setpgid(0, 0);
    // An ignored SIGPIPE and blocked signals would survive exec and change the program's behaviour.
    std::ignore = std::signal(SIGPIPE, SIG_DFL);
    sigset_t no_signals;
    sigemptyset(&no_signals);
    sigprocmask(SIG_SETMASK, &no_signals, nullptr);
    for (int target_fd = 0; const int file : standard_files) {
        dup2(file, target_fd);
        // dup2 does not clear FD_CLOEXEC if both descriptors are equal.
        fcntl(target_fd++, F_SETFD, 0);
    }
}

} // namespace gatehouse::kit
