#pragma once

#include "support/sandbox.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::test {

inline constexpr const char* k_user_config = "~/.config/gatehouse/config.json";
inline constexpr const char* k_project_config = ".gatehouse/config.json";

/// Returns the path of the fixture library `name`, which CMakeLists.txt builds.
inline std::string get_fixture_path(std::string_view name) {
    return kit::concat(FIXTURES "/", name, ".so");
}

inline std::string read_fixture_library(std::string_view name) {
    return kit::read_file(get_fixture_path(name)).value();
}

/// Returns a config.json with `members` in its `plugins` object.
inline std::string make_plugins_config(std::string_view members) {
    return kit::concat(R"({"plugins": {)", members, "}}");
}

} // namespace gatehouse::test
