#include "targets/target.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::command_rules {
namespace {

/// Returns the `kubectl` command that launches `command`, or null.
const sdk::Command* find_cluster_launcher(const sdk::Script& script, const sdk::Command& command) {
    for (sdk::Index index = command.parent; index; index = script.commands.at(*index).parent) {
        if (kit::is_one_of(script.commands.at(*index).program(), {"kubectl", "oc"})) {
            return &script.commands.at(*index);
        }
    }
    return nullptr;
}

/// The unknown parts of `name` appear as typed.
std::optional<Setting> make_launch_identifier(std::string_view name) {
    return name.find_first_of("$`") == std::string_view::npos
               ? make_setting(name, k_command_line_source)
               : std::nullopt;
}

} // namespace

Target resolve_machine_target(const Invocation& invocation) {
    const sdk::Call& call = invocation.get_call();
    const sdk::Launch launch = invocation.get_command().launch;
    const std::string_view host = launch.get_host();
    Target target{.is_local =
                      host.empty() || host == "::1" || is_loopback_url(make_setting(host, ""))};
    if (!host.empty()) {
        target.details.push_back(kit::concat("host ", host));
        target.identifiers.push_back(make_launch_identifier(host));
    }
    if (launch.get_container().empty()) {
        return target;
    }
    target.details.push_back(kit::concat("container ", launch.get_container()));
    if (const sdk::Command* launcher =
            find_cluster_launcher(call.script(), invocation.get_command())) {
        const RuleFile file{.value_options = {"--context", "--cluster", "--kubeconfig", "--server",
                                              "-s", "--namespace", "-n"}};
        const Target cluster = resolve_kubernetes_target(Invocation(call, *launcher, file, Rule{}));
        target.is_local = cluster.is_local;
        target.details.append_range(cluster.details);
        target.identifiers.append_range(cluster.identifiers);
    } else if (host.empty()) {
        target.identifiers.push_back(make_launch_identifier(launch.get_container()));
    }
    return target;
}

} // namespace gatehouse::command_rules
