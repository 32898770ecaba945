#include "cli/command.hpp"
#include "cli/watch/event_loop.hpp"

#include <gatehouse/kit/paths.hpp>

#include <unistd.h>

namespace gatehouse::cli {
namespace {

ExitCode run_watch(const CommandInvocation& /*invocation*/) {
    if (isatty(STDIN_FILENO) != 1 || isatty(STDOUT_FILENO) != 1 ||
        kit::get_environment_variable("TERM") == "dumb") {
        throw UsageError("watch needs a full-screen terminal on standard input and output. Without "
                         "one, use 'gatehouse approve --list' and 'gatehouse status'");
    }
    unwrap_or_throw(watch::run_event_loop());
    return ExitCode::ok;
}

} // namespace

Command make_watch_command() {
    return {
        .name = "watch",
        .summary = "Answer holds, and follow findings and losses, for all your agents",
        .description =
            "Run it in any other terminal. While it runs, each hold waits for your answer: 1 "
            "proceeds, and 2, Enter or Esc cancels. d shows the diff of what would be lost, Tab "
            "selects the next hold, ? lists the keys and q quits.",
        .examples = {{"gatehouse watch", "Open the inbox for holds"}},
        .handler = run_watch,
    };
}

} // namespace gatehouse::cli
