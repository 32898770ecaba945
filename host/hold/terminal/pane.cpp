#include "hold/terminal/approval_request.hpp"
#include "hold/terminal/polling.hpp"
#include "hold/terminal/rendering.hpp"
#include "hold/terminal/screen.hpp"
#include "platform/unix_socket.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/paths.hpp>

#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace gatehouse::hold {
namespace {

class ApprovalPane {
public:
    ApprovalPane(ApprovalRequest request, TerminalScreen& screen)
        : m_request(std::move(request)), m_screen(screen) {
        m_view.uses_color =
            m_request.uses_color && kit::get_environment_variable("NO_COLOR").empty();
    }

    /// Returns the user's answer, or nothing once `connection` or the terminal is closed.
    std::optional<ApprovalResponse> run_event_loop(const kit::FileDescriptor& connection) {
        draw_screen();
        TerminalScreen::ring_bell();
        m_guard.start_delay(std::chrono::steady_clock::now());
        while (true) {
            std::array poll_fds{make_read_poll(STDIN_FILENO), make_read_poll(connection.get())};
            poll(poll_fds.data(), poll_fds.size(), static_cast<int>(k_redraw_interval.count()));
            const auto keys = poll_fds[0].revents == 0 ? std::vector<Key>() : m_screen.read_keys();
            if (poll_fds[1].revents != 0 || !keys) {
                return std::nullopt;
            }
            for (const Key& key : *keys) {
                if (const auto answer = m_guard.handle_key(key, std::chrono::steady_clock::now())) {
                    return answer;
                }
                m_view.scroll_offset =
                    add_scroll_delta(m_view.scroll_offset,
                                     find_scroll_delta(key, m_view.get_page_size()).value_or(0));
            }
            draw_screen();
        }
    }

private:
    void draw_screen() {
        const ScreenSize size = TerminalScreen::read_size();
        m_view.columns = size.columns;
        m_view.rows = size.rows;
        m_view.is_proceed_enabled = m_guard.is_proceed_enabled(std::chrono::steady_clock::now());
        m_view.remaining_time = get_remaining_seconds(m_request.get_deadline());
        m_screen.draw_lines(render_pane(m_request.record.summary, m_view), size);
    }

    ApprovalRequest m_request;
    TerminalScreen& m_screen;
    PaneViewState m_view;
    AnswerGuard m_guard;
};

std::string receive_bytes(const kit::FileDescriptor& connection, std::size_t size) {
    std::string bytes(size, '\0');
    const ssize_t count = recv(connection.get(), bytes.data(), size, MSG_WAITALL);
    bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    return bytes;
}

} // namespace

kit::Result<> run_pane(std::string_view socket_path) {
    const auto connection = platform::connect_to_socket(socket_path);
    if (!connection) {
        return std::unexpected(connection.error());
    }
    // The request is received first, because the screen's signal handlers would interrupt that.
    const auto size =
        kit::unpack<kit::packing::Size>(receive_bytes(*connection, sizeof(kit::packing::Size)));
    TerminalScreen screen;
    ApprovalPane pane(kit::unpack<ApprovalRequest>(receive_bytes(*connection, size)), screen);
    return screen.open_terminal().and_then([&] {
        const auto answer = pane.run_event_loop(*connection);
        return kit::write_all_bytes(connection->get(),
                                    answer ? std::string(1, std::to_underlying(*answer)) : "");
    });
}

} // namespace gatehouse::hold
