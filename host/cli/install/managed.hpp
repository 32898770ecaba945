// What `install` and `doctor` need for a registration in a client's managed settings.
#pragma once

#include "clients/descriptor.hpp"

namespace gatehouse::cli {

/// Creates the missing ancestors of `path`, readable by every user regardless of the umask.
kit::Result<> create_managed_parents(std::string_view path);

/// Returns true if a user can switch off the managed hook of `client` on this machine.
bool has_managed_bypass(const clients::Client& client);
/// Returns a sentence that says whether and how a user can, and what would prevent it.
std::string format_managed_bypass(const clients::Client& client);

/// Returns the program or its nearest ancestor that a user other than root can replace, if any.
std::optional<std::string> find_replaceable_program_path();

} // namespace gatehouse::cli
