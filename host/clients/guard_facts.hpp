// The client descriptors as data, for self-guard: a plugin cannot include the host's headers.
#pragma once

#include <gatehouse/sdk/clients.hpp>

#include <string>

namespace gatehouse::clients {

sdk::ClientFacts make_client_facts();

/// Returns a regex for the paths of the clients' settings files, excluding dotenv files.
std::string format_settings_pattern();

} // namespace gatehouse::clients
