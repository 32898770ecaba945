#include "hold/terminal/waiting_hold.hpp"

#include "hold/terminal/polling.hpp"
#include "platform/unix_socket.hpp"
#include "support/state/directories.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

#include <cstdio>

namespace gatehouse::hold {
namespace {

constexpr std::string_view k_request_suffix = ".request";
/// Longer than the hold can be busy opening its pane.
constexpr std::chrono::seconds k_acknowledgement_timeout{30};
constexpr std::chrono::days k_stale_file_lifetime{7};

kit::Result<std::string> get_waiting_directory() {
    const std::string& directory = state::get_directories().state;
    if (directory.empty()) {
        return kit::make_error(std::errc::no_such_file_or_directory,
                               "neither HOME nor XDG_STATE_HOME is set");
    }
    return directory + "/waiting";
}

/// Fails if another user could have put a socket in `directory`.
kit::Result<> check_private_directory(const std::string& directory) {
    const auto status = kit::get_link_status(directory);
    if (!status) {
        return kit::make_errno_error();
    }
    if (!S_ISDIR(status->st_mode) || !state::is_private(*status)) {
        return kit::make_error(std::errc::operation_not_permitted,
                               "not a directory that only this user can write");
    }
    return {};
}

void remove_hold_files(const std::string& socket_path) {
    unlink(socket_path.c_str());
    unlink(kit::concat(socket_path, k_request_suffix).c_str());
}

} // namespace

HoldListener::~HoldListener() {
    if (!m_path.empty()) {
        remove_hold_files(m_path);
    }
}

kit::Result<> HoldListener::publish_request(const ApprovalRequest& request) {
    const auto directory = get_waiting_directory();
    if (!directory) {
        return std::unexpected(directory.error());
    }
    if (const auto created = kit::create_directories(*directory).and_then([&] {
            return check_private_directory(*directory);
        });
        !created) {
        return kit::wrap_error(created.error(), "cannot use ", *directory);
    }
    state::prune_directory(*directory, k_stale_file_lifetime, SIZE_MAX);
    // A hold that asks again has a new process, and so a new name.
    m_path = kit::concat(*directory, '/', request.record.time, '-', getpid());
    if (const auto written =
            write_record_file(kit::concat(m_path, k_request_suffix), kit::pack(request));
        !written) {
        return kit::wrap_error(written.error(), "cannot write ", m_path, k_request_suffix);
    }
    // Between bind and listen, a reader would take the socket for a stale one.
    const std::string temporary_path = m_path + ".new";
    auto listener = platform::listen_on_socket(temporary_path);
    if (!listener) {
        return std::unexpected(listener.error());
    }
    if (std::rename(temporary_path.c_str(), m_path.c_str()) != 0) {
        const kit::Error error = kit::make_errno_error().error();
        return kit::wrap_error(error, "cannot create ", m_path);
    }
    m_socket = *std::move(listener);
    return {};
}

bool WaitingHold::send_answer(ApprovalResponse answer) const {
    const char byte = std::to_underlying(answer);
    return kit::write_all_bytes(connection.get(), {&byte, 1}) &&
           wait_until_readable(connection, kit::make_deadline(k_acknowledgement_timeout)) &&
           read_byte(connection) == byte;
}

kit::Result<std::vector<std::string>> list_waiting_names() {
    const std::string directory = get_waiting_directory().value_or("");
    auto names = check_private_directory(directory).and_then(
        [&] { return kit::read_sorted_names(directory); });
    if (names) {
        std::erase_if(*names, [](const std::string& name) { return name.contains('.'); });
        return names;
    }
    if (names.error().code == std::errc::no_such_file_or_directory) {
        return {};
    }
    return kit::wrap_error(names.error(), "cannot read ", directory);
}

kit::Result<std::optional<WaitingHold>> connect_to_hold(std::string_view name) {
    const std::string path = kit::join_path(get_waiting_directory().value_or(""), name);
    // The file is read first: it is removed only after the socket.
    const auto body = read_record_file(kit::concat(path, k_request_suffix));
    auto connection = platform::connect_to_socket(path);
    if (!connection) {
        const std::error_code code = connection.error().code;
        if (code != std::errc::connection_refused && code != std::errc::no_such_file_or_directory) {
            return std::unexpected(connection.error());
        }
        remove_hold_files(path);
        return std::nullopt;
    }
    if (!body) {
        return kit::make_error(std::errc::bad_message, "cannot read ", path, k_request_suffix,
                               ": damaged, or written by another version of gatehouse");
    }
    return WaitingHold{.request = kit::unpack<ApprovalRequest>(*body),
                       .connection = *std::move(connection)};
}

} // namespace gatehouse::hold
