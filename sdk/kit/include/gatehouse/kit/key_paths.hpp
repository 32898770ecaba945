// Looks up dotted key paths, such as `hooks.state`, in a JSON value.
#pragma once

#include <gatehouse/sdk/value.hpp>

#include <string>

namespace gatehouse::kit {

/// Returns the value at `key_path` in `root`, which is null if it is absent.
sdk::Value get_nested_value(sdk::Value root, std::string_view key_path);

struct Setting {
    /// Keys joined by dots.
    std::string key_path;
    sdk::Value value;
};

/// Returns the scalars at `key_path` in `root`, or the items of a list there. The key `*` matches
/// every member.
std::vector<Setting> find_settings(sdk::Value root, std::string_view key_path);

} // namespace gatehouse::kit
