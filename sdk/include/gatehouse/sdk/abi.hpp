// Conversions between the C ABI's text and indices and their C++ counterparts.
#pragma once

#include <gatehouse/plugin.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace gatehouse::sdk {

/// The position of a command in its script, if there is such a command.
using Index = std::optional<std::uint32_t>;

namespace abi {

constexpr std::string_view view(gh_str text) {
    return {text.data, text.size};
}

constexpr gh_str str(std::string_view text) {
    return {.data = text.data(), .size = text.size()};
}

constexpr Index index(std::uint32_t raw) {
    return raw == GH_NONE ? Index{} : Index{raw};
}

constexpr std::uint32_t flag(bool on, std::uint32_t bit) {
    return on ? bit : 0;
}

constexpr bool has(std::uint32_t flags, std::uint32_t bit) {
    return (flags & bit) != 0;
}

/// The result of `convert` on each of `items`.
template <class Items, class Convert> auto each(const Items& items, Convert convert) {
    std::vector<decltype(convert(*std::begin(items)))> converted;
    converted.reserve(std::size(items));
    for (const auto& item : items) {
        converted.push_back(convert(item));
    }
    return converted;
}

template <class Text = std::string_view> std::vector<Text> texts(gh_strs raw) {
    return each(std::span(raw.items, raw.count), [](gh_str text) { return Text(view(text)); });
}

inline gh_strs strs(const std::vector<gh_str>& items) {
    return {.items = items.data(), .count = items.size()};
}

} // namespace abi
} // namespace gatehouse::sdk
