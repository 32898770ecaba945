// Translates a user's regex into a PCRE2 pattern and Hyperscan prefilters.
#pragma once

#include "match/runtime/layout.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/sdk/declare.hpp>

namespace gatehouse::match {

/// A literal or regex that Hyperscan searches for.
struct Prefilter {
    /// The bytes of a literal, or a regex.
    std::string text{};
    bool is_regex = false;
    PrefilterFlags flags{};
};

/// Plain data, so that it can be packed.
struct TranslatedPattern {
    /// The PCRE2 pattern that verifies a match. It is equivalent to the original regex.
    std::string exact_source{};
    /// A faster pattern for when the match offsets are not needed. Empty if there is none.
    std::string simplified_source{};
    /// A required subpattern that rejects long lines faster. Empty if there is none.
    std::string precheck_source{};
    /// Every matching line contains one of these. If nullopt, every line is verified.
    std::optional<std::vector<Prefilter>> prefilters{};
    /// The minimum length of a match, in bytes.
    std::uint32_t min_length = 0;
    /// It may match a line feed where it would not match a space.
    bool needs_line_feeds = false;
    /// PatternSet::find_match supports this pattern. False makes the compiled set smaller.
    bool locatable = true;
};

/// Builds the Unicode tables now, so that child processes forked later inherit them.
void initialize_unicode_tables();

/// Returns an error message if the native engine of `syntax` would reject `source`.
kit::Result<TranslatedPattern> translate_pattern(std::string_view source, sdk::Syntax syntax);

/// Compiles `patterns` into the bytes for a PatternSet, identified by index. It accepts every
/// result of `translate_pattern`: a pattern that Hyperscan rejects is verified on every line
/// instead.
std::string compile_patterns(std::span<const TranslatedPattern> patterns);

} // namespace gatehouse::match
