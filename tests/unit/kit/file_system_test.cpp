#include "support/sandbox.hpp"

#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/system.hpp>

#include <catch2/catch.hpp>

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include <random>

namespace gatehouse::kit {
namespace {

TEST_CASE("a conditional rename depends on whether the destination exists") {
    const test::Sandbox sandbox;
    sandbox.run_script("echo 1 >first; echo 2 >second");
    const std::string first = sandbox.get_path("first");
    const std::string second = sandbox.get_path("second");
    const std::string third = sandbox.get_path("third");
    CHECK(rename_if_absent(first, second).error().code == std::errc::file_exists);
    CHECK(rename_if_present(first, third).error().code == std::errc::no_such_file_or_directory);
    CHECK(rename_if_absent(first, third));
    CHECK(rename_if_present(third, second));
    CHECK(sandbox.run_script("test ! -e first; test ! -e third; cat second") == "1\n");
}

TEST_CASE("a cloned range is complete or empty") {
    const test::Sandbox sandbox;
    sandbox.run_script("head -c 65536 /dev/zero >source; echo 1 >>source");
    const FileDescriptor source = open_file(sandbox.get_path("source"), O_RDONLY);
    const FileDescriptor clone = open_file(sandbox.get_path("clone"), O_WRONLY | O_CREAT);
    const bool is_cloned = clone_file_range(source, 65536, 2, clone).has_value();
    CHECK(sandbox.read_file("clone") == (is_cloned ? "1\n" : ""));
}

TEST_CASE("an open regular file keeps its status and bytes when its path is replaced") {
    const test::Sandbox sandbox;
    sandbox.run_script("echo old >file; touch -d @12.000000034 file; mkfifo pipe");
    const auto file = open_regular_file(sandbox.get_path("file"));
    REQUIRE(file);
    sandbox.run_script("echo newer >other; mv other file");
    CHECK(get_modification_time(file->status).count() == 12'000'000'034);
    CHECK(file->read_bytes(3).error().code == std::errc::file_too_large);
    CHECK(file->read_bytes(4) == "old\n");
    CHECK(open_regular_file(sandbox.get_path("pipe")).error().code == std::errc::not_supported);
}

TEST_CASE("a byte lock excludes only another process's lock of the same byte") {
    const test::Sandbox sandbox;
    const FileDescriptor file = open_file(sandbox.get_path("lock"), O_RDWR | O_CREAT);
    CHECK(try_lock_byte(file, 7));
    const pid_t child = fork();
    if (child == 0) {
        const Result<> locked = try_lock_byte(file, 7);
        const bool is_busy = !locked && locked.error().code == std::errc::device_or_resource_busy;
        _exit(is_busy && try_lock_byte(file, 8) ? 0 : 1);
    }
    CHECK(wait_for_child(child, make_deadline(std::chrono::minutes(1))) == 0);
}

TEST_CASE("extended globs agree with glibc's") {
    const std::array items{"a",       "b",    "*",      "?",     "[ab]", "\\(",
                           "@(a|bb)", "!(a)", "+(a|b)", "*(ab)", "?(b)", "@(a|+(b))"};
    std::mt19937 engine(1); // NOLINT(bugprone-random-generator-seed,cert-*): a repeatable test.
    for (int round = 0; round < 2000; ++round) {
        std::string pattern;
        std::string text;
        // glibc mishandles a group that follows an asterisk.
        for (auto count = engine() % 4; count > 0 && !pattern.ends_with('*'); --count) {
            pattern += items.at(engine() % items.size());
        }
        for (auto count = engine() % 6; count > 0; --count) {
            text += std::string_view("aabb(").at(engine() % 5);
        }
        CAPTURE(pattern, text);
        REQUIRE(matches_extended_glob(pattern, text, 0) ==
                (fnmatch(pattern.c_str(), text.c_str(), FNM_EXTMATCH) == 0));
    }
}

TEST_CASE("find_last_byte agrees with rfind") {
    const std::string_view text = GENERATE("", "a", "\n", "a\nb\nc");
    CHECK(find_last_byte(text, '\n') == text.rfind('\n'));
}

} // namespace
} // namespace gatehouse::kit
