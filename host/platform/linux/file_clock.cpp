#include "platform/file_clock.hpp"

#include <ctime>

namespace gatehouse::platform {

std::chrono::nanoseconds get_file_clock_time() {
    timespec time{};
    clock_gettime(CLOCK_REALTIME_COARSE, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

} // namespace gatehouse::platform
