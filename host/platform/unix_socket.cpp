#include "platform/unix_socket.hpp"

#include "platform/system.hpp"

#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace gatehouse::platform {
namespace {

kit::FileDescriptor adopt_socket(int descriptor) {
    if (descriptor >= 0) {
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    }
    return kit::FileDescriptor(descriptor);
}

/// Returns a socket on which `operation`, bind(2) or connect(2), has been called with `path`.
kit::Result<kit::FileDescriptor> open_unix_socket(std::string_view path,
                                                  decltype(&connect) operation) {
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    // sun_path is short, so a longer path is reached from its directory.
    kit::FileDescriptor working_directory;
    if (path.size() >= sizeof address.sun_path) {
        working_directory = kit::open_directory_handle(".");
        if (!working_directory || chdir(std::string(kit::get_parent_path(path)).c_str()) != 0) {
            return kit::make_errno_error();
        }
        path = kit::get_base_name(path);
    }
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    kit::Result<kit::FileDescriptor> result = adopt_socket(socket(AF_UNIX, SOCK_STREAM, 0));
    if (operation(result->get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) !=
        0) {
        result = kit::make_errno_error();
    }
    if (working_directory && fchdir(working_directory.get()) != 0) {
        return kit::make_errno_error();
    }
    return result;
}

} // namespace

kit::Result<kit::FileDescriptor> listen_on_socket(std::string_view path) {
    auto listener = open_unix_socket(path, bind);
    // No connection is accepted before listen(2), so the earlier mode does not matter.
    if (listener && (chmod(std::string(path).c_str(), kit::k_private_file_mode) != 0 ||
                     listen(listener->get(), SOMAXCONN) != 0)) {
        listener = kit::make_errno_error();
    }
    return std::move(listener).transform_error(
        kit::make_error_wrapper(kit::concat("cannot listen on ", path)));
}

kit::Result<kit::FileDescriptor> connect_to_socket(std::string_view path) {
    return open_unix_socket(path, connect)
        .transform_error(kit::make_error_wrapper(kit::concat("cannot connect to ", path)));
}

kit::Result<PeerConnection> accept_connection(const kit::FileDescriptor& listener) {
    kit::FileDescriptor connection = adopt_socket(accept(listener.get(), nullptr, nullptr));
    if (!connection) {
        return kit::make_errno_error();
    }
    return read_peer_credentials(connection.get()).transform([&](const PeerCredentials& peer) {
        return PeerConnection{
            .socket = std::move(connection), .peer_pid = peer.pid, .peer_user_id = peer.user_id};
    });
}

} // namespace gatehouse::platform
