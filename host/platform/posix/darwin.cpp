// Darwin's own calls.
#include "platform/mach_o.hpp"
#include "platform/system.hpp"

#include <gatehouse/kit/text.hpp>

#include <libproc.h>
#include <mach-o/dyld.h>
#include <sys/socket.h>
#include <sys/sysctl.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstring>

namespace gatehouse::platform {

const char* get_executable_path() {
    static std::array<char, PATH_MAX> path{};
    std::uint32_t size = path.size();
    _NSGetExecutablePath(path.data(), &size);
    return path.data();
}

kit::Result<std::vector<pid_t>> list_processes() {
    // More may start before the second call.
    std::vector<pid_t> pids(2 *
                            static_cast<std::size_t>(std::max(proc_listallpids(nullptr, 0), 1)));
    const int count = proc_listallpids(pids.data(), static_cast<int>(pids.size() * sizeof(pid_t)));
    if (count <= 0) {
        return kit::make_errno_error();
    }
    pids.resize(static_cast<std::size_t>(count));
    return pids;
}

kit::Result<pid_t> read_parent_pid(pid_t pid) {
    proc_bsdshortinfo process{};
    if (proc_pidinfo(pid, PROC_PIDT_SHORTBSDINFO, 0, &process, sizeof process) <= 0) {
        return kit::make_errno_error();
    }
    return static_cast<pid_t>(process.pbsi_ppid);
}

kit::Result<std::string> read_process_arguments(pid_t pid) {
    std::array query{CTL_KERN, KERN_PROCARGS2, pid};
    std::string bytes(ARG_MAX, '\0');
    std::size_t size = bytes.size();
    if (sysctl(query.data(), query.size(), bytes.data(), &size, nullptr, 0) != 0) {
        return kit::make_errno_error();
    }
    // The layout is argc, the executable's path, padding, the arguments and the environment.
    int count = 0;
    std::memcpy(&count, bytes.data(), sizeof count);
    std::string_view rest = std::string_view(bytes).substr(sizeof count, size - sizeof count);
    kit::take_field(rest, '\0');
    rest.remove_prefix(std::min(rest.find_first_not_of('\0'), rest.size()));
    std::string arguments;
    for (; count > 0; --count) {
        arguments.append(kit::take_field(rest, '\0')).push_back('\0');
    }
    return arguments;
}

kit::Result<PeerCredentials> read_peer_credentials(int socket) {
    PeerCredentials peer;
    gid_t group_id = 0;
    socklen_t size = sizeof peer.pid;
    if (getpeereid(socket, &peer.user_id, &group_id) != 0 ||
        getsockopt(socket, SOL_LOCAL, LOCAL_PEERPID, &peer.pid, &size) != 0) {
        return kit::make_errno_error();
    }
    return peer;
}

kit::Result<SharedLibrary> SharedLibrary::parse_library(std::string_view bytes) {
    return parse_mach_o(bytes, static_cast<std::uint32_t>(_dyld_get_image_header(0)->cputype));
}

bool is_system_library(std::string_view name) {
    return kit::is_one_of(name, {"/usr/lib/libSystem.B.dylib", "/usr/lib/libc++.1.dylib",
                                 "/usr/lib/libc++abi.dylib"});
}

} // namespace gatehouse::platform
