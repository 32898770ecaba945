// What POSIX cannot express. Both back ends use this file on Linux; posix/darwin.cpp is its twin.
#include "platform/back_end.hpp"

#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/system.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace gatehouse::kit {

std::chrono::nanoseconds get_modification_time(const struct stat& status) {
    return to_duration(status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

std::chrono::nanoseconds get_change_time(const struct stat& status) {
    return to_duration(status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

std::optional<std::chrono::nanoseconds> read_creation_time(const std::string& path) {
    struct statx status{};
    if (statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BTIME, &status) != 0 ||
        (status.stx_mask & STATX_BTIME) == 0) {
        return std::nullopt;
    }
    return to_duration(status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}

Result<> sync_file(const FileDescriptor& file) {
    // EINVAL means that the file system has nothing to sync for this kind of file.
    return file && (fsync(file.get()) == 0 || errno == EINVAL) ? Result<>{} : make_errno_error();
}

char**& get_environment() {
    return environ;
}

} // namespace gatehouse::kit
