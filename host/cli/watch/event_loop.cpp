#include "cli/watch/event_loop.hpp"

#include "cli/pending_holds.hpp"
#include "cli/watch/loss_diff.hpp"
#include "cli/watch/view.hpp"
#include "hold/presence.hpp"
#include "hold/terminal/polling.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <set>

namespace gatehouse::watch {
namespace {

using Clock = std::chrono::steady_clock;
using hold::ApprovalResponse;
using hold::Key;
using hold::TerminalScreen;
namespace style = hold::style;

constexpr std::chrono::seconds k_notice_lifetime{5};
constexpr std::string_view k_control_c = "\x03";
constexpr std::string_view k_control_l = "\x0c";
constexpr std::string_view k_control_z = "\x1a";
constexpr std::string_view k_escape = "\x1b";

/// Each waiting hold takes a descriptor.
void raise_open_file_limit() {
    constexpr rlim_t k_requested_limit = 10'240;
    if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, k_requested_limit));
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

class WatchLoop {
public:
    kit::Result<> run_until_quit() {
        m_view.pane.uses_color = kit::get_environment_variable("NO_COLOR").empty();
        auto result = m_screen.open_terminal();
        while (result && !m_is_quitting) {
            result = m_lock.acquire_lock().and_then([&] { return add_new_holds(); });
            if (result) {
                refresh_feed();
                draw_screen();
                handle_events();
            }
        }
        return result;
    }

private:
    kit::Result<> add_new_holds() {
        return hold::list_waiting_names().transform([&](const std::vector<std::string>& names) {
            const std::size_t previous_count = m_view.holds.size();
            std::set<std::string> known_names;
            for (const std::string& name : names) {
                if (m_known_names.contains(name) || add_hold(name)) {
                    known_names.insert(known_names.end(), name);
                }
            }
            m_known_names = std::move(known_names);
            if (m_view.holds.size() > previous_count) {
                m_view.is_help_open = false;
                TerminalScreen::ring_bell();
            }
        });
    }

    /// Returns false if the connection must be tried again.
    bool add_hold(const std::string& name) {
        auto waiting = hold::connect_to_hold(name);
        if (!waiting) {
            show_error(waiting.error());
            return false;
        }
        if (*waiting) {
            m_view.holds.push_back(**std::move(waiting));
        }
        return true;
    }

    void refresh_feed() {
        const auto has_alert = m_feed.refresh_items();
        if (!has_alert) {
            show_error(has_alert.error());
        } else if (*has_alert) {
            TerminalScreen::ring_bell();
        }
    }

    void show_notice(std::string text, std::string_view text_style) {
        m_view.notice = {std::move(text), text_style};
        m_notice_deadline = kit::make_deadline(k_notice_lifetime);
    }

    void show_error(const kit::Error& error) {
        show_notice(kit::escape_control_characters(error.message), style::warning);
    }

    void draw_screen() {
        if (hold::has_any_session_timeout()) {
            m_view.notice = {"A session's holds now cancel at once. Any key ends that.",
                             style::warning};
            m_notice_deadline = {};
        } else if (Clock::now() >= m_notice_deadline) {
            m_view.notice = {};
        }
        m_view.size = TerminalScreen::read_size();
        m_view.pane.is_proceed_enabled = m_guard.is_proceed_enabled(Clock::now());
        m_screen.draw_lines(render_watch(m_view, m_feed.get_items()), m_view.size);
        if (m_view.holds.empty() || m_view.is_help_open) {
            m_guard = {};
        } else if (!m_guard.is_started()) {
            m_guard.start_delay(Clock::now());
        }
    }

    void handle_events() {
        std::vector<pollfd> poll_fds;
        poll_fds.reserve(m_view.holds.size() + 1);
        for (const hold::WaitingHold& waiting : m_view.holds) {
            poll_fds.push_back(hold::make_read_poll(waiting.connection.get()));
        }
        poll_fds.push_back(hold::make_read_poll(STDIN_FILENO));
        poll(poll_fds.data(), static_cast<nfds_t>(poll_fds.size()),
             static_cast<int>(hold::k_redraw_interval.count()));
        if (TerminalScreen::has_job_signal()) {
            // While this process is stopped, the holds that it has wait, and new ones do not.
            m_lock.release_lock();
            m_screen.handle_job_signal();
            m_guard = {};
            return;
        }
        for (std::size_t index = 0; index < m_view.holds.size(); ++index) {
            if (poll_fds[index].revents != 0) {
                m_view.holds[index].connection = kit::FileDescriptor();
            }
        }
        remove_ended_holds();
        if (poll_fds.back().revents != 0) {
            const auto keys = m_screen.read_keys();
            m_is_quitting = !keys;
            for (const Key& key : keys.value_or(std::vector<Key>())) {
                handle_key(key);
            }
        }
    }

    /// Removes the holds whose connection is closed, and keeps the selection on its hold.
    void remove_ended_holds() {
        const auto is_ended = [](const hold::WaitingHold& waiting) { return !waiting.connection; };
        std::vector<hold::WaitingHold>& holds = m_view.holds;
        if (holds.empty()) {
            return;
        }
        const bool has_selection_ended = is_ended(holds[m_view.selected_index]);
        m_view.selected_index -= static_cast<std::size_t>(
            std::ranges::count_if(std::span(holds).first(m_view.selected_index), is_ended));
        std::erase_if(holds, is_ended);
        if (has_selection_ended) {
            select_hold(m_view.selected_index);
        }
    }

    /// `index` wraps around.
    void select_hold(std::size_t index) {
        m_view.selected_index = index % std::max(m_view.holds.size(), 1UZ);
        m_view.diff_lines.clear();
        m_view.pane.scroll_offset = 0;
        m_guard = {};
    }

    void handle_key(const Key& key) {
        if (key.kind == Key::Kind::typed) {
            hold::clear_all_session_timeouts();
        }
        if (key.text == k_control_z) {
            kill(0, SIGTSTP);
        } else if (key.text == k_control_l) {
            m_screen.request_redraw();
        } else if (m_view.is_help_open) {
            m_view.is_help_open = key.kind != Key::Kind::typed;
            m_is_quitting = m_is_quitting || key.text == k_control_c;
        } else if (key.text == "?") {
            m_view.is_help_open = true;
        } else {
            if (m_view.holds.empty()) {
                m_view.feed_offset = hold::add_scroll_delta(
                    m_view.feed_offset,
                    hold::find_scroll_delta(key, m_view.size.rows / 3).value_or(0));
            } else {
                handle_hold_key(key);
            }
            m_is_quitting = m_is_quitting || key.text == k_control_c || key.text == "q";
        }
    }

    void handle_hold_key(const Key& key) {
        const std::size_t count = m_view.holds.size();
        if (key.text == "d" || (key.text == k_escape && !m_view.diff_lines.empty())) {
            toggle_diff();
        } else if (count > 1 && kit::is_one_of(key.text, {"\t", "\x1b[C", "\x1bOC"})) {
            select_hold(m_view.selected_index + 1);
        } else if (count > 1 && kit::is_one_of(key.text, {"\x1b[Z", "\x1b[D", "\x1bOD"})) {
            select_hold(m_view.selected_index + count - 1);
        } else if (const auto answer = m_guard.handle_key(key, Clock::now())) {
            answer_selected_hold(*answer);
        } else {
            hold::PaneViewState& pane = m_view.pane;
            pane.scroll_offset = hold::add_scroll_delta(
                pane.scroll_offset, hold::find_scroll_delta(key, pane.get_page_size()).value_or(0));
        }
    }

    void toggle_diff() {
        const bool was_open = !m_view.diff_lines.empty();
        if (!was_open) {
            m_view.diff_lines = {{"Reading…", style::dim}};
            draw_screen();
        }
        // This also discards an answer that is typed while git runs.
        select_hold(m_view.selected_index);
        if (!was_open) {
            m_view.diff_lines = read_loss_diff(m_view.holds[m_view.selected_index].request);
        }
    }

    void answer_selected_hold(ApprovalResponse answer) {
        hold::WaitingHold& waiting = m_view.holds[m_view.selected_index];
        const std::string call = cli::format_held_call(waiting.request.record);
        if (!waiting.send_answer(answer)) {
            show_notice("Already answered or ended: " + call, style::warning);
        } else if (answer == ApprovalResponse::proceed) {
            show_notice("Approved: " + call, style::success);
        } else {
            show_notice("Cancelled: " + call, style::plain);
        }
        waiting.connection = kit::FileDescriptor();
        remove_ended_holds();
    }

    TerminalScreen m_screen;
    hold::WatchLock m_lock;
    hold::AnswerGuard m_guard;
    WatchView m_view;
    Feed m_feed;
    /// The listed holds that have been connected to, including those that were answered.
    std::set<std::string> m_known_names;
    kit::Deadline m_notice_deadline;
    bool m_is_quitting = false;
};

} // namespace

kit::Result<> run_event_loop() {
    raise_open_file_limit();
    return WatchLoop().run_until_quit();
}

} // namespace gatehouse::watch
