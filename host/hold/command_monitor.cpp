#include "hold/command_monitor.hpp"

#include "platform/system.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::hold {
namespace {

/// Returns the runs of letters, digits and underscores in `text`, which quoting does not change.
std::vector<std::string_view> split_words(std::string_view text) {
    std::vector<std::string_view> words;
    while (!text.empty()) {
        const std::string_view word(text.begin(),
                                    std::ranges::find_if_not(text, kit::is_word_character));
        if (!word.empty()) {
            words.push_back(word);
        }
        text.remove_prefix(std::max(word.size(), 1UZ));
    }
    return words;
}

/// Returns whether the words of `arguments` contain `expected` in order. The client adds words
/// around the command, and redirections within it.
bool is_subsequence(std::span<const std::string_view> expected, std::string_view arguments) {
    for (const std::string_view word : split_words(arguments)) {
        if (!expected.empty() && expected.front() == word) {
            expected = expected.subspan(1);
        }
    }
    return expected.empty();
}

/// Without a process list no command is detected, and the hold's outcome is recorded as unknown.
std::vector<pid_t> list_visible_processes() {
    return platform::list_processes().value_or(std::vector<pid_t>());
}

} // namespace

CommandMonitor::CommandMonitor(pid_t client_pid, std::string_view command)
    : m_client_pid(client_pid), m_command_words(split_words(command)),
      m_ignored_pids(std::from_range, list_visible_processes()) {}

bool CommandMonitor::is_command_running() {
    if (m_command_words.empty()) {
        return false;
    }
    return std::ranges::any_of(list_visible_processes(), [&](pid_t pid) {
        if (m_ignored_pids.contains(pid)) {
            return false;
        }
        // A child is read again on each call, since it may not have called exec yet.
        if (platform::read_parent_pid(pid) != m_client_pid) {
            m_ignored_pids.insert(pid);
            return false;
        }
        return is_subsequence(m_command_words, platform::read_process_arguments(pid).value_or(""));
    });
}

} // namespace gatehouse::hold
