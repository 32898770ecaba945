#include "support/threads.hpp"

#include <algorithm>
#include <system_error>
#include <thread>
#include <vector>

namespace gatehouse {

void run_on_threads(std::size_t max_thread_count, const std::function<void()>& worker) {
    // More threads only contend for the kernel's directory locks.
    constexpr std::size_t k_thread_limit = 16;
    std::size_t thread_count = std::min(max_thread_count, k_thread_limit);
    if (thread_count > 1) {
        thread_count = std::min<std::size_t>(thread_count, std::thread::hardware_concurrency());
    }
    std::vector<std::jthread> threads;
    try {
        while (threads.size() + 1 < thread_count) {
            threads.emplace_back(std::cref(worker));
        }
    } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch): fewer threads suffice.
    }
    worker();
}

} // namespace gatehouse
