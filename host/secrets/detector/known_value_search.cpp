// Searches for all known values in one pass that samples every fourth offset. Each value is indexed
// by its first four and last four 4-grams, so either end is found when the other is cut off.
#include "secrets/detector/heuristics.hpp"
#include "secrets/detector/matchers.hpp"

#include <bitset>
#include <cstring>

namespace gatehouse::secrets {
namespace {

constexpr std::size_t k_gram_length = 4;
constexpr std::uint32_t k_gram_hash_bits = 16;

struct GramEntry {
    std::uint32_t gram = 0;
    std::size_t value_index = 0;
    /// Of the gram in the value.
    std::size_t offset = 0;
    /// The text before this offset has been compared with the value.
    std::size_t resume_offset = 0;
};

std::uint32_t load_gram(std::string_view text, std::size_t offset) {
    std::uint32_t gram = 0;
    std::memcpy(&gram, text.begin() + offset, sizeof gram);
    return gram;
}

std::uint32_t hash_gram(std::uint32_t gram) {
    return (gram * 0x9E3779B1U) >> (32 - k_gram_hash_bits);
}

/// Extends the gram at `offset` in both directions, and returns the end of the common bytes.
std::size_t match_known_value(Scan& scan, std::size_t offset, const KnownValue& known,
                              const GramEntry& entry) {
    const std::size_t value_offset = entry.offset;
    // Compared bytes are not compared again, so that a periodic value takes linear time.
    const std::size_t max_before =
        std::min({offset, value_offset, offset - entry.resume_offset + k_gram_length});
    const std::string_view text = scan.text;
    const std::string_view value = known.value;
    std::size_t before = 0;
    while (before < max_before && text[offset - before - 1] == value[value_offset - before - 1]) {
        ++before;
    }
    const std::string_view tail = value.substr(value_offset);
    const auto after = static_cast<std::size_t>(
        std::ranges::mismatch(tail, text.substr(offset)).in1 - tail.begin());
    const Range range{offset - before, offset + after};
    const std::string_view common = text.substr(range.begin, before + after);
    // A public prefix such as `sk_live_...` is not a fragment of the secret.
    const bool is_fragment = common.size() >= k_min_known_value_length &&
                             (before == value_offset || is_truncated_before(text, range.begin)) &&
                             (after == tail.size() || is_truncated_after(text, range.end)) &&
                             !common.ends_with('-') && !common.ends_with('_');
    if (common.size() == value.size() || (is_fragment && measure_randomness(common) >= 20)) {
        scan.secrets.push_back({range.begin, range.end, known.name, SecretKind::known_value});
    }
    return range.end;
}

} // namespace

void find_known_values(Scan& scan, std::span<const KnownValue> known_values) {
    if (known_values.empty()) {
        return;
    }
    std::vector<GramEntry> entries;
    std::bitset<1UZ << k_gram_hash_bits> filter;
    for (std::size_t index = 0; index < known_values.size(); ++index) {
        const std::string_view value = known_values[index].value;
        for (std::size_t shift = 0;
             shift < k_gram_length && value.size() >= k_min_known_value_length; ++shift) {
            for (const std::size_t offset : {shift, value.size() - k_gram_length - shift}) {
                entries.push_back({load_gram(value, offset), index, offset});
                filter[hash_gram(entries.back().gram)] = true;
            }
        }
    }
    std::ranges::sort(entries, {}, &GramEntry::gram);
    const std::string_view text = scan.text;
    for (std::size_t offset = 0; offset + k_gram_length <= text.size(); offset += k_gram_length) {
        const std::uint32_t gram = load_gram(text, offset);
        if (!filter[hash_gram(gram)]) {
            continue;
        }
        for (GramEntry& entry : std::ranges::equal_range(entries, gram, {}, &GramEntry::gram)) {
            if (offset >= entry.resume_offset) {
                entry.resume_offset =
                    match_known_value(scan, offset, known_values[entry.value_index], entry);
            }
        }
    }
}

} // namespace gatehouse::secrets
