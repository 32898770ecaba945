#include "match/runtime/regex.hpp"

#include "match/runtime/utf8.hpp"

#include <gatehouse/kit/utf8.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

namespace gatehouse::match {
namespace {

constexpr std::int64_t k_steps_per_byte = 4;
constexpr std::int64_t k_steps_per_text = 64;
/// Scanning this many bytes costs one step.
constexpr std::size_t k_bytes_per_step = 8;
/// The approximate work at which interpretation has taken as long as JIT compilation would.
constexpr std::int64_t k_jit_work_threshold = 8000;
constexpr std::size_t k_backtracking_memory = 32 * kit::k_mebibyte;
constexpr std::uint32_t k_max_parenthesis_depth = 1000;

struct StepCounter {
    std::int64_t remaining_steps = 0;
    std::size_t position = 0;
};

int count_callout_steps(pcre2_callout_block* callout, void* data) {
    StepCounter& counter = *static_cast<StepCounter*>(data);
    const auto [low, high] = std::minmax(counter.position, callout->current_position);
    const std::size_t bytes =
        high - low + (callout->callout_number * Regex::k_bytes_per_callout_unit);
    counter.remaining_steps -= static_cast<std::int64_t>(1 + (bytes / k_bytes_per_step));
    counter.position = callout->current_position;
    return counter.remaining_steps < 0 ? PCRE2_ERROR_CALLOUT : 0;
}

PCRE2_SPTR to_pcre2_pointer(std::string_view text) {
    return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.begin());
}

void initialize_workspace(MatchWorkspace& workspace) {
    workspace.data.reset(pcre2_match_data_create(1, nullptr));
    workspace.context.reset(pcre2_match_context_create(nullptr));
    if (!workspace.data || !workspace.context) {
        throw std::bad_alloc();
    }
    pcre2_set_match_limit(workspace.context.get(), std::numeric_limits<std::uint32_t>::max());
    pcre2_set_heap_limit(workspace.context.get(), k_backtracking_memory / 1024);
}

/// Removes the ASCII prefix of `text`, eight bytes at a time where possible.
void skip_ascii(std::string_view& text) {
    constexpr std::uint64_t k_high_bits = 0x8080808080808080;
    for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
        std::memcpy(&word, text.begin(), sizeof word);
        if ((word & k_high_bits) != 0) {
            break;
        }
    }
    while (!text.empty() && static_cast<unsigned char>(text.front()) < 0x80) {
        text.remove_prefix(1);
    }
}

bool has_invalid_utf8(std::string_view text) {
    for (skip_ascii(text); !text.empty(); skip_ascii(text)) {
        const std::size_t previous_size = text.size();
        if (consume_code_point(text) >= 0x80 && text.size() + 1 == previous_size) {
            return true;
        }
    }
    return false;
}

} // namespace

kit::Result<Regex> Regex::compile_pattern(std::string_view pattern, InputMode input) {
    const UniqueHandle<pcre2_compile_context, pcre2_compile_context_free> context(
        pcre2_compile_context_create(nullptr));
    if (!context) {
        throw std::bad_alloc();
    }
    pcre2_set_newline(context.get(), PCRE2_NEWLINE_LF);
    pcre2_set_parens_nest_limit(context.get(), k_max_parenthesis_depth);
    pcre2_set_compile_extra_options(context.get(), PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
    const std::uint32_t options =
        PCRE2_UTF | (input == InputMode::raw ? PCRE2_MATCH_INVALID_UTF : 0);
    int error = 0;
    PCRE2_SIZE offset = 0;
    if (pcre2_code* code = pcre2_compile(to_pcre2_pointer(pattern), pattern.size(), options, &error,
                                         &offset, context.get())) {
        return Regex(code, input == InputMode::raw ? 0 : PCRE2_NO_UTF_CHECK);
    }
    std::array<char, 128> message{};
    pcre2_get_error_message(error, reinterpret_cast<PCRE2_UCHAR*>(message.data()), message.size());
    return kit::make_error(std::errc::invalid_argument, message.data());
}

std::string Regex::serialize_code() const {
    const pcre2_code* code = m_code.get();
    std::uint8_t* bytes = nullptr;
    PCRE2_SIZE size = 0;
    if (pcre2_serialize_encode(&code, 1, &bytes, &size, nullptr) < 0) {
        throw std::bad_alloc();
    }
    const UniqueHandle<std::uint8_t, pcre2_serialize_free> owned(bytes);
    return {reinterpret_cast<const char*>(bytes), size};
}

kit::Result<Regex> Regex::deserialize_code(const std::string& bytes) {
    pcre2_code* code = nullptr;
    if (pcre2_serialize_decode(&code, 1, to_pcre2_pointer(bytes), nullptr) < 0) {
        return kit::make_error(std::errc::bad_message, "cannot deserialize the compiled pattern");
    }
    return Regex(code, PCRE2_NO_UTF_CHECK);
}

/// If the system forbids JIT compilation, PCRE2 falls back to its interpreter.
void Regex::compile_jit(MatchWorkspace& workspace) {
    m_jit_attempted = true;
    pcre2_jit_compile(m_code.get(), PCRE2_JIT_COMPLETE);
    if (!workspace.stack) {
        workspace.stack.reset(pcre2_jit_stack_create(1, k_backtracking_memory, nullptr));
        pcre2_jit_stack_assign(workspace.context.get(), nullptr, workspace.stack.get());
    }
}

sdk::Search Regex::search_text(std::string_view text, std::size_t start_offset,
                               MatchWorkspace& workspace) {
    if (!workspace.data) {
        initialize_workspace(workspace);
    }
    const auto size = static_cast<std::int64_t>(text.size() - start_offset);
    m_total_work += size + k_steps_per_text;
    if (m_total_work > k_jit_work_threshold && !m_jit_attempted) {
        compile_jit(workspace);
    }
    const std::int64_t text_budget = k_steps_per_text + (k_steps_per_byte * size);
    const std::int64_t step_limit = text_budget + std::min(m_step_budget, k_step_reserve_per_text);
    StepCounter counter{.remaining_steps = step_limit, .position = start_offset};
    pcre2_set_callout(workspace.context.get(), count_callout_steps, &counter);
    const int result = pcre2_match(m_code.get(), to_pcre2_pointer(text), text.size(), start_offset,
                                   m_options, workspace.data.get(), workspace.context.get());
    const std::int64_t consumed_steps =
        step_limit - std::max<std::int64_t>(counter.remaining_steps, 0);
    m_step_budget += text_budget - consumed_steps;
    m_total_work += consumed_steps;
    if (result < 0) {
        return {.undecided = result != PCRE2_ERROR_NOMATCH};
    }
    const PCRE2_SIZE* span = pcre2_get_ovector_pointer(workspace.data.get());
    return {.found = true, .begin = span[0], .end = span[1]};
}

std::string_view sanitize_utf8(std::string_view text, std::string& storage) {
    if (!has_invalid_utf8(text)) {
        return text;
    }
    storage.clear();
    while (!text.empty()) {
        kit::append_utf8(storage, consume_code_point(text));
    }
    return storage;
}

} // namespace gatehouse::match
