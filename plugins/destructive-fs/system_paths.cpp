#include "system_paths.hpp"

#include <gatehouse/kit/file_classifier.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::fs {
namespace {

bool is_inside_any(std::string_view path, std::initializer_list<std::string_view> directories) {
    return std::ranges::any_of(directories, [&](std::string_view directory) {
        return kit::is_in_directory(path, directory);
    });
}

bool is_in_users_work_tree(std::string_view path) {
    for (; !is_system_directory(path); path = kit::get_parent_path(path)) {
        if (kit::is_work_tree(path)) {
            return true;
        }
    }
    return false;
}

} // namespace

bool is_system_directory(std::string_view path) {
    path = kit::remove_volume_prefix(path);
    return kit::is_one_of(path, {"/Applications", "/Library", "/System", "/Users", "/Volumes",
                                 "/private", "/opt/homebrew", "/var/folders"}) ||
           kit::is_one_of(
               path, {"/",          "/bin",   "/boot",    "/dev",     "/etc",      "/home",
                      "/lib",       "/lib32", "/lib64",   "/media",   "/mnt",      "/opt",
                      "/proc",      "/root",  "/run",     "/sbin",    "/srv",      "/sys",
                      "/tmp",       "/usr",   "/usr/bin", "/usr/lib", "/usr/sbin", "/usr/local",
                      "/usr/share", "/var",   "/var/lib", "/var/log", "/var/tmp",  "/usr/include"});
}

bool is_system_path(std::string_view path, std::string_view home, std::string_view project) {
    if (!is_inside_any(kit::remove_volume_prefix(path),
                       {"/Applications", "/Library", "/System", "/var/db", "/bin", "/boot", "/dev",
                        "/etc", "/lib", "/lib32", "/lib64", "/opt", "/sbin", "/usr", "/var/lib",
                        "/var/log", "/var/spool"})) {
        return false;
    }
    const auto is_in_user_directory = [&](std::string_view directory) {
        return !is_system_directory(directory) && kit::is_in_directory(path, directory);
    };
    const bool is_cache = path.ends_with(".pyc") || path.ends_with("/__pycache__") ||
                          kit::is_in_directory(path, "/var/lib/apt/lists");
    return !is_cache && !is_inside_any(path, {"/dev/shm", "/dev/mqueue"}) &&
           !kit::is_temporary_path(path) && !is_in_user_directory(home) &&
           !is_in_user_directory(project) && !is_in_users_work_tree(path);
}

bool is_disk_device(std::string_view path) {
    if (!kit::is_in_directory(path, "/dev") || kit::is_in_directory(path, "/dev/shm")) {
        return false;
    }
    if (const auto info = kit::get_file_status(path); info && S_ISBLK(info->st_mode)) {
        return true;
    }
    const std::string_view name = kit::relative_to(path, "/dev");
    return std::ranges::any_of(
        std::initializer_list<std::string_view>{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "md",
                                                "dm-", "loop", "nbd", "rbd", "pmem", "mtd", "disk",
                                                "rdisk", "root", "mapper/", "block/", "zvol/"},
        [&](std::string_view prefix) { return name.starts_with(prefix); });
}

} // namespace gatehouse::fs
