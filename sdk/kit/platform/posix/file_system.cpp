#include "platform/back_end.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace gatehouse::kit {
namespace {

/// Returns true if the file at `path` is also found with the case of one letter inverted.
bool is_found_in_other_case(std::string path) {
    constexpr char k_case_bit = 'a' ^ 'A';
    const auto name = std::span(path).last(get_base_name(path).size());
    const auto letter = std::ranges::find_if(
        name, [](char byte) { return (byte | k_case_bit) >= 'a' && (byte | k_case_bit) <= 'z'; });
    const auto status = letter == name.end() ? std::nullopt : get_link_status(path);
    if (!status) {
        return false;
    }
    *letter ^= k_case_bit;
    const auto other = get_link_status(path);
    return other && other->st_ino == status->st_ino && other->st_dev == status->st_dev;
}

} // namespace

FileDescriptor open_directory_handle(std::string_view path) {
    return open_file(path, O_RDONLY | O_DIRECTORY);
}

bool is_known_symlink_free(std::string_view /*path*/) {
    return false;
}

void correct_letter_case(std::string& path) {
    if (!is_found_in_other_case(path)) {
        return;
    }
    const std::string_view name = get_base_name(path);
    const auto names =
        read_sorted_names(get_parent_path(path)).value_or(std::vector<std::string>());
    const auto stored = std::ranges::find(names, to_lowercase(name), to_lowercase);
    if (stored != names.end() && !std::ranges::binary_search(names, name)) {
        path.replace(path.size() - name.size(), name.size(), *stored);
    }
}

Result<> sync_file_system(const FileDescriptor& file) {
    sync();
    return sync_file(file);
}

Result<> rename_if_absent(const std::string& source, const std::string& destination) {
    if (link(source.c_str(), destination.c_str()) == 0) {
        return check_return_value(unlink(source.c_str()));
    }
    // Not every file system has hard links.
    return errno == EEXIST ? make_errno_error() : rename_after_test(source, destination, false);
}

Result<> rename_if_present(const std::string& source, const std::string& destination) {
    return rename_after_test(source, destination, true);
}

Result<> clone_file_range(const FileDescriptor& /*source*/, std::uint64_t /*offset*/,
                          std::uint64_t /*size*/, const FileDescriptor& /*destination*/) {
    return make_error(std::errc::not_supported, "POSIX has no reflinks");
}

FileDescriptor open_unnamed_file(std::string_view /*directory*/) {
    return FileDescriptor();
}

Result<> link_unnamed_file(const FileDescriptor& /*file*/, const std::string& /*path*/) {
    return make_error(std::errc::not_supported, "POSIX has no unnamed files");
}

} // namespace gatehouse::kit
