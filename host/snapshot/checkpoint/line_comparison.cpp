#include "snapshot/checkpoint/line_comparison.hpp"

#include "support/state/store.hpp"

#include <algorithm>
#include <charconv>

namespace gatehouse::snapshot {
namespace {

/// Keeps line feeds.
std::string normalize_text(std::string_view text) {
    std::string normalized;
    normalized.reserve(text.size());
    for (const char letter : text) {
        switch (letter) {
        case ' ':
        case '\t':
        case '\r':
        case '\f':
        case '\v':
        case '"':
        case '\'':
        case ',':
        case ';':
        case '(':
        case ')': break;
        default: normalized += letter;
        }
    }
    return normalized;
}

std::string join_normalized_lines(std::string_view text) {
    std::string joined = normalize_text(text);
    std::erase(joined, '\n');
    return joined;
}

bool is_conflict_marker(std::string_view line) {
    return kit::is_one_of(line.substr(0, 7), {"<<<<<<<", "|||||||", "=======", ">>>>>>>"});
}

/// Estimates how many of `lines` a formatter has only wrapped or joined differently in `after`.
std::size_t count_rewrapped_lines(const std::vector<std::string_view>& lines,
                                  std::string_view after) {
    // A shorter line occurs by chance. The sample keeps the time linear.
    constexpr std::size_t k_min_line_length = 6;
    constexpr std::size_t k_sample_count = 64;
    const std::string joined = join_normalized_lines(after);
    const std::size_t step = (lines.size() / k_sample_count) + 1;
    std::size_t count = 0;
    for (std::size_t index = 0; index < lines.size(); index += step) {
        count +=
            lines[index].size() >= k_min_line_length && joined.contains(lines[index]) ? step : 0;
    }
    return std::min(count, lines.size());
}

bool is_word_byte(char letter) {
    return kit::is_letter(letter) || kit::is_digit(letter) ||
           static_cast<unsigned char>(letter) >= 0x80;
}

/// Returns the length of the content hash at the start of `text`, as in ".3f9a01bc.js", or zero.
std::size_t measure_asset_hash(std::string_view text) {
    constexpr std::size_t k_min_hash_length = 8;
    constexpr std::size_t k_max_hash_length = 32;
    if (!text.starts_with('.') && !text.starts_with('-')) {
        return 0;
    }
    const std::size_t end = text.substr(0, k_max_hash_length + 2).find('.', 1);
    if (end == std::string_view::npos || end <= k_min_hash_length) {
        return 0;
    }
    const std::string_view hash = text.substr(1, end - 1);
    const std::string_view suffix = text.substr(end + 1);
    const std::string_view extension(suffix.begin(),
                                     std::ranges::find_if_not(suffix, is_word_byte));
    const bool is_hash = std::ranges::all_of(
        hash, [](char letter) { return is_word_byte(letter) || letter == '_'; });
    return is_hash && kit::is_one_of(extension, {"js", "mjs", "css"}) ? end : 0;
}

/// Reads a text's runs of letters and digits. It skips the content hashes in asset names, and
/// normalizes the spelling of numbers.
class WordReader {
public:
    explicit WordReader(std::string_view text) : m_text(text) {}

    /// Returns an empty string at the end of the text.
    std::string read_word() {
        std::string word;
        while (word.empty() && m_offset < m_text.size()) {
            if (is_word_byte(m_text[m_offset])) {
                word = read_normalized_word();
            } else {
                m_offset += std::max(measure_asset_hash(m_text.substr(m_offset)), 1UZ);
            }
        }
        return word;
    }

private:
    std::string read_normalized_word() {
        const bool is_fraction = m_text.substr(0, m_offset).ends_with('.');
        const std::string_view rest = m_text.substr(m_offset);
        std::string word(rest.begin(), std::ranges::find_if_not(rest, is_word_byte));
        m_offset += word.size();
        if (is_fraction && kit::is_number(word)) {
            word.erase(word.find_last_not_of('0') + 1);
        }
        return !word.empty() && kit::is_digit(word.front()) ? kit::to_lowercase(word) : word;
    }

    std::string_view m_text;
    std::size_t m_offset = 0;
};

/// Whether `after` has all words of `before` in order, and at most half as many others. With more,
/// they could match by chance.
bool has_all_words(std::string_view before, std::string_view after) {
    WordReader before_reader(before);
    WordReader after_reader(after);
    std::size_t matched_count = 0;
    std::size_t inserted_count = 0;
    std::string expected = before_reader.read_word();
    for (std::string word = after_reader.read_word(); !word.empty();
         word = after_reader.read_word()) {
        if (word == expected) {
            ++matched_count;
            expected = before_reader.read_word();
        } else {
            ++inserted_count;
        }
    }
    return expected.empty() && matched_count != 0 && 2 * inserted_count <= matched_count;
}

} // namespace

LineSet::LineSet(std::span<const std::string_view> texts) {
    for (const std::string_view text : texts) {
        const std::string normalized = normalize_text(text);
        for (std::string_view rest = normalized; !rest.empty();) {
            m_hashes.push_back(state::compute_checksum(kit::take_field(rest, '\n')));
        }
    }
    std::ranges::sort(m_hashes);
}

bool LineSet::has_line(std::string_view normalized_line) const {
    return std::ranges::binary_search(m_hashes, state::compute_checksum(normalized_line));
}

bool is_binary_content(std::string_view bytes) {
    constexpr std::size_t k_inspected_size = 8000; // As in git.
    return bytes.substr(0, k_inspected_size).contains('\0');
}

bool has_missing_line(std::string_view before, std::string_view after) {
    if (after.starts_with(before)) {
        return false;
    }
    const LineSet remaining({&after, 1});
    const std::string normalized = normalize_text(before);
    return !std::ranges::all_of(kit::split(normalized, '\n'),
                                [&](std::string_view line) { return remaining.has_line(line); });
}

bool is_version_lost(const VersionComparison& versions, const LineSet& moved_lines) {
    const auto& [before, baseline, after, copies] = versions;
    if (before.empty() || before == baseline || before == after ||
        std::ranges::contains(copies, before)) {
        return false;
    }
    const bool is_discarded = after.empty() || after == baseline;
    if (is_binary_content(before)) {
        return is_discarded || after.size() < before.size() / 2;
    }
    const std::string joined = join_normalized_lines(before);
    if (joined == join_normalized_lines(baseline) || joined == join_normalized_lines(after)) {
        return false;
    }
    // Words cannot show whether a change survives that only removed some, or changed punctuation.
    if (!is_discarded && has_all_words(before, after) && !has_all_words(before, baseline)) {
        return false;
    }
    std::vector<std::string_view> survivors = copies;
    survivors.push_back(after);
    const LineSet committed({&baseline, 1});
    const LineSet remaining(survivors);
    const std::string normalized = normalize_text(before);
    std::size_t unsaved_count = 0;
    std::vector<std::string_view> missing;
    for (const std::string_view line : kit::split(normalized, '\n')) {
        if (!committed.has_line(line) && !is_conflict_marker(line)) {
            ++unsaved_count;
            if (!remaining.has_line(line) && !moved_lines.has_line(line)) {
                missing.push_back(line);
            }
        }
    }
    // The unsaved change only removed, repeated or reordered lines.
    if (unsaved_count == 0) {
        return is_discarded;
    }
    const std::size_t rewrapped_count = is_discarded ? 0 : count_rewrapped_lines(missing, after);
    return 2 * (missing.size() - rewrapped_count) > unsaved_count;
}

kit::Result<std::vector<std::string>> read_git_blobs(const kit::Git& git,
                                                     std::span<const std::string> names) {
    std::string input;
    for (const std::string& name : names) {
        // Older gits cannot be given a name with a line feed. The empty name is missing.
        input.append(name.contains('\n') ? "" : name).push_back('\n');
    }
    return git.run_command({"cat-file", "--batch=%(objectsize)"}, input)
        .transform([&](const std::string& output) {
            std::vector<std::string> blobs;
            for (std::string_view rest = output; !rest.empty();) {
                const std::string_view header = kit::take_field(rest, '\n');
                std::string& blob = blobs.emplace_back();
                if (std::size_t size = 0; kit::is_number(header)) {
                    std::from_chars(header.begin(), header.end(), size);
                    blob = rest.substr(0, size);
                    rest.remove_prefix(std::min(size + 1, rest.size()));
                }
            }
            blobs.resize(names.size());
            return blobs;
        });
}

} // namespace gatehouse::snapshot
