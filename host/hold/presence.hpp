// Records whether anybody is there to answer a hold. In the state directory:
//
//     watch.lock         each running `gatehouse watch` has a read lock on it
//     timed-out/SESSION  a hold of that session timed out, and the user has not been back since
#pragma once

#include <gatehouse/kit/files.hpp>

namespace gatehouse::hold {

/// Makes holds wait for this process. The kernel releases the lock however the process ends.
class WatchLock {
public:
    /// Takes the lock, unless this object has it and its file is still in place.
    kit::Result<> acquire_lock();
    void release_lock() { m_file = kit::FileDescriptor(); }

private:
    kit::FileDescriptor m_file;
    ino_t m_inode = 0;
};

/// Whether a process has a `WatchLock`. Calling this in such a process would release its lock.
bool is_watch_running();

/// These three ignore an empty `session`.
void record_session_timeout(std::string_view session);
bool has_session_timeout(std::string_view session);
void clear_session_timeout(std::string_view session);

bool has_any_session_timeout();
void clear_all_session_timeouts();

} // namespace gatehouse::hold
