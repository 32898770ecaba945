// The paths that belong to the operating system.
#pragma once

#include <string_view>

namespace gatehouse::fs {

/// Returns true if `path` is `/` or a standard system directory such as `/usr` or `/var/lib`.
bool is_system_directory(std::string_view path);
/// Whether `path` is, or is in, a directory of the system's programs, settings or data. The
/// contents of `home`, of `project` and of a work tree that is installed there are the user's.
bool is_system_path(std::string_view path, std::string_view home, std::string_view project);
/// Whether `path` is a block device, or is named like one: a sandbox may hide it from the hook.
bool is_disk_device(std::string_view path);

} // namespace gatehouse::fs
