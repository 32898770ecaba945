// Test tokens are generated at run time, so that the tree contains none.
#pragma once

#include <string>
#include <string_view>

namespace gatehouse::test {

/// Returns `text` with a token in place of each `{{secret}}`, which has no known format, and each
/// `{{stripe_key}}`, `{{aws_key_id}}` and `{{gitlab_token}}`. A placeholder always has the same
/// value.
std::string expand_secret_placeholders(std::string_view text);

} // namespace gatehouse::test
