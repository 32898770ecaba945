// Shares the space that is left in the store among the files in history entries.
#pragma once

#include "snapshot/store/store.hpp"

#include <span>

namespace gatehouse::snapshot {

struct RetentionCandidate {
    Snapshot entry;
    /// The disk usage of the entry's record.
    std::uint64_t record_bytes = 0;
    /// Outputs: the record must be deleted, or rewritten from `entry`.
    bool is_dropped = false;
    bool is_modified = false;
};

/// Returns the disk usage of the chunk `name`, or zero if it is retained anyway.
using ChunkCost = std::function<std::uint64_t(std::string_view name)>;

/// Removes versions from `candidates`, which are newest first, until they fit in `max_bytes`. Each
/// file gets an equal share for its newest versions, and what one does not need goes to the others.
/// So a file that changes on every call loses its own old versions first.
void fit_history_entries(std::span<RetentionCandidate> candidates, std::uint64_t max_bytes,
                         const ChunkCost& get_chunk_cost);

} // namespace gatehouse::snapshot
