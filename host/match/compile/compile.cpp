// Serializes a compiled pattern set. Every event validates and maps most of it, so its size is
// minimized. The constants below come from measurements of Hyperscan 5.4.
#include "match/compile/hyperscan_emitter.hpp"
#include "match/compile/translate.hpp"
#include "match/runtime/pattern_set.hpp"
#include "match/runtime/regex.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/text.hpp>

#include <hs/hs.h>

#include <algorithm>
#include <memory>
#include <ranges>
#include <unordered_map>

namespace gatehouse::match {
namespace {

/// Hyperscan's literal engines compare at most this many bytes.
constexpr std::size_t k_max_key_length = 8;
/// Each prefilter of a key is compared at every occurrence of the key.
constexpr std::size_t k_max_prefilters_per_key = 24;
/// Up to this many keys take 10 KB, and one more takes 40. So a few small databases are better.
constexpr std::size_t k_keys_per_small_database = 48;
constexpr std::size_t k_max_small_database_count = 3;
/// Hyperscan tries to merge regexes, at a cost that grows much faster than their number: 500 take
/// 20 seconds together and under one in pairs.
constexpr std::size_t k_regexes_per_database = 2;

/// A serialized pattern is larger than its source, and size adds latency to every event. A source
/// shorter than this compiles in a few microseconds.
constexpr std::size_t k_min_serialized_source_length = 128;

/// One Hyperscan expression and the prefilters that share it.
struct SearchKey {
    /// In lower case, unless it is a regex.
    std::string text;
    std::vector<StoredPrefilter> prefilters{};
};

/// Returns how many trailing bytes to remove from `prefilters[index]` so that it shares a key with
/// an adjacent prefilter, as "first we" does with "first i". Returns 0 if the common prefix is too
/// short.
std::uint8_t get_differing_suffix_length(std::span<const Prefilter> prefilters, std::size_t index) {
    constexpr std::size_t k_min_prefix_length = 4;
    constexpr std::size_t k_max_suffix_length = 2;
    const std::string& text = prefilters[index].text;
    std::size_t prefix_length = 0;
    for (const std::size_t other : {index - 1, index + 1}) {
        if (other < prefilters.size()) {
            const auto end = std::ranges::mismatch(text, prefilters[other].text).in1;
            prefix_length = std::max(prefix_length, static_cast<std::size_t>(end - text.begin()));
        }
    }
    const std::size_t suffix_length = text.size() - prefix_length;
    return static_cast<std::uint8_t>(
        prefix_length >= k_min_prefix_length && suffix_length <= k_max_suffix_length ? suffix_length
                                                                                     : 0);
}

/// Returns the part of the literal from which its key is selected.
std::string_view get_key_source(const StoredPrefilter& prefilter) {
    return prefilter.literal.substr(0, prefilter.literal.size() - prefilter.suffix_length);
}

/// Assigns literals to as few keys as possible. Add shorter literals first.
class SearchKeyBuilder {
public:
    void add_prefilter(StoredPrefilter prefilter) {
        const std::string literal = kit::to_lowercase(get_key_source(prefilter));
        const std::string_view text = find_shared_key(literal).value_or(select_new_key(literal));
        prefilter.suffix_length +=
            static_cast<std::uint8_t>(std::string_view(literal).end() - text.end());
        m_prefilters[std::string(text)].push_back(prefilter);
    }

    /// Returns the keys sorted by suffix, which makes a small database faster.
    std::vector<SearchKey> take_sorted_keys() && {
        std::vector<SearchKey> result;
        result.reserve(m_prefilters.size());
        for (auto& [text, prefilters] : m_prefilters) {
            result.emplace_back(text, std::move(prefilters));
        }
        std::ranges::sort(result, [](const SearchKey& left, const SearchKey& right) {
            return std::ranges::lexicographical_compare(left.text | std::views::reverse,
                                                        right.text | std::views::reverse);
        });
        return result;
    }

private:
    std::optional<std::string_view> find_shared_key(std::string_view literal) const {
        for (std::size_t size = std::min(literal.size(), k_max_key_length); size > 0; --size) {
            for (std::size_t start = 0; start + size <= literal.size(); ++start) {
                const std::string_view part = literal.substr(start, size);
                const auto found = m_prefilters.find(std::string(part));
                if (found != m_prefilters.end() &&
                    found->second.size() < k_max_prefilters_per_key) {
                    return part;
                }
            }
        }
        return std::nullopt;
    }

    /// Avoids a key that ends in a repeated byte, whose automata would be larger than all the
    /// others.
    static std::string_view select_new_key(std::string_view literal) {
        if (const std::size_t last = literal.find_last_not_of(literal.back());
            last != std::string_view::npos) {
            literal = literal.substr(0, last + 3);
        }
        return literal.substr(literal.size() - std::min(literal.size(), k_max_key_length));
    }

    std::unordered_map<std::string, std::vector<StoredPrefilter>> m_prefilters;
};

std::string format_literal_regex(std::string_view literal) {
    std::string regex = "(?i)";
    for (const char byte : literal) {
        regex += format_hex_escape(static_cast<unsigned char>(byte));
    }
    return regex;
}

using HyperscanDatabase = UniqueHandle<hs_database_t, hs_free_database>;

/// Returns null if Hyperscan rejects `regexes`.
HyperscanDatabase build_database(const std::vector<std::string>& regexes,
                                 const std::vector<unsigned>& ids) {
    const auto expressions =
        sdk::abi::each(regexes, [](const auto& regex) { return regex.c_str(); });
    const std::vector<unsigned> flags(regexes.size(), HS_FLAG_MULTILINE);
    // Disable optional CPU instructions, so that different processors can share one cache.
    const hs_platform_info_t generic_platform{};
    hs_database_t* database = nullptr;
    hs_compile_error_t* error = nullptr;
    hs_compile_multi(expressions.data(), flags.data(), ids.data(),
                     static_cast<unsigned>(ids.size()), HS_MODE_BLOCK, &generic_platform, &database,
                     &error);
    hs_free_compile_error(error);
    return HyperscanDatabase(database);
}

/// Returns the in-memory form of `database` at an aligned address. It contains no pointers, so it
/// is valid at any aligned address.
std::string make_memory_image(const hs_database_t& database) {
    char* bytes = nullptr;
    std::size_t length = 0;
    std::size_t size = 0;
    if (hs_serialize_database(&database, &bytes, &length) != HS_SUCCESS) {
        throw std::bad_alloc();
    }
    const UniqueHandle<char, std::free> serialized(bytes);
    hs_serialized_database_size(bytes, length, &size);
    std::string buffer(size + PatternSet::k_alignment, '\0');
    void* start = buffer.data();
    std::size_t capacity = buffer.size();
    std::align(PatternSet::k_alignment, size, start, capacity);
    hs_deserialize_database_at(bytes, length, static_cast<hs_database_t*>(start));
    return buffer.substr(buffer.size() - capacity, size);
}

std::string_view get_match_source(const TranslatedPattern& pattern) {
    return pattern.simplified_source.empty() ? pattern.exact_source : pattern.simplified_source;
}

/// Returns an empty string if the source should be stored instead.
std::string serialize_pattern(const TranslatedPattern& pattern) {
    if (get_match_source(pattern).size() < k_min_serialized_source_length) {
        return "";
    }
    return Regex::compile_pattern(get_match_source(pattern), Regex::InputMode::validated)
        .transform(&Regex::serialize_code)
        .value_or("");
}

/// Returns the common prefix of the non-empty elements of `serialized_patterns`.
std::string_view find_common_prefix(std::span<const std::string> serialized_patterns) {
    std::optional<std::string_view> prefix;
    for (const std::string_view bytes : serialized_patterns) {
        if (!bytes.empty()) {
            prefix = {bytes.begin(), std::ranges::mismatch(bytes, prefix.value_or(bytes)).in1};
        }
    }
    return prefix.value_or("");
}

class PatternSetWriter {
public:
    explicit PatternSetWriter(std::span<const TranslatedPattern> patterns) : m_patterns(patterns) {}

    std::string write_set() && {
        for (std::uint32_t pattern_index = 0; pattern_index < m_patterns.size(); ++pattern_index) {
            collect_prefilters(pattern_index);
        }
        add_literals();
        add_databases(m_regexes, k_regexes_per_database,
                      [](const std::string& text) { return text; });
        add_index();
        return std::move(m_bytes);
    }

private:
    void collect_prefilters(std::uint32_t pattern_index) {
        const TranslatedPattern& pattern = m_patterns[pattern_index];
        if (pattern.needs_line_feeds) {
            m_index.line_feed_patterns.push_back(pattern_index);
        }
        if (!pattern.prefilters) {
            m_index.unfiltered_patterns.push_back(pattern_index);
            return;
        }
        for (std::size_t i = 0; i < pattern.prefilters->size(); ++i) {
            const Prefilter& prefilter = (*pattern.prefilters)[i];
            if (prefilter.is_regex) {
                m_regexes.push_back({prefilter.text, {{.pattern = pattern_index}}});
            } else {
                m_literals.push_back(
                    {.pattern = pattern_index,
                     .literal = prefilter.text,
                     .suffix_length = get_differing_suffix_length(*pattern.prefilters, i),
                     .flags = prefilter.flags});
            }
        }
    }

    void add_literals() {
        std::ranges::stable_sort(m_literals, {}, [](const StoredPrefilter& prefilter) {
            return get_key_source(prefilter).size();
        });
        SearchKeyBuilder builder;
        for (const StoredPrefilter& prefilter : m_literals) {
            builder.add_prefilter(prefilter);
        }
        std::vector<SearchKey> keys = std::move(builder).take_sorted_keys();
        if (keys.size() <= k_max_small_database_count * k_keys_per_small_database) {
            add_databases(keys, k_keys_per_small_database, format_literal_regex);
            return;
        }
        // Adding a one-byte key, here one that never occurs in UTF-8, halves the table size.
        keys.push_back({"\xff"});
        add_databases(keys, keys.size(), format_literal_regex);
    }

    template <class KeyFormatter>
    void add_databases(std::span<const SearchKey> keys, std::size_t max_key_count,
                       KeyFormatter format_key) {
        while (!keys.empty()) {
            const auto group = keys.first(std::min(keys.size(), max_key_count));
            keys = keys.subspan(group.size());
            std::vector<std::string> regexes;
            std::vector<unsigned> ids;
            for (const SearchKey& key : group) {
                regexes.push_back(format_key(key.text));
                ids.push_back(store_prefilters(key.prefilters));
            }
            add_database(build_database(regexes, ids), group);
        }
    }

    /// Returns the index of the first stored prefilter, or an out-of-range index if `prefilters` is
    /// empty.
    unsigned store_prefilters(std::span<const StoredPrefilter> prefilters) {
        const auto first = static_cast<unsigned>(m_prefilters.size());
        for (const StoredPrefilter& prefilter : prefilters) {
            m_prefilters.emplace_back(prefilter).has_next = &prefilter != &prefilters.back();
        }
        return prefilters.empty() ? GH_NONE - 1 : first;
    }

    void add_database(const HyperscanDatabase& database, std::span<const SearchKey> keys) {
        if (database) {
            m_bytes.append(-m_bytes.size() % PatternSet::k_alignment, '\0');
            m_index.database_offsets.push_back(static_cast<std::uint32_t>(m_bytes.size()));
            m_bytes += make_memory_image(*database);
            return;
        }
        for (const SearchKey& key : keys) {
            m_index.unfiltered_patterns.append_range(
                key.prefilters | std::views::transform(&StoredPrefilter::pattern));
        }
    }

    void add_index() {
        const std::vector<std::string> serialized_patterns =
            sdk::abi::each(m_patterns, serialize_pattern);
        const std::string_view common_prefix = find_common_prefix(serialized_patterns);
        std::vector<StoredPattern> stored;
        for (const auto& [pattern, bytes] : std::views::zip(m_patterns, serialized_patterns)) {
            stored.push_back(
                {.locate_source = pattern.locatable ? pattern.exact_source : std::string_view(),
                 .match_program = bytes.empty()
                                      ? get_match_source(pattern)
                                      : std::string_view(bytes).substr(common_prefix.size()),
                 .is_serialized = !bytes.empty(),
                 .precheck_source = pattern.precheck_source,
                 .min_length = pattern.min_length});
        }
        const std::string prefilter_table =
            kit::PackedTable<StoredPrefilter>::pack_items(m_prefilters);
        std::string patterns;
        std::string locations;
        for (const StoredPattern& pattern : stored) {
            const std::string bytes = kit::pack(pattern);
            locations +=
                kit::pack(PatternLocation{.offset = static_cast<std::uint32_t>(patterns.size()),
                                          .size = static_cast<std::uint32_t>(bytes.size()),
                                          .checksum = state::compute_checksum(bytes)});
            patterns += bytes;
        }
        PatternSetIndex index = m_index;
        index.prefilters = prefilter_table;
        index.common_prefix = common_prefix;
        index.pattern_locations = locations;
        PatternSetHeader header{.index_offset = static_cast<std::uint32_t>(m_bytes.size())};
        m_bytes += kit::pack(index);
        header.patterns_offset = static_cast<std::uint32_t>(m_bytes.size());
        m_bytes.replace(0, sizeof header, kit::pack(header)).append(patterns);
    }

    std::span<const TranslatedPattern> m_patterns;
    std::string m_bytes = kit::pack(PatternSetHeader{});
    std::vector<StoredPrefilter> m_literals;
    std::vector<SearchKey> m_regexes;
    /// In their stored order.
    std::vector<StoredPrefilter> m_prefilters;
    PatternSetIndex m_index;
};

} // namespace

std::string compile_patterns(std::span<const TranslatedPattern> patterns) {
    return PatternSetWriter(patterns).write_set();
}

} // namespace gatehouse::match
