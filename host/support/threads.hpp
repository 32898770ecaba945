#pragma once

#include <cstddef>
#include <functional>

namespace gatehouse {

/// Runs `worker` on this thread and on others, and waits for them. Uses at most `max_thread_count`
/// threads, and fewer if there are fewer cores or a thread cannot start. `worker` must not throw.
void run_on_threads(std::size_t max_thread_count, const std::function<void()>& worker);

} // namespace gatehouse
