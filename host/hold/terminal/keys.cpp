#include "hold/terminal/keys.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>

namespace gatehouse::hold {
namespace {

constexpr std::chrono::milliseconds k_input_idle_time{750};
/// Longer than the interval at which a keyboard repeats a key that is held down.
constexpr std::chrono::milliseconds k_key_repeat_timeout{150};
constexpr std::size_t k_max_sequence_length = 32;
constexpr std::string_view k_paste_start = "\x1b[200~";
constexpr std::string_view k_paste_end = "\x1b[201~";

/// Returns the size of the byte or escape sequence that starts `input`, or zero if the sequence is
/// incomplete.
std::size_t measure_key(std::string_view input) {
    if (!input.starts_with("\x1b[") && !input.starts_with("\x1bO")) {
        return input.starts_with('\x1b') ? std::min(input.size(), 2UZ) : 1;
    }
    const std::size_t final_index = input.find_first_not_of("0123456789;:<=>?", 2);
    if (final_index != std::string_view::npos) {
        return final_index + 1;
    }
    return input.size() > k_max_sequence_length ? input.size() : 0;
}

} // namespace

bool KeyDecoder::skip_pasted_text(std::string_view& input) {
    const std::size_t end_index = input.find(k_paste_end);
    m_is_in_paste = end_index == std::string_view::npos;
    input.remove_prefix(m_is_in_paste ? input.size() - std::min(input.size(), k_paste_end.size())
                                      : end_index + k_paste_end.size());
    return !m_is_in_paste;
}

std::vector<Key> KeyDecoder::decode_input(std::string_view bytes) {
    // Ctrl-C must work after a paste or a sequence that never ends.
    if (bytes == "\x03") {
        *this = {};
    }
    const std::string buffer = m_pending_input.append(bytes);
    std::string_view input = buffer;
    std::vector<Key> keys;
    while (!input.empty()) {
        if (m_is_in_paste) {
            keys.push_back({.kind = Key::Kind::pasted});
            if (!skip_pasted_text(input)) {
                break;
            }
            continue;
        }
        const std::string_view text = input.substr(0, measure_key(input));
        if (text.empty()) {
            break;
        }
        input.remove_prefix(text.size());
        if (text == k_paste_start) {
            m_is_in_paste = true;
        } else if (kit::is_one_of(text, {"\x1b[I", "\x1b[O"})) {
            keys.push_back({.kind = Key::Kind::focus_change});
        } else {
            keys.push_back({.text = std::string(text), .is_isolated = text == buffer});
        }
    }
    m_pending_input = input;
    return keys;
}

std::optional<std::ptrdiff_t> find_scroll_delta(const Key& key, std::size_t page_size) {
    constexpr std::ptrdiff_t k_max_scroll_delta = 1'000'000'000;
    const auto page_delta = static_cast<std::ptrdiff_t>(std::max(page_size, 1UZ));
    const auto key_bindings = std::to_array<std::pair<std::string_view, std::ptrdiff_t>>({
        {"\x1b[A", -1},
        {"\x1b[B", 1},
        {"\x1bOA", -1},
        {"\x1bOB", 1},
        {"\x1b[5~", -page_delta},
        {"\x1b[6~", page_delta},
        {"\x1b[1~", -k_max_scroll_delta},
        {"\x1b[4~", k_max_scroll_delta},
        {"\x1b[H", -k_max_scroll_delta},
        {"\x1b[F", k_max_scroll_delta},
        {"k", -1},
        {"j", 1},
        {" ", page_delta},
    });
    for (const auto& [text, delta] : key_bindings) {
        if (text == key.text) {
            return delta;
        }
    }
    return std::nullopt;
}

std::size_t add_scroll_delta(std::size_t offset, std::ptrdiff_t delta) {
    return static_cast<std::size_t>(std::max(static_cast<std::ptrdiff_t>(offset) + delta, 0Z));
}

void AnswerGuard::start_delay(Time now) {
    m_cancel_enable_time = m_proceed_enable_time = now + k_input_idle_time;
}

std::optional<ApprovalResponse> AnswerGuard::handle_key(const Key& key, Time now) {
    if (key.text == "1" && key.is_isolated) {
        if (is_proceed_enabled(now)) {
            return ApprovalResponse::proceed;
        }
        m_proceed_enable_time = std::max(m_proceed_enable_time, now + k_key_repeat_timeout);
        return std::nullopt;
    }
    if (kit::is_one_of(key.text, {"2", "\r", "\n", "\x1b", "\x03", "\x04"})) {
        const bool is_accepted = now >= m_cancel_enable_time || key.text == "\x03";
        return is_accepted ? std::optional(ApprovalResponse::cancel) : std::nullopt;
    }
    // An arrow or page key is not part of any text.
    if (is_started() && (key.text.size() == 1 || !find_scroll_delta(key, 1))) {
        m_proceed_enable_time = now + k_input_idle_time;
        if (now < m_cancel_enable_time) {
            m_cancel_enable_time = m_proceed_enable_time;
        }
    }
    return std::nullopt;
}

} // namespace gatehouse::hold
