// What `Process` needs from an operating system's back end.
#pragma once

#include <gatehouse/kit/files.hpp>

#include <sys/types.h>

#include <array>
#include <span>

namespace gatehouse::kit {

struct SpawnParameters {
    std::array<int, 3> standard_files;
    /// If empty, the working directory is inherited.
    const char* directory;
    /// Both lists end with a null pointer.
    std::span<char* const> arguments;
    std::span<char*> variables;
};

/// Starts `arguments[0]`, found on PATH, in a new process group. Returns its pid.
Result<pid_t> spawn_process(const SpawnParameters& parameters);

/// Returns a descriptor that becomes readable when `pid` exits, or none if that is unsupported.
FileDescriptor open_exit_notifier(pid_t pid);

} // namespace gatehouse::kit
