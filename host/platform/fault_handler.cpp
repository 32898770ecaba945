#include "platform/fault_handler.hpp"

#include "platform/fault_isolation.hpp"
#include "platform/resource_limits.hpp"
#include "platform/system.hpp"

#include <gatehouse/kit/system.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <memory>
#include <utility>

namespace gatehouse::platform {
namespace {

constexpr const char* k_restart_flag = "--failed-plugin";
constexpr std::size_t k_max_plugin_name_size = 127;
constexpr std::size_t k_signal_stack_size = 64UZ * 1024;

struct PreviousFault {
    std::string_view plugin;
    int signal = 0;
};

// The handler reads only this state, none of which is on the heap.
constinit std::string_view restart_event;
constinit const char* restart_program = nullptr;
/// NUL-terminated, and empty outside a PluginFaultScope.
constinit thread_local std::array<char, k_max_plugin_name_size + 1> running_plugin{};

constinit std::optional<PreviousFault> previous_fault;

/// Unlike kit::write_all_bytes, allocates nothing on an error.
void write_signal_safely(int descriptor, std::string_view bytes) {
    for (ssize_t count = 1; count > 0 && !bytes.empty();) {
        count =
            kit::retry_on_interrupt([&] { return write(descriptor, bytes.data(), bytes.size()); });
        bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    }
}

/// Returns only on failure. A child writes the event to a pipe, which works for any size and under
/// `ulimit -f`.
void restart_hook(const char* program, const char* signal_number) {
    std::array<int, 2> pipe_ends{};
    const pid_t writer = pipe(pipe_ends.data()) == 0 ? fork_in_signal_handler() : -1;
    if (writer < 0) {
        return;
    }
    if (writer == 0) {
        close(pipe_ends[0]);
        write_signal_safely(pipe_ends[1], restart_event);
        _exit(0);
    }
    close(pipe_ends[1]);
    if (dup2(pipe_ends[0], STDIN_FILENO) == STDIN_FILENO) {
        execl(program, program, "hook", k_restart_flag, running_plugin.data(), signal_number,
              nullptr);
    }
}

/// Uses one write, so that the messages of several threads do not interleave.
void write_fault_message(std::string_view signal_number) {
    std::array<char, 2 * k_max_plugin_name_size> message{};
    char* end = message.data();
    for (const std::string_view part :
         std::to_array<std::string_view>({"gatehouse: the plugin ", running_plugin.data(),
                                          " failed: terminated by signal ", signal_number, "\n"})) {
        end = std::ranges::copy(part, end).out;
    }
    write_signal_safely(STDERR_FILENO, {message.data(), end});
}

extern "C" void handle_fault_signal(int signal) {
    if (running_plugin.front() == '\0') {
        std::ignore = std::signal(signal, SIG_DFL);
        std::ignore = raise(signal);
        return;
    }
    alarm(0); // A pending alarm would survive exec.
    std::array<char, 4> signal_number{};
    std::to_chars(signal_number.data(), &signal_number.back(), signal);
    // A second fault, in the restart itself, must end in the prepared message.
    if (const char* program = std::exchange(restart_program, nullptr)) {
        restart_hook(program, signal_number.data());
    }
    write_fault_message(signal_number.data());
    _exit(k_refusal_status);
}

/// After a stack overflow, the handler can run only on an alternate stack. Each thread needs one.
class SignalStack {
public:
    SignalStack() {
        stack_t stack{};
        stack.ss_sp = m_memory.get();
        stack.ss_size = k_signal_stack_size;
        sigaltstack(&stack, &m_previous);
    }
    SignalStack(const SignalStack&) = delete;
    SignalStack& operator=(const SignalStack&) = delete;
    ~SignalStack() { sigaltstack(&m_previous, nullptr); }

private:
    using Memory = std::array<char, k_signal_stack_size>;
    std::unique_ptr<Memory> m_memory = std::make_unique_for_overwrite<Memory>();
    stack_t m_previous{};
};

bool install_fault_handler() {
    struct sigaction action{};
    action.sa_handler = handle_fault_signal;
    // Without SA_NODEFER the restarted process would inherit a mask that blocks the signal.
    action.sa_flags = SA_ONSTACK | SA_NODEFER;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGALRM}) {
        sigaction(signal, &action, nullptr);
    }
    return true;
}

} // namespace

void enable_restart(std::string_view event) {
    if (!previous_fault) {
        restart_event = event;
        restart_program = get_executable_path();
    }
}

void disable_restart() {
    restart_program = nullptr;
}

bool is_restart_enabled() {
    return restart_program != nullptr;
}

bool accept_restart_arguments(std::span<char* const> arguments) {
    constexpr std::size_t k_argument_count = 5;
    if (arguments.size() != k_argument_count || std::string_view(arguments[1]) != "hook" ||
        std::string_view(arguments[2]) != k_restart_flag) {
        return false;
    }
    const std::string_view signal_number = arguments[4];
    PreviousFault fault{.plugin = arguments[3]};
    if (std::from_chars(signal_number.begin(), signal_number.end(), fault.signal).ec !=
        std::errc()) {
        return false;
    }
    previous_fault = fault;
    return true;
}

void reap_event_writer() {
    if (previous_fault) {
        kit::retry_on_interrupt([] { return waitpid(0, nullptr, 0); });
    }
}

std::optional<kit::Error> find_previous_fault(std::string_view plugin) {
    if (!previous_fault || previous_fault->plugin != plugin) {
        return std::nullopt;
    }
    return make_signal_error(previous_fault->signal).error();
}

PluginFaultScope::PluginFaultScope(std::string_view plugin) {
    [[maybe_unused]] static const bool is_installed = install_fault_handler();
    [[maybe_unused]] static thread_local const SignalStack signal_stack;
    running_plugin[plugin.copy(running_plugin.data(), k_max_plugin_name_size)] = '\0';
    if (is_restart_enabled()) {
        alarm(k_plugin_timeout.count());
    }
}

PluginFaultScope::~PluginFaultScope() {
    if (is_restart_enabled()) {
        alarm(0);
    }
    running_plugin.front() = '\0';
}

} // namespace gatehouse::platform
