// Detects changes to a plan's input files from stamps, which are hashes of file metadata.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string_view>

namespace gatehouse::support {

/// Which changes to a path invalidate a plan.
enum class WatchMode : std::uint8_t {
    /// The path's existence, type, mode and owner.
    presence,
    content
};

/// Returns the stamp of `status`. Never returns zero, which represents a missing path.
std::uint64_t compute_stamp(const struct stat& status, WatchMode watch_mode);

struct StampedPath {
    /// Relative to the group's directory. NUL-terminated.
    std::string_view name;
    WatchMode watch_mode = WatchMode::content;
    std::uint64_t stamp = 0;
};

/// Paths that are looked up relative to one directory, to reduce the cost of path resolution.
struct StampGroup {
    /// NUL-terminated. Empty if the names are absolute paths.
    std::string_view directory;
    /// If nonzero, all members are missing for as long as the directory has this stamp.
    std::uint64_t directory_stamp = 0;
    /// A sequence of packed StampedPath values.
    std::string_view members;
};

/// Returns true if every path in the packed `groups` still has its recorded stamp.
bool has_current_stamps(std::string_view groups);

} // namespace gatehouse::support
