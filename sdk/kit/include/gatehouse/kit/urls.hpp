// Parses URLs as people write them, which may be invalid by RFC 3986.
#pragma once

#include <optional>
#include <string_view>

namespace gatehouse::kit {

/// Only this many bytes after `scheme://` are examined.
inline constexpr std::size_t k_max_url_length = 2048;

/// Whether `text` starts with `localhost`, a domain name or an IPv4 address.
bool has_leading_host(std::string_view text);

/// Returns the offset in `rest`, the text after `scheme://`, of the `@` that ends `user:password`.
/// The password may hold unescaped `@`, `/`, `?`, `#` and `:`.
std::optional<std::size_t> find_password_end(std::string_view scheme, std::string_view rest);

} // namespace gatehouse::kit
