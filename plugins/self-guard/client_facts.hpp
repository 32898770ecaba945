// Resolves the paths in the host's client descriptors.
#pragma once

#include <gatehouse/sdk/call.hpp>
#include <gatehouse/sdk/clients.hpp>

namespace gatehouse::self_guard {

using sdk::ClientFacts;
using sdk::ClientFile;
using sdk::ClientProgram;
using sdk::OffSwitch;

/// Returns the directory that `file.directory_variable` selects, or an empty string if it is unset.
std::string find_override_directory(const ClientFile& file);
std::string get_user_directory(const ClientFile& file, std::string_view home);

/// Returns the executables and npm packages of `program`.
std::vector<std::string_view> list_program_names(const ClientProgram& program);

/// Returns the client that `command` runs, by any of its names, or null.
const ClientProgram* find_client_program(const sdk::Command& command, const ClientFacts& facts);

} // namespace gatehouse::self_guard
