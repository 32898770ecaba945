// The --client flag of `install`, `uninstall` and `doctor`.
#pragma once

#include "cli/command.hpp"
#include "clients/registry.hpp"

#include <algorithm>

namespace gatehouse::cli {

inline FlagDefinition make_client_flag() {
    FlagDefinition flag{
        .name = "client", .value_name = "NAME", .help = "Only this agent", .is_repeatable = true};
    for (const clients::Client* client : clients::get_clients()) {
        flag.choices.push_back(client->name);
        if (client->program != client->name) {
            flag.choices.push_back(client->program);
        }
    }
    return flag;
}

/// Returns the clients that --client names, or else the clients installed on this machine.
inline std::vector<const clients::Client*> select_clients(const CommandInvocation& invocation) {
    const std::vector<std::string> names = invocation.get_flag_values("client");
    std::vector<const clients::Client*> selected;
    for (const clients::Client* client : clients::get_clients()) {
        if (names.empty() ? client->is_installed()
                          : std::ranges::contains(names, client->name) ||
                                std::ranges::contains(names, client->program)) {
            selected.push_back(client);
        }
    }
    return selected;
}

} // namespace gatehouse::cli
