#include <gatehouse/kit/line_endings.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::kit {
namespace {

TEST_CASE("Each kind of line ending becomes one line feed") {
    CHECK(normalize_line_endings("a\rb\r\nc\n\r\r\nd\r") == "a\nb\nc\n\n\nd\n");
    CHECK(has_cr_line_endings("a\rb\r\n"));
    CHECK_FALSE(has_cr_line_endings("a\rb\nc"));
    CHECK_FALSE(has_cr_line_endings("a"));
}

} // namespace
} // namespace gatehouse::kit
