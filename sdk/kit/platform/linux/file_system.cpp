#include "platform/back_end.hpp"

#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/openat2.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace gatehouse::kit {
namespace {

/// Calls renameat2(2) with RENAME_NOREPLACE or RENAME_EXCHANGE. Not every file system has them.
Result<> rename_with_flag(const std::string& source, const std::string& destination,
                          unsigned flag) {
    if (renameat2(AT_FDCWD, source.c_str(), AT_FDCWD, destination.c_str(), flag) == 0) {
        if (flag == RENAME_EXCHANGE) {
            unlink(source.c_str());
        }
        return {};
    }
    if (errno != EINVAL && errno != ENOSYS) {
        return make_errno_error();
    }
    return rename_after_test(source, destination, flag == RENAME_EXCHANGE);
}

} // namespace

FileDescriptor open_directory_handle(std::string_view path) {
    return open_file(path, O_PATH | O_DIRECTORY);
}

bool is_known_symlink_free(std::string_view path) {
    open_how how{.flags = O_PATH | O_CLOEXEC, .mode = 0, .resolve = RESOLVE_NO_SYMLINKS};
    const FileDescriptor found(static_cast<int>(
        syscall(SYS_openat2, AT_FDCWD, std::string(path).c_str(), &how, sizeof how)));
    return found || (errno == ENOENT && !path.contains(".."));
}

void correct_letter_case(std::string& /*path*/) {}

Result<> sync_file_system(const FileDescriptor& file) {
    return check_return_value(syncfs(file.get()));
}

Result<> rename_if_absent(const std::string& source, const std::string& destination) {
    return rename_with_flag(source, destination, RENAME_NOREPLACE);
}

Result<> rename_if_present(const std::string& source, const std::string& destination) {
    return rename_with_flag(source, destination, RENAME_EXCHANGE);
}

Result<> clone_file_range(const FileDescriptor& source, std::uint64_t offset, std::uint64_t size,
                          const FileDescriptor& destination) {
    const file_clone_range range{
        .src_fd = source.get(), .src_offset = offset, .src_length = size, .dest_offset = 0};
    return check_return_value(ioctl(destination.get(), FICLONERANGE, &range));
}

FileDescriptor open_unnamed_file(std::string_view directory) {
    return open_file(directory, O_TMPFILE | O_WRONLY);
}

Result<> link_unnamed_file(const FileDescriptor& file, const std::string& path) {
    const std::string source = concat("/proc/self/fd/", file.get());
    return check_return_value(
        linkat(AT_FDCWD, source.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW));
}

} // namespace gatehouse::kit
