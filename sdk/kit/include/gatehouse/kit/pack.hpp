// Serializes and deserializes aggregates, for check data, the plan and pipes.
//
// The layout depends on the struct and the architecture, so only the same build can read it.
// A std::string_view unpacks as a view into the bytes, and a PackedTable decodes items on access.
#pragma once

#include <boost/pfr/core.hpp>

#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace gatehouse::kit {
namespace packing {

using Size = std::uint32_t;

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
concept Text = std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>;
template <class T>
concept List = std::is_same_v<T, std::vector<typename T::value_type>>;
template <class T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;

template <class T> void encode_value(std::string& bytes, const T& value) {
    if constexpr (Scalar<T>) {
        bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (Text<T>) {
        encode_value(bytes, static_cast<Size>(value.size()));
        bytes += value;
    } else if constexpr (List<T>) {
        encode_value(bytes, static_cast<Size>(value.size()));
        for (const typename T::value_type& item : value) {
            encode_value(bytes, item);
        }
    } else if constexpr (Optional<T>) {
        encode_value(bytes, value.has_value());
        if (value) {
            encode_value(bytes, *value);
        }
    } else {
        boost::pfr::for_each_field(value, [&](const auto& field) { encode_value(bytes, field); });
    }
}

inline std::string_view take_bytes(std::string_view& bytes, std::size_t size) {
    if (size > bytes.size()) {
        throw std::out_of_range("packed data ends early");
    }
    const std::string_view taken = bytes.substr(0, size);
    bytes.remove_prefix(size);
    return taken;
}

template <class T> T decode_value(std::string_view& bytes) {
    T value{};
    if constexpr (std::is_same_v<T, bool>) {
        value = decode_value<char>(bytes) != 0;
    } else if constexpr (Scalar<T>) {
        std::memcpy(&value, take_bytes(bytes, sizeof value).data(), sizeof value);
    } else if constexpr (Text<T>) {
        value = take_bytes(bytes, decode_value<Size>(bytes));
    } else if constexpr (List<T>) {
        const Size count = decode_value<Size>(bytes);
        value.reserve(count <= bytes.size() ? count : 0);
        for (Size i = 0; i < count; ++i) {
            value.push_back(decode_value<typename T::value_type>(bytes));
        }
    } else if constexpr (Optional<T>) {
        if (decode_value<bool>(bytes)) {
            value = decode_value<typename T::value_type>(bytes);
        }
    } else {
        boost::pfr::for_each_field(value,
                                   [&]<class F>(F& field) { field = decode_value<F>(bytes); });
    }
    return value;
}

} // namespace packing

/// Serializes `value`: a number, enum or string, or a vector, optional or aggregate of those.
template <class T> std::string pack(const T& value) {
    std::string bytes;
    packing::encode_value(bytes, value);
    return bytes;
}

/// Deserializes a `T`. Throws std::out_of_range if `bytes` is truncated.
template <class T> T unpack(std::string_view bytes) {
    return packing::decode_value<T>(bytes);
}

/// A packed list with an offset index, for random access without decoding every item.
template <class T> class PackedTable {
public:
    template <class Items> static std::string pack_items(const Items& items) {
        std::string offsets;
        std::string item_data;
        for (const auto& item : items) {
            packing::encode_value(offsets, static_cast<packing::Size>(item_data.size()));
            packing::encode_value<T>(item_data, item);
        }
        return kit::pack(offsets) + item_data;
    }

    PackedTable() = default;
    explicit PackedTable(std::string_view bytes)
        : m_offsets(packing::decode_value<std::string_view>(bytes)), m_item_data(bytes) {}

    std::size_t size() const { return m_offsets.size() / sizeof(packing::Size); }

    T operator[](std::size_t index) const {
        const auto offset = unpack<packing::Size>(m_offsets.substr(index * sizeof(packing::Size)));
        return unpack<T>(m_item_data.substr(offset));
    }

private:
    std::string_view m_offsets;
    std::string_view m_item_data;
};

} // namespace gatehouse::kit
