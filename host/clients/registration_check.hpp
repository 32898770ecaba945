#pragma once

#include "clients/descriptor.hpp"

namespace gatehouse::clients {

/// Returns a warning for the user if the files that `install` writes for `client` register
/// gatehouse for only some of `client.hooks`, as they do after an upgrade. `doctor` checks the
/// rest.
std::optional<std::string> find_outdated_registration(const Client& client,
                                                      std::string_view project);

/// Returns whether `client`, which marks its command, started this process through another client's
/// registration although its user or managed file runs gatehouse for `event_name` too. Answering
/// both would consume an approval on the first and cancel the call on the second.
bool is_duplicate_invocation(const Client& client, std::string_view event_name);

} // namespace gatehouse::clients
