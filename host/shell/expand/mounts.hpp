// Translates the paths of a container or remote host to those of this machine.
#pragma once

#include <gatehouse/sdk/script.hpp>

#include <string>

namespace gatehouse::shell {

/// A directory that cannot exist. It contains every path of another machine that no mount covers.
inline constexpr std::string_view k_unmapped_root = "/nonexistent/.another-machine";

/// Returns the innermost mount of `launch` that contains `path`, or null.
const gh_mount* find_mount(sdk::Launch launch, std::string_view path);
/// Returns this machine's path for the normalized `path`, as a command of `launch` names it.
std::string map_to_local_path(sdk::Launch launch, std::string_view path);

} // namespace gatehouse::shell
