// Handles a crash or timeout of a plugin that runs in this process.
//
// After a fault the heap may be corrupt, so the signal handler never resumes C++ code. It executes
// `gatehouse hook --failed-plugin NAME SIGNAL` in place of this process, with the same event on
// standard input. Where it cannot, it writes a prepared message to standard error and exits.
#pragma once

#include <gatehouse/kit/error.hpp>

#include <optional>
#include <span>

namespace gatehouse::platform {

/// Lets the handler restart the hook with `event`, which must stay valid and unmodified. Does
/// nothing in a process that was itself restarted. Makes no system call.
void enable_restart(std::string_view event);
/// Must be called before any side effect that a restart would repeat or lose.
void disable_restart();
bool is_restart_enabled();

/// Returns true, and records the fault, if the command line `arguments` is that of a restart.
bool accept_restart_arguments(std::span<char* const> arguments);
/// Reaps the process that wrote the event for a restart. Call it after reading standard input.
void reap_event_writer();
/// Returns the fault that caused this process to be restarted, if it occurred in `plugin`.
std::optional<kit::Error> find_previous_fault(std::string_view plugin);

/// Attributes faults on this thread to `plugin` for the lifetime of the object. If a restart is
/// enabled, which requires a single-threaded process, exceeding `k_plugin_timeout` is a fault too.
class PluginFaultScope {
public:
    explicit PluginFaultScope(std::string_view plugin);
    PluginFaultScope(const PluginFaultScope&) = delete;
    PluginFaultScope& operator=(const PluginFaultScope&) = delete;
    ~PluginFaultScope();
};

} // namespace gatehouse::platform
