#include "cli/terminal.hpp"

#include "cli/command.hpp"
#include "hold/terminal/display_width.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace gatehouse::cli {
namespace {

using kit::concat;
using namespace std::chrono_literals;

constexpr std::string_view k_erase_line_sequence = "\r\x1b[K";

bool is_ansi_terminal(int descriptor) {
    return isatty(descriptor) == 1 && kit::get_environment_variable("TERM") != "dumb";
}

bool is_color_enabled(int descriptor) {
    return kit::get_environment_variable("NO_COLOR").empty() && is_ansi_terminal(descriptor);
}

std::string add_style_escapes(std::string_view text, TextStyle style, bool use_color) {
    return use_color ? concat("\x1b[", std::to_underlying(style), 'm', text, "\x1b[0m")
                     : std::string(text);
}

/// Flushes standard output first, to preserve the order when both streams share a pipe.
void write_stderr(std::string_view text) {
    std::fflush(stdout);
    std::fwrite(text.data(), 1, text.size(), stderr);
}

void print_diagnostic(std::string_view label, TextStyle style, std::string_view message) {
    print_stderr_line(concat(add_style_escapes(label, style, is_color_enabled(STDERR_FILENO)), ' ',
                             kit::escape_control_characters(message)));
}

} // namespace

std::string apply_style(std::string_view text, TextStyle style) {
    static const bool use_color = is_color_enabled(STDOUT_FILENO);
    return add_style_escapes(text, style, use_color);
}

void print_line(std::string_view line) {
    const std::string terminated_line = concat(line, '\n');
    std::fwrite(terminated_line.data(), 1, terminated_line.size(), stdout);
}

void print_warning(std::string_view message) {
    print_diagnostic("warning:", TextStyle::warning, message);
}

void print_error(std::string_view message) {
    print_diagnostic("error:", TextStyle::error, message);
}

void print_stderr_line(std::string_view line) {
    write_stderr(concat(line, '\n'));
}

void print_table(const std::vector<TableRow>& rows, std::string_view indent) {
    std::vector<std::size_t> widths;
    for (const TableRow& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        // The last cell of a row is not padded, so it does not affect the column width.
        for (std::size_t column = 0; column + 1 < row.size(); ++column) {
            widths[column] = std::max(widths[column], hold::get_display_width(row[column]));
        }
    }
    for (const TableRow& row : rows) {
        std::string line(indent);
        for (std::size_t column = 0; column < row.size(); ++column) {
            line += row[column];
            if (column + 1 < row.size()) {
                line.append(widths[column] - hold::get_display_width(row[column]) + 2, ' ');
            }
        }
        print_line(line.erase(line.find_last_not_of(' ') + 1));
    }
}

std::string format_test_status(bool passed) {
    return passed ? apply_style("ok  ", TextStyle::success) : apply_style("FAIL", TextStyle::error);
}

std::string format_path(std::string_view path, std::string_view directory) {
    return kit::escape_control_characters(
        kit::format_display_path(path, directory, state::get_directories().home));
}

bool request_confirmation(std::string_view question) {
    if (isatty(STDIN_FILENO) != 1) {
        throw UsageError("there is no terminal to ask on. Pass --yes to go ahead");
    }
    write_stderr(concat(question, " [y/N] "));
    std::string answer;
    int character = 0;
    while ((character = std::getchar()) != '\n' && character != EOF) {
        answer += static_cast<char>(character);
    }
    if (character == EOF) {
        print_stderr_line("");
        return false;
    }
    return kit::is_one_of(kit::to_lowercase(kit::trim(answer)), {"y", "yes"});
}

ProgressIndicator::ProgressIndicator(std::string label, std::size_t total)
    : m_label(std::move(label)), m_total_count(total),
      m_is_enabled(is_ansi_terminal(STDERR_FILENO)),
      m_next_redraw_time(std::chrono::steady_clock::now() + 500ms) {}

ProgressIndicator::~ProgressIndicator() {
    if (m_is_drawn) {
        write_stderr(k_erase_line_sequence);
    }
}

void ProgressIndicator::add_completed_steps(std::size_t step_count) {
    if (!m_is_enabled) {
        return;
    }
    const std::scoped_lock lock(m_mutex);
    m_completed_count += step_count;
    if (const auto now = std::chrono::steady_clock::now(); now >= m_next_redraw_time) {
        m_next_redraw_time = now + 100ms;
        m_is_drawn = true;
        write_stderr(concat(k_erase_line_sequence, m_label, ' ', m_completed_count,
                            m_total_count == 0 ? "" : concat('/', m_total_count)));
    }
}

} // namespace gatehouse::cli
