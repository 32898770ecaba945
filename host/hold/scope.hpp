// The impact that an answer applies to, in a form that a later measurement can be compared with.
#pragma once

#include "engine/check_results.hpp"

namespace gatehouse::hold {

/// Sorted digests, so that a record stays small and holds no secret.
struct ApprovalScope {
    /// One for each stake that undo can restore, and for each file below a staked directory.
    std::vector<std::uint64_t> local_stakes{};
    /// One for each rule, target, listed item and unsavable stake.
    std::vector<std::uint64_t> targets{};
    /// Changes whenever a staked file is written.
    std::uint64_t content_version = 0;
};

/// Returns the stakes of the holds in `results`.
std::vector<sdk::Stake> collect_stakes(const engine::CheckResults& results);

/// Returns the scope of `results`, listing its staked directories. Findings that only lose local
/// work are identified by their stakes if they are in `displayed` too, so that it still covers a
/// smaller loss.
ApprovalScope read_scope(const engine::CheckResults& results, std::string_view project,
                         const ApprovalScope& displayed = {});

/// Whether `current` has no target and no stake that `displayed` lacks.
bool is_covered(const ApprovalScope& current, const ApprovalScope& displayed);
/// Whether a local stake of `displayed` is not in `current`, as when the call has run.
bool has_lost_stakes(const ApprovalScope& current, const ApprovalScope& displayed);

} // namespace gatehouse::hold
