#include "platform/spawn.hpp"

#include <gatehouse/kit/capture.hpp>
#include <gatehouse/kit/process.hpp>
#include <gatehouse/kit/system.hpp>
#include <gatehouse/kit/text.hpp>

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>

namespace gatehouse::kit {
namespace {

constexpr std::size_t k_max_output_bytes = 1024 * k_mebibyte;
constexpr int k_signal_status_base = 128;

std::string_view get_variable_name(std::string_view variable) {
    return variable.substr(0, variable.find('='));
}

std::vector<std::string> make_child_environment(const std::vector<std::string>& changes) {
    std::vector<std::string> variables;
    for (char** variable = get_environment(); *variable != nullptr; ++variable) {
        variables.emplace_back(*variable);
    }
    for (const std::string& change : changes) {
        std::erase_if(variables, [&](const auto& old) {
            return get_variable_name(old) == get_variable_name(change);
        });
        if (change.contains('=')) {
            variables.push_back(change);
        }
    }
    return variables;
}

std::vector<char*> make_pointer_array(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
    return pointers;
}

} // namespace

Result<Process> Process::start(const ProcessOptions& options) {
    const auto input = open_input(options.input);
    if (!input) {
        return std::unexpected(input.error());
    }
    auto output = open_capture();
    auto error_output = open_capture();
    if (!output || !error_output) {
        return std::unexpected(output ? error_output.error() : output.error());
    }

    std::vector<std::string> arguments = options.arguments;
    std::vector<std::string> variables = make_child_environment(options.environment);
    std::vector<char*> variable_pointers = make_pointer_array(variables);
    const auto pid = spawn_process(
        {.standard_files = {input->get(), output->writer.get(), error_output->writer.get()},
         .directory = options.directory.c_str(),
         .arguments = make_pointer_array(arguments),
         .variables = variable_pointers});
    if (!pid) {
        return wrap_error(pid.error(), "cannot run ", arguments[0]);
    }
    return Process(*pid, std::move(output->reader), std::move(error_output->reader));
}

Process::Process(pid_t pid, FileDescriptor output, FileDescriptor error_output)
    : m_pid(pid), m_output(std::move(output)), m_error_output(std::move(error_output)) {}

Process::Process(Process&& other) noexcept
    : m_pid(std::exchange(other.m_pid, 0)), m_output(std::move(other.m_output)),
      m_error_output(std::move(other.m_error_output)) {}

Process::~Process() {
    if (m_pid != 0) {
        kill(-m_pid, SIGKILL);
        retry_on_interrupt([&] { return waitpid(m_pid, nullptr, 0); });
    }
}

Result<ProcessResult> Process::wait_for_exit(Deadline deadline) {
    std::array<CapturedStream, 2> streams{
        {{.descriptor = m_output.get()}, {.descriptor = m_error_output.get()}}};
    const auto status = wait_and_capture(m_pid, deadline, streams, k_max_output_bytes);
    if (!status) {
        return make_error(std::errc::timed_out, "the process did not exit in time");
    }
    m_pid = 0;
    return std::move(streams[0].bytes).transform([&](std::string&& output) {
        return ProcessResult{.status = WIFEXITED(*status)
                                           ? WEXITSTATUS(*status)
                                           : k_signal_status_base + WTERMSIG(*status),
                             .output = std::move(output),
                             .error_output = streams[1].bytes.value_or("")};
    });
}

Result<ProcessResult> run_process(const ProcessOptions& options, Deadline deadline) {
    return Process::start(options).and_then(
        [&](Process&& child) { return child.wait_for_exit(deadline); });
}

std::optional<int> wait_for_child(pid_t pid, Deadline deadline) {
    using std::chrono::milliseconds;
    const FileDescriptor child = open_exit_notifier(pid);
    // Without a notifier, as in some sandboxes, poll ignores the descriptor and only sleeps.
    const milliseconds max_poll_timeout(child ? INT_MAX : 1);
    int status = 0;
    pid_t exited_pid = 0;
    while ((exited_pid = waitpid(pid, &status, WNOHANG)) == 0) {
        const auto remaining_time =
            std::chrono::ceil<milliseconds>(deadline - std::chrono::steady_clock::now());
        if (remaining_time.count() <= 0) {
            break;
        }
        pollfd exit_poll{.fd = child.get(), .events = POLLIN, .revents = 0};
        poll(&exit_poll, 1, static_cast<int>(std::min(remaining_time, max_poll_timeout).count()));
    }
    return exited_pid == pid ? std::optional(status) : std::nullopt;
}

} // namespace gatehouse::kit
