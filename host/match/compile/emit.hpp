// Generates the inputs of PCRE2 and Hyperscan from a syntax tree.
#pragma once

#include "match/compile/translate.hpp"
#include "match/compile/tree.hpp"

namespace gatehouse::match {

/// Returns a PCRE2 pattern for UTF mode, with a callout at each backtracking point.
std::string emit_pcre2_pattern(const Node& tree);

/// Returns prefilters of which at least one occurs in every line that `tree` matches, or nullopt if
/// none can be derived.
std::optional<std::vector<Prefilter>> extract_prefilters(const Node& tree);

} // namespace gatehouse::match
