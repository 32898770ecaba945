// Limits on the time and memory that analyzing a script can consume.
#pragma once

#include "shell/reader.hpp"

namespace gatehouse::shell {

/// Thrown when a limit is exceeded, and caught by `analyze_script`.
struct LimitExceededError {
    std::string message;
};

/// Restores the original value of a variable at scope exit.
template <class T> class ScopedRestore {
public:
    explicit ScopedRestore(T& variable) : m_variable(&variable), m_saved(variable) {}
    ScopedRestore(T& variable, const T& value) : ScopedRestore(variable) { variable = value; }
    ScopedRestore(const ScopedRestore&) = delete;
    ScopedRestore& operator=(const ScopedRestore&) = delete;
    ~ScopedRestore() { *m_variable = m_saved; }

private:
    T* m_variable;
    T m_saved;
};

/// One cost unit is roughly one byte of memory or a few nanoseconds.
class WorkBudget {
public:
    static constexpr std::size_t k_word_cost = 64;
    /// Resolving each path component takes a system call.
    static constexpr std::size_t k_path_byte_cost = 128;

    explicit WorkBudget(std::size_t text_size)
        : m_limit(std::min((128 * kit::k_mebibyte) + (128 * text_size), 256 * kit::k_mebibyte)) {}

    /// Consumes `cost` for optional work (listing files, generating numbers), whose results may
    /// stay unknown because they are not script text. Returns false if `cost` exceeds half of the
    /// remaining optional budget.
    bool try_consume(std::size_t cost) {
        const bool is_available = cost <= m_optional_remaining / 2;
        m_optional_remaining -= is_available ? cost : 0;
        return is_available;
    }

    /// Consumes `cost` for mandatory work. Skipping that work could hide a command, so this throws
    /// LimitExceededError if the limit is exceeded.
    void consume(std::size_t cost) {
        m_consumed += cost;
        if (m_consumed > m_limit) {
            throw_limit_error();
        }
    }

    /// Lowers the limit, so that at most `cost` more can be consumed.
    void restrict_to(std::size_t cost) { m_limit = std::min(m_limit, m_consumed + cost); }

    std::size_t get_consumed() const { return m_consumed; }

    [[noreturn]] void throw_limit_error() const {
        throw LimitExceededError{"the command expands past the limit of " +
                                 std::to_string(m_limit / kit::k_mebibyte) + " MiB"};
    }

    void check_depth(std::size_t extra_depth) const {
        if (m_depth + extra_depth > k_nesting_limit) {
            throw LimitExceededError{"the command is nested deeper than the limit of " +
                                     std::to_string(k_nesting_limit) + " levels"};
        }
    }

    /// Increments the nesting depth for the lifetime of the returned guard.
    [[nodiscard]] ScopedRestore<std::size_t> enter_nesting_level() {
        check_depth(1);
        return {m_depth, m_depth + 1};
    }

private:
    std::size_t m_limit;
    std::size_t m_consumed = 0;
    std::size_t m_optional_remaining = 16 * kit::k_mebibyte;
    std::size_t m_depth = 0;
};

} // namespace gatehouse::shell
