#include "hook/input.hpp"

#include "platform/system.hpp"

#include <gatehouse/kit/system.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

namespace gatehouse::hook {
namespace {

constexpr std::size_t k_small_buffer_size = 64UZ * 1024;
constexpr std::size_t k_huge_page_size = 2 * kit::k_mebibyte;

bool is_truncated = false;
/// The event, which the same buffer follows with room for a copy and a NUL byte. Adjacent memory is
/// usually in a page that is already committed.
std::span<char> event_bytes;

/// Reads standard input into `buffer` from offset `size` until EOF or it is full. Returns the new
/// size.
std::size_t fill_buffer(std::span<char> buffer, std::size_t size) {
    for (ssize_t bytes_read = 1; bytes_read > 0 && size < buffer.size();) {
        bytes_read = kit::read_some_bytes(STDIN_FILENO, &buffer[size], buffer.size() - size);
        size += static_cast<std::size_t>(std::max<ssize_t>(bytes_read, 0));
    }
    return size;
}

/// Maps zeroed memory for two of the largest events, or as much as RLIMIT_AS allows, which may be
/// none. Only accessed pages are committed, and one huge page is cheaper than a few dozen small
/// pages.
std::span<char> map_large_buffer() {
    for (std::size_t size = 2 * (k_max_event_bytes + k_huge_page_size);
         size > 4 * k_small_buffer_size; size /= 2) {
        void* address =
            mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (address == MAP_FAILED) {
            continue;
        }
        platform::advise_huge_pages({static_cast<char*>(address), size});
        if (size > 2 * k_max_event_bytes) {
            std::align(k_huge_page_size, 1, address, size);
        }
        return {static_cast<char*>(address), size};
    }
    return {};
}

/// Unmaps `buffer` after its first `used_size` bytes, because RLIMIT_AS counts unused mappings.
void unmap_tail(std::span<char> buffer, std::size_t used_size) {
    const std::size_t kept_size = ((used_size / k_huge_page_size) + 1) * k_huge_page_size;
    if (kept_size < buffer.size()) {
        munmap(&buffer[kept_size], buffer.size() - kept_size);
    }
}

std::span<char> read_into_buffer() {
    static std::array<char, (2 * k_small_buffer_size) + 1> small_buffer;
    const std::size_t size = fill_buffer(std::span(small_buffer).first(k_small_buffer_size), 0);
    if (size < k_small_buffer_size) {
        return std::span(small_buffer).first(size);
    }
    const std::span<char> large_buffer = map_large_buffer();
    if (large_buffer.empty()) {
        is_truncated = true;
        return std::span(small_buffer).first(size);
    }
    std::ranges::copy(std::span(small_buffer).first(size), large_buffer.begin());
    const std::size_t capacity = std::min((large_buffer.size() - 1) / 2, k_max_event_bytes + 1);
    const std::size_t total_size = fill_buffer(large_buffer.first(capacity), size);
    is_truncated = total_size == capacity && capacity <= k_max_event_bytes;
    unmap_tail(large_buffer, 2 * total_size);
    return large_buffer.first(total_size);
}

} // namespace

std::string_view read_event() {
    event_bytes = read_into_buffer();
    return std::string_view(event_bytes);
}

std::span<char> copy_event() {
    const std::span<char> copy(std::to_address(event_bytes.end()), event_bytes.size());
    std::ranges::copy(event_bytes, copy.begin());
    return copy;
}

bool is_event_truncated() {
    return is_truncated;
}

} // namespace gatehouse::hook
