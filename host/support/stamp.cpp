#include "support/stamp.hpp"

#include "support/state/store.hpp"

#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/pack.hpp>

#include <fcntl.h>

#include <array>

namespace gatehouse::support {
namespace {

std::uint64_t read_current_stamp(int directory_fd, std::string_view name, WatchMode watch_mode) {
    struct stat status{};
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): `name` is NUL-terminated.
    return fstatat(directory_fd, name.data(), &status, 0) == 0 ? compute_stamp(status, watch_mode)
                                                               : 0;
}

bool has_current_stamps(const StampGroup& group) {
    if (group.directory_stamp != 0 &&
        read_current_stamp(AT_FDCWD, group.directory, WatchMode::content) ==
            group.directory_stamp) {
        return true;
    }
    const kit::FileDescriptor directory = group.directory.empty()
                                              ? kit::FileDescriptor()
                                              : kit::open_directory_handle(group.directory);
    for (std::string_view rest = group.members; !rest.empty();) {
        const auto member = kit::packing::decode_value<StampedPath>(rest);
        if (read_current_stamp(directory.get(), member.name, member.watch_mode) != member.stamp) {
            return false;
        }
    }
    return true;
}

} // namespace

std::uint64_t compute_stamp(const struct stat& status, WatchMode watch_mode) {
    std::array<std::int64_t, 6> metadata{status.st_mode, status.st_uid};
    if (watch_mode == WatchMode::content) {
        metadata = {status.st_mode,
                    status.st_uid,
                    static_cast<std::int64_t>(status.st_ino),
                    status.st_size,
                    kit::get_modification_time(status).count(),
                    kit::get_change_time(status).count()};
    }
    return state::compute_checksum(
               {reinterpret_cast<const char*>(metadata.data()), sizeof metadata}) |
           1U;
}

bool has_current_stamps(std::string_view groups) {
    while (!groups.empty()) {
        if (!has_current_stamps(kit::packing::decode_value<StampGroup>(groups))) {
            return false;
        }
    }
    return true;
}

} // namespace gatehouse::support
