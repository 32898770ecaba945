// Parses and compiles the token formats that docs/secret-formats.md describes.
#pragma once

#include "secrets/detector/table.hpp"

#include <gatehouse/kit/error.hpp>
#include <gatehouse/sdk/value.hpp>

#include <span>
#include <string>
#include <vector>

namespace gatehouse::secrets {

/// A Segment that owns its literal.
struct ParsedSegment {
    std::string literal;
    ByteSet alphabet;
    std::uint32_t min_length = 0;
    std::uint32_t max_length = 0;
};

using Pattern = std::vector<ParsedSegment>;

struct Format {
    std::string name;
    /// With alternatives expanded.
    std::vector<Pattern> patterns;
    /// In lower case. If there are any, one must precede the token.
    std::vector<std::string> keywords;
    std::vector<std::string> examples;
    Checksum checksum = Checksum::none;
};

/// Parses one member of a map from names to formats. An error has the member's line.
kit::Result<Format> parse_format(sdk::Value member);

/// Returns the index of the literal that triggers `pattern`, or its size if none is long enough.
std::size_t find_anchor_index(const Pattern& pattern);

/// Returns how many patterns `format` has, counting each once for each keyword.
inline std::size_t count_triggers(const Format& format) {
    return format.patterns.size() * std::max(format.keywords.size(), 1UZ);
}

/// Returns the table for Detector. `formats` must come from `parse_format`.
std::string compile_table(std::span<const Format> formats);

} // namespace gatehouse::secrets
