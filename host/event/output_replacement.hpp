// Rebuilds a tool's result with redaction markers in it.
#pragma once

#include "event/output_text.hpp"

namespace gatehouse {

/// A range of `OutputText::text` to replace with the marker for `name`.
struct Redaction {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::string name{};
};

/// An event's JSON, and the copy of it that was parsed in place. Each string starts at the same
/// offset in both, which leads from a parsed string back to its source.
struct PayloadSource {
    std::string_view original{};
    std::string_view parsed_copy{};
};

/// Returns `redactions` sorted, with those that overlap united.
std::vector<Redaction> merge_redactions(std::vector<Redaction> redactions);

/// Returns `value`, which `output` was flattened from, with the sorted and disjoint `redactions`
/// applied. One that spans several strings leaves a marker in each.
OutputReplacement make_output_replacement(sdk::Value value, const OutputText& output,
                                          std::span<const Redaction> redactions,
                                          const PayloadSource& source);

} // namespace gatehouse
