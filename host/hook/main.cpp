// The executable that clients run. It handles `hook` itself and execs the tool executable for any
// other command, so that hook events do not load the code that only those commands need.
#include "hook/respond.hpp"
#include "platform/fault_handler.hpp"
#include "platform/resource_limits.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

int main(int argument_count, char** arguments) {
    using namespace gatehouse;
    platform::handle_resource_limits();
    if ((argument_count == 2 && std::string_view(arguments[1]) == "hook") ||
        platform::accept_restart_arguments({arguments, arguments + argument_count})) {
        hook::handle_hook_event();
        _exit(0);
    }
    // Clients that import Claude Code's hooks drop their `args`.
    if (argument_count == 1 && hook::try_handle_hook_event()) {
        _exit(0);
    }
    const std::string tool_path = state::get_directories().get_tool_path();
    execv(tool_path.c_str(), arguments);
    const std::string cause = kit::make_errno_error().error().message;
    std::ignore = kit::write_all_bytes(
        STDERR_FILENO, kit::concat("error: cannot run ", tool_path, ": ", cause, '\n'));
    return 1;
}
