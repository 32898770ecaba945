// The full-screen terminal of the pane and of `watch`.
#pragma once

#include "hold/terminal/keys.hpp"

namespace gatehouse::hold {

struct ScreenSize {
    std::size_t columns = 0;
    std::size_t rows = 0;

    bool operator==(const ScreenSize&) const = default;
};

/// The interval at which a screen is redrawn, for its countdowns.
inline constexpr std::chrono::milliseconds k_redraw_interval{200};

/// Takes over the terminal on standard input and output. It is restored by the destructor, and
/// before any catchable signal ends the process. A process may have only one.
class TerminalScreen {
public:
    TerminalScreen() = default;
    TerminalScreen(const TerminalScreen&) = delete;
    TerminalScreen& operator=(const TerminalScreen&) = delete;
    ~TerminalScreen();

    /// Also ignores SIGPIPE, and makes SIGWINCH, SIGTSTP and SIGCONT interrupt poll(2).
    kit::Result<> open_terminal();

    static ScreenSize read_size();
    /// Rewrites the rows that differ from `lines`, which were laid out for `size`.
    void draw_lines(std::vector<std::string> lines, ScreenSize size);
    /// Makes the next `draw_lines` write every row.
    void request_redraw() { m_drawn_size = {}; }
    static void ring_bell();
    /// Reads once from standard input. Returns nothing if the terminal has been closed.
    std::optional<std::vector<Key>> read_keys();

    /// Whether SIGTSTP or SIGCONT has arrived since the last `handle_job_signal`.
    static bool has_job_signal();
    /// After SIGTSTP, restores the terminal and stops until SIGCONT. Then takes it over again.
    void handle_job_signal();

private:
    KeyDecoder m_decoder;
    ScreenSize m_drawn_size;
    std::vector<std::string> m_drawn_lines;
};

} // namespace gatehouse::hold
