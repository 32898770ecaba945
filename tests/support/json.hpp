#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gatehouse::test {

/// An immutable JSON value. A missing member reads as null, so lookups can be chained. It shares no
/// code with the host's JSON parser, so it validates the host's output independently.
class Json {
public:
    using Member = std::pair<std::string, Json>;

    Json();
    Json(const char* text) : Json(std::string_view(text)) {}
    Json(const std::string& text) : Json(std::string_view(text)) {}
    Json(std::string_view text);

    /// Throws std::runtime_error unless `text` is exactly one JSON value.
    static Json parse(std::string_view text);
    /// If two `members` have the same name, the last one is used.
    static Json make_object(const std::vector<Member>& members = {});

    bool is_null() const;
    bool is_string() const;
    bool is_object() const;
    bool is_true() const;
    /// Returns the value of a string, "" for null, and the JSON text of any other type.
    std::string get_text() const;
    /// Returns 0 if the value is not a number.
    double get_number() const;
    std::string format_json() const;

    bool has_member(std::string_view name) const;
    Json operator[](std::string_view name) const;
    std::vector<Json> get_items() const;
    std::vector<std::string> get_strings() const;
    std::vector<Member> get_members() const;
    /// Returns a copy of this object with the members of `overrides` added or replaced.
    Json merge_members(const Json& overrides) const;

    bool operator==(const Json& other) const;

private:
    struct Node;
    explicit Json(std::shared_ptr<const Node> node) : m_node(std::move(node)) {}

    std::shared_ptr<const Node> m_node;
};

} // namespace gatehouse::test
