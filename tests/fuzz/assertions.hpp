#pragma once

#include <gatehouse/kit/text.hpp>

#include <cstdio>
#include <cstdlib>
#include <source_location>

namespace gatehouse::fuzz {

inline void assert_invariant(bool condition,
                             std::source_location location = std::source_location::current()) {
    if (!condition) {
        std::fputs(
            kit::concat("broken: ", location.file_name(), ':', location.line(), '\n').c_str(),
            stderr);
        std::abort();
    }
}

/// Reads every byte of `text`, so that the sanitizer detects a view of freed memory.
inline void assert_readable(std::string_view text) {
    assert_invariant(std::string(text) == text);
}

} // namespace gatehouse::fuzz
