#pragma once

#include <string_view>
#include <vector>

namespace gatehouse::kit {

struct DotenvValue {
    std::string_view text;
    /// False if loaders may read another value than `text`, because of escapes or nested quotes.
    bool is_literal = true;
};

/// Returns each value that a dotenv loader may assign to `name` from `text`. It accepts a superset
/// of the syntax of the dotenv packages for Node.js and Rust.
std::vector<DotenvValue> find_dotenv_values(std::string_view text, std::string_view name);

} // namespace gatehouse::kit
