#include "hold/terminal/screen.hpp"

#include <gatehouse/kit/system.hpp>
#include <gatehouse/kit/text.hpp>

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace gatehouse::hold {
namespace {

/// Switches to the alternate screen, hides the cursor, disables wrapping, and enables bracketed
/// paste and focus events.
constexpr std::string_view k_setup_sequence = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h\x1b[?1004h";
constexpr std::string_view k_restore_sequence =
    "\x1b[0m\x1b[?1004l\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";
constexpr ScreenSize k_default_screen_size{.columns = 80, .rows = 24};

/// Shared with the signal handlers.
struct TerminalState {
    termios original_mode{};
    volatile std::sig_atomic_t is_active = 0;
    volatile std::sig_atomic_t has_stop_request = 0;
    volatile std::sig_atomic_t has_continued = 0;
};

TerminalState& get_terminal_state() {
    static constinit TerminalState state;
    return state;
}

void activate_terminal() {
    TerminalState& state = get_terminal_state();
    termios mode = state.original_mode;
    cfmakeraw(&mode);
    // In the background, this stops the process until it is in the foreground. Earlier input is
    // discarded.
    kit::retry_on_interrupt([&] { return tcsetattr(STDIN_FILENO, TCSAFLUSH, &mode); });
    state.is_active = 1;
    state.has_continued = 0;
    std::ignore = kit::write_all_bytes(STDOUT_FILENO, k_setup_sequence);
}

/// Async-signal-safe.
void restore_terminal() {
    TerminalState& state = get_terminal_state();
    if (state.is_active != 0) {
        std::ignore = write(STDOUT_FILENO, k_restore_sequence.data(), k_restore_sequence.size());
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &state.original_mode);
        state.is_active = 0;
    }
}

void set_signal_handler(int signal, void (*handler)(int)) {
    struct sigaction action{};
    action.sa_handler = handler;
    sigfillset(&action.sa_mask);
    sigaction(signal, &action, nullptr);
}

void handle_fatal_signal(int signal) {
    restore_terminal();
    set_signal_handler(signal, SIG_DFL);
    std::ignore = std::raise(signal);
}

void handle_stop_signal(int /*signal*/) {
    get_terminal_state().has_stop_request = 1;
}

} // namespace

TerminalScreen::~TerminalScreen() {
    restore_terminal();
}

kit::Result<> TerminalScreen::open_terminal() {
    if (isatty(STDIN_FILENO) != 1 || isatty(STDOUT_FILENO) != 1) {
        return kit::make_error(std::errc::inappropriate_io_control_operation,
                               "standard input and output must be a terminal");
    }
    // In the background this waits for the foreground, so the mode is not the shell's own.
    kit::retry_on_interrupt([] { return tcdrain(STDIN_FILENO); });
    if (tcgetattr(STDIN_FILENO, &get_terminal_state().original_mode) != 0) {
        const kit::Error error = kit::make_errno_error().error();
        return kit::wrap_error(error, "cannot read the terminal's mode");
    }
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU,
                             SIGXFSZ, SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) {
        set_signal_handler(signal, handle_fatal_signal);
    }
    set_signal_handler(SIGPIPE, SIG_IGN);
    set_signal_handler(SIGWINCH, [](int) {});
    set_signal_handler(SIGTSTP, handle_stop_signal);
    set_signal_handler(SIGCONT, [](int) { get_terminal_state().has_continued = 1; });
    activate_terminal();
    request_redraw();
    return {};
}

ScreenSize TerminalScreen::read_size() {
    winsize size{};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return size.ws_col == 0 || size.ws_row == 0
               ? k_default_screen_size
               : ScreenSize{.columns = size.ws_col, .rows = size.ws_row};
}

void TerminalScreen::draw_lines(std::vector<std::string> lines, ScreenSize size) {
    std::string output;
    lines.resize(size.rows);
    if (std::exchange(m_drawn_size, size) != size) {
        output = "\x1b[2J";
        m_drawn_lines.assign(size.rows, "");
    }
    for (std::size_t row = 0; row < size.rows; ++row) {
        if (lines[row] != m_drawn_lines[row]) {
            output += kit::concat("\x1b[", row + 1, ";1H\x1b[K", lines[row]);
        }
    }
    m_drawn_lines = std::move(lines);
    // If the terminal has been closed, `read_keys` reports that.
    std::ignore = kit::write_all_bytes(STDOUT_FILENO, output);
}

void TerminalScreen::ring_bell() {
    std::ignore = kit::write_all_bytes(STDOUT_FILENO, "\a");
}

std::optional<std::vector<Key>> TerminalScreen::read_keys() {
    std::array<char, 4096> buffer{};
    const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) {
        return std::vector<Key>();
    }
    if (count <= 0) {
        return std::nullopt;
    }
    return m_decoder.decode_input({buffer.data(), static_cast<std::size_t>(count)});
}

bool TerminalScreen::has_job_signal() {
    const TerminalState& state = get_terminal_state();
    return state.has_stop_request != 0 || state.has_continued != 0;
}

void TerminalScreen::handle_job_signal() {
    TerminalState& state = get_terminal_state();
    if (state.has_stop_request != 0) {
        state.has_stop_request = 0;
        restore_terminal();
        set_signal_handler(SIGTSTP, SIG_DFL);
        std::ignore = std::raise(SIGTSTP);
        set_signal_handler(SIGTSTP, handle_stop_signal);
    }
    activate_terminal();
    m_decoder = {};
    request_redraw();
}

} // namespace gatehouse::hold
