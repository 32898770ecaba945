// The hidden `notify` command, which runs the command of `hold.notify` for the hook.
#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "hold/notification.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/capture.hpp>
#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/system.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace gatehouse::cli {
namespace {

/// Starts the command of `notification` in a new process group. `kit::Process` would not do: it
/// collects unbounded output, and does not end the group once its leader has exited.
kit::Result<pid_t> spawn_notify_command(hold::Notification notification) {
    const std::string& home = state::get_directories().home;
    std::string& program = notification.command.front();
    if (program.starts_with("~/")) {
        program.replace(0, 1, home);
    }
    const auto input = kit::open_input(notification.payload);
    if (!input) {
        return std::unexpected(input.error());
    }
    // In the project, a relative path would name a program of the repository.
    if ((chdir(home.c_str()) != 0 && chdir("/") != 0) || dup2(input->get(), STDIN_FILENO) < 0) {
        return kit::make_errno_error();
    }
    std::vector<char*> arguments;
    arguments.reserve(notification.command.size() + 1);
    for (std::string& argument : notification.command) {
        arguments.push_back(argument.data());
    }
    arguments.push_back(nullptr);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    pid_t pid = 0;
    errno = posix_spawnp(&pid, program.c_str(), nullptr, &attributes, arguments.data(),
                         kit::get_environment());
    auto result = errno == 0 ? kit::Result<pid_t>(pid) : kit::make_errno_error();
    posix_spawnattr_destroy(&attributes);
    return result;
}

/// Waits for the process group `pid`, and kills it at the timeout. Returns how its leader failed,
/// or an empty string.
std::string supervise_process_group(pid_t pid) {
    constexpr int k_poll_interval_ms = 10;
    const kit::Deadline deadline = kit::make_deadline(hold::k_notification_timeout);
    const auto status = kit::wait_for_child(pid, deadline);
    while (kill(-pid, 0) == 0) {
        if (std::chrono::steady_clock::now() >= deadline) {
            kill(-pid, SIGKILL);
            break;
        }
        poll(nullptr, 0, k_poll_interval_ms);
    }
    if (!status) {
        kill(pid, SIGKILL); // It may have left its group.
        waitpid(pid, nullptr, 0);
        return kit::concat("did not exit within ", hold::k_notification_timeout.count(),
                           " seconds");
    }
    if (WIFSIGNALED(*status)) {
        return kit::concat("was ended by signal ", WTERMSIG(*status));
    }
    return *status == 0 ? "" : kit::concat("exited with status ", WEXITSTATUS(*status));
}

/// Runs in its own session, which the client's signals to the hook do not reach. Writes a failure
/// to `report`, and closes it once the sender need not wait any longer.
void run_notify_supervisor(const hold::Notification& notification, kit::FileDescriptor report) {
    setsid();
    const kit::FileDescriptor null_device = kit::open_file("/dev/null", O_WRONLY);
    dup2(null_device.get(), STDOUT_FILENO);
    dup2(null_device.get(), STDERR_FILENO);
    const std::string& program = notification.command.front();
    const auto pid = spawn_notify_command(notification);
    // The sender may have been killed, and the command must still be supervised.
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    if (!pid) {
        std::ignore = kit::write_all_bytes(
            report.get(), kit::concat("cannot run ", program, ": ", pid.error().message));
        return;
    }
    if (!notification.is_awaited) {
        report = kit::FileDescriptor();
    }
    if (const std::string failure = supervise_process_group(*pid); report && !failure.empty()) {
        std::ignore = kit::write_all_bytes(report.get(), kit::concat(program, ' ', failure));
    }
}

ExitCode run_notify(const CommandInvocation& /*invocation*/) {
    const auto notification = kit::unpack<hold::Notification>(unwrap_or_throw(
        kit::read_all_bytes(STDIN_FILENO, 16 * kit::k_mebibyte), "cannot read standard input"));
    if (notification.command.empty()) {
        throw UsageError("the notification has no command");
    }
    kit::Pipe report = unwrap_or_throw(kit::open_pipe(), "cannot open a pipe");
    const pid_t supervisor_pid = fork();
    if (supervisor_pid < 0) {
        unwrap_or_throw<void>(kit::make_errno_error(), "cannot start a process");
    }
    if (supervisor_pid == 0) {
        run_notify_supervisor(notification, std::move(report.writer));
        _exit(0);
    }
    report.writer = kit::FileDescriptor();
    const std::string failure = unwrap_or_throw(
        kit::read_all_bytes(report.reader.get(), kit::k_mebibyte), "cannot read the pipe");
    if (notification.is_awaited || !failure.empty()) {
        waitpid(supervisor_pid, nullptr, 0);
    }
    print_line(failure);
    return ExitCode::ok;
}

} // namespace

Command make_notify_command() {
    return {.name = "notify",
            .summary = "Run the command of hold.notify",
            .handler = run_notify,
            .is_hidden = true};
}

} // namespace gatehouse::cli
