#include "snapshot/store/retention.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <map>

namespace gatehouse::snapshot {
namespace {

/// One version of a file or tree, or a record with its git packs.
struct RetentionItem {
    RetentionCandidate* candidate;
    /// The version to clear if it does not fit. Null for a record.
    const ChunkList* version;
    ChunkList chunks;
    /// The size of this item and of all newer items in its series.
    std::uint64_t cumulative_bytes = 0;
};

class RetentionPlanner {
public:
    explicit RetentionPlanner(const ChunkCost& get_chunk_cost) : m_get_chunk_cost(get_chunk_cost) {}

    void add_candidate(RetentionCandidate& candidate) {
        const Snapshot& entry = candidate.entry;
        ChunkList packs;
        for (const SavedRepository& repository : entry.repositories) {
            packs += repository.pack;
        }
        // These two series' names cannot be those of files, which are absolute.
        add_item("records of " + entry.project, {&candidate, nullptr, std::move(packs)});
        add_item("trees of " + entry.project, {&candidate, &entry.tree, entry.tree});
        for (const auto* versions : {&entry.paths, &entry.retained}) {
            for (const SavedPath& saved : *versions) {
                if (saved.kind == SavedPath::Kind::file) {
                    add_item(saved.path, {&candidate, &saved.content, saved.content});
                }
            }
        }
    }

    /// Marks the records that do not fit in `max_bytes`, and returns the versions that do not.
    std::set<const ChunkList*> select_excess(std::uint64_t max_bytes) {
        std::ranges::stable_sort(m_items, {}, &RetentionItem::cumulative_bytes);
        std::set<const ChunkList*> excess;
        ChunkNames retained_chunks;
        for (const RetentionItem& item : m_items) {
            ChunkNames names = find_new_chunks(item, retained_chunks);
            const std::uint64_t size = measure_item(item, names);
            if (size <= max_bytes && !item.candidate->is_dropped) {
                max_bytes -= size;
                retained_chunks.merge(names);
            } else if (item.version == nullptr) {
                item.candidate->is_dropped = true;
            } else {
                excess.insert(item.version);
            }
        }
        return excess;
    }

private:
    struct Series {
        ChunkNames chunks;
        std::uint64_t byte_count = 0;
    };

    static ChunkNames find_new_chunks(const RetentionItem& item, const ChunkNames& known) {
        ChunkNames names;
        insert_chunk_names(names, item.chunks);
        std::erase_if(names, [&](const std::string& name) { return known.contains(name); });
        return names;
    }

    std::uint64_t measure_item(const RetentionItem& item, const ChunkNames& names) {
        std::uint64_t size = item.version == nullptr ? item.candidate->record_bytes : 0;
        for (const std::string& name : names) {
            const auto [cost, is_new] = m_chunk_costs.try_emplace(name);
            if (is_new) {
                cost->second = m_get_chunk_cost(name);
            }
            size += cost->second;
        }
        return size;
    }

    void add_item(const std::string& series_name, RetentionItem item) {
        Series& series = m_series[series_name];
        ChunkNames names = find_new_chunks(item, series.chunks);
        series.byte_count += measure_item(item, names);
        series.chunks.merge(names);
        // A version is useless without its record, so it never precedes it.
        m_record_bytes = item.version == nullptr ? series.byte_count : m_record_bytes;
        item.cumulative_bytes = std::max(series.byte_count, m_record_bytes);
        m_items.push_back(std::move(item));
    }

    const ChunkCost& m_get_chunk_cost;
    std::map<std::string, std::uint64_t> m_chunk_costs;
    std::map<std::string, Series> m_series;
    std::vector<RetentionItem> m_items;
    /// The `cumulative_bytes` of the record whose versions are being added.
    std::uint64_t m_record_bytes = 0;
};

void remove_excess_versions(RetentionCandidate& candidate,
                            const std::set<const ChunkList*>& excess) {
    Snapshot& entry = candidate.entry;
    if (excess.contains(&entry.tree)) {
        entry.tree.clear();
        candidate.is_modified = true;
    }
    for (std::vector<SavedPath>* versions : {&entry.paths, &entry.retained}) {
        std::vector<SavedPath> remaining;
        for (SavedPath& saved : *versions) {
            if (!excess.contains(&saved.content)) {
                remaining.push_back(std::move(saved));
                continue;
            }
            candidate.is_modified = true;
            if (versions == &entry.paths) {
                entry.unsaved.push_back(
                    kit::concat(kit::relative_to(saved.path, entry.project), " (pruned)"));
            }
        }
        *versions = std::move(remaining);
    }
}

} // namespace

void fit_history_entries(std::span<RetentionCandidate> candidates, std::uint64_t max_bytes,
                         const ChunkCost& get_chunk_cost) {
    RetentionPlanner planner(get_chunk_cost);
    for (RetentionCandidate& candidate : candidates) {
        planner.add_candidate(candidate);
    }
    const std::set<const ChunkList*> excess = planner.select_excess(max_bytes);
    for (RetentionCandidate& candidate : candidates) {
        remove_excess_versions(candidate, excess);
    }
}

} // namespace gatehouse::snapshot
