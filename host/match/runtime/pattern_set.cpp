#include "match/runtime/pattern_set.hpp"

#include "match/runtime/layout.hpp"
#include "match/runtime/regex.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/system.hpp>

#include <hs/hs_runtime.h>

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>

namespace gatehouse::match {

enum class SearchMode : std::uint8_t { first_lines, all_lines, whole_text };

/// The byte offsets of a line.
struct LineSpan {
    std::size_t begin = 0;
    /// The offset of the terminating LF or CRLF.
    std::size_t end = 0;
    std::size_t next = 0;
};

namespace {

constexpr std::size_t k_no_offset = std::string_view::npos;
/// All databases scan one block of lines while it is in the CPU cache.
constexpr std::size_t k_block_size = 64UZ * 1024;

/// Verifying a shorter line is faster than compiling the precheck regex.
constexpr std::size_t k_min_precheck_length = 4096;

LineSpan find_line_starting_at(std::string_view text, std::size_t begin) {
    const std::size_t line_feed = text.find('\n', begin);
    if (line_feed == k_no_offset) {
        return {begin, text.size(), text.size()};
    }
    return {begin, line_feed > begin && text[line_feed - 1] == '\r' ? line_feed - 1 : line_feed,
            line_feed + 1};
}

LineSpan find_enclosing_line(std::string_view text, std::size_t offset) {
    // If there is no line feed, npos + 1 is 0.
    return find_line_starting_at(text, kit::find_last_byte(text.substr(0, offset), '\n') + 1);
}

bool matches_literal(std::string_view text, const StoredPrefilter& prefilter) {
    const auto to_lower = [](char byte) { return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte; };
    return prefilter.flags.caseless
               ? std::ranges::equal(text, prefilter.literal, {}, to_lower, to_lower)
               : text == prefilter.literal;
}

/// Sorts `matches` and computes their line numbers from their offsets in `text`.
void sort_and_number_matches(std::vector<PatternMatch>& matches, std::string_view text) {
    std::ranges::sort(matches, {}, [](const PatternMatch& pattern_match) {
        return std::pair(pattern_match.text.begin(), pattern_match.pattern);
    });
    std::uint32_t line = 1;
    for (PatternMatch& pattern_match : matches) {
        std::string_view before(text.begin(), pattern_match.text.begin());
        text.remove_prefix(before.size());
        for (std::size_t line_feed = 0; (line_feed = before.find('\n')) != k_no_offset; ++line) {
            before.remove_prefix(line_feed + 1);
        }
        pattern_match.line = line;
    }
}

} // namespace

class PatternSet::MatchEngine {
public:
    explicit MatchEngine(std::string_view compiled)
        : m_bytes(compiled), m_index(kit::unpack<PatternSetIndex>(compiled.substr(
                                 kit::unpack<PatternSetHeader>(compiled).index_offset))),
          m_prefilters(m_index.prefilters),
          m_pattern_count(m_index.pattern_locations.size() / sizeof(PatternLocation)) {}

    bool has_corrupt_pattern() const { return m_has_corrupt_pattern; }

    std::vector<PatternMatch> run_search(std::string_view text, SearchMode mode) {
        m_search = {.text = text, .scanned = text, .mode = mode};
        if (mode == SearchMode::whole_text) {
            search_whole_text();
        } else {
            search_lines();
        }
        sort_and_number_matches(m_search.matches, text);
        return std::move(m_search.matches);
    }

    void set_pattern_filter(std::function<bool(std::uint32_t)> filter) {
        m_filter = std::move(filter);
    }

    sdk::Search find_match(std::uint32_t pattern, std::string_view text, std::size_t start_offset) {
        if (start_offset > text.size()) {
            return {};
        }
        const std::optional<StoredPattern>& stored = get_compiled_regexes(pattern).stored;
        if (!stored) {
            return {.undecided = true};
        }
        const auto make_regex = [&] {
            return Regex::compile_pattern(stored->locate_source, Regex::InputMode::raw);
        };
        return search_with_regex(get_compiled_regexes(pattern).locate_regex, make_regex, text,
                                 start_offset);
    }

private:
    /// Each regex is compiled on first use.
    struct CompiledRegexes {
        /// Empty if the pattern is corrupt.
        std::optional<StoredPattern> stored;
        std::optional<Regex> match_regex;
        std::optional<Regex> locate_regex;
        std::optional<Regex> precheck_regex;
    };

    /// The search progress of one pattern in a text.
    struct PatternProgress {
        /// Lines that start before this offset have been verified.
        std::size_t next = 0;
        /// The start offset of the latest candidate line.
        std::size_t last_candidate_offset = k_no_offset;
        bool reported_undecided = false;
    };

    /// A line that contains one of a pattern's prefilters.
    struct CandidateLine {
        LineSpan line;
        std::uint32_t pattern = 0;
        bool is_confirmed = false;
    };

    /// The state of the search of one text.
    struct SearchState {
        std::string_view text{};
        /// The text passed to Hyperscan, and the offset of the block being scanned.
        std::string_view scanned{};
        std::size_t block_offset = 0;
        SearchMode mode = SearchMode::whole_text;
        /// The current line.
        LineSpan line{};
        /// The current line as the PCRE2 subject, computed on first use.
        std::optional<std::string_view> subject{};
        std::vector<PatternProgress> progress{};
        std::vector<CandidateLine> candidates{};
        std::vector<PatternMatch> matches{};
    };

    std::vector<std::uint32_t> list_all_patterns() const {
        return {std::from_range, std::views::iota(0U, static_cast<std::uint32_t>(m_pattern_count))};
    }

    void search_lines() {
        const std::string_view text = m_search.text;
        for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end) {
            end = find_line_starting_at(text, std::min(begin + k_block_size, text.size())).next;
            const bool is_prefiltered = verify_candidate_lines(begin, end);
            verify_each_line(is_prefiltered ? m_index.unfiltered_patterns : list_all_patterns(),
                             begin, end);
        }
    }

    /// Prefilters assume single lines, so line feeds are replaced with spaces for Hyperscan. A
    /// trailing line feed disables prefiltering, because `$` matches before it.
    void search_whole_text() {
        const std::string_view text = m_search.text;
        m_search.line = {0, text.size(), text.size() + 1};
        std::string one_line;
        if (text.contains('\n')) {
            one_line = text;
            std::ranges::replace(one_line, '\n', ' ');
            m_search.scanned = one_line;
            verify_patterns(m_index.line_feed_patterns);
        }
        const bool is_prefiltered = !text.ends_with('\n') && verify_candidate_lines(0, text.size());
        verify_patterns(is_prefiltered ? m_index.unfiltered_patterns : list_all_patterns());
    }

    const hs_database_t* get_database(std::uint32_t offset) const {
        return reinterpret_cast<const hs_database_t*>(&m_bytes[offset]);
    }

    /// Allocates one Hyperscan scratch space for all databases. It stays null if any database is
    /// rejected.
    void allocate_hyperscan_scratch() {
        hs_scratch_t* scratch = nullptr;
        const bool is_allocated =
            std::ranges::all_of(m_index.database_offsets, [&](std::uint32_t offset) {
                return hs_alloc_scratch(get_database(offset), &scratch) == HS_SUCCESS;
            });
        m_scratch.reset(scratch);
        if (!is_allocated) {
            m_scratch.reset();
        }
    }

    /// Returns false if Hyperscan cannot run, for example on an unsupported processor.
    bool verify_candidate_lines(std::size_t begin, std::size_t end) {
        m_search.block_offset = begin;
        m_search.candidates.clear();
        if (begin < end && !scan_block(m_search.scanned.substr(begin, end - begin))) {
            return false;
        }
        std::ranges::sort(m_search.candidates, {},
                          [](const auto& candidate) { return candidate.line.begin; });
        for (const auto& [line, pattern, is_confirmed] : m_search.candidates) {
            set_current_line(line);
            verify_pattern(pattern, is_confirmed);
        }
        return true;
    }

    bool scan_block(std::string_view block) {
        if (!m_scratch) {
            allocate_hyperscan_scratch();
        }
        const auto handle_match = [](unsigned id, unsigned long long, unsigned long long end,
                                     unsigned, void* self) {
            static_cast<MatchEngine*>(self)->handle_key_match(id, end);
            return 0;
        };
        return std::ranges::all_of(m_index.database_offsets, [&](std::uint32_t offset) {
            return m_scratch && block.size() <= std::numeric_limits<unsigned>::max() &&
                   hs_scan(get_database(offset), block.begin(), static_cast<unsigned>(block.size()),
                           0, m_scratch.get(), handle_match, this) == HS_SUCCESS;
        });
    }

    void handle_key_match(std::size_t id, std::size_t end_in_block) {
        for (bool has_next = id < m_prefilters.size(); has_next; ++id) {
            const StoredPrefilter prefilter = m_prefilters[id];
            handle_prefilter_match(prefilter,
                                   m_search.block_offset + end_in_block + prefilter.suffix_length);
            has_next = prefilter.has_next;
        }
    }

    /// Records a candidate line if `prefilter` matches with the end offset `end`.
    void handle_prefilter_match(const StoredPrefilter& prefilter, std::size_t end) {
        const std::size_t size = prefilter.literal.size();
        const bool is_already_candidate =
            end > m_search.line.begin && end <= m_search.line.next &&
            get_progress(prefilter.pattern).last_candidate_offset == m_search.line.begin;
        if (is_already_candidate || end < size ||
            !matches_literal(m_search.scanned.substr(end - size, size), prefilter)) {
            return;
        }
        if (end <= m_search.line.begin || end > m_search.line.next) {
            set_current_line(find_enclosing_line(m_search.text, end - 1));
        }
        const LineSpan& line = m_search.line;
        if ((prefilter.flags.at_start && end - size != line.begin) ||
            (prefilter.flags.at_end && end != line.end)) {
            return;
        }
        PatternProgress& progress = get_progress(prefilter.pattern);
        if (line.begin >= progress.next &&
            std::exchange(progress.last_candidate_offset, line.begin) != line.begin) {
            const bool is_confirmed =
                prefilter.flags.is_exact_match && end <= line.end && is_unmodified_range(end, size);
            m_search.candidates.push_back({line, prefilter.pattern, is_confirmed});
        }
    }

    bool is_unmodified_range(std::size_t end, std::size_t size) const {
        return m_search.mode != SearchMode::whole_text ||
               !m_search.text.substr(end - size, size).contains('\n');
    }

    void set_current_line(LineSpan line) {
        if (line.begin != m_search.line.begin) {
            m_search.subject.reset();
        }
        m_search.line = line;
    }

    void verify_each_line(std::span<const std::uint32_t> patterns, std::size_t next,
                          std::size_t end) {
        while (!patterns.empty() && next < end) {
            set_current_line(find_line_starting_at(m_search.text, next));
            verify_patterns(patterns);
            next = m_search.line.next;
        }
    }

    void verify_patterns(std::span<const std::uint32_t> patterns) {
        for (const std::uint32_t pattern : patterns) {
            verify_pattern(pattern, false);
        }
    }

    PatternProgress& get_progress(std::uint32_t pattern) {
        m_search.progress.resize(m_pattern_count);
        return m_search.progress[pattern];
    }

    /// Tests `pattern` against the current line and records a match.
    void verify_pattern(std::uint32_t pattern, bool is_confirmed) {
        PatternProgress& progress = get_progress(pattern);
        const LineSpan& line = m_search.line;
        if (line.begin < progress.next) {
            return;
        }
        if (m_filter && progress.next == 0 && !m_filter(pattern)) {
            progress.next = k_no_offset;
            return;
        }
        progress.next = line.next;
        const std::string_view text = m_search.text.substr(line.begin, line.end - line.begin);
        const sdk::Search result =
            is_confirmed ? sdk::Search{.found = true} : match_line(pattern, text);
        const bool only_first = m_search.mode == SearchMode::first_lines;
        if (result.found || (result.undecided && !(only_first && progress.reported_undecided))) {
            m_search.matches.push_back(
                {.pattern = pattern, .undecided = result.undecided, .text = text});
        }
        progress.reported_undecided |= result.undecided;
        if (result.found && only_first) {
            progress.next = k_no_offset;
        }
    }

    sdk::Search match_line(std::uint32_t pattern, std::string_view line) {
        const std::optional<StoredPattern>& intact = get_compiled_regexes(pattern).stored;
        if (!intact) {
            return {.undecided = true};
        }
        const StoredPattern& stored = *intact;
        if (line.size() < stored.min_length) {
            return {};
        }
        if (!m_search.subject) {
            m_search.subject = sanitize_utf8(line, m_sanitized_line);
        }
        if (line.size() >= k_min_precheck_length && !stored.precheck_source.empty()) {
            const auto make_precheck_regex = [&] {
                return Regex::compile_pattern(stored.precheck_source, Regex::InputMode::validated);
            };
            const sdk::Search precheck_result =
                search_with_regex(get_compiled_regexes(pattern).precheck_regex, make_precheck_regex,
                                  *m_search.subject, 0);
            if (!precheck_result.found && !precheck_result.undecided) {
                return {};
            }
        }
        const auto make_regex = [&] {
            return stored.is_serialized
                       ? Regex::deserialize_code(
                             std::string(m_index.common_prefix).append(stored.match_program))
                       : Regex::compile_pattern(stored.match_program, Regex::InputMode::validated);
        };
        return search_with_regex(get_compiled_regexes(pattern).match_regex, make_regex,
                                 *m_search.subject, 0);
    }

    std::optional<StoredPattern> read_pattern(std::uint32_t pattern) {
        const auto location = kit::unpack<PatternLocation>(
            m_index.pattern_locations.substr(pattern * sizeof(PatternLocation)));
        const std::string_view bytes =
            m_bytes.substr(PatternSet::get_index_size(m_bytes) + location.offset, location.size);
        if (state::compute_checksum(bytes) != location.checksum) {
            m_has_corrupt_pattern = true;
            return std::nullopt;
        }
        return kit::unpack<StoredPattern>(bytes);
    }

    CompiledRegexes& get_compiled_regexes(std::uint32_t pattern) {
        m_compiled.resize(m_pattern_count);
        std::unique_ptr<CompiledRegexes>& slot = m_compiled.at(pattern);
        if (!slot) {
            slot = std::make_unique<CompiledRegexes>(read_pattern(pattern));
        }
        return *slot;
    }

    sdk::Search search_with_regex(std::optional<Regex>& regex, const auto& make_regex,
                                  std::string_view text, std::size_t start_offset) {
        if (!regex) {
            kit::Result<Regex> compile_result = make_regex();
            if (!compile_result) { // It compiled during translation, so this is an allocation
                                   // failure.
                return {.undecided = true};
            }
            regex = std::move(*compile_result);
        }
        return regex->search_text(text, start_offset, m_workspace);
    }

    std::string_view m_bytes;
    PatternSetIndex m_index;
    kit::PackedTable<StoredPrefilter> m_prefilters;
    std::size_t m_pattern_count;
    bool m_has_corrupt_pattern = false;
    UniqueHandle<hs_scratch_t, hs_free_scratch> m_scratch;
    std::vector<std::unique_ptr<CompiledRegexes>> m_compiled;
    MatchWorkspace m_workspace;
    std::string m_sanitized_line;
    std::function<bool(std::uint32_t)> m_filter;
    SearchState m_search;
};

PatternSet::PatternSet(std::string_view compiled)
    : m_engine(std::make_unique<MatchEngine>(compiled)) {}
PatternSet::PatternSet(PatternSet&&) noexcept = default;
PatternSet& PatternSet::operator=(PatternSet&&) noexcept = default;
PatternSet::~PatternSet() = default;

std::size_t PatternSet::get_index_size(std::string_view compiled) {
    return kit::unpack<PatternSetHeader>(compiled).patterns_offset;
}

bool PatternSet::has_corrupt_pattern() const {
    return m_engine->has_corrupt_pattern();
}

void PatternSet::set_pattern_filter(std::function<bool(std::uint32_t)> filter) {
    m_engine->set_pattern_filter(std::move(filter));
}

std::vector<PatternMatch> PatternSet::find_first_lines(std::string_view text) {
    return m_engine->run_search(text, SearchMode::first_lines);
}

std::vector<PatternMatch> PatternSet::find_all_lines(std::string_view text) {
    return m_engine->run_search(text, SearchMode::all_lines);
}

std::vector<PatternMatch> PatternSet::match_whole_text(std::string_view text) {
    return m_engine->run_search(text, SearchMode::whole_text);
}

sdk::Search PatternSet::find_match(std::uint32_t pattern, std::string_view text,
                                   std::size_t start_offset) {
    return m_engine->find_match(pattern, text, start_offset);
}

} // namespace gatehouse::match
