// One PCRE2 pattern with a step budget.
//
// PCRE2's match limit resets at each start offset and does not count the bytes that a repetition
// consumes, so it does not bound the run time. Instead, the generated patterns have a callout at
// each backtracking point, and each callout consumes steps. Unlike time, step counts do not depend
// on system load.
#pragma once

#include <gatehouse/kit/files.hpp>
#include <gatehouse/sdk/call.hpp>

#include <pcre2.h>

#include <memory>

namespace gatehouse::match {

template <auto Free> struct Deleter {
    void operator()(auto* pointer) const { Free(pointer); }
};
/// Owns an object allocated by a C library and releases it with `Free`.
template <class T, auto Free> using UniqueHandle = std::unique_ptr<T, Deleter<Free>>;

/// Working memory for searches. One instance serves any number of patterns on one thread.
struct MatchWorkspace {
    UniqueHandle<pcre2_match_data, pcre2_match_data_free> data;
    UniqueHandle<pcre2_match_context, pcre2_match_context_free> context;
    UniqueHandle<pcre2_jit_stack, pcre2_jit_stack_free> stack;
};

class Regex {
public:
    /// Callout number N indicates that up to N times this many bytes may be read next.
    static constexpr std::size_t k_bytes_per_callout_unit = 256;

    enum class InputMode : std::uint8_t {
        /// The text has been processed by `sanitize_utf8`.
        validated,
        /// The text may contain invalid UTF-8 bytes, which never match.
        raw
    };

    static kit::Result<Regex> compile_pattern(std::string_view pattern, InputMode input);

    /// Serializes and deserializes a `validated` regex. Deserializing is much faster than compiling
    /// a long pattern.
    std::string serialize_code() const;
    static kit::Result<Regex> deserialize_code(const std::string& bytes);

    /// Returns an undecided result if the step budget is exceeded. Each `text` increases the budget
    /// in proportion to its size, so the total time of all searches is linear.
    sdk::Search search_text(std::string_view text, std::size_t start_offset,
                            MatchWorkspace& workspace);

private:
    /// The steps allowed in addition to the size-proportional budget, in total and per text.
    static constexpr std::int64_t k_step_reserve = 8'000'000;
    static constexpr std::int64_t k_step_reserve_per_text = 2'000'000;

    Regex(pcre2_code* code, std::uint32_t options) : m_code(code), m_options(options) {}

    void compile_jit(MatchWorkspace& workspace);

    UniqueHandle<pcre2_code, pcre2_code_free> m_code;
    std::uint32_t m_options;
    std::int64_t m_step_budget = k_step_reserve;
    /// The bytes and steps processed so far, which determine when to JIT-compile.
    std::int64_t m_total_work = 0;
    bool m_jit_attempted = false;
};

/// Returns `text` if it is valid UTF-8, otherwise a copy in `storage` with each invalid byte
/// encoded as a surrogate.
std::string_view sanitize_utf8(std::string_view text, std::string& storage);

} // namespace gatehouse::match
