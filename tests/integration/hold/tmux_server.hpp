#pragma once

#include "background_hook.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {

/// A private tmux server with the session `main`, whose pane %0 runs `command`.
class TmuxSession {
public:
    TmuxSession(const Sandbox& sandbox, std::string_view socket_name, int columns,
                std::string_view command)
        : m_sandbox(&sandbox), m_socket(sandbox.get_path(kit::concat("~/", socket_name))) {
        run_command(kit::concat("-f /dev/null new-session -d -s main -x ", columns, " -y 30 ",
                                command, " \\; set -s escape-time 0 \\; set -g remain-on-exit on"));
    }
    TmuxSession(const TmuxSession&) = delete;
    TmuxSession& operator=(const TmuxSession&) = delete;
    ~TmuxSession() { m_sandbox->run_program({"tmux", "-S", m_socket, "kill-server"}); }

    std::string run_command(std::string_view command) const {
        return m_sandbox->run_script(kit::concat("tmux -u -S ", m_socket, ' ', command));
    }

    std::size_t count_panes() const {
        return kit::split_lines(run_command("list-panes -t main:0")).size();
    }

    /// Waits until the pane selected by `capture_options` (by default the active pane) displays
    /// `text`, and returns its contents.
    std::string wait_for_text(std::string_view text,
                              std::string_view capture_options = "-t main:0") const {
        std::string screen;
        const bool is_displayed = wait_until([&] {
            screen = run_command(kit::concat("capture-pane -p ", capture_options));
            return screen.contains(text);
        });
        INFO(screen);
        REQUIRE(is_displayed);
        return screen;
    }

    void send_keys(std::string_view keys) const {
        run_command(kit::concat("send-keys -t main:0 ", keys));
    }

    /// Sends `keys` once the pane's Proceed option is no longer dimmed.
    void answer_hold(std::string_view keys) const {
        wait_for_text("Cancel");
        REQUIRE(wait_until([&] {
            const std::string screen = run_command("capture-pane -pe -t main:0");
            return screen.contains("Proceed") && !screen.contains("\x1b[2m\x1b[39m  1 Proceed") &&
                   !screen.contains("\x1b[2m  1 Proceed");
        }));
        send_keys(keys);
    }

    const std::string& get_socket_path() const { return m_socket; }

private:
    const Sandbox* m_sandbox;
    std::string m_socket;
};

/// The sandbox's hooks run in pane %0, and a tmux client attaches from pane %1.
class TmuxServer : public TmuxSession {
public:
    explicit TmuxServer(Sandbox& sandbox, int columns = 80, bool is_attached = true)
        : TmuxSession(sandbox, "tmux", columns, "cat") {
        if (is_attached) {
            run_command(kit::concat("new-session -d -x ", columns, " -y 30 env -u TMUX tmux -u -S ",
                                    get_socket_path(), " attach -t main"));
            REQUIRE(wait_until([&] { return !run_command("list-clients").empty(); }));
        }
        sandbox.set_environment(kit::concat("TMUX=", get_socket_path(), ",1,0"));
        sandbox.set_environment("TMUX_PANE=%0");
    }
};

} // namespace gatehouse::test
