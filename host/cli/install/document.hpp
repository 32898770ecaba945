// A JSON file that is edited as text, so that all bytes outside an edit are preserved.
#pragma once

#include "clients/descriptor.hpp"

#include <gatehouse/kit/arena.hpp>
#include <gatehouse/kit/files.hpp>
#include <gatehouse/sdk/value.hpp>

namespace gatehouse::cli {

/// The location of a value: the child index at each nesting level.
using JsonPath = std::vector<std::size_t>;

using clients::CommentPolicy;

class JsonDocument {
public:
    /// Fails with "line N: cause" unless `text` is a JSON object. Blank text is parsed as an empty
    /// object.
    static kit::Result<JsonDocument> parse(std::string get_text, CommentPolicy comment_policy,
                                           bool allows_trailing_commas = false);

    const std::string& get_text() const { return m_text; }
    /// The result is valid for the lifetime of the document, and does not reflect later edits.
    sdk::Value get_value(const JsonPath& json_path = {}) const;
    /// Returns the path of the last member of `map` with the key `name`, if any.
    std::optional<JsonPath> find_member(JsonPath map, std::string_view name) const;

    /// Appends `value` to a list, or to a map under `name`, in the format of its siblings. Returns
    /// its path.
    JsonPath append_value(JsonPath container, std::string_view name, sdk::Value value);
    /// Removes the value at `json_path`. This is the exact inverse of `append_value`.
    void remove_value(const JsonPath& json_path);
    /// Returns whether `container` has no children and no comments.
    bool is_empty_container(const JsonPath& container) const;

private:
    explicit JsonDocument(std::string get_text) : m_text(std::move(get_text)) {}

    void reparse_text();

    std::string m_text;
    kit::Arena m_arena;
    sdk::Value m_root;
};

} // namespace gatehouse::cli
