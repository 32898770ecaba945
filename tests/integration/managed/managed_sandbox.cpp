#include "managed_sandbox.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <algorithm>

namespace gatehouse::test {
namespace {

kit::Result<> write_process_file(std::string_view name, std::string_view text) {
    const kit::FileDescriptor file = kit::open_file(kit::concat("/proc/self/", name), O_WRONLY);
    return file ? kit::write_all_bytes(file.get(), text) : kit::make_errno_error();
}

/// Without the privilege for a mount namespace, a user namespace makes this process root.
kit::Result<> create_mount_namespace() {
    if (geteuid() == 0 && unshare(CLONE_NEWNS) == 0) {
        return {};
    }
    const std::string user_map = kit::concat("0 ", geteuid(), " 1");
    const std::string group_map = kit::concat("0 ", getegid(), " 1");
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) {
        return kit::make_errno_error();
    }
    return write_process_file("setgroups", "deny")
        .and_then([&] { return write_process_file("uid_map", user_map); })
        .and_then([&] { return write_process_file("gid_map", group_map); });
}

kit::Result<> enter_private_namespace() {
    static const kit::Result<> result = create_mount_namespace().and_then([]() -> kit::Result<> {
        // Otherwise the overlay would propagate to the machine's namespace.
        return mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0
                   ? kit::Result<>()
                   : kit::make_errno_error();
    });
    return result;
}

} // namespace

ManagedSandbox::ManagedSandbox(FixtureKind fixture) : Sandbox(fixture) {}

ManagedSandbox::~ManagedSandbox() {
    if (m_is_mounted) {
        umount2("/etc", MNT_DETACH);
    }
}

bool ManagedSandbox::mount_overlay() {
    umask(S_IWGRP | S_IWOTH);
    const std::string upper_directory = get_path("~/.overlay/upper");
    const std::string work_directory = get_path("~/.overlay/work");
    const std::string options =
        kit::concat("lowerdir=/etc,upperdir=", upper_directory, ",workdir=", work_directory);
    const kit::Result<> mounted =
        enter_private_namespace()
            .and_then([&] { return kit::create_directories(upper_directory, ACCESSPERMS); })
            .and_then([&] { return kit::create_directories(work_directory); })
            .and_then([&]() -> kit::Result<> {
                return mount("overlay", "/etc", "overlay", 0, options.c_str()) == 0
                           ? kit::Result<>()
                           : kit::make_errno_error();
            });
    m_is_mounted = mounted.has_value();
    if (!m_is_mounted) {
        WARN("TEST SKIPPED: cannot mount an overlay in a private mount namespace: "
             << mounted.error().message);
    }
    return m_is_mounted;
}

std::vector<std::string> ManagedSandbox::list_warnings() const {
    std::vector<std::string> warnings;
    for (const Json& warning :
         Json::parse(run_gatehouse({"config", "--json"}).output)["warnings"].get_items()) {
        warnings.push_back(
            kit::concat(warning["file"].get_text(), ": ", warning["message"].get_text()));
    }
    return warnings;
}

bool ManagedSandbox::has_conflict_warning(std::string_view file,
                                          std::string_view managed_file) const {
    return std::ranges::any_of(list_warnings(), [&](const std::string& warning) {
        return warning.starts_with(get_path(file)) && warning.contains(managed_file);
    });
}

std::string make_plugins_config(std::string_view members) {
    return kit::concat(R"({"plugins": {)", members, "}}");
}

} // namespace gatehouse::test
