#pragma once

#include <gatehouse/sdk/abi.hpp>

#include <charconv>

namespace gatehouse::sdk {

/// A view of a JSON value. What is absent reads as null, so look-ups chain safely:
/// `options["tools"]["bash"]["deny"].strings()`.
class Value {
public:
    Value() = default;
    explicit Value(const gh_value* raw) : m_raw(raw == nullptr ? &k_null : raw) {}

    bool is_null() const { return m_raw->type == GH_NULL; }
    bool is_string() const { return m_raw->type == GH_STRING; }
    bool is_list() const { return m_raw->type == GH_LIST; }
    bool is_map() const { return m_raw->type == GH_MAP; }
    bool is_false() const { return m_raw->type == GH_FALSE; }
    bool is_scalar() const { return !is_null() && !is_list() && !is_map(); }

    /// A string's value, or the spelling of a number or boolean. Otherwise empty.
    std::string_view text() const { return is_scalar() ? abi::view(m_raw->text) : ""; }
    std::string_view key() const { return abi::view(m_raw->key); }
    std::uint32_t line() const { return m_raw->line; }
    const gh_value& raw() const { return *m_raw; }

    std::optional<bool> boolean() const {
        return m_raw->type == GH_TRUE || is_false() ? std::optional(!is_false()) : std::nullopt;
    }

    std::optional<std::int64_t> integer() const {
        const std::string_view digits = m_raw->type == GH_NUMBER ? text() : "";
        std::int64_t number = 0;
        const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
        return error == std::errc{} && end == digits.end() ? std::optional(number) : std::nullopt;
    }

    /// A map's member. Of two with one name, the later counts.
    Value operator[](std::string_view name) const {
        const gh_value* found = nullptr;
        for (const gh_value& member : children(is_map())) {
            found = abi::view(member.key) == name ? &member : found;
        }
        return Value(found);
    }

    std::vector<Value> items() const { return views(children(is_list())); }
    std::vector<Value> members() const { return views(children(is_map())); }

    /// The text of each scalar in a list.
    std::vector<std::string_view> strings() const {
        std::vector<std::string_view> found;
        for (const Value item : items()) {
            if (item.is_scalar()) {
                found.push_back(item.text());
            }
        }
        return found;
    }

private:
    static constexpr gh_value k_null{};

    std::span<const gh_value> children(bool wanted) const {
        return {m_raw->items, wanted ? m_raw->count : 0};
    }

    static std::vector<Value> views(std::span<const gh_value> values) {
        return abi::each(values, [](const gh_value& value) { return Value(&value); });
    }

    const gh_value* m_raw = &k_null;
};

} // namespace gatehouse::sdk
