// The binary layout that `compile_patterns` writes and PatternSet reads in place: the offset of the
// PatternSetIndex, the Hyperscan databases at aligned offsets, and the packed PatternSetIndex.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace gatehouse::match {

/// How a prefilter literal is compared, and what a match implies.
struct PrefilterFlags {
    /// Compare with ASCII case folding.
    bool caseless = false;
    /// The literal is anchored to the start or end of a line.
    bool at_start = false;
    bool at_end = false;
    /// A literal match implies a pattern match, so PCRE2 is skipped.
    bool is_exact_match = false;
};

/// Hyperscan searches for a literal's key: a short substring that other literals may share.
struct StoredPrefilter {
    std::uint32_t pattern = 0;
    /// Empty for a regex.
    std::string_view literal{};
    /// The number of bytes of `literal` after the key.
    std::uint8_t suffix_length = 0;
    PrefilterFlags flags{};
    /// The next prefilter has the same key.
    bool has_next = false;
};

/// The PCRE2 data of a TranslatedPattern.
struct StoredPattern {
    /// The source used to find match offsets. Empty unless the pattern is locatable.
    std::string_view locate_source{};
    /// Used to test for a match: a source, or a serialized Regex without `common_prefix`.
    std::string_view match_program{};
    bool is_serialized = false;
    std::string_view precheck_source{};
    std::uint32_t min_length = 0;
};

/// Most of a set's bytes are patterns that an event never uses, so each is verified on first use.
struct PatternLocation {
    /// From the end of the index.
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
    std::uint64_t checksum = 0;
};

/// A set is this header, the Hyperscan databases, the index, and each StoredPattern.
struct PatternSetHeader {
    std::uint32_t index_offset = 0;
    std::uint32_t patterns_offset = 0;
};

struct PatternSetIndex {
    /// The byte offsets of the Hyperscan databases.
    std::vector<std::uint32_t> database_offsets{};
    /// The patterns that have no prefilters.
    std::vector<std::uint32_t> unfiltered_patterns{};
    std::vector<std::uint32_t> line_feed_patterns{};
    /// A kit::Table of StoredPrefilter. A Hyperscan id is the index of a key's first prefilter.
    std::string_view prefilters{};
    /// The prefix shared by all serialized Regex objects, mostly PCRE2's character tables.
    std::string_view common_prefix{};
    /// An array of PatternLocation.
    std::string_view pattern_locations{};
};

} // namespace gatehouse::match
