#include "secrets/formats/formats.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/text.hpp>

#include <deque>
#include <numeric>

namespace gatehouse::secrets {
namespace {

constexpr auto k_builtin_triggers = std::to_array<Trigger>({
    {"pass", TriggerKind::secret_name, true},
    {"pwd", TriggerKind::secret_name, true},
    {"bindpw", TriggerKind::secret_name},
    {"rootpw", TriggerKind::secret_name},
    {"_pw", TriggerKind::secret_name, true},
    {"secret", TriggerKind::secret_name, true},
    {"token", TriggerKind::secret_name, true},
    {"key", TriggerKind::secret_name, true},
    {"auth", TriggerKind::secret_name, true},
    {"credential", TriggerKind::secret_name, true},
    {"creds", TriggerKind::secret_name, true},
    {"cookie", TriggerKind::secret_name, true},
    {"session", TriggerKind::secret_name, true},
    {"psk", TriggerKind::secret_name, true},
    {"bearer", TriggerKind::secret_name, true},
    {"salt", TriggerKind::secret_name, true},
    {"pepper", TriggerKind::secret_name, true},
    {"_PAT", TriggerKind::secret_name},
    {"_pat ", TriggerKind::secret_name},
    {"appid=", TriggerKind::secret_name},
    {"sig=", TriggerKind::secret_name},
    {"Signature=", TriggerKind::secret_name},
    {"bearer ", TriggerKind::authorization, true},
    {"Bearer%20", TriggerKind::authorization},
    {"Basic ", TriggerKind::authorization},
    {"cookie", TriggerKind::cookie, true},
    {"://", TriggerKind::url},
    {"@tcp(", TriggerKind::dsn},
    {"oracle:thin:", TriggerKind::dsn},
    {"identified ", TriggerKind::sql, true},
    {"set password for ", TriggerKind::sql, true},
    {"auth", TriggerKind::call, true},
    {"credential", TriggerKind::call, true},
    {"login", TriggerKind::call, true},
    {"connect", TriggerKind::call, true},
    {"jwt.", TriggerKind::call, true},
    {"hmac", TriggerKind::call, true},
    {"client", TriggerKind::call, true},
    {"curl ", TriggerKind::command},
    {"login ", TriggerKind::command},
    {"mysql", TriggerKind::command},
    {"mariadb", TriggerKind::command},
    {"mongo", TriggerKind::command},
    {"redis-cli", TriggerKind::command},
    {"sqlcmd", TriggerKind::command},
    {"sqlplus", TriggerKind::command},
    {"sshpass ", TriggerKind::command},
    {"htpasswd ", TriggerKind::command},
    {"ldapsearch", TriggerKind::command},
    {"mosquitto_", TriggerKind::command},
    {"nuget ", TriggerKind::command},
    {"twine ", TriggerKind::command},
    {"secret set ", TriggerKind::command},
    {"PRIVATE KEY", TriggerKind::private_key},
    {"Private-Lines: ", TriggerKind::putty_key},
    {"truncated", TriggerKind::truncation, true},
    {"omitted", TriggerKind::truncation, true},
});

/// Returns the offset of the trigram of `literal` that is probably the rarest in ordinary text.
std::uint32_t find_rarest_trigram(std::string_view literal) {
    constexpr std::string_view k_by_frequency = " etsinraoc_ldpufm-/.hgbyvwkxqjz";
    // These are far more common in source code than their letters suggest.
    constexpr std::string_view k_common_trigrams =
        "ion con red war ard qui ary unc mpl her ack ifi man uff wor fig hod ing ent typ ype ypt "
        "def efi fin val ali lin ink buf ply ock cke ket ork ext ign gli pub ubl ive";
    const auto get_rarity = [&](std::uint32_t offset) {
        std::size_t rarity = k_common_trigrams.contains(literal.substr(offset, 3)) ? 0 : 100;
        for (const char c : literal.substr(offset, 3)) {
            rarity += std::min(k_by_frequency.find(c), k_by_frequency.size());
        }
        return rarity;
    };
    std::uint32_t rarest = 0;
    for (std::uint32_t offset = 1; offset + 3 <= literal.size(); ++offset) {
        rarest = get_rarity(offset) > get_rarity(rarest) ? offset : rarest;
    }
    return rarest;
}

class TableBuilder {
public:
    /// A literal of two bytes is indexed together with each byte of `next_alphabet`.
    void add_trigger(const Trigger& trigger, ByteSet next_alphabet = {}) {
        const std::uint32_t offset = find_rarest_trigram(trigger.literal);
        const auto list_bytes = [&](std::size_t index) {
            std::string bytes(trigger.literal.substr(offset + index, 1));
            const bool is_past_end = bytes.empty();
            for (char c = ' '; c <= '~'; ++c) {
                const bool is_other_case = trigger.is_caseless && k_uppercase.contains(c) &&
                                           bytes.starts_with(to_lowercase(c));
                if (is_past_end ? next_alphabet.contains(c) : is_other_case) {
                    bytes += c;
                }
            }
            return bytes;
        };
        const auto index = static_cast<std::uint32_t>(m_triggers.size());
        for (const char first : list_bytes(0)) {
            for (const char second : list_bytes(1)) {
                for (const char third : list_bytes(2)) {
                    m_entries.push_back({make_trigram(first, second, third), index, offset,
                                         fold_prefix(trigger.literal)});
                }
            }
        }
        m_triggers.push_back(trigger);
    }

    void add_pattern(const Format& format, const Pattern& pattern) {
        std::vector<Segment> segments;
        segments.reserve(pattern.size());
        for (const auto& [literal, alphabet, min_length, max_length] : pattern) {
            segments.push_back({literal, alphabet, min_length, max_length});
        }
        const auto index = static_cast<std::uint32_t>(m_patterns.size());
        const std::size_t anchor = format.keywords.empty() ? find_anchor_index(pattern) : 0;
        m_patterns.push_back(
            {format.name, m_strings.emplace_back(kit::PackedTable<Segment>::pack_items(segments)),
             static_cast<std::uint32_t>(anchor), format.checksum,
             m_strings.emplace_back(kit::join(format.examples, " "))});
        for (const std::string& keyword : format.keywords) {
            add_trigger({keyword, TriggerKind::keyword, true, index});
        }
        if (format.keywords.empty()) {
            add_trigger({pattern[anchor].literal, TriggerKind::token, false, index},
                        anchor == 0 ? pattern[1].alphabet : ByteSet{});
        }
    }

    std::string pack_table() {
        const auto get_bucket = [](const TrigramEntry& entry) {
            return hash_trigram(entry.trigram) % k_bucket_count;
        };
        std::ranges::stable_sort(m_entries, {}, get_bucket);
        std::vector<std::uint64_t> bitmap(k_bitmap_size / sizeof(std::uint64_t));
        std::vector<std::uint32_t> buckets(k_bucket_count + 1);
        for (const TrigramEntry& entry : m_entries) {
            const std::uint32_t hash = hash_trigram(entry.trigram);
            bitmap[hash / 64] |= 1ULL << (hash % 64);
            ++buckets[get_bucket(entry) + 1];
        }
        std::partial_sum(buckets.begin(), buckets.end(), buckets.begin());
        const auto view_bytes = [](const auto& items) {
            return std::string_view(reinterpret_cast<const char*>(items.data()),
                                    std::span(items).size_bytes());
        };
        return kit::pack(DetectorTable{view_bytes(bitmap), view_bytes(buckets),
                                       view_bytes(m_entries),
                                       kit::PackedTable<Trigger>::pack_items(m_triggers),
                                       kit::PackedTable<PackedPattern>::pack_items(m_patterns)});
    }

private:
    std::vector<TrigramEntry> m_entries;
    std::vector<Trigger> m_triggers;
    std::vector<PackedPattern> m_patterns;
    /// Owns the bytes that m_patterns views.
    std::deque<std::string> m_strings;
};

} // namespace

std::string compile_table(std::span<const Format> formats) {
    TableBuilder builder;
    for (const Trigger& trigger : k_builtin_triggers) {
        builder.add_trigger(trigger);
    }
    for (const Format& format : formats) {
        for (const Pattern& pattern : format.patterns) {
            builder.add_pattern(format, pattern);
        }
    }
    return builder.pack_table();
}

} // namespace gatehouse::secrets
