// The layout of the compiled table, shared by its compiler and the detector.
//
// Each trigger literal is indexed by one of its trigrams. A bitmap of trigram hashes rejects almost
// every offset of a text, and a hash table lists the triggers to try at the others.
#pragma once

#include "secrets/detector/characters.hpp"

#include <cstring>

namespace gatehouse::secrets {

enum class Checksum : std::uint8_t { none, crc32_base62 };

/// A literal, or if `literal` is empty, a run of bytes from `alphabet`. A run whose
/// `max_length` is 0 marks where the secret starts.
struct Segment {
    std::string_view literal;
    ByteSet alphabet;
    std::uint32_t min_length = 0;
    std::uint32_t max_length = 0;
};

struct PackedPattern {
    std::string_view name;
    /// A kit::PackedTable<Segment>.
    std::string_view segments;
    /// The segment at which matching starts.
    std::uint32_t anchor_index = 0;
    Checksum checksum = Checksum::none;
    /// Substrings of documented example tokens, separated by spaces.
    std::string_view examples;
};

enum class TriggerKind : std::uint8_t {
    token,
    keyword,
    secret_name,
    authorization,
    url,
    cookie,
    dsn,
    sql,
    call,
    command,
    private_key,
    putty_key,
    truncation,
};

struct Trigger {
    /// In lower case if `is_caseless`.
    std::string_view literal;
    TriggerKind kind = TriggerKind::token;
    bool is_caseless = false;
    std::uint32_t pattern_index = 0;
};

struct TrigramEntry {
    std::uint32_t trigram = 0;
    std::uint32_t trigger_index = 0;
    /// Of the trigram in the trigger's literal.
    std::uint32_t offset = 0;
    /// The literal's `fold_prefix`, which rejects most other words without decoding the trigger.
    std::uint32_t folded_prefix = 0;
};

struct DetectorTable {
    std::string_view bitmap;
    /// For each bucket and one more, the std::uint32_t index of its first entry.
    std::string_view buckets;
    /// An array of TrigramEntry.
    std::string_view entries;
    /// A kit::PackedTable<Trigger>.
    std::string_view triggers;
    /// A kit::PackedTable<PackedPattern>.
    std::string_view patterns;
};

inline constexpr std::uint32_t k_hash_bits = 17;
inline constexpr std::size_t k_bitmap_size = (1UZ << k_hash_bits) / 8;
inline constexpr std::uint32_t k_bucket_count = 4096;
inline constexpr std::uint32_t k_unbounded_length = UINT32_MAX;

constexpr std::uint32_t make_trigram(char first, char second, char third) {
    const auto widen = [](char c) { return std::uint32_t{static_cast<unsigned char>(c)}; };
    return widen(first) | (widen(second) << 8) | (widen(third) << 16);
}

/// Returns the first four bytes of `text` without their case, or 0 if it is shorter.
inline std::uint32_t fold_prefix(std::string_view text) {
    std::uint32_t prefix = 0;
    if (text.size() < sizeof prefix) {
        return 0;
    }
    std::memcpy(&prefix, text.data(), sizeof prefix);
    return prefix | 0x2020'2020U;
}

/// Ignores the top byte of `trigram`, so that a four-byte load needs no mask.
constexpr std::uint32_t hash_trigram(std::uint32_t trigram) {
    return (trigram * 0x9E377900U) >> (32 - k_hash_bits);
}

} // namespace gatehouse::secrets
