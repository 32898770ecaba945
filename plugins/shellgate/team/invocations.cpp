#include "team/invocations.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <deque>
#include <ranges>

namespace gatehouse::shellgate::team {
namespace {

/// Returns the commands of `script` that load an env file, last first: `source .env`, and `grep` in
/// `export $(grep -v '#' .env)`.
std::vector<const sdk::Command*> list_env_loaders(const sdk::Script& script) {
    constexpr std::size_t k_max_file_count = 16;
    const bool has_computed_export =
        std::ranges::any_of(script.commands, [](const sdk::Command& command) {
            return kit::is_one_of(command.program(), {"export", "env"}) &&
                   std::ranges::any_of(command.words, &sdk::Word::many);
        });
    std::vector<const sdk::Command*> loaders;
    for (const sdk::Command& command : script.commands | std::views::reverse) {
        const bool loads_file =
            kit::is_one_of(command.program(), {"source", "."}) ||
            (has_computed_export && kit::is_one_of(command.program(), {"cat", "grep"}));
        if (loads_file && command.words.size() > 1 && command.words.back().known &&
            loaders.size() < k_max_file_count) {
            loaders.push_back(&command);
        }
    }
    return loaders;
}

bool is_same_machine(sdk::Launch first, sdk::Launch second) {
    return first.get_host() == second.get_host() && first.get_container() == second.get_container();
}

/// Returns the call's text, followed by that of the commands that it takes from files.
std::string join_sources(const sdk::Script& script) {
    std::string text(script.source);
    for (const sdk::Command& command : script.commands) {
        if (!command.launch.get_script_file().empty()) {
            text.append("\n").append(command.source);
        }
    }
    return text;
}

/// Returns the nearest enclosing command that may supply a database's address to `launch`, or null.
const sdk::Command* find_environment_provider(const ToolInvocation& launcher, sdk::Launch launch) {
    const std::string_view name = launch.get_environment_provider();
    if (name.empty() || launcher.command == nullptr) {
        return nullptr;
    }
    // aws-vault supplies only AWS credentials.
    const bool is_provider =
        name != launcher.command->launch.get_environment_provider() && name != "aws-vault";
    return is_provider ? launcher.command : launcher.environment_provider;
}

/// Returns the invocation of `command`, which `launcher` starts. If none does, `launcher` has no
/// command.
ToolInvocation make_invocation(const ToolInvocation& launcher, const sdk::Command& command,
                               std::span<const sdk::Command* const> env_loaders) {
    const sdk::Launch launch = command.launch;
    ToolInvocation invocation{.call = launcher.call,
                              .settings = launcher.settings,
                              .script = launcher.script,
                              .command = &command,
                              .script_variables = launcher.script_variables,
                              .parent = launcher.command == nullptr ? nullptr : &launcher,
                              .words = command.words,
                              .environment = command.environment,
                              .in_container = !launch.get_container().empty(),
                              .ssh_host = std::string(launch.get_host())};
    if (!invocation.ssh_host.empty()) {
        invocation.launcher_description = "ssh on " + invocation.ssh_host;
        return invocation;
    }
    invocation.environment_provider = find_environment_provider(launcher, launch);
    // A project's container usually holds a copy of the project's files.
    invocation.directory = invocation.in_container ? launcher.directory : command.directory;
    if (!launch.get_script_file().empty()) {
        const bool is_whole_file =
            launch.get_script_name() == kit::get_base_name(launch.get_script_file());
        invocation.launcher_description = kit::concat(
            "the script ", is_whole_file ? "" : kit::concat(launch.get_script_name(), " in "),
            invocation.get_display_path(launch.get_script_file()));
    }
    for (const sdk::Command* loader : env_loaders) {
        if (is_same_machine(loader->launch, launch) &&
            (!loader->launch || loader->launch.get_script_name() == launch.get_script_name())) {
            invocation.env_files.push_back(kit::make_absolute_path(
                invocation.in_container ? invocation.directory : loader->directory,
                loader->words.back().text));
        }
    }
    for (const std::string_view file : launch.get_env_files()) {
        invocation.env_files.emplace_back(file);
    }
    return invocation;
}

} // namespace

void for_each_invocation(const sdk::Call& call, const TeamSettings& settings,
                         const std::function<void(const ToolInvocation&)>& visitor) {
    const sdk::Script& script = call.script();
    const std::string sources = join_sources(script);
    ScriptVariables script_variables(sources);
    const auto env_loaders = list_env_loaders(script);
    const ToolInvocation base{.call = &call,
                              .settings = &settings,
                              .script = &script,
                              .script_variables = &script_variables};
    // The enclosing commands of the current one, outermost first.
    std::deque<ToolInvocation> ancestors;
    for (std::uint32_t index = 0; index < script.commands.size(); ++index) {
        const sdk::Command& command = script.commands[index];
        while (!ancestors.empty() && ancestors.back().command_index != command.parent) {
            ancestors.pop_back();
        }
        const bool is_launched = command.launch && !ancestors.empty();
        ToolInvocation& invocation = ancestors.emplace_back(
            make_invocation(is_launched ? ancestors.back() : base, command, env_loaders));
        invocation.command_index = index;
        if (!command.words.empty() && !command.function && !command.wraps) {
            visitor(invocation);
        }
    }
}

} // namespace gatehouse::shellgate::team
