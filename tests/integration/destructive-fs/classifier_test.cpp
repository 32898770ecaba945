// Which files git cannot restore, and that undo restores them.
#include "support/scenario_runner.hpp"

#include <gatehouse/kit/file_classifier.hpp>
#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

bool is_regenerable(std::string_view name, std::string_view entry_names,
                    kit::DirectoryClass location) {
    std::vector<kit::DirectoryEntry> entries;
    for (const std::string_view entry_name : kit::split(entry_names, ' ')) {
        entries.push_back({.name = std::string(entry_name)});
    }
    return kit::is_regenerable_directory(name, entries, location);
}

} // namespace

TEST_CASE("a directory is classified by its name, its entries and whether git ignores it") {
    using enum kit::DirectoryClass;
    CHECK(is_regenerable("node_modules", "", versioned));
    CHECK(is_regenerable("target", "", ignored));
    CHECK_FALSE(is_regenerable("target", "", versioned));
    CHECK_FALSE(is_regenerable("build", "", unversioned));
    CHECK_FALSE(is_regenerable("data", "labels.csv", ignored));

    CHECK(is_regenerable("b", "CMakeCache.txt config.h src", ignored));
    CHECK(is_regenerable("b", "CACHEDIR.TAG blobs", unversioned));
    CHECK_FALSE(is_regenerable("b", "CMakeCache.txt CMakeLists.txt src", ignored));
    CHECK(is_regenerable("e", "pyvenv.cfg bin lib", versioned));
    CHECK_FALSE(is_regenerable("e", "pyvenv.cfg CACHEDIR.TAG bin lib src", ignored));
}

TEST_CASE("what git cannot restore is held or saved") {
    run_scenarios("file-losses.jsonl");
}

} // namespace gatehouse::test
