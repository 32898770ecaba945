#include "hold/terminal/display_width.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::hold {
namespace {

TEST_CASE("Display width counts terminal columns") {
    CHECK(get_display_width("名前") == 4);
    CHECK(get_display_width("e\u0301") == 1);
    CHECK(get_display_width("\x1b[1;31mok\x1b[0m") == 2);
    CHECK(measure_prefix("a名前", 4).bytes == 4);
}

} // namespace
} // namespace gatehouse::hold
