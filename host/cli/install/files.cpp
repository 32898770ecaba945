#include "cli/install/files.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <stdexcept>

namespace gatehouse::cli {

kit::Result<> create_file(std::string_view path, std::string_view text) {
    if (kit::get_link_status(path)) {
        return kit::make_error(std::errc::file_exists,
                               "the file already exists and was not modified");
    }
    return kit::create_directories(kit::get_parent_path(path), ACCESSPERMS).and_then([&] {
        const kit::FileDescriptor file =
            kit::open_file(path, O_WRONLY | O_CREAT | O_EXCL, DEFFILEMODE);
        return file ? kit::write_all_bytes(file.get(), text) : kit::make_errno_error();
    });
}

kit::Result<> rewrite_file(std::string_view path, std::string_view text, mode_t mode) {
    const std::string target = kit::resolve_path(path);
    const auto old_status = kit::get_file_status(target);
    if (!old_status) {
        return kit::replace_file(target, text, mode);
    }
    if ((old_status->st_mode & S_IWUSR) == 0) {
        return kit::make_error(std::errc::permission_denied, "the file is read-only");
    }
    return kit::replace_file(target, text, old_status->st_mode & ALLPERMS).and_then([&] {
        // Only root can change a file's owner, and only a root-owned file would deny the original
        // owner access.
        const bool is_owner_acceptable =
            chown(target.c_str(), old_status->st_uid, old_status->st_gid) == 0 || geteuid() != 0;
        return is_owner_acceptable ? kit::Result<>() : kit::make_errno_error();
    });
}

TemporaryDirectory::TemporaryDirectory(std::string_view name_prefix) {
    const std::string_view tmpdir = kit::get_environment_variable("TMPDIR");
    m_path = kit::concat(tmpdir.starts_with('/') ? tmpdir : "/tmp", "/gatehouse-", name_prefix,
                         "-XXXXXX");
    if (mkdtemp(m_path.data()) == nullptr) {
        throw std::runtime_error(
            kit::concat(m_path, ": ", kit::make_errno_error().error().message));
    }
    m_path = kit::resolve_path(m_path);
}

TemporaryDirectory::~TemporaryDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(m_path, ignored);
}

} // namespace gatehouse::cli
