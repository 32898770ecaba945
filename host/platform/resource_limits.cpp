#include "platform/resource_limits.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/text.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <exception>

namespace gatehouse::platform {
namespace {

constexpr rlim_t k_low_memory_limit = 1024 * kit::k_mebibyte;

/// Allocates nothing.
[[noreturn]] void handle_terminate() {
    if (errno != ENOMEM) {
        std::abort();
    }
    constexpr std::string_view k_message =
        "gatehouse cannot check this call: there is not enough memory (see ulimit -v).\n";
    std::ignore = write(STDERR_FILENO, k_message.data(), k_message.size());
    _exit(k_refusal_status);
}

} // namespace

void handle_resource_limits() {
    std::ignore = std::signal(SIGXFSZ, SIG_IGN);
    std::set_terminate(handle_terminate);
}

bool has_low_memory_limit() {
    return !format_memory_limit().empty();
}

std::string format_memory_limit() {
    for (const auto& [resource, flag] : {std::pair{RLIMIT_AS, 'v'}, std::pair{RLIMIT_DATA, 'd'}}) {
        if (rlimit limit{};
            getrlimit(resource, &limit) == 0 && limit.rlim_cur < k_low_memory_limit) {
            return kit::concat(" (memory is limited by ulimit -", flag, ' ', limit.rlim_cur / 1024,
                               ')');
        }
    }
    return "";
}

} // namespace gatehouse::platform
