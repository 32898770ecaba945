#include "secrets/detector/matchers.hpp"

#include <gatehouse/kit/pack.hpp>

#include <bit>

namespace gatehouse::secrets {
namespace {

static_assert(std::endian::native == std::endian::little, "trigrams are loaded as integers");

template <class T> T load_element(const char* array, std::size_t index) {
    T element;
    std::memcpy(&element, array + (index * sizeof(T)), sizeof(T));
    return element;
}

class TriggerScanner {
public:
    TriggerScanner(const DetectorTable& table, Scan& scan)
        : m_table(&table), m_scan(&scan), m_triggers(table.triggers), m_patterns(table.patterns) {}

    void scan_text() {
        const std::string_view text = m_scan->text;
        std::size_t offset = 0;
        for (; offset + k_block_size + 3 <= text.size(); offset += k_block_size) {
            for (std::uint64_t mask = find_candidates(text.data() + offset); mask != 0;
                 mask &= mask - 1) {
                const std::size_t candidate =
                    offset + static_cast<std::size_t>(std::countr_zero(mask));
                verify_trigram(candidate, load_element<std::uint32_t>(text.data() + candidate, 0) &
                                              0xFF'FFFFU);
            }
        }
        for (; offset + 3 <= text.size(); ++offset) {
            verify_trigram(offset, make_trigram(text[offset], text[offset + 1], text[offset + 2]));
        }
    }

private:
    static constexpr std::size_t k_block_size = 64;

    /// The hot loop, without branches. Returns a bit for each offset of `block` whose trigram may
    /// be a trigger's. It reads three bytes past the block.
    std::uint64_t find_candidates(const char* block) const {
        const char* const bitmap = m_table->bitmap.begin();
        std::uint64_t mask = 0;
#pragma GCC unroll 16
        for (std::size_t index = k_block_size; index-- > 0;) {
            const std::uint32_t hash = hash_trigram(load_element<std::uint32_t>(block + index, 0));
            mask += mask + ((load_element<std::uint32_t>(bitmap, hash / 32) >> (hash % 32)) & 1);
        }
        return mask;
    }

    void verify_trigram(std::size_t offset, std::uint32_t trigram) {
        const std::uint32_t bucket = hash_trigram(trigram) % k_bucket_count;
        const auto end =
            std::min<std::size_t>(load_element<std::uint32_t>(m_table->buckets.begin(), bucket + 1),
                                  m_table->entries.size() / sizeof(TrigramEntry));
        for (auto index = load_element<std::uint32_t>(m_table->buckets.begin(), bucket);
             index < end; ++index) {
            const auto entry = load_element<TrigramEntry>(m_table->entries.begin(), index);
            if (entry.trigram == trigram && entry.offset <= offset &&
                (entry.folded_prefix == 0 ||
                 entry.folded_prefix == fold_prefix(m_scan->text.substr(offset - entry.offset)))) {
                verify_trigger(offset - entry.offset, entry.trigger_index);
            }
        }
    }

    [[gnu::flatten]] Trigger get_trigger(std::size_t index) const { return m_triggers[index]; }

    void verify_trigger(std::size_t begin, std::size_t index) {
        m_resume_offsets.resize(m_triggers.size());
        if (begin < m_resume_offsets.at(index)) {
            return;
        }
        const Trigger trigger = get_trigger(index);
        const std::string_view rest = m_scan->text.substr(begin);
        if (trigger.is_caseless ? has_caseless_prefix(rest, trigger.literal)
                                : rest.starts_with(trigger.literal)) {
            m_resume_offsets[index] = run_matcher(trigger, {begin, begin + trigger.literal.size()});
        }
    }

    std::size_t run_matcher(const Trigger& trigger, Range range) {
        using enum TriggerKind;
        switch (trigger.kind) {
        case token: return match_token(*m_scan, range, m_patterns[trigger.pattern_index]);
        case keyword: return match_keyword_token(*m_scan, range, m_patterns[trigger.pattern_index]);
        case secret_name: return match_assignment(*m_scan, range);
        case authorization: return match_authorization(*m_scan, range);
        case url: return match_url_password(*m_scan, range);
        case cookie: return match_cookies(*m_scan, range);
        case dsn: return match_dsn_password(*m_scan, range);
        case sql: return match_sql_password(*m_scan, range);
        case call: return match_call_arguments(*m_scan, range);
        case command: return match_command_arguments(*m_scan, range);
        case private_key: return match_private_key(*m_scan, range);
        case putty_key: return match_putty_key(*m_scan, range);
        case truncation: return match_truncated_fragments(*m_scan, range);
        }
        throw std::out_of_range("secret table has an unknown trigger kind");
    }

    const DetectorTable* m_table;
    Scan* m_scan;
    kit::PackedTable<Trigger> m_triggers;
    kit::PackedTable<PackedPattern> m_patterns;
    /// Indexed by trigger. Empty until a trigram matches.
    std::vector<std::size_t> m_resume_offsets;
};

std::vector<Secret> merge_overlaps(std::vector<Secret> secrets) {
    std::ranges::stable_sort(secrets, {}, &Secret::begin);
    std::vector<Secret> merged;
    for (const Secret& secret : secrets) {
        if (merged.empty() || secret.begin >= merged.back().end) {
            merged.push_back(secret);
            continue;
        }
        Secret& last = merged.back();
        last.end = std::max(last.end, secret.end);
        if (secret.kind < last.kind) {
            last.kind = secret.kind;
            last.name = secret.name;
        }
    }
    return merged;
}

} // namespace

Detector::Detector(std::string_view table) : m_table(kit::unpack<DetectorTable>(table)) {
    if (m_table.bitmap.size() != k_bitmap_size ||
        m_table.buckets.size() != (k_bucket_count + 1) * sizeof(std::uint32_t)) {
        throw std::out_of_range("secret table has an index of the wrong size");
    }
}

std::vector<Secret> Detector::find_secrets(std::string_view text,
                                           std::span<const KnownValue> known_values,
                                           ValuePolicy policy) const {
    Scan scan{.text = text, .policy = policy};
    TriggerScanner(m_table, scan).scan_text();
    find_known_values(scan, known_values);
    return merge_overlaps(std::move(scan.secrets));
}

} // namespace gatehouse::secrets
