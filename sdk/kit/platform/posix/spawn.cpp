#include "platform/spawn.hpp"

#include "platform/back_end.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/system.hpp>
#include <gatehouse/kit/text.hpp>

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace gatehouse::kit {
namespace {

/// Searches this process's PATH, and not the one that the child gets.
std::string find_program(std::string_view name) {
    if (name.contains('/')) {
        return std::string(name);
    }
    const std::string_view search_path = get_environment_variable("PATH");
    for (const std::string_view directory :
         split(search_path.empty() ? "/bin:/usr/bin" : search_path, ':')) {
        std::string path = join_path(directory, name);
        if (access(path.c_str(), X_OK) == 0 && !is_directory(path)) {
            return path;
        }
    }
    return "";
}

/// POSIX has no signal for a parent's exit. So a watchdog in the child's process group kills that
/// group when the last writer of `parent_pipe` has gone, or else exits after the child.
void start_watchdog(int parent_pipe, int descriptor_limit) {
    const pid_t child = getpid();
    // Two forks, because the program may wait for all of its children.
    if (const pid_t intermediate = fork(); intermediate != 0) {
        retry_on_interrupt([&] { return waitpid(intermediate, nullptr, 0); });
        return;
    }
    if (fork() != 0) {
        _exit(0);
    }
    for (int descriptor = 0; descriptor < descriptor_limit; ++descriptor) {
        if (descriptor != parent_pipe) {
            close(descriptor);
        }
    }
    constexpr int k_poll_interval_ms = 5;
    pollfd parent{.fd = parent_pipe, .events = POLLIN, .revents = 0};
    while (kill(child, 0) == 0) {
        if (poll(&parent, 1, k_poll_interval_ms) > 0) {
            kill(0, SIGKILL);
        }
    }
    _exit(0);
}

} // namespace

Result<pid_t> spawn_process(const SpawnParameters& parameters) {
    static const Result<Pipe> parent_pipe = open_pipe();
    auto error_pipe = open_pipe();
    if (!parent_pipe || !error_pipe) {
        return std::unexpected(parent_pipe ? error_pipe.error() : parent_pipe.error());
    }
    constexpr int k_min_descriptor_limit = 256;
    const int descriptor_limit = std::max(k_min_descriptor_limit, error_pipe->writer.get() + 1);
    const std::string program = find_program(parameters.arguments.front());
    const pid_t pid = fork();
    if (pid < 0) {
        return make_errno_error();
    }
    if (pid == 0) {
        prepare_child_process(parameters.standard_files);
        start_watchdog(parent_pipe->reader.get(), descriptor_limit);
        if (*parameters.directory == '\0' || chdir(parameters.directory) == 0) {
            get_environment() = parameters.variables.data();
            execvp(program.c_str(), parameters.arguments.data());
        }
        const auto error = static_cast<char>(errno);
        std::ignore = write(error_pipe->writer.get(), &error, 1);
        _exit(1);
    }
    error_pipe->writer = FileDescriptor();
    if (char error = 0; read_some_bytes(error_pipe->reader.get(), &error, 1) == 1) {
        retry_on_interrupt([&] { return waitpid(pid, nullptr, 0); });
        errno = static_cast<unsigned char>(error);
        return make_errno_error();
    }
    return pid;
}

FileDescriptor open_exit_notifier(pid_t /*pid*/) {
    return FileDescriptor();
}

} // namespace gatehouse::kit
