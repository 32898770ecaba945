#include "platform/system.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

namespace gatehouse::platform {
void advise_huge_pages(std::span<char> memory) {
    madvise(memory.data(), memory.size(), MADV_HUGEPAGE);
}

bool wait_for_signal(int signal, std::chrono::nanoseconds timeout) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, signal);
    const timespec duration{.tv_sec = timeout.count() / std::nano::den,
                            .tv_nsec = timeout.count() % std::nano::den};
    return sigtimedwait(&signals, nullptr, &duration) == signal;
}

pid_t fork_in_signal_handler() {
    return _Fork();
}

} // namespace gatehouse::platform
