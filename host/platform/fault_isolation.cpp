#include "platform/fault_isolation.hpp"

#include <gatehouse/kit/capture.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/process.hpp>
#include <gatehouse/kit/system.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

namespace gatehouse::platform {
namespace {

constexpr std::size_t k_max_result_bytes = 256 * kit::k_mebibyte;
constexpr rlim_t k_max_child_memory_bytes = 2048 * kit::k_mebibyte;
/// Terminates a child's result. It is missing if the plugin calls exit(0).
constexpr std::string_view k_completion_marker = "\ncomplete";

[[noreturn]] void run_child_and_exit(const std::function<std::string()>& body,
                                     int result_fd) noexcept {
    setpgid(0, 0);
    kit::request_kill_on_parent_exit();
    const rlimit core_limit{};
    setrlimit(RLIMIT_CORE, &core_limit);
#ifndef __SANITIZE_ADDRESS__ // ASan's shadow memory alone is over the limit.
    const rlimit memory_limit{.rlim_cur = k_max_child_memory_bytes,
                              .rlim_max = k_max_child_memory_bytes};
    setrlimit(RLIMIT_DATA, &memory_limit);
#endif
    const kit::FileDescriptor null_device = kit::open_file("/dev/null", O_RDWR);
    dup2(null_device.get(), STDIN_FILENO);
    dup2(null_device.get(), STDOUT_FILENO);
    if (kit::get_environment_variable(k_debug_variable).empty()) {
        dup2(null_device.get(), STDERR_FILENO);
    }
    _exit(kit::write_all_bytes(result_fd, body().append(k_completion_marker)) ? 0 : 1);
}

} // namespace

std::unexpected<kit::Error> make_signal_error(int signal) {
    return signal == SIGALRM
               ? kit::make_error(std::errc::timed_out, "timed out after ", k_plugin_timeout.count(),
                                 " seconds")
               : kit::make_error(std::errc::owner_dead, "crashed (", strsignal(signal), ')');
}

kit::Result<std::string> run_in_child_process(const std::function<std::string()>& body) {
    auto capture = kit::open_capture();
    if (!capture) {
        return std::unexpected(capture.error());
    }
    const pid_t child = fork();
    if (child < 0) {
        return kit::wrap_error(kit::make_errno_error().error(), "cannot fork");
    }
    if (child == 0) {
        run_child_and_exit(body, capture->writer.get());
    }
    capture->writer = kit::FileDescriptor();
    kit::CapturedStream result_file{.descriptor = capture->reader.get()};
    const auto status = kit::wait_and_capture(child, kit::make_deadline(k_plugin_timeout),
                                              {&result_file, 1}, k_max_result_bytes);
    kill(-child, SIGKILL); // Also kills any processes that the plugin started.
    if (!status) {
        kill(child, SIGKILL);
        kit::retry_on_interrupt([&] { return waitpid(child, nullptr, 0); });
        return make_signal_error(SIGALRM);
    }
    if (WIFSIGNALED(*status)) {
        return make_signal_error(WTERMSIG(*status));
    }
    auto bytes = std::move(result_file.bytes);
    if (bytes && !bytes->ends_with(k_completion_marker)) {
        return kit::make_error(std::errc::owner_dead, "exited with status ", WEXITSTATUS(*status));
    }
    if (bytes) {
        bytes->resize(bytes->size() - k_completion_marker.size());
    }
    return bytes;
}

} // namespace gatehouse::platform
