#include "hold/terminal/tmux.hpp"

#include "hold/terminal/polling.hpp"
#include "hold/terminal/rendering.hpp"
#include "platform/unix_socket.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <sstream>

namespace gatehouse::hold {
namespace {

using kit::concat;
using namespace std::chrono_literals;

constexpr auto k_tmux_timeout = 10s;
constexpr std::size_t k_min_pane_width = 60;

kit::Result<std::string> run_tmux(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "tmux");
    return kit::run_process({.arguments = std::move(arguments)}, kit::make_deadline(k_tmux_timeout))
        .and_then([](kit::ProcessResult&& result) -> kit::Result<std::string> {
            if (result.status != 0) {
                return kit::make_error(std::errc::io_error,
                                       "tmux failed: ", kit::trim(result.error_output));
            }
            return std::move(result.output);
        });
}

/// Returns a path in the directory of tmux's socket, which this process and the panes can both
/// access.
std::string make_server_sibling_path(std::string_view suffix) {
    std::string_view socket = kit::get_environment_variable("TMUX");
    for (int field_index = 0; field_index < 2; ++field_index) {
        socket = socket.substr(0, socket.rfind(','));
    }
    return concat(socket, ".gatehouse", suffix);
}

/// Returns a `split-window` command: side by side if `agent_pane` is wide enough, otherwise below
/// it.
std::vector<std::string> make_split_command(const TmuxPane& agent_pane, const HoldSummary& summary,
                                            const std::string& socket_path) {
    const bool is_side_by_side = agent_pane.columns > (2 * k_min_pane_width) + 20;
    const std::size_t size = is_side_by_side
                                 ? std::max(k_min_pane_width, agent_pane.columns * 2 / 5)
                                 : std::min(count_required_rows(summary, agent_pane.columns),
                                            std::max(agent_pane.rows * 2 / 3, 1UZ));
    return {"split-window",
            is_side_by_side ? "-h" : "-v",
            "-l",
            std::to_string(size),
            "-t",
            agent_pane.id,
            "-c",
            "/",
            "-P",
            "-F",
            "#{pane_id} #{pane_pid}",
            "--",
            state::get_directories().get_tool_path(),
            "pane",
            socket_path};
}

/// Returns a connection from the process `pane_pid`. Connections from other processes are closed.
kit::Result<kit::FileDescriptor> accept_pane_connection(const kit::FileDescriptor& listener,
                                                        pid_t pane_pid) {
    const kit::Deadline deadline = kit::make_deadline(k_tmux_timeout);
    while (wait_until_readable(listener, deadline) && get_remaining_milliseconds(deadline) > 0) {
        if (auto connection = platform::accept_connection(listener);
            connection && connection->peer_pid == pane_pid) {
            return std::move(connection->socket);
        }
    }
    return kit::make_error(std::errc::timed_out, "the pane did not connect before the timeout");
}

} // namespace

std::optional<TmuxPane> find_agent_pane() {
    if (kit::get_environment_variable("TMUX").empty() ||
        kit::get_environment_variable("TMUX_PANE").empty()) {
        return std::nullopt;
    }
    constexpr const char* k_pane_format =
        "#{pane_id} #{pane_width} #{pane_height} #{window_active_clients} "
        "#{?session_grouped,#{session_group_attached},#{session_attached}}";
    const auto pane_info =
        run_tmux({"display-message", "-p", "-t",
                  std::string(kit::get_environment_variable("TMUX_PANE")), k_pane_format});
    std::istringstream words(pane_info.value_or(""));
    TmuxPane agent_pane;
    char id_prefix = 0;
    int viewing_client_count = 0;
    int attached_client_count = 0;
    words >> id_prefix >> agent_pane.number >> agent_pane.columns >> agent_pane.rows >>
        viewing_client_count >> attached_client_count;
    agent_pane.id = concat('%', agent_pane.number);
    agent_pane.is_visible = viewing_client_count > 0;
    return words && attached_client_count + viewing_client_count > 0 ? std::optional(agent_pane)
                                                                     : std::nullopt;
}

PromptPane::~PromptPane() {
    if (!m_pane_id.empty()) {
        // The pane exits by itself, but possibly after the next request has opened its own.
        std::ignore = run_tmux({"kill-pane", "-t", m_pane_id});
    }
}

kit::Result<> PromptPane::try_open(const ApprovalRequest& request) {
    if (!m_lock_file) {
        const std::string path = make_server_sibling_path("");
        m_lock_file = kit::open_file(path, O_RDWR | O_CREAT | O_NOFOLLOW);
        if (!m_lock_file) {
            const kit::Error error = kit::make_errno_error().error();
            return kit::wrap_error(error, "cannot open ", path);
        }
    }
    if (!kit::try_lock_byte(m_lock_file, m_agent_pane.number)) {
        return {};
    }
    // The size is read again, because the previous request's pane reduced it.
    m_agent_pane = find_agent_pane().value_or(m_agent_pane);
    return split_agent_pane(request);
}

kit::Result<> PromptPane::split_agent_pane(const ApprovalRequest& request) {
    const std::string path = make_server_sibling_path(concat('-', m_agent_pane.number));
    unlink(path.c_str());
    const auto listener = platform::listen_on_socket(path);
    if (!listener) {
        return std::unexpected(listener.error());
    }
    std::vector<std::string> commands =
        make_split_command(m_agent_pane, request.record.summary, path);
    // The user's options must not keep the pane open or send it other panes' input. One tmux call
    // runs all commands, so that a kill cannot interrupt the sequence.
    for (const char* option : {"remain-on-exit", "synchronize-panes"}) {
        commands.insert(commands.end(), {";", "set-option", "-p", option, "off"});
    }
    const auto split_output = run_tmux(std::move(commands));
    pid_t pane_pid = 0;
    std::istringstream(split_output.value_or("")) >> m_pane_id >> pane_pid;
    if (split_output && !m_agent_pane.is_visible) {
        std::ignore = run_tmux({"display-message", "-d", "5000", "-t", m_agent_pane.id,
                                "gatehouse is holding a command in window #{window_index}"});
    }
    auto connection = split_output.and_then(
        [&](const auto&) { return accept_pane_connection(*listener, pane_pid); });
    unlink(path.c_str());
    return std::move(connection).transform([&](kit::FileDescriptor&& socket_fd) {
        m_connection = std::move(socket_fd);
        // After an error the pane has exited, which the caller reads from the connection.
        std::ignore = kit::write_all_bytes(m_connection.get(), kit::pack(kit::pack(request)));
    });
}

} // namespace gatehouse::hold
