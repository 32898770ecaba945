// Parses JSON into the gh_value trees that the SDK passes to plugins.
#pragma once

#include <gatehouse/kit/arena.hpp>
#include <gatehouse/kit/error.hpp>
#include <gatehouse/sdk/value.hpp>

#include <string>

namespace gatehouse::json {

inline constexpr std::size_t k_max_nesting_depth = 200;

/// Builds a gh_value tree in document order. Strings are not copied.
class TreeBuilder {
public:
    explicit TreeBuilder(kit::Arena& arena) : m_arena(&arena) {}

    /// Sets the key of the next value to `name`. A nonzero `line` overrides that value's line.
    void set_next_key(std::string_view name, std::uint32_t line = 0);
    void add_scalar(std::uint32_t type, std::string_view text, std::uint32_t line = 0);
    /// Adds the existing tree `value`.
    void add_subtree(sdk::Value value);
    /// Starts a GH_LIST or GH_MAP.
    void open_container(std::uint32_t type, std::uint32_t line = 0);
    void close_container();

    std::size_t get_depth() const { return m_open_indices.size(); }
    sdk::Value finish_tree();

private:
    void add_value(gh_value value);

    kit::Arena* m_arena;
    gh_value m_next_value{};
    /// Each open list or map, followed by its children so far.
    std::vector<gh_value> m_values;
    std::vector<std::size_t> m_open_indices;
};

/// Parses `text`, allowing comments, trailing commas and a byte-order mark. An error has its line,
/// and the code `value_too_large` if `text` exceeds `k_max_nesting_depth`.
kit::Result<sdk::Value> parse_jsonc(std::string_view text, kit::Arena& arena);

/// Parses strict JSON. Overwrites `text`, which must be followed by a NUL byte. The result points
/// into `text`.
kit::Result<sdk::Value> parse_json_in_place(std::span<char> text, kit::Arena& arena);

} // namespace gatehouse::json
