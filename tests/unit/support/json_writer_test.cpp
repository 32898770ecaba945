#include "support/json/reader.hpp"
#include "support/json/writer.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::json {
namespace {

using namespace std::string_literals;

TEST_CASE("Any bytes are written as a valid JSON string") {
    const auto [bytes, expected] = GENERATE(table<std::string, std::string>({
        {"", R"("")"},
        {"a\0\"\\\n"s, R"("a\u0000\"\\\n")"},
        {"名前", "\"名前\""},
        {"a\xff-", "\"a\uFFFD-\""},
        {"\xe5\x90", "\"\uFFFD\uFFFD\""},
        {"\xc0\xaf", "\"\uFFFD\uFFFD\""},
        {"\xed\xa0\x80", "\"\uFFFD\uFFFD\uFFFD\""},
    }));
    CHECK(JsonWriter()
              .open_map()
              .write_key(bytes)
              .write_string(bytes)
              .close_container()
              .take_json() == "{" + expected + ":" + expected + "}");
}

TEST_CASE("A parsed value is written with its numbers unchanged") {
    const std::string text =
        R"({"a":[1.10,123456789012345678901234567890,null,true],"b":{},"c":[]})";
    kit::Arena arena;
    CHECK(JsonWriter().write_value(parse_jsonc(text, arena).value()).take_json() == text);
}

TEST_CASE("Indented JSON has one item on each line") {
    kit::Arena arena;
    const sdk::Value value = parse_jsonc(R"({"a": [1, null], "b": {}})", arena).value();
    CHECK(JsonWriter(2).write_value(value).take_json() ==
          "{\n  \"a\": [\n    1,\n    null\n  ],\n  \"b\": {}\n}");
}

} // namespace
} // namespace gatehouse::json
