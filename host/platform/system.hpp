// Portable signatures for the host's queries about processes and memory.
#pragma once

#include <gatehouse/kit/error.hpp>

#include <sys/types.h>

#include <chrono>
#include <span>
#include <vector>

namespace gatehouse::platform {

/// Returns the path that this program was executed by, which may be relative or a symlink.
const char* get_executable_path();

/// Asks for huge pages to back the mapping `memory`, where the system has them.
void advise_huge_pages(std::span<char> memory);

/// Waits for `signal`, which must be blocked, and consumes it. Returns false after `timeout`.
bool wait_for_signal(int signal, std::chrono::nanoseconds timeout);

/// Forks without running atfork handlers, so that a signal handler may call it.
pid_t fork_in_signal_handler();

kit::Result<std::vector<pid_t>> list_processes();
/// Both fail if the process has exited. Each argument is followed by a NUL byte.
kit::Result<pid_t> read_parent_pid(pid_t pid);
kit::Result<std::string> read_process_arguments(pid_t pid);

struct PeerCredentials {
    pid_t pid = 0;
    uid_t user_id = 0;
};

/// Asks the kernel who is at the other end of the Unix socket `socket`.
kit::Result<PeerCredentials> read_peer_credentials(int socket);

} // namespace gatehouse::platform
