#pragma once

#include <gatehouse/kit/files.hpp>

#include <sys/types.h>

#include <chrono>

namespace gatehouse::kit {

using Deadline = std::chrono::steady_clock::time_point;

inline Deadline make_deadline(std::chrono::milliseconds timeout) {
    return std::chrono::steady_clock::now() + timeout;
}

struct ProcessOptions {
    /// `arguments[0]` is looked up on PATH. No shell is used.
    std::vector<std::string> arguments;
    /// The working directory. If empty, the caller's is inherited.
    std::string directory{};
    /// Changes to the inherited environment: "NAME=value" sets a variable and "NAME" unsets it.
    std::vector<std::string> environment{};
    std::string_view input{};
};

struct ProcessResult {
    /// The exit status, or 128 plus the number of the terminating signal.
    int status = 0;
    std::string output;
    std::string error_output;
};

/// A child process that leads a new process group. The destructor kills the group unless the
/// process was waited for. The process is also killed when the thread that started it exits.
class Process {
public:
    static Result<Process> start(const ProcessOptions& options);

    Process(const Process&) = delete;
    Process(Process&& other) noexcept;
    Process& operator=(const Process&) = delete;
    Process& operator=(Process&&) = delete;
    ~Process();

    /// Fails if the process does not exit before `deadline`.
    Result<ProcessResult> wait_for_exit(Deadline deadline);

private:
    Process(pid_t pid, FileDescriptor output, FileDescriptor error_output);

    pid_t m_pid;
    FileDescriptor m_output;
    FileDescriptor m_error_output;
};

Result<ProcessResult> run_process(const ProcessOptions& options, Deadline deadline);

/// Waits for the child `pid` to exit. Returns its wait(2) status, or nullopt if `deadline` passes.
std::optional<int> wait_for_child(pid_t pid, Deadline deadline);

} // namespace gatehouse::kit
