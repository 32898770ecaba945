#pragma once

#include <algorithm>
#include <memory>
#include <memory_resource>
#include <ranges>
#include <span>
#include <string_view>
#include <type_traits>

namespace gatehouse::kit {

/// Owns the storage behind string views and spans, and frees all of it on destruction.
class Arena {
public:
    template <std::ranges::sized_range Items> auto copy_range(const Items& items) {
        using Item = std::ranges::range_value_t<Items>;
        static_assert(std::is_trivially_destructible_v<Item>);
        const std::span<Item> stored(
            std::pmr::polymorphic_allocator<Item>(m_memory.get()).allocate(items.size()),
            items.size());
        std::ranges::uninitialized_copy(items, stored);
        return stored;
    }

    std::string_view copy_string(std::string_view text) {
        return std::string_view(copy_range(text));
    }

    template <class Item> Item* make_object(const Item& item) {
        return copy_range(std::span(&item, 1)).data();
    }

private:
    // Heap-allocated, so that moving the arena does not invalidate views into it.
    std::unique_ptr<std::pmr::monotonic_buffer_resource> m_memory =
        std::make_unique<std::pmr::monotonic_buffer_resource>();
};

} // namespace gatehouse::kit
