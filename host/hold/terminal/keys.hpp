// Decodes terminal input, and decides which keys count as an answer to a hold.
#pragma once

#include "hold/terminal/approval_request.hpp"

#include <chrono>

namespace gatehouse::hold {

struct Key {
    enum class Kind : std::uint8_t { typed, pasted, focus_change };

    Kind kind = Kind::typed;
    /// One byte or escape sequence. Empty unless the key was typed.
    std::string text{};
    /// Nothing else came in the same read, as it would from a paste without brackets.
    bool is_isolated = false;
};

class KeyDecoder {
public:
    /// Decodes the bytes of one read. An incomplete sequence is kept for the next call.
    std::vector<Key> decode_input(std::string_view bytes);

private:
    /// Removes pasted text from `input`. Returns false if the paste continues after it.
    bool skip_pasted_text(std::string_view& input);

    std::string m_pending_input;
    bool m_is_in_paste = false;
};

/// Returns the number of rows that `key` scrolls down, or nothing if it is not a scroll key.
std::optional<std::ptrdiff_t> find_scroll_delta(const Key& key, std::size_t page_size);
/// Returns `offset` + `delta`, or zero if that is negative.
std::size_t add_scroll_delta(std::size_t offset, std::ptrdiff_t delta);

/// The user may be typing to the agent, or answering the previous hold, as a hold appears. So an
/// answer counts only after the hold has been displayed, and the keyboard idle, for a while.
class AnswerGuard {
public:
    using Time = std::chrono::steady_clock::time_point;

    /// Call this when a hold has been drawn. Until then only Ctrl-C answers.
    void start_delay(Time now);
    bool is_started() const { return m_proceed_enable_time != Time::max(); }
    bool is_proceed_enabled(Time now) const { return now >= m_proceed_enable_time; }

    /// Returns the answer that `key` gives, if it counts. Only a `1` gives `proceed`.
    std::optional<ApprovalResponse> handle_key(const Key& key, Time now);

private:
    Time m_cancel_enable_time = Time::max();
    Time m_proceed_enable_time = Time::max();
};

} // namespace gatehouse::hold
