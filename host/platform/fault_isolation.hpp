// Runs plugin code in a child process, so that a crash or timeout is returned as an error.
#pragma once

#include <gatehouse/kit/files.hpp>

#include <chrono>
#include <functional>

namespace gatehouse::platform {

inline constexpr std::chrono::seconds k_plugin_timeout{10};

/// Returns the error for plugin code that `signal` terminated. SIGALRM means `timed_out`.
std::unexpected<kit::Error> make_signal_error(int signal);

/// If this variable is set, the child process inherits standard error. By default it does not, so
/// that a plugin cannot send unbounded output to the client.
inline constexpr const char* k_debug_variable = "GATEHOUSE_DEBUG";

/// Runs `body` in a forked child with its standard streams on /dev/null. Returns the result of
/// `body`. The calling process must be single-threaded.
kit::Result<std::string> run_in_child_process(const std::function<std::string()>& body);

} // namespace gatehouse::platform
