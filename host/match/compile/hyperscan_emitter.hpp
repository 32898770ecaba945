// Converts character sets and syntax trees to byte-oriented, single-line Hyperscan patterns.
#pragma once

#include "match/compile/tree.hpp"

namespace gatehouse::match {

/// Returns the ASCII members of `set`, excluding the line feed.
CharSet get_ascii_subset(const CharSet& set);
CharSet get_non_ascii_subset(const CharSet& set);
/// Returns whether `set` matches invalid UTF-8 bytes.
bool has_invalid_bytes(const CharSet& set);
/// Returns the UTF-8 lead bytes of the members of `non_ascii`.
CharSet get_lead_bytes(const CharSet& non_ascii);
std::string format_hex_escape(char32_t byte);

/// Returns a multi-line Hyperscan regex that matches a superset of the lines that `tree` matches.
std::string emit_hyperscan_pattern(const Node& tree);

} // namespace gatehouse::match
