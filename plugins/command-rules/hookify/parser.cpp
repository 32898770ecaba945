#include "hookify/parser.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

namespace gatehouse::command_rules::hookify {
namespace {

using kit::concat;

/// In the order of Operator.
constexpr auto k_operator_names = std::to_array<std::string_view>(
    {"regex_match", "contains", "not_contains", "equals", "starts_with", "ends_with"});
constexpr auto k_fields =
    std::to_array<std::pair<std::string_view, Field>>({{"command", Field::command},
                                                       {"file_path", Field::file_path},
                                                       {"new_text", Field::new_text},
                                                       {"new_string", Field::new_text},
                                                       {"content", Field::new_text},
                                                       {"old_text", Field::old_text},
                                                       {"old_string", Field::old_text}});

struct HeaderValue {
    std::string text{};
    std::uint32_t line = 0;
};

using HeaderMap = std::map<std::string_view, HeaderValue>;

struct Header {
    HeaderMap members;
    std::vector<HeaderMap> conditions;
};

/// Within double quotes only `\\` and `\"` are escapes, so that `"\s"` stays a regex.
std::string unquote_value(std::string_view text) {
    text = kit::trim(text);
    if (text.size() < 2 || text.front() != text.back() ||
        (text.front() != '"' && text.front() != '\'')) {
        return std::string(text);
    }
    const bool has_escapes = text.front() == '"';
    std::string value;
    for (text = text.substr(1, text.size() - 2); !text.empty(); text.remove_prefix(1)) {
        if (has_escapes && (text.starts_with(R"(\\)") || text.starts_with(R"(\")"))) {
            text.remove_prefix(1);
        }
        value += text.front();
    }
    return value;
}

/// Adds `key: value` to `map`. A condition may have all its members on one line, with commas.
void add_header_members(std::string_view text, std::uint32_t line, HeaderMap& map) {
    while (!text.empty()) {
        if (!text.contains(':')) {
            throw FormatError{.line = line, .cause = "expected `key: value`"};
        }
        const std::string_view key = kit::trim(kit::take_field(text, ':'));
        const bool is_list_member = kit::is_one_of(key, {"field", "operator"});
        map[key] = {.text = unquote_value(is_list_member ? kit::take_field(text, ',')
                                                         : std::exchange(text, {})),
                    .line = line};
    }
}

/// Removes the header from `text`, which leaves the message.
Header take_header(std::string_view& text) {
    if (kit::trim(kit::take_line(text)) != "---") {
        throw FormatError{.line = 1, .cause = "the first line must be `---`"};
    }
    Header header;
    bool is_in_conditions = false;
    for (std::uint32_t line_number = 2; !text.empty(); ++line_number) {
        const std::string_view line = kit::take_line(text);
        std::string_view content = kit::trim(line);
        if (content == "---") {
            return header;
        }
        if (content.empty() || content.starts_with('#')) {
            continue;
        }
        if (content.data() == line.data() && !content.starts_with('-')) {
            is_in_conditions = content.starts_with("conditions:");
            add_header_members(content, line_number, header.members);
        } else if (is_in_conditions) {
            if (content.starts_with('-') || header.conditions.empty()) {
                header.conditions.emplace_back();
                content.remove_prefix(content.starts_with('-') ? 1 : 0);
            }
            add_header_members(content, line_number, header.conditions.back());
        }
    }
    throw FormatError{.line = 1, .cause = "the header has no closing `---`"};
}

/// Returns the lowercase value of `key`, or the first of `choices` if there is none.
std::string parse_header_choice(HeaderMap& map, std::string_view key,
                                std::span<const std::string_view> choices) {
    const HeaderValue& value = map[key];
    // As in YAML, a comment may follow the value.
    const std::string choice =
        kit::to_lowercase(unquote_value(value.text.substr(0, value.text.find(" #"))));
    if (!choice.empty() && !std::ranges::contains(choices, choice)) {
        throw FormatError{.line = value.line,
                          .cause = concat('`', key, "` is `", value.text,
                                          "`, expected one of: ", kit::join(choices, ", "))};
    }
    return choice.empty() ? std::string(choices.front()) : choice;
}

void add_condition(HeaderMap& map, HookifyRule& rule) {
    const HeaderValue& field_name = map["field"];
    const HeaderValue& pattern = map["pattern"];
    if (field_name.text.empty() || pattern.line == 0) {
        throw FormatError{.line = std::max(field_name.line, pattern.line),
                          .cause = "a condition needs a `field` and a `pattern`"};
    }
    const auto* field =
        std::ranges::find(k_fields, field_name.text, [](const auto& entry) { return entry.first; });
    if (field == k_fields.end()) {
        rule.unsupported_reason = concat("the field `", field_name.text, "` is not supported");
        return;
    }
    const auto* comparison =
        std::ranges::find(k_operator_names, parse_header_choice(map, "operator", k_operator_names));
    rule.conditions.push_back(
        {.field = field->second,
         .comparison = static_cast<Operator>(comparison - k_operator_names.begin()),
         .pattern = pattern.text,
         .line = pattern.line});
    (field->second == Field::command ? rule.matches_edits : rule.matches_shell) = false;
}

} // namespace

std::expected<HookifyRule, FormatError> parse_rule(std::string_view text) try {
    using Choices = std::initializer_list<std::string_view>;
    text = kit::strip_bom(text);
    auto [members, conditions] = take_header(text);
    const std::string event = members["event"].text.empty() ? "all" : members["event"].text;
    HookifyRule rule{
        .name = members["name"].text,
        .message = std::string(kit::trim(text)),
        .is_enabled = parse_header_choice(members, "enabled", Choices{"true", "false"}) == "true",
        .is_blocking = parse_header_choice(members, "action", Choices{"warn", "block"}) == "block",
        .matches_shell = kit::is_one_of(event, {"bash", "all"}),
        .matches_edits = kit::is_one_of(event, {"file", "all"})};
    if (const std::string& tools = members["tool_matcher"].text; !tools.empty()) {
        rule.tools = tools;
    }
    if (!rule.matches_shell && !rule.matches_edits) {
        rule.unsupported_reason = concat("the event `", event, "` is not supported");
        return rule;
    }
    for (HeaderMap& condition : conditions) {
        add_condition(condition, rule);
    }
    if (conditions.empty()) {
        const HeaderValue& pattern = members["pattern"];
        if (pattern.text.empty()) {
            throw FormatError{.line = 1, .cause = "the rule needs a `pattern` or `conditions`"};
        }
        rule.conditions.push_back({.pattern = pattern.text, .line = pattern.line});
    }
    if (!rule.matches_shell && !rule.matches_edits) {
        rule.unsupported_reason = concat("no call of the event `", event, "` has all its fields");
    }
    return rule;
} catch (const FormatError& error) {
    return std::unexpected(error);
}

} // namespace gatehouse::command_rules::hookify
