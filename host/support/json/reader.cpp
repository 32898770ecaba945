#include "support/json/reader.hpp"

#include <gatehouse/kit/text.hpp>

#ifdef __SSE2__
#define RAPIDJSON_SSE2
#endif
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>

namespace gatehouse::json {
namespace {

constexpr unsigned k_common_parse_flags =
    rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag;

/// Tracks the parser's current line number, scanning the text only once.
class LineCounter {
public:
    LineCounter() = default;
    LineCounter(std::string_view text, const rapidjson::InsituStringStream& stream)
        : m_text(text), m_stream(&stream) {}

    std::uint32_t get_current_line() {
        if (m_stream == nullptr) {
            return 0;
        }
        for (const auto end = static_cast<std::size_t>(m_stream->src_ - m_stream->head_);
             m_counted_offset < end;) {
            m_line += m_text[m_counted_offset++] == '\n' ? 1U : 0U;
        }
        return m_line;
    }

private:
    std::string_view m_text;
    const rapidjson::InsituStringStream* m_stream = nullptr;
    std::size_t m_counted_offset = 0;
    std::uint32_t m_line = 1;
};

// NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method):
// RapidJSON's names.
struct JsonEventHandler : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonEventHandler> {
    explicit JsonEventHandler(kit::Arena& arena) : builder(arena) {}

    bool Null() { return add_scalar(GH_NULL, "null"); }
    bool Bool(bool flag) {
        return flag ? add_scalar(GH_TRUE, "true") : add_scalar(GH_FALSE, "false");
    }
    bool RawNumber(const char* text, unsigned size, bool) {
        return add_scalar(GH_NUMBER, {text, size});
    }
    bool String(const char* text, unsigned size, bool) {
        return add_scalar(GH_STRING, {text, size});
    }
    bool Key(const char* text, unsigned size, bool) {
        builder.set_next_key({text, size}, line_counter.get_current_line());
        return true;
    }
    bool StartObject() { return open_container(GH_MAP); }
    bool StartArray() { return open_container(GH_LIST); }
    bool EndObject(unsigned) { return close_container(); }
    bool EndArray(unsigned) { return close_container(); }

    bool add_scalar(std::uint32_t type, std::string_view text) {
        builder.add_scalar(type, text, line_counter.get_current_line());
        return true;
    }
    bool open_container(std::uint32_t type) {
        builder.open_container(type, line_counter.get_current_line());
        return builder.get_depth() <= k_max_nesting_depth;
    }
    bool close_container() {
        builder.close_container();
        return true;
    }

    TreeBuilder builder;
    LineCounter line_counter;
};
// NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

std::unexpected<kit::Error> make_json_error(rapidjson::ParseResult result, std::uint32_t line) {
    if (result.Code() == rapidjson::kParseErrorTermination) {
        return kit::make_parse_error(std::errc::value_too_large, line,
                                     "values are nested deeper than the limit of ",
                                     k_max_nesting_depth);
    }
    const std::string_view message = rapidjson::GetParseError_En(result.Code());
    return kit::make_parse_error(std::errc::bad_message, line,
                                 kit::to_lowercase(message.substr(0, 1)),
                                 message.substr(1, message.size() - 2));
}

bool starts_with_surrogate(std::string_view text, std::string_view second_digits) {
    return text.size() >= 6 && (text.starts_with("\\ud") || text.starts_with("\\uD")) &&
           second_digits.contains(text[3]);
}

/// Returns the index of the first `\u` at or after `offset`. Few events contain one, and strstr(3)
/// would take as long as parsing the event.
std::size_t find_unicode_escape(std::string_view text, std::size_t offset) {
    constexpr std::size_t k_stride = 64;
    for (; offset + k_stride < text.size(); offset += k_stride) {
        unsigned char min_difference = 1;
        for (std::size_t i = offset; i < offset + k_stride; ++i) { // Branch-free, to vectorize.
            const auto difference =
                static_cast<unsigned char>((text[i] ^ '\\') | (text[i + 1] ^ 'u'));
            min_difference = std::min(min_difference, difference);
        }
        if (min_difference == 0) {
            break;
        }
    }
    return text.find("\\u", offset);
}

/// JavaScript emits lone surrogates as escapes. RapidJSON would reject the whole event, so the
/// command would not be checked.
void replace_lone_surrogates(std::span<char> bytes) {
    const std::string_view text(bytes);
    for (std::size_t offset = 0;
         (offset = find_unicode_escape(text, offset)) != std::string_view::npos; offset += 2) {
        if (!starts_with_surrogate(text.substr(offset), "89abAB") ||
            starts_with_surrogate(text.substr(offset + 6), "cdefCDEF")) {
            continue;
        }
        const std::size_t backslash_count =
            offset - (text.substr(0, offset).find_last_not_of('\\') + 1);
        if (backslash_count % 2 == 0) {
            std::ranges::copy(std::string_view("fffd"), &bytes[offset + 2]);
        }
    }
}

} // namespace

void TreeBuilder::set_next_key(std::string_view name, std::uint32_t line) {
    m_next_value = {.line = line, .key = sdk::abi::str(name)};
}

void TreeBuilder::add_scalar(std::uint32_t type, std::string_view text, std::uint32_t line) {
    add_value({.type = type, .line = line, .text = sdk::abi::str(text)});
}

void TreeBuilder::add_subtree(sdk::Value value) {
    add_value(value.raw());
}

void TreeBuilder::open_container(std::uint32_t type, std::uint32_t line) {
    m_open_indices.push_back(m_values.size());
    add_value({.type = type, .line = line});
}

void TreeBuilder::close_container() {
    const std::size_t parent_index = m_open_indices.back();
    m_open_indices.pop_back();
    const auto children = m_arena->copy_range(std::span(m_values).subspan(parent_index + 1));
    m_values.resize(parent_index + 1);
    m_values.back().items = children.data();
    m_values.back().count = children.size();
}

sdk::Value TreeBuilder::finish_tree() {
    return m_values.empty() ? sdk::Value() : sdk::Value(m_arena->make_object(m_values.front()));
}

void TreeBuilder::add_value(gh_value value) {
    value.key = m_next_value.key;
    value.line = m_next_value.line == 0 ? value.line : m_next_value.line;
    m_values.push_back(value);
    m_next_value = {};
}

kit::Result<sdk::Value> parse_jsonc(std::string_view text, kit::Arena& arena) {
    text = kit::strip_bom(text);
    if (text.contains('\0')) {
        return kit::make_parse_error(
            std::errc::illegal_byte_sequence, 1,
            "the text contains NUL bytes, as UTF-16 does; save it as UTF-8");
    }
    // RapidJSON accepts a comment on the last line only if a newline follows it.
    rapidjson::InsituStringStream stream(arena.copy_range(kit::concat(text, '\n', '\0')).data());
    const std::string original_text = kit::concat(text, ' ');
    JsonEventHandler handler(arena);
    handler.line_counter = LineCounter(original_text, stream);
    const auto result =
        rapidjson::Reader()
            .Parse<k_common_parse_flags | rapidjson::kParseInsituFlag |
                   rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag>(stream,
                                                                                        handler);
    if (result.IsError()) {
        return make_json_error(result, handler.line_counter.get_current_line());
    }
    return handler.builder.finish_tree();
}

kit::Result<sdk::Value> parse_json_in_place(std::span<char> text, kit::Arena& arena) {
    replace_lone_surrogates(text);
    rapidjson::InsituStringStream stream(
        text.last(kit::strip_bom(std::string_view(text)).size()).data());
    JsonEventHandler handler(arena);
    const auto result =
        rapidjson::Reader().Parse<k_common_parse_flags | rapidjson::kParseInsituFlag>(stream,
                                                                                      handler);
    if (result.IsError()) {
        return make_json_error(result, 0);
    }
    return handler.builder.finish_tree();
}

} // namespace gatehouse::json
