#include "cli/command.hpp"

namespace gatehouse::cli {
namespace {

/// The `gatehouse` executable handles `hook` itself, so this command only provides the help text.
ExitCode reject_hook_invocation(const CommandInvocation& /*invocation*/) {
    throw UsageError("events go to 'gatehouse hook', with nothing after it");
}

} // namespace

Command make_hook_command() {
    return {
        .name = "hook",
        .summary = "Answer one event from an agent",
        .description = "Reads the event from standard input and works out which agent sent it. "
                       "Writes at most one JSON object, and exits 0. 'gatehouse install' registers "
                       "this command; to try something by hand, use 'gatehouse explain'.",
        .examples = {{"gatehouse hook < event.json"}},
        .handler = reject_hook_invocation,
    };
}

} // namespace gatehouse::cli
