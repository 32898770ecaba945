#include "event/output_replacement.hpp"

#include "support/json/writer.hpp"

#include <gatehouse/kit/text.hpp>
#include <gatehouse/sdk/secrets.hpp>

#include <algorithm>
#include <functional>

namespace gatehouse {
namespace {

/// Reads the JSON source of a parsed string, piece by piece. Encoding the parsed string again would
/// alter its lone surrogates and invalid UTF-8.
class StringSourceReader {
public:
    StringSourceReader(std::string_view parsed, const PayloadSource& source) : m_parsed(parsed) {
        if (std::less_equal<>()(source.parsed_copy.data(), parsed.data()) &&
            std::less<>()(parsed.data(), std::to_address(source.parsed_copy.end()))) {
            m_source = source.original.substr(
                static_cast<std::size_t>(parsed.data() - source.parsed_copy.data()));
        }
    }

    /// Returns the source from the previous offset to `end_offset` of the parsed string.
    std::string read_until(std::size_t end_offset) {
        if (end_offset <= m_offset) {
            return "";
        }
        if (m_source.empty()) {
            const std::size_t start = std::exchange(m_offset, end_offset);
            return json::escape_string(m_parsed.substr(start, end_offset - start));
        }
        const std::string_view source = m_source;
        while (m_offset < end_offset) {
            const std::string_view run = m_source.substr(0, end_offset - m_offset);
            const std::size_t literal_size = std::min(run.find('\\'), run.size());
            advance(literal_size, literal_size);
            if (m_offset < end_offset) {
                skip_escape();
            }
        }
        return std::string(source.substr(0, source.size() - m_source.size()));
    }

private:
    static constexpr std::size_t k_unicode_escape_size = 6;

    /// Returns the code unit of the `\u` escape at `index`, or nullopt if there is none.
    std::optional<unsigned> parse_code_unit(std::size_t index) const {
        const std::string_view escape = m_source.substr(index, k_unicode_escape_size);
        unsigned code_unit = 0;
        if (!escape.starts_with("\\u")) {
            return std::nullopt;
        }
        std::from_chars(escape.substr(2).begin(), escape.end(), code_unit, 16);
        return code_unit;
    }

    void skip_escape() {
        constexpr unsigned k_surrogate_mask = 0xfc00;
        const std::optional<unsigned> code_unit = parse_code_unit(0);
        if (!code_unit) {
            advance(2, 1);
        } else if ((*code_unit & k_surrogate_mask) == 0xd800 &&
                   (parse_code_unit(k_unicode_escape_size).value_or(0) & k_surrogate_mask) ==
                       0xdc00) {
            advance(2 * k_unicode_escape_size, 4);
        } else if (*code_unit < 0x800) {
            advance(k_unicode_escape_size, *code_unit < 0x80 ? 1 : 2);
        } else {
            advance(k_unicode_escape_size, 3);
        }
    }

    void advance(std::size_t source_size, std::size_t parsed_size) {
        m_source.remove_prefix(source_size);
        m_offset += parsed_size;
    }

    std::string_view m_parsed;
    std::size_t m_offset = 0;
    /// From `m_offset` to the end of the payload. Empty if the string is not in the payload.
    std::string_view m_source;
};

class ReplacementBuilder {
public:
    ReplacementBuilder(const OutputText& output, std::span<const Redaction> redactions,
                       const PayloadSource& source)
        : m_text(output.text), m_strings(output.strings), m_redactions(redactions),
          m_source(source) {}

    OutputReplacement build_replacement(sdk::Value value) && {
        add_value(value);
        m_result.escaped_text += json::escape_string(m_text.substr(m_text_offset));
        return std::move(m_result);
    }

private:
    void add_value(sdk::Value value) {
        if (value.is_string()) {
            add_string(value.text());
        } else if (value.is_map() || value.is_list()) {
            add_container(value);
        } else {
            m_result.json += value.is_null() ? "null" : value.text();
        }
    }

    void add_container(sdk::Value value) {
        m_result.json += value.is_map() ? '{' : '[';
        std::string_view separator;
        for (const sdk::Value child : value.is_map() ? value.members() : value.items()) {
            m_result.json += std::exchange(separator, ",");
            if (value.is_map()) {
                add_string(child.key());
                m_result.json += ':';
            }
            add_value(child);
        }
        m_result.json += value.is_map() ? '}' : ']';
    }

    void add_string(std::string_view text) {
        std::string content;
        if (!text.empty() && !m_strings.empty() && m_strings.front().value.data() == text.data()) {
            const OutputString& string = m_strings.front();
            content = redact_string(string);
            m_result.escaped_text +=
                json::escape_string(m_text.substr(m_text_offset, string.offset - m_text_offset));
            m_result.escaped_text += content;
            m_text_offset = string.get_end_offset();
            m_strings = m_strings.subspan(1);
        } else {
            content = StringSourceReader(text, m_source).read_until(text.size());
        }
        m_result.json.append(1, '"').append(content).append(1, '"');
    }

    /// Returns the JSON source of `string` with its redactions, and consumes those that end in it.
    std::string redact_string(const OutputString& string) {
        StringSourceReader reader(string.value, m_source);
        std::string content;
        for (; !m_redactions.empty() && m_redactions.front().begin < string.get_end_offset();
             m_redactions = m_redactions.subspan(1)) {
            const Redaction& redaction = m_redactions.front();
            if (redaction.end <= string.offset) {
                continue;
            }
            content += reader.read_until(std::max(redaction.begin, string.offset) - string.offset);
            content += kit::concat(sdk::k_redaction_prefix, json::escape_string(redaction.name),
                                   sdk::k_redaction_suffix);
            if (redaction.end > string.get_end_offset()) {
                return content;
            }
            reader.read_until(redaction.end - string.offset);
        }
        return content + reader.read_until(string.value.size());
    }

    std::string_view m_text;
    std::size_t m_text_offset = 0;
    /// The strings and redactions that are still to be written.
    std::span<const OutputString> m_strings;
    std::span<const Redaction> m_redactions;
    PayloadSource m_source;
    OutputReplacement m_result;
};

} // namespace

std::vector<Redaction> merge_redactions(std::vector<Redaction> redactions) {
    std::ranges::stable_sort(redactions, {}, &Redaction::begin);
    std::vector<Redaction> merged;
    for (Redaction& redaction : redactions) {
        if (!merged.empty() && redaction.begin < merged.back().end) {
            merged.back().end = std::max(merged.back().end, redaction.end);
        } else {
            merged.push_back(std::move(redaction));
        }
    }
    return merged;
}

OutputReplacement make_output_replacement(sdk::Value value, const OutputText& output,
                                          std::span<const Redaction> redactions,
                                          const PayloadSource& source) {
    return ReplacementBuilder(output, redactions, source).build_replacement(value);
}

} // namespace gatehouse
