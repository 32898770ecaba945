#include "cli/command.hpp"
#include "plan/builder/encode.hpp"
#include "plan/reader/cache.hpp"
#include "platform/resource_limits.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/text.hpp>

#include <unistd.h>

namespace gatehouse::cli {
namespace {

/// A plugin that failed for lack of memory would be missing from the plan, and from the cache after
/// the limit is lifted.
void reject_memory_failures(const plan::ResolvedConfig& resolved_config) {
    for (const plan::PluginEntry& plugin : resolved_config.plugins) {
        if (!plugin.library.empty() && !plugin.declaration.failure.empty() &&
            platform::has_low_memory_limit()) {
            throw std::runtime_error(
                kit::concat("the plugin ", plugin.name, " failed: ", plugin.declaration.failure));
        }
    }
}

plan::ResolvedConfig resolve_config_while_disabled() {
    plan::restrict_to_managed_layer();
    plan::ResolvedConfig resolved_config = plan::resolve_managed_config();
    resolved_config.config.warnings.emplace_back(
        "", 0, kit::concat("GATEHOUSE=off cannot lift what ", state::k_managed_directory, " sets"));
    return resolved_config;
}

ExitCode run_build_plan(const CommandInvocation& invocation) {
    const std::string& directory = invocation.operands.front();
    const plan::ResolvedConfig resolved_config = invocation.has_flag(plan::k_managed_only_flag)
                                                     ? resolve_config_while_disabled()
                                                     : plan::resolve_config(directory);
    reject_memory_failures(resolved_config);
    const std::string plan = plan::encode_plan(resolved_config);
    plan::cache_plan(resolved_config, directory, plan);
    unwrap_or_throw(kit::write_all_bytes(STDOUT_FILENO, plan), "cannot write the plan");
    return ExitCode::ok;
}

} // namespace

Command make_build_plan_command() {
    return {.name = plan::k_build_command,
            .summary = "Build a directory's plan for the hook",
            .flags = {{.name = plan::k_managed_only_flag, .help = "Read only the managed layer"}},
            .operands = {{.name = "DIR", .help = "An absolute path"}},
            .handler = run_build_plan,
            .is_hidden = true};
}

} // namespace gatehouse::cli
