#include "snapshot/restore/atomic_write.hpp"

#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

namespace gatehouse::snapshot {
namespace {

/// Calls `create` with a temporary path, and renames the result to `path`. The temporary name
/// depends only on `path`, so a retry removes what a SIGKILL left.
kit::Result<> replace_path(const std::string& path,
                           const std::function<kit::Result<>(const std::string&)>& create) {
    const DeferredSignals deferred_signals;
    const std::string temporary_path =
        kit::join_path(kit::get_parent_path(path), ".gatehouse-" + state::hash_to_hex(path));
    unlink(temporary_path.c_str());
    auto replaced = create(temporary_path).and_then([&] {
        const auto status = kit::get_link_status(path);
        return status && S_ISDIR(status->st_mode) ? remove_recursively(path) : kit::Result<>{};
    });
    if (replaced && rename(temporary_path.c_str(), path.c_str()) != 0) {
        replaced = kit::make_errno_error();
    }
    if (!replaced) {
        unlink(temporary_path.c_str());
    }
    return replaced;
}

kit::Result<> write_contents(const kit::FileDescriptor& file, mode_t mode,
                             const ContentSource& source) {
    if (!file) {
        return kit::make_errno_error();
    }
    return source([&](std::string_view chunk) { return kit::write_all_bytes(file.get(), chunk); })
        .and_then([&] {
            return fchmod(file.get(), mode) == 0 ? kit::Result<>{} : kit::make_errno_error();
        });
}

} // namespace

DeferredSignals::DeferredSignals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        sigaddset(&signals, number);
    }
    pthread_sigmask(SIG_BLOCK, &signals, &m_previous_mask);
}

DeferredSignals::~DeferredSignals() {
    pthread_sigmask(SIG_SETMASK, &m_previous_mask, nullptr);
}

kit::Result<> write_file_atomically(const std::string& path, mode_t mode,
                                    const ContentSource& source) {
    // The file has no name until it is complete, where the file system supports that.
    const kit::FileDescriptor file = kit::open_unnamed_file(kit::get_parent_path(path));
    if (!file) {
        return replace_path(path, [&](const std::string& temporary_path) {
            return write_contents(kit::open_file(temporary_path, O_WRONLY | O_CREAT | O_EXCL), mode,
                                  source);
        });
    }
    return write_contents(file, mode, source).and_then([&] {
        return kit::link_unnamed_file(file, path).or_else([&](const kit::Error&) {
            return replace_path(path, [&](const std::string& temporary_path) {
                return kit::link_unnamed_file(file, temporary_path);
            });
        });
    });
}

kit::Result<> write_symlink_atomically(const std::string& path, const std::string& target) {
    return replace_path(path, [&](const std::string& temporary_path) {
        return symlink(target.c_str(), temporary_path.c_str()) == 0 ? kit::Result<>{}
                                                                    : kit::make_errno_error();
    });
}

kit::Result<> remove_recursively(const std::string& path) {
    std::error_code error;
    std::filesystem::remove_all(path, error);
    return error ? kit::make_error(static_cast<std::errc>(error.value()), error.message())
                 : kit::Result<>{};
}

} // namespace gatehouse::snapshot
