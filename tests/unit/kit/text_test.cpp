// Tests the kit's pure functions: text, lexical paths and serialization.
#include "support/sandbox.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

#include <random>

namespace gatehouse::kit {
namespace {

using namespace std::literals;
using StringViewList = std::vector<std::string_view>;

struct SampleRecord {
    std::string name;
    std::vector<std::optional<int>> values;
    bool flag = false;

    bool operator==(const SampleRecord&) const = default;
};

} // namespace

TEST_CASE("text is joined and cut") {
    CHECK(concat("a", 'b', 12, "c"sv, -3) == "ab12c-3");
    CHECK(join(StringViewList{"a", "", "b"}, ", ") == "a, , b");
    CHECK(split("/a//b/", '/') == StringViewList{"a", "b"});
    CHECK(split_lines("a\r\n\nb\rc\nlast") == StringViewList{"a", "", "b\rc", "last"});
    CHECK(split_lines("").empty());
    CHECK(trim(" \t a b\r\n") == "a b");
    CHECK(trim(" \n").empty());
    CHECK(strip_bom("\xEF\xBB\xBFtext") == "text");
    CHECK(to_lowercase("GiT É") == "git É");
}

TEST_CASE("counts agree with their nouns") {
    CHECK(format_count(0, "file") == "0 files");
    CHECK(format_count(1, "entry", "entries") == "1 entry");
    CHECK(format_count(2, "entry", "entries") == "2 entries");
}

TEST_CASE("shortened text fits and keeps characters whole") {
    CHECK(truncate_text("short", 5) == "short");
    CHECK(truncate_text("longer text", 7) == "long…");
    CHECK(truncate_text("ééééé", 6) == "é…");
}

TEST_CASE("printable text cannot steer a terminal") {
    CHECK(escape_control_characters("naïve 日本") == "naïve 日本");
    CHECK(escape_control_characters("a\nb\t\x1b[2J\0"sv) == R"(a\nb\t\x1b[2J\x00)");
    CHECK(escape_control_characters("\xC2\x9B \xFF \xE2\x80") == R"(\x9b \xff \xe2\x80)");
    CHECK(escape_control_characters(concat("\xE2\x80", '\xAE')) == R"(\u202e)");
}

TEST_CASE("bash reads a quoted word back as it was") {
    constexpr std::string_view k_alphabet = "ab '\"\\$`*?[]{}~#!;&|<>()=\n\t-,";
    std::mt19937 random_engine(1);
    std::string script = "printf '%s\\0'";
    std::string expected;
    for (int iteration = 0; iteration < 300; ++iteration) {
        std::string word(random_engine() % 8, ' ');
        std::ranges::generate(word,
                              [&] { return k_alphabet[random_engine() % k_alphabet.size()]; });
        script += ' ' + quote_shell_word(word);
        expected += word + '\0';
    }
    CHECK(test::Sandbox().run_script(script) == expected);
}

TEST_CASE("a slip finds the nearest choice") {
    const StringViewList choices{"install", "uninstall", "doctor"};
    CHECK(find_closest_match("instal", choices) == "install");
    CHECK(find_closest_match("DOCTER", choices) == "doctor");
    CHECK_FALSE(find_closest_match("zebra", choices));
}

TEST_CASE("paths are worked out as text") {
    CHECK(make_absolute_path("/a/b", "../c/./d//") == "/a/c/d");
    CHECK(make_absolute_path("/a", "/x/../..") == "/");
    CHECK(get_parent_path("/a/b") == "/a");
    CHECK(get_parent_path("/") == "/");
    CHECK(get_base_name("/a/b.txt") == "b.txt");
    CHECK(relative_to("/a/b/c", "/a") == "b/c");
    CHECK(relative_to("/a", "/a") == ".");
    CHECK(relative_to("/ab", "/a") == "/ab");
    CHECK(is_in_directory("/a", "/"));
    CHECK_FALSE(is_in_directory("/a", ""));
    CHECK(is_temporary_path("/var/tmp/x"));
    CHECK_FALSE(is_temporary_path("/tmp"));
    CHECK_FALSE(is_temporary_path("/tmpfiles/x"));
    CHECK(glob_matches("src/*.py", "src/deep/app.py"));
    CHECK_FALSE(glob_matches("*.py", "app.pyc"));
}

TEST_CASE("packed data comes back whole or not at all") {
    const SampleRecord record{.name = "a\0b"s, .values = {1, std::nullopt, -3}, .flag = true};
    const std::string bytes = pack(record);
    CHECK(unpack<SampleRecord>(bytes) == record);
    for (std::size_t size = 0; size < bytes.size(); ++size) {
        CHECK_THROWS_AS(unpack<SampleRecord>(bytes.substr(0, size)), std::out_of_range);
    }
}

TEST_CASE("a table gives any one of its items") {
    const std::vector<SampleRecord> records{{.name = "first"}, {}, {.name = "last", .values = {7}}};
    const std::string bytes = PackedTable<SampleRecord>::pack_items(records);
    const PackedTable<SampleRecord> table(bytes);
    REQUIRE(table.size() == 3);
    CHECK(table[2] == records[2]);
    CHECK(table[0] == records[0]);
    CHECK_THROWS_AS(table[3], std::out_of_range);
}

} // namespace gatehouse::kit
