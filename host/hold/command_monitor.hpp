// Claude Code does not report a Yes at its prompt, but it then starts a shell for the command.
#pragma once

#include <sys/types.h>

#include <set>
#include <string_view>
#include <vector>

namespace gatehouse::hold {

class CommandMonitor {
public:
    /// Processes that already exist are never reported. `command` must outlive the monitor.
    CommandMonitor(pid_t client_pid, std::string_view command);

    /// Whether a new child of the client has the command in its arguments.
    bool is_command_running();

private:
    pid_t m_client_pid;
    std::vector<std::string_view> m_command_words;
    std::set<pid_t> m_ignored_pids;
};

} // namespace gatehouse::hold
