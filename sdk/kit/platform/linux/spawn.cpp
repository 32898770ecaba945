#include "platform/spawn.hpp"

#include "platform/back_end.hpp"

#include <gatehouse/kit/system.hpp>

#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <memory>

namespace gatehouse::kit {
namespace {

/// The child shares the parent's memory until exec, so it must not allocate.
struct CloneState {
    const SpawnParameters* parameters;
    pid_t parent = getpid();
    int error = 0;
};

int execute_child_program(void* data) {
    CloneState& state = *static_cast<CloneState*>(data);
    const SpawnParameters& parameters = *state.parameters;
    prepare_child_process(parameters.standard_files);
    request_kill_on_parent_exit();
    if (getppid() == state.parent &&
        (*parameters.directory == '\0' || chdir(parameters.directory) == 0)) {
        execvpe(parameters.arguments.front(), parameters.arguments.data(),
                parameters.variables.data());
    }
    state.error = errno;
    return 1;
}

} // namespace

// posix_spawn is not used, because it cannot set PR_SET_PDEATHSIG.
Result<pid_t> spawn_process(const SpawnParameters& parameters) {
    // execvpe may copy a path and the list of arguments to the stack.
    const std::size_t size = (32UZ * 1024) + parameters.arguments.size_bytes();
    const auto stack =
        std::make_unique_for_overwrite<char[]>(size); // NOLINT(*-avoid-c-arrays): left untouched.
    CloneState state{.parameters = &parameters};
    const pid_t pid =
        clone(execute_child_program, &stack[size - 1], CLONE_VM | CLONE_VFORK | SIGCHLD, &state);
    if (pid < 0) {
        return make_errno_error();
    }
    if (state.error != 0) {
        TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0));
        errno = state.error;
        return make_errno_error();
    }
    return pid;
}

FileDescriptor open_exit_notifier(pid_t pid) {
    return FileDescriptor(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
}

} // namespace gatehouse::kit
