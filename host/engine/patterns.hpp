#pragma once

#include "match/runtime/pattern_set.hpp"
#include "plan/reader/plan.hpp"

#include <gatehouse/kit/pack.hpp>

namespace gatehouse::engine {

/// One of a plan's pattern databases, loaded for searching.
struct PatternDatabase {
    /// Throws `plan::CorruptPlanError`.
    PatternDatabase(const plan::Plan& plan, const plan::PatternDatabase& database)
        : pattern_set(plan[database.patterns]), owners(plan[database.owners]) {}

    match::PatternSet pattern_set;
    kit::PackedTable<std::vector<plan::PatternOwner>> owners;
};

/// Converts `hit` to a `gh_match` that has the pattern number used by `owner`.
inline gh_match marshal_match(const match::PatternMatch& hit, plan::PatternOwner owner,
                              std::uint32_t subject_index) {
    return {.pattern = owner.pattern_index,
            .subject = subject_index,
            .line = hit.line,
            .undecided = sdk::abi::flag(hit.undecided, 1),
            .text = sdk::abi::str(hit.text)};
}

} // namespace gatehouse::engine
