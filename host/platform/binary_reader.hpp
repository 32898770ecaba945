#pragma once

#include <cstring>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace gatehouse::platform {

/// Reads the structures of an object file. Throws std::out_of_range for any offset outside it.
class BinaryReader {
public:
    explicit BinaryReader(std::string_view bytes) : m_bytes(bytes) {}

    std::string_view get_bytes() const { return m_bytes; }

    static void check_bounds(bool is_in_bounds) {
        if (!is_in_bounds) {
            throw std::out_of_range("outside the file");
        }
    }

    template <class T> T read_struct(std::size_t offset) const {
        const std::string_view bytes = m_bytes.substr(offset, sizeof(T));
        check_bounds(bytes.size() == sizeof(T));
        T item{};
        std::memcpy(&item, bytes.data(), bytes.size());
        return item;
    }

    template <class T> std::vector<T> read_table(std::size_t offset, std::size_t count) const {
        check_bounds(count <= m_bytes.size() / sizeof(T));
        std::vector<T> items;
        items.reserve(count);
        for (std::size_t index = 0; index < count; ++index) {
            items.push_back(read_struct<T>(offset + (index * sizeof(T))));
        }
        return items;
    }

    std::string_view read_string(std::size_t offset) const {
        const std::string_view rest = m_bytes.substr(offset, k_max_string_length);
        return rest.substr(0, rest.find('\0'));
    }

private:
    static constexpr std::size_t k_max_string_length = 4096;

    std::string_view m_bytes;
};

} // namespace gatehouse::platform
