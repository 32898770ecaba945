#include "support/ownership.hpp"

#include "support/state/store.hpp"

#include <gatehouse/kit/file_system.hpp>

#include <fcntl.h>
#include <unistd.h>

namespace gatehouse::support {

kit::Result<> check_owner(const struct stat& status, OwnerPolicy policy) {
    if (policy == OwnerPolicy::root_only) {
        if (status.st_uid != 0) {
            return kit::make_error(k_untrusted_owner_code, "owned by user ", status.st_uid,
                                   ", not by root");
        }
        return (status.st_mode & (S_IWGRP | S_IWOTH)) == 0
                   ? kit::Result<>()
                   : kit::make_error(k_untrusted_owner_code, "writable by users other than root");
    }
    const bool accepts_root = policy == OwnerPolicy::user_or_root;
    if (policy != OwnerPolicy::any && status.st_uid != geteuid() &&
        (!accepts_root || status.st_uid != 0)) {
        return kit::make_error(k_untrusted_owner_code, "owned by user ", status.st_uid,
                               accepts_root ? ", who is neither you nor root" : ", not by you");
    }
    if (policy == OwnerPolicy::user_private && !state::is_private(status)) {
        return kit::make_error(k_untrusted_owner_code, "writable by other users");
    }
    return {};
}

kit::Result<std::string> read_owned_file(std::string_view path, OwnerPolicy policy,
                                         std::size_t max_bytes) {
    const auto file =
        kit::open_regular_file(path, policy == OwnerPolicy::user_without_symlink ? O_NOFOLLOW : 0);
    if (!file) {
        return std::unexpected(file.error());
    }
    return check_owner(file->status, policy).and_then([&] { return file->read_bytes(max_bytes); });
}

} // namespace gatehouse::support
