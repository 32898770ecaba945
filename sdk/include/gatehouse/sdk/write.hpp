// A change to a file, by a tool or by the shell. plugin.h documents each field.
#pragma once

#include <gatehouse/sdk/abi.hpp>

namespace gatehouse::sdk {

struct Edit {
    std::string_view before{};
    std::string_view after{};
    bool everywhere = false;

    static Edit from(const gh_edit& raw) {
        return {.before = abi::view(raw.before),
                .after = abi::view(raw.after),
                .everywhere = raw.everywhere != 0};
    }
};

struct Write {
    enum class Kind : std::uint8_t {
        replace = GH_WRITE_REPLACE,
        append = GH_WRITE_APPEND,
        edit = GH_WRITE_EDIT,
        remove = GH_WRITE_REMOVE
    };

    Kind kind = Kind::replace;
    std::string_view path{};
    std::string_view real_path{};
    std::string_view added{};
    bool exact = false;
    Index command{};
    std::vector<Edit> edits{};

    static Write from(const gh_write* raw) {
        return {.kind = static_cast<Kind>(raw->kind),
                .path = abi::view(raw->path),
                .real_path = abi::view(raw->real_path),
                .added = abi::view(raw->added),
                .exact = raw->exact != 0,
                .command = abi::index(raw->command),
                .edits = abi::each(std::span(raw->edits, raw->edit_count), Edit::from)};
    }
};

} // namespace gatehouse::sdk
