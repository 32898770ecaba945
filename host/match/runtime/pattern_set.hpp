// Multi-pattern matching: Hyperscan prefilters and PCRE2 verifies. Neither engine is run elsewhere.
#pragma once

#include <gatehouse/sdk/call.hpp>

#include <functional>
#include <memory>

namespace gatehouse::match {

struct PatternMatch {
    std::uint32_t pattern = 0;
    /// The 1-based line number.
    std::uint32_t line = 0;
    /// The search exceeded its step limit, so the line may not match.
    bool undecided = false;
    std::string_view text;
};

class PatternSet {
public:
    /// The required memory alignment of the compiled bytes.
    static constexpr std::size_t k_alignment = 64;

    /// Uses `compiled` in place, so it must outlive the set.
    explicit PatternSet(std::string_view compiled);
    PatternSet(const PatternSet&) = delete;
    PatternSet(PatternSet&&) noexcept;
    PatternSet& operator=(const PatternSet&) = delete;
    PatternSet& operator=(PatternSet&&) noexcept;
    ~PatternSet();

    /// Returns the size of the prefix of `compiled` that the caller must verify. The set verifies
    /// the rest itself, and a corrupt pattern's results are undecided.
    static std::size_t get_index_size(std::string_view compiled);
    bool has_corrupt_pattern() const;

    /// Later searches neither verify nor report the patterns for which `filter` returns false.
    void set_pattern_filter(std::function<bool(std::uint32_t pattern)> filter);

    /// Returns each pattern's first matching line, sorted by line and then pattern. An undecided
    /// line is also returned, and does not suppress a later match.
    std::vector<PatternMatch> find_first_lines(std::string_view text);
    /// Returns every matching line of every pattern, in the same order.
    std::vector<PatternMatch> find_all_lines(std::string_view text);
    /// Returns the patterns that match `text` as a single subject, including its line terminators.
    std::vector<PatternMatch> match_whole_text(std::string_view text);
    /// Returns the first match of `pattern` in `text`, as a single subject, at or after
    /// `start_offset`.
    sdk::Search find_match(std::uint32_t pattern, std::string_view text, std::size_t start_offset);

private:
    class MatchEngine;
    std::unique_ptr<MatchEngine> m_engine;
};

} // namespace gatehouse::match
