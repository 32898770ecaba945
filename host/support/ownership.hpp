// Reads a file only if its owner is trusted. The owner is checked on the open descriptor, because
// the path may name another file by the time it is opened.
#pragma once

#include <gatehouse/kit/files.hpp>

#include <cstdint>

namespace gatehouse::support {

enum class OwnerPolicy : std::uint8_t {
    any,
    /// For config, rules and libraries: any user can create a file in a directory such as /tmp.
    user_or_root,
    /// The user owns the file, and it is not a symlink.
    user_without_symlink,
    /// The user owns the file, and neither the group nor others may write it.
    user_private,
    /// For the managed layer: root owns the file, and neither the group nor others may write it.
    root_only
};

/// The code of an owner error. open(2) reports a lack of access as `permission_denied` instead.
inline constexpr std::errc k_untrusted_owner_code = std::errc::operation_not_permitted;

kit::Result<> check_owner(const struct stat& status, OwnerPolicy policy);

kit::Result<std::string> read_owned_file(std::string_view path, OwnerPolicy policy,
                                         std::size_t max_bytes);

} // namespace gatehouse::support
