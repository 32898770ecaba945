#include "cli/install/document.hpp"

#include "support/json/reader.hpp"
#include "support/json/writer.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::cli {
namespace {

using kit::concat;

constexpr std::string_view k_whitespace = " \t\r\n";

/// The byte offsets of a JSON value in the text.
struct JsonSpan {
    /// The offset of the key for an object member, or else of the value.
    std::size_t begin = 0;
    std::size_t value_begin = 0;
    std::size_t end = 0;
    /// The offset of the comma that follows the value.
    std::optional<std::size_t> comma_offset{};
    std::vector<JsonSpan> children{};
};

/// Computes the spans of a text that is known to be valid JSON.
class JsonSpanScanner {
public:
    explicit JsonSpanScanner(std::string_view text)
        : m_text(text), m_offset(text.size() - kit::strip_bom(text).size()) {}

    JsonSpan scan_value(bool is_object_member = false) {
        JsonSpan span{.begin = skip_to_token()};
        if (is_object_member) {
            skip_scalar();
            m_offset = skip_to_token() + 1;
        }
        span.value_begin = skip_to_token();
        if (const char first_character = m_text[m_offset];
            first_character == '{' || first_character == '[') {
            ++m_offset;
            scan_children(span, first_character == '{');
        } else {
            skip_scalar();
        }
        span.end = m_offset;
        return span;
    }

    /// Skips whitespace and comments, and returns the new offset.
    std::size_t skip_to_token() {
        while ((m_offset = m_text.find_first_not_of(k_whitespace, m_offset)) < m_text.size() &&
               m_text[m_offset] == '/') {
            first_comment_offset = first_comment_offset.value_or(m_offset);
            m_offset = m_text[m_offset + 1] == '*' ? m_text.find("*/", m_offset + 2) + 2
                                                   : m_text.find('\n', m_offset);
        }
        return m_offset;
    }

    /// The first occurrences in the text scanned so far.
    std::optional<std::size_t> first_comment_offset;
    std::optional<std::size_t> first_trailing_comma_offset;

private:
    void scan_children(JsonSpan& parent, bool is_object_member) {
        while (m_text[skip_to_token()] != (is_object_member ? '}' : ']')) {
            JsonSpan& child = parent.children.emplace_back(scan_value(is_object_member));
            if (m_text[skip_to_token()] == ',') {
                child.comma_offset = m_offset++;
            }
        }
        ++m_offset;
        if (!parent.children.empty() && !first_trailing_comma_offset) {
            first_trailing_comma_offset = parent.children.back().comma_offset;
        }
    }

    void skip_scalar() {
        if (m_text[m_offset] != '"') {
            m_offset = m_text.find_first_of(",]}/ \t\r\n", m_offset);
            return;
        }
        for (++m_offset; m_text[m_offset] != '"'; ++m_offset) {
            m_offset += m_text[m_offset] == '\\' ? 1U : 0U;
        }
        ++m_offset;
    }

    std::string_view m_text;
    std::size_t m_offset;
};

JsonSpan find_span(std::string_view text, std::span<const std::size_t> json_path) {
    JsonSpan span = JsonSpanScanner(text).scan_value();
    for (const std::size_t index : json_path) {
        span = JsonSpan(std::move(span.children.at(index)));
    }
    return span;
}

/// Returns the start of the whitespace that ends at `offset`.
std::size_t find_whitespace_start(std::string_view text, std::size_t offset) {
    return text.find_last_not_of(k_whitespace, offset - 1) + 1;
}

bool is_at_line_start(std::string_view text, std::size_t offset) {
    return text.find('\n', find_whitespace_start(text, offset)) < offset;
}

std::string_view get_line_indent(std::string_view text, std::size_t offset) {
    const std::string_view line = text.substr(text.rfind('\n', offset) + 1);
    return line.substr(0, line.find_first_not_of(" \t"));
}

/// Returns one level of the indentation of `text`, or two spaces by default.
std::string_view detect_indent_unit(std::string_view text) {
    const JsonSpan root = find_span(text, {});
    const bool has_indented_member =
        !root.children.empty() && is_at_line_start(text, root.children.front().begin);
    return has_indented_member ? get_line_indent(text, root.children.front().begin) : "  ";
}

/// Formats `value` with `indent_unit` per level. `line_prefix` precedes each line except the first.
std::string format_indented_value(sdk::Value value, std::string_view line_prefix,
                                  std::string_view indent_unit) {
    const std::string single_indent_text = json::JsonWriter(1).write_value(value).take_json();
    std::vector<std::string> lines;
    for (const std::string_view line : kit::split_lines(single_indent_text)) {
        const std::size_t depth = line.find_first_not_of(' ');
        lines.push_back(
            concat(kit::join(std::views::repeat(indent_unit, depth), ""), line.substr(depth)));
    }
    return kit::join(lines, line_prefix);
}

std::unexpected<kit::Error> make_line_error(std::string_view text, std::size_t offset,
                                            std::string_view cause) {
    const auto line = std::ranges::count(text.substr(0, offset), '\n') + 1;
    return kit::make_error(std::errc::bad_message, "line ", line, ": ", cause);
}

} // namespace

kit::Result<JsonDocument> JsonDocument::parse(std::string text, CommentPolicy comment_policy,
                                              bool allows_trailing_commas) {
    JsonDocument document(kit::trim(kit::strip_bom(text)).empty() ? "{}\n" : std::move(text));
    const auto root = json::parse_jsonc(document.m_text, document.m_arena);
    if (!root) {
        return kit::wrap_error(root.error(), "line ", root.error().line);
    }
    if (!root->is_map()) {
        return kit::make_error(std::errc::bad_message,
                               "line 1: the top level is not a JSON object");
    }
    JsonSpanScanner scanner(document.m_text);
    scanner.scan_value();
    scanner.skip_to_token();
    if (scanner.first_trailing_comma_offset && !allows_trailing_commas) {
        return make_line_error(document.m_text, *scanner.first_trailing_comma_offset,
                               "nothing follows this comma");
    }
    if (scanner.first_comment_offset && comment_policy == CommentPolicy::rejected) {
        return make_line_error(document.m_text, *scanner.first_comment_offset,
                               "this file may not have comments");
    }
    document.m_root = *root;
    return document;
}

sdk::Value JsonDocument::get_value(const JsonPath& json_path) const {
    const gh_value* value = &m_root.raw();
    for (const std::size_t index : json_path) {
        value = &value->items[index];
    }
    return sdk::Value(value);
}

std::optional<JsonPath> JsonDocument::find_member(JsonPath map, std::string_view name) const {
    const std::vector<sdk::Value> members = get_value(map).members();
    const auto last = std::ranges::find_last(members, name, &sdk::Value::key);
    if (last.empty()) {
        return std::nullopt;
    }
    map.push_back(members.size() - last.size());
    return map;
}

JsonPath JsonDocument::append_value(JsonPath container, std::string_view name, sdk::Value value) {
    const JsonSpan span = find_span(m_text, container);
    const std::string quoted_key =
        get_value(container).is_map() ? json::JsonWriter().write_string(name).take_json() : "";
    const std::size_t closing_offset = span.end - 1;
    const bool is_first_child = span.children.empty();
    const bool is_single_line_file = !kit::trim(m_text).contains('\n') && !container.empty();

    const std::size_t offset = find_whitespace_start(m_text, closing_offset);
    std::string inserted_text;
    if (is_at_line_start(m_text, closing_offset) || (is_first_child && !is_single_line_file)) {
        const std::string_view line_end = m_text.contains("\r\n") ? "\r\n" : "\n";
        const std::string outer_prefix =
            concat(line_end, get_line_indent(m_text, span.value_begin));
        const std::string_view indent_unit = detect_indent_unit(m_text);
        const bool has_indented_sibling =
            !is_first_child && is_at_line_start(m_text, span.children.back().begin);
        const std::string line_prefix =
            has_indented_sibling
                ? concat(line_end, get_line_indent(m_text, span.children.back().begin))
                : concat(outer_prefix, indent_unit);
        inserted_text = concat(line_prefix, quoted_key, quoted_key.empty() ? "" : ": ",
                               format_indented_value(value, line_prefix, indent_unit),
                               is_at_line_start(m_text, closing_offset) ? "" : outer_prefix);
    } else {
        inserted_text = concat(quoted_key, quoted_key.empty() ? "" : ":",
                               json::JsonWriter().write_value(value).take_json());
    }
    m_text.insert(offset, inserted_text);
    if (!is_first_child && !span.children.back().comma_offset) {
        m_text.insert(span.children.back().end, ",");
    }
    reparse_text();
    container.push_back(span.children.size());
    return container;
}

void JsonDocument::remove_value(const JsonPath& json_path) {
    const JsonPath container(json_path.begin(), json_path.end() - 1);
    const JsonSpan parent = find_span(m_text, container);
    const JsonSpan& span = parent.children.at(json_path.back());
    std::size_t end = span.end;
    if (span.comma_offset) {
        m_text.erase(*span.comma_offset, 1);
    }
    // Text that follows on the same line must not be joined to a comment on the previous line.
    const std::size_t next_offset = m_text.find_first_not_of(" \t\r", end);
    const bool keeps_line = is_at_line_start(m_text, span.begin) && m_text[next_offset] != '\n';
    const std::size_t begin = keeps_line ? span.begin : find_whitespace_start(m_text, span.begin);
    end = keeps_line ? next_offset : end;
    m_text.erase(begin, end - begin);
    if (!span.comma_offset && json_path.back() > 0) {
        m_text.erase(*parent.children[json_path.back() - 1].comma_offset, 1);
    }
    if (is_empty_container(container)) {
        const JsonSpan empty_span = find_span(m_text, container);
        m_text.erase(empty_span.value_begin + 1, empty_span.end - empty_span.value_begin - 2);
    }
    reparse_text();
}

bool JsonDocument::is_empty_container(const JsonPath& container) const {
    const JsonSpan span = find_span(m_text, container);
    return m_text.find_first_not_of(k_whitespace, span.value_begin + 1) == span.end - 1;
}

void JsonDocument::reparse_text() {
    m_root = json::parse_jsonc(m_text, m_arena).value();
}

} // namespace gatehouse::cli
