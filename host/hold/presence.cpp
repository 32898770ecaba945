#include "hold/presence.hpp"

#include "support/state/directories.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <unistd.h>

namespace gatehouse::hold {
namespace {

constexpr std::chrono::days k_timeout_marker_lifetime{7};
constexpr std::size_t k_max_timeout_marker_count = 1000;

/// Returns an empty string, which no system call accepts, if there is no state directory.
std::string get_state_path(std::string_view name) {
    const std::string& directory = state::get_directories().state;
    return directory.empty() ? "" : kit::join_path(directory, name);
}

std::string get_timeout_directory() {
    return get_state_path("timed-out");
}

std::string get_timeout_marker_path(std::string_view session) {
    return session.empty() ? "" : get_state_path("timed-out/" + state::hash_to_hex(session));
}

struct flock make_whole_file_lock(short type) {
    struct flock lock{};
    lock.l_type = type;
    lock.l_whence = SEEK_SET;
    return lock;
}

} // namespace

kit::Result<> WatchLock::acquire_lock() {
    const std::string path = get_state_path("watch.lock");
    if (path.empty()) {
        return kit::make_error(std::errc::no_such_file_or_directory,
                               "neither HOME nor XDG_STATE_HOME is set");
    }
    if (const auto status = kit::get_link_status(path);
        m_file && status && status->st_ino == m_inode) {
        return {};
    }
    release_lock();
    m_file = state::open_private_file(path);
    struct flock lock = make_whole_file_lock(F_RDLCK);
    struct stat status{};
    if (!m_file || fcntl(m_file.get(), F_SETLK, &lock) != 0 || fstat(m_file.get(), &status) != 0) {
        const kit::Error error = kit::make_errno_error().error();
        release_lock();
        return kit::wrap_error(error, "cannot lock ", path);
    }
    m_inode = status.st_ino;
    return {};
}

bool is_watch_running() {
    // F_GETLK takes no lock, so concurrent hooks cannot mistake each other for a watch.
    const kit::FileDescriptor file =
        kit::open_file(get_state_path("watch.lock"), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    struct flock lock = make_whole_file_lock(F_WRLCK);
    return file && fcntl(file.get(), F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

void record_session_timeout(std::string_view session) {
    if (const std::string path = get_timeout_marker_path(session); !path.empty()) {
        // After an error, the next hold waits for its own timeout.
        std::ignore = state::open_private_file(path);
        state::prune_directory(get_timeout_directory(), k_timeout_marker_lifetime,
                               k_max_timeout_marker_count);
    }
}

bool has_session_timeout(std::string_view session) {
    return kit::get_link_status(get_timeout_marker_path(session)).has_value();
}

void clear_session_timeout(std::string_view session) {
    unlink(get_timeout_marker_path(session).c_str());
}

bool has_any_session_timeout() {
    return !kit::is_empty_directory(get_timeout_directory()).value_or(true);
}

void clear_all_session_timeouts() {
    state::prune_directory(get_timeout_directory(), {}, 0);
}

} // namespace gatehouse::hold
