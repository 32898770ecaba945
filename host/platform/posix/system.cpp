#include "platform/system.hpp"

#include "platform/file_clock.hpp"

#include <poll.h>
#include <unistd.h>

#include <csignal>

namespace gatehouse::platform {

std::chrono::nanoseconds get_file_clock_time() {
    // A kernel may stamp files with the time of its last tick.
    constexpr std::chrono::milliseconds k_max_tick{10};
    return std::chrono::system_clock::now().time_since_epoch() - k_max_tick;
}

void advise_huge_pages(std::span<char> /*memory*/) {}

bool wait_for_signal(int signal, std::chrono::nanoseconds timeout) {
    constexpr int k_poll_interval_ms = 5;
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    sigset_t signals;
    while (sigpending(&signals) == 0 && sigismember(&signals, signal) == 0) {
        if (std::chrono::steady_clock::now() >= deadline) {
            return false;
        }
        poll(nullptr, 0, k_poll_interval_ms);
    }
    sigemptyset(&signals);
    sigaddset(&signals, signal);
    return sigwait(&signals, &signal) == 0;
}

pid_t fork_in_signal_handler() {
    return fork();
}

} // namespace gatehouse::platform
