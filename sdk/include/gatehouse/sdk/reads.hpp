// The files that a call would read, and where their text would go. plugin.h documents each field.
#pragma once

#include <gatehouse/sdk/call.hpp>

namespace gatehouse::sdk {

struct FileRead {
    /// The index in `FileReads::items`.
    std::uint32_t index = 0;
    /// A mask of GH_DESTINATION_*.
    std::uint32_t destinations = 0;
    Index command_index{};
    bool is_recursive = false;
    std::string_view path{};
    std::string_view object{};
    std::string_view directory{};
    std::string_view host{};

    bool has_destination(std::uint32_t mask) const { return abi::has(destinations, mask); }
};

struct FileReads {
    std::vector<FileRead> items{};
    /// Why `items` is incomplete, or empty.
    std::string_view error{};
};

inline FileReads predict_reads(const Call& call) {
    const gh_reads* raw = call.raw()->predict_reads(call.raw());
    FileReads reads{.error = abi::view(raw->error)};
    for (const gh_read* read : std::span(raw->items, raw->count)) {
        reads.items.push_back({.index = static_cast<std::uint32_t>(reads.items.size()),
                               .destinations = read->destinations,
                               .command_index = abi::index(read->command),
                               .is_recursive = abi::has(read->flags, GH_READ_RECURSIVE),
                               .path = abi::view(read->path),
                               .object = abi::view(read->object),
                               .directory = abi::view(read->directory),
                               .host = abi::view(read->host)});
    }
    return reads;
}

inline bool is_file_read(const Call& call, const FileRead& read, std::string_view path) {
    return call.raw()->is_file_read(call.raw(), read.index, abi::str(path)) != 0;
}

inline std::string_view predict_read_text(const Call& call, const FileRead& read,
                                          std::uint32_t destination, std::string_view path,
                                          std::string_view content) {
    return abi::view(call.raw()->predict_read_text(call.raw(), read.index, destination,
                                                   abi::str(path), abi::str(content)));
}

inline std::uint32_t predict_destinations(const Call& call, std::uint32_t command_index) {
    return call.raw()->predict_destinations(call.raw(), command_index);
}

} // namespace gatehouse::sdk
