#pragma once

#include <string>
#include <string_view>

namespace gatehouse::secrets {

/// As mask_secrets, and also finds secrets in the parsed words of `text`, so that quotes,
/// escapes and nested scripts hide none. `text` need not be valid shell syntax.
std::string mask_shell_secrets(std::string_view text);

} // namespace gatehouse::secrets
