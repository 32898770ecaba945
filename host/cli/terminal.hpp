// Terminal output and prompts. Results go to standard output, and all else to standard error.
// Pass text from a file or an agent through kit::escape_control_characters first.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace gatehouse::cli {

enum class TextStyle : std::uint8_t {
    bold = 1,
    dim = 2,
    error = 31,
    success = 32,
    warning = 33,
    identifier = 36
};

/// Returns `text` in `style`, or unchanged if standard output is not a terminal or NO_COLOR is set.
std::string apply_style(std::string_view text, TextStyle style);

/// Writes `line` and a newline to standard output.
void print_line(std::string_view line = {});
/// Write "warning: " or "error: " and `message` to standard error, escaping control characters.
void print_warning(std::string_view message);
void print_error(std::string_view message);
/// Writes `line`, unescaped, and a newline to standard error.
void print_stderr_line(std::string_view line);

using TableRow = std::vector<std::string>;
/// Prints `rows` with aligned columns. Cells may contain style escape sequences.
void print_table(const std::vector<TableRow>& rows, std::string_view indent = {});

/// Returns "ok  " if `passed`, or else "FAIL".
std::string format_test_status(bool passed);

/// Returns `path` escaped for a terminal: relative to `directory` if it is inside it, or else
/// with the home directory abbreviated to `~`.
std::string format_path(std::string_view path, std::string_view directory = {});

/// Prompts with "QUESTION [y/N]". Throws UsageError if standard input is not a terminal.
bool request_confirmation(std::string_view question);

/// Shows "LABEL 120/4000" on a terminal after an initial delay, and erases it on destruction.
class ProgressIndicator {
public:
    /// A `total` of zero means that the total is unknown.
    explicit ProgressIndicator(std::string label, std::size_t total = 0);
    ProgressIndicator(const ProgressIndicator&) = delete;
    ProgressIndicator& operator=(const ProgressIndicator&) = delete;
    ~ProgressIndicator();

    /// Thread-safe.
    void add_completed_steps(std::size_t step_count = 1);

private:
    std::string m_label;
    std::size_t m_total_count;
    std::size_t m_completed_count = 0;
    bool m_is_enabled;
    bool m_is_drawn = false;
    std::chrono::steady_clock::time_point m_next_redraw_time;
    std::mutex m_mutex;
};

} // namespace gatehouse::cli
