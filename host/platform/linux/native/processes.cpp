// What POSIX cannot express. Both back ends use this file on Linux; posix/darwin.cpp is its twin.
#include "platform/system.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <sys/auxv.h>
#include <sys/socket.h>

#include <charconv>

namespace gatehouse::platform {
namespace {

std::optional<pid_t> parse_pid(std::string_view text) {
    pid_t pid = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), pid);
    return error == std::errc() && end == text.end() ? std::optional(pid) : std::nullopt;
}

} // namespace

const char* get_executable_path() {
    // Reading /proc/self/exe would add 5% to an event's latency.
    // NOLINTNEXTLINE(performance-no-int-to-ptr): getauxval returns the pointer as an integer.
    return reinterpret_cast<const char*>(getauxval(AT_EXECFN));
}

kit::Result<std::vector<pid_t>> list_processes() {
    const auto entries = kit::read_directory("/proc");
    if (!entries) {
        return kit::wrap_error(entries.error(), "cannot read /proc");
    }
    std::vector<pid_t> pids;
    for (const kit::DirectoryEntry& entry : *entries) {
        if (const auto pid = parse_pid(entry.name)) {
            pids.push_back(*pid);
        }
    }
    return pids;
}

kit::Result<pid_t> read_parent_pid(pid_t pid) {
    const std::string path = kit::concat("/proc/", pid, "/stat");
    const auto status = kit::read_file(path);
    if (!status) {
        return kit::wrap_error(status.error(), "cannot read ", path);
    }
    // The format is "PID (NAME) STATE PARENT ...", where NAME may contain any character.
    const auto fields = kit::split(std::string_view(*status).substr(status->rfind(')') + 1), ' ');
    if (const auto parent_pid = parse_pid(fields.size() > 1 ? fields[1] : "")) {
        return *parent_pid;
    }
    return kit::make_error(std::errc::bad_message, path, " has no parent pid");
}

kit::Result<std::string> read_process_arguments(pid_t pid) {
    return kit::read_file(kit::concat("/proc/", pid, "/cmdline"));
}

kit::Result<PeerCredentials> read_peer_credentials(int socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
        return kit::make_errno_error();
    }
    return PeerCredentials{.pid = peer.pid, .user_id = peer.uid};
}

} // namespace gatehouse::platform
