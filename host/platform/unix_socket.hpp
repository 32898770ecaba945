// Stream sockets in the file system. A path may be longer than `sun_path`, if no other thread is
// using the working directory.
#pragma once

#include <gatehouse/kit/files.hpp>

#include <sys/types.h>

namespace gatehouse::platform {

/// Creates the socket with mode 0600.
kit::Result<kit::FileDescriptor> listen_on_socket(std::string_view path);
kit::Result<kit::FileDescriptor> connect_to_socket(std::string_view path);

struct PeerConnection {
    kit::FileDescriptor socket;
    /// Both are reported by the kernel, and not by the peer.
    pid_t peer_pid = 0;
    uid_t peer_user_id = static_cast<uid_t>(-1);
};

kit::Result<PeerConnection> accept_connection(const kit::FileDescriptor& listener);

} // namespace gatehouse::platform
