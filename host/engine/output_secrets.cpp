#include "engine/output_secrets.hpp"

#include "platform/fault_handler.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/system.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>

#include <algorithm>
#include <functional>

namespace gatehouse::engine {
namespace {

using SecretFinder = std::function<std::vector<sdk::Secret>(std::string_view text)>;

/// The detector's faults count as those of this plugin.
constexpr std::string_view k_detector_plugin_name = "secrets";
/// How many bytes are searched on each side of a cut. A 4096-bit private key has about 3,300.
constexpr std::size_t k_cut_context_size = 4096;

bool is_token_byte(char byte) {
    return static_cast<unsigned char>(byte) > ' ';
}

/// The ends of an output's free texts, concatenated without the newlines that `OutputText` adds.
class JoinedTexts {
public:
    explicit JoinedTexts(const OutputText& output) {
        const OutputString* previous = nullptr;
        for (const OutputString& string : output.strings) {
            if (string.role != OutputString::Role::text) {
                continue;
            }
            m_has_cut_word =
                m_has_cut_word || (previous != nullptr && is_token_byte(previous->value.back()) &&
                                   is_token_byte(string.value.front()));
            previous = &string;
        }
        for (const OutputString& string : output.strings) {
            if (m_has_cut_word && string.role == OutputString::Role::text) {
                add_string(string);
            }
        }
    }

    /// Empty if no word continues in the next text.
    std::string_view get_text() const { return m_text; }

    /// Returns the part of the output that has the byte at `offset` of `get_text()`.
    const auto& find_segment(std::size_t offset) const {
        return *std::prev(std::ranges::upper_bound(m_segments, offset, {}, &Segment::offset));
    }

private:
    struct Segment {
        std::size_t offset = 0;
        std::size_t output_offset = 0;

        std::size_t map_offset(std::size_t joined_offset) const {
            return output_offset + joined_offset - offset;
        }
    };

    void add_string(const OutputString& string) {
        m_segments.push_back({m_text.size(), string.offset});
        if (string.value.size() <= 2 * k_cut_context_size) {
            m_text += string.value;
            return;
        }
        m_text.append(string.value.substr(0, k_cut_context_size)) += "\n\n";
        m_segments.push_back({m_text.size(), string.get_end_offset() - k_cut_context_size});
        m_text += string.value.substr(string.value.size() - k_cut_context_size);
    }

    bool m_has_cut_word = false;
    std::string m_text;
    std::vector<Segment> m_segments;
};

bool is_plain_word(std::string_view text) {
    return kit::is_letter(text.front()) && std::ranges::all_of(text.substr(1), [](char c) {
               return (c >= 'a' && c <= 'z') || c == ':';
           });
}

/// Returns the secrets that continue in the next string. `whole_secrets` are those in
/// `output.text`.
std::vector<sdk::Secret> find_split_secrets(const OutputText& output,
                                            std::span<const sdk::Secret> whole_secrets,
                                            const SecretFinder& find_secrets) {
    const JoinedTexts joined(output);
    std::vector<sdk::Secret> split_secrets;
    if (joined.get_text().empty()) {
        return split_secrets;
    }
    for (sdk::Secret secret : find_secrets(joined.get_text())) {
        const auto& first = joined.find_segment(secret.begin);
        const auto& last = joined.find_segment(secret.end - 1);
        const std::string_view tail =
            joined.get_text().substr(last.offset, secret.end - last.offset);
        secret.begin = first.map_offset(secret.begin);
        secret.end = last.map_offset(secret.end);
        // A complete token at the end of one string does not include the next one's first word.
        const bool is_complete =
            is_plain_word(tail) &&
            std::ranges::binary_search(whole_secrets, secret.begin, {}, &sdk::Secret::begin);
        // Nor does one at the start of a string include the previous one's last word.
        const auto next =
            std::ranges::lower_bound(whole_secrets, last.output_offset, {}, &sdk::Secret::begin);
        const bool has_own_prefix = next != whole_secrets.end() &&
                                    next->begin == last.output_offset && next->end == secret.end &&
                                    next->kind == sdk::SecretKind::token;
        if (&first != &last && !is_complete && !has_own_prefix) {
            split_secrets.push_back(secret);
        }
    }
    return split_secrets;
}

/// Returns up to `size` bytes from the start of the regular file `path`, or none on an error.
std::string read_file_start(std::string_view path, std::size_t size) {
    const auto status = kit::get_file_status(path);
    if (!status || !S_ISREG(status->st_mode)) {
        return "";
    }
    const kit::FileDescriptor file = kit::open_file(path, O_RDONLY | O_NONBLOCK);
    std::string bytes(size, '\0');
    bytes.resize(static_cast<std::size_t>(
        std::max<ssize_t>(kit::read_some_bytes(file.get(), bytes.data(), size), 0)));
    return bytes;
}

/// Returns the start of a secret at the end of the preview that `text` has of the file `path`.
std::optional<sdk::Secret> find_cut_secret(std::string_view text, std::string_view path,
                                           const SecretFinder& find_secrets) {
    constexpr std::size_t k_anchor_size = 64;
    const std::string file_start = read_file_start(path, text.size() + k_cut_context_size);
    const std::string_view content = kit::trim(file_start);
    const std::size_t preview_offset = text.find(content.substr(0, k_anchor_size));
    if (content.empty() || preview_offset == std::string_view::npos) {
        return std::nullopt;
    }
    const auto cut = static_cast<std::size_t>(
        std::ranges::mismatch(content, text.substr(preview_offset)).in1 - content.begin());
    const std::size_t start = cut - std::min(cut, k_cut_context_size);
    for (sdk::Secret secret :
         find_secrets(content.substr(start, cut - start + k_cut_context_size))) {
        if (start + secret.begin < cut && cut < start + secret.end) {
            secret.begin += preview_offset + start;
            secret.end = preview_offset + cut;
            return secret;
        }
    }
    return std::nullopt;
}

std::vector<sdk::Secret> merge_overlapping_secrets(std::vector<sdk::Secret> secrets) {
    std::ranges::stable_sort(secrets, {}, &sdk::Secret::begin);
    std::vector<sdk::Secret> merged;
    for (const sdk::Secret& secret : secrets) {
        if (!merged.empty() && secret.begin < merged.back().end) {
            merged.back().end = std::max(merged.back().end, secret.end);
        } else {
            merged.push_back(secret);
        }
    }
    return merged;
}

} // namespace

kit::Result<std::vector<sdk::Secret>> search_event_output(const AnalyzedEvent& analyzed_event,
                                                          SecretSearch& search) {
    const OutputText& output = analyzed_event.output;
    if (output.text.empty()) {
        return {};
    }
    if (auto fault = platform::find_previous_fault(k_detector_plugin_name)) {
        return std::unexpected(std::move(*fault));
    }
    const platform::PluginFaultScope fault_scope(k_detector_plugin_name);
    const SecretFinder find_secrets = [&](std::string_view text) {
        return search.find_secrets(text, sdk::KnownValues::machine, analyzed_event);
    };
    const std::string_view full_output_path = analyzed_event.event->output.full_output_path;
    std::vector<sdk::Secret> secrets = find_secrets(output.text);
    std::vector<sdk::Secret> parts = find_split_secrets(output, secrets, find_secrets);
    if (!full_output_path.empty()) {
        if (const auto secret = find_cut_secret(output.text, full_output_path, find_secrets)) {
            parts.push_back(*secret);
        }
    }
    if (parts.empty()) {
        return secrets;
    }
    parts.append_range(secrets);
    return merge_overlapping_secrets(std::move(parts));
}

} // namespace gatehouse::engine
