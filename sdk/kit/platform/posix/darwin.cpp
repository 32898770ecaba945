// Darwin's own calls and field names.
#include "platform/back_end.hpp"

#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/system.hpp>

#include <crt_externs.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace gatehouse::kit {

std::chrono::nanoseconds get_modification_time(const struct stat& status) {
    return to_duration(status.st_mtimespec.tv_sec, status.st_mtimespec.tv_nsec);
}

std::chrono::nanoseconds get_change_time(const struct stat& status) {
    return to_duration(status.st_ctimespec.tv_sec, status.st_ctimespec.tv_nsec);
}

std::optional<std::chrono::nanoseconds> read_creation_time(const std::string& path) {
    return get_link_status(path).transform([](const struct stat& status) {
        return to_duration(status.st_birthtimespec.tv_sec, status.st_birthtimespec.tv_nsec);
    });
}

Result<> sync_file(const FileDescriptor& file) {
    // fsync leaves the data in the drive's cache, but not every file system has F_FULLFSYNC.
    return file && (fcntl(file.get(), F_FULLFSYNC) == 0 || fsync(file.get()) == 0 ||
                    errno == EINVAL)
               ? Result<>{}
               : make_errno_error();
}

char**& get_environment() {
    return *_NSGetEnviron(); // A plugin cannot link to `environ`.
}

} // namespace gatehouse::kit
