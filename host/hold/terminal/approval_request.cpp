#include "hold/terminal/approval_request.hpp"

#include "hold/presence.hpp"
#include "hold/terminal/polling.hpp"
#include "hold/terminal/tmux.hpp"
#include "hold/terminal/waiting_hold.hpp"
#include "platform/unix_socket.hpp"

#include <unistd.h>

#include <csignal>

namespace gatehouse::hold {
namespace {

/// The interval at which a hold checks the pane's lock, and a `watch` that has not connected yet.
constexpr std::chrono::milliseconds k_retry_interval{100};

/// Waits for the first answer from the pane or from a connection to the hold's socket.
class AnswerCollector {
public:
    AnswerCollector(const ApprovalRequest& request, std::optional<TmuxPane> agent_pane)
        : m_request(request) {
        if (agent_pane) {
            m_pane.emplace(*std::move(agent_pane));
        }
    }

    /// Fails only if there is no pane either.
    kit::Result<> publish_request() {
        auto published = m_listener.publish_request(m_request);
        return m_pane ? kit::Result<>() : std::move(published);
    }

    kit::Result<ApprovalResponse> wait_for_answer() {
        while (get_remaining_milliseconds(m_request.get_deadline()) > 0) {
            open_pane_if_queued();
            if (!has_channel()) {
                return m_result_without_channel;
            }
            if (const auto answer = poll_channels()) {
                return *answer;
            }
        }
        return ApprovalResponse::timed_out;
    }

private:
    bool is_pane_queued() const { return m_pane && !m_pane->get_connection(); }

    bool has_channel() const {
        return m_pane || !m_connections.empty() || (m_listener.get_socket() && is_watch_running());
    }

    void open_pane_if_queued() {
        if (!is_pane_queued()) {
            return;
        }
        if (const auto opened = m_pane->try_open(m_request); !opened) {
            m_result_without_channel = kit::wrap_error(opened.error(), "cannot open the pane");
            m_pane.reset();
        }
    }

    std::optional<ApprovalResponse> poll_channels() {
        std::vector<pollfd> poll_fds{make_read_poll(m_listener.get_socket().get()),
                                     make_read_poll(m_pane ? m_pane->get_connection().get() : -1)};
        for (const kit::FileDescriptor& connection : m_connections) {
            poll_fds.push_back(make_read_poll(connection.get()));
        }
        const bool needs_retry = is_pane_queued() || (!m_pane && m_connections.empty());
        const kit::Deadline deadline = m_request.get_deadline();
        poll(
            poll_fds.data(), static_cast<nfds_t>(poll_fds.size()),
            get_remaining_milliseconds(
                needs_retry ? std::min(deadline, kit::make_deadline(k_retry_interval)) : deadline));
        if (get_remaining_milliseconds(deadline) == 0) {
            return ApprovalResponse::timed_out;
        }
        if (poll_fds[1].revents != 0 && !read_answer(m_pane->get_connection())) {
            m_pane.reset();
        }
        for (std::size_t index = 0; index < m_connections.size(); ++index) {
            if (poll_fds[index + 2].revents != 0 && !read_answer(m_connections[index])) {
                m_connections[index] = kit::FileDescriptor();
            }
        }
        if (m_answer) {
            const char byte = std::to_underlying(*m_answer);
            std::ignore = kit::write_all_bytes(m_answer_descriptor, {&byte, 1});
            return m_answer;
        }
        std::erase_if(m_connections, [](const auto& connection) { return !connection; });
        if (poll_fds[0].revents != 0) {
            accept_user_connection();
        }
        return std::nullopt;
    }

    /// Returns false if `connection` was closed or sent anything but an answer. Of simultaneous
    /// answers, a cancel counts.
    bool read_answer(const kit::FileDescriptor& connection) {
        const auto answer = static_cast<ApprovalResponse>(read_byte(connection).value_or('\0'));
        if (answer != ApprovalResponse::proceed && answer != ApprovalResponse::cancel) {
            return false;
        }
        if (m_answer != ApprovalResponse::cancel) {
            m_answer = answer;
            m_answer_descriptor = connection.get();
        }
        return true;
    }

    void accept_user_connection() {
        if (auto connection = platform::accept_connection(m_listener.get_socket());
            connection && connection->peer_user_id == geteuid()) {
            m_connections.push_back(std::move(connection->socket));
        }
    }

    const ApprovalRequest& m_request;
    std::optional<PromptPane> m_pane;
    std::vector<kit::FileDescriptor> m_connections;
    /// Declared last, so that the hold is unlisted before its connections are closed.
    HoldListener m_listener;
    kit::Result<ApprovalResponse> m_result_without_channel = ApprovalResponse::closed;
    std::optional<ApprovalResponse> m_answer;
    int m_answer_descriptor = -1;
};

} // namespace

kit::Result<AskOutput> request_approval(const AskInput& input) {
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    auto agent_pane = find_agent_pane();
    if (!agent_pane && !is_watch_running()) {
        return AskOutput{.response = ApprovalResponse::no_channel};
    }
    AnswerCollector collector(input.request, std::move(agent_pane));
    return collector.publish_request().and_then([&] {
        const std::string failure = send_notification(input.notification);
        return collector.wait_for_answer().transform([&](ApprovalResponse response) {
            return AskOutput{.response = response, .notification_failure = failure};
        });
    });
}

} // namespace gatehouse::hold
