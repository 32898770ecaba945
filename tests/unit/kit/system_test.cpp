// Tests the kit's file and process functions.
#include "support/sandbox.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::kit {

using namespace std::chrono_literals;
using Catch::Contains;
using test::Sandbox;
using FileNameList = std::vector<std::string>;

TEST_CASE("reading a file fails with the cause") {
    const Sandbox sandbox;
    sandbox.run_script("mkfifo pipe; truncate -s 2M large");
    CHECK_THAT(read_file(sandbox.get_path("missing")).error().message, Contains("No such file"));
    CHECK_THAT(read_file(sandbox.get_path("pipe")).error().message, Contains("not a regular file"));
    CHECK_THAT(read_file(sandbox.get_path("large"), k_mebibyte).error().message,
               Contains("limit of 1 MiB"));
    CHECK(read_file(sandbox.get_path("large"), 2 * k_mebibyte)->size() == 2 * k_mebibyte);
}

TEST_CASE("a replaced file is private and leaves no temporary file") {
    const Sandbox sandbox;
    REQUIRE(replace_file(sandbox.get_path("new/directory/file"), "first"));
    REQUIRE(replace_file(sandbox.get_path("new/directory/file"), "second"));
    CHECK(sandbox.read_file("new/directory/file") == "second");
    CHECK(sandbox.run_script("stat -c %a new new/directory/file") == "700\n600\n");
    CHECK_FALSE(replace_file(sandbox.get_path("new/directory"), "a directory is in the way"));
    CHECK(sandbox.run_script("find new") == "new\nnew/directory\nnew/directory/file\n");
}

TEST_CASE("directories are listed and searched upward") {
    const Sandbox sandbox;
    sandbox.run_script("mkdir -p a/b; touch a/z a/.hidden");
    CHECK(read_sorted_names(sandbox.get_path("a")) == FileNameList{".hidden", "b", "z"});
    CHECK(read_sorted_names(sandbox.get_path("missing")).error().code ==
          std::errc::no_such_file_or_directory);
    CHECK(find_ancestor_containing(sandbox.get_path("a/b"), ".git") == sandbox.get_repo_path());
    CHECK_FALSE(find_ancestor_containing(sandbox.get_path("a/b"), "no-such-name"));
}

TEST_CASE("real paths follow links as the kernel does") {
    const Sandbox sandbox;
    sandbox.run_script(
        "mkdir -p a/b; ln -s a/b link; ln -s \"$PWD/gone\" dangling; ln -s loop loop");
    CHECK(resolve_path(sandbox.get_repo_path() + "/link/../new") == sandbox.get_path("a/new"));
    CHECK(resolve_path(sandbox.get_path("dangling")) == sandbox.get_path("gone"));
    CHECK(resolve_path(sandbox.get_path("loop")) == sandbox.get_path("loop"));
}

TEST_CASE("a program gets its input, directory and environment") {
    const auto result =
        run_process({.arguments = {"sh", "-c", R"(cat; pwd; echo "$A ${HOME-unset}" >&2; exit 3)"},
                     .directory = "/usr",
                     .environment = {"A=1 2", "HOME"},
                     .input = "in\n"},
                    make_deadline(60s));
    REQUIRE(result);
    CHECK(result->status == 3);
    CHECK(result->output == "in\n/usr\n");
    CHECK(result->error_output == "1 2 unset\n");
}

TEST_CASE("more than a pipe holds goes through a program") {
    const std::string large_input(3 * k_mebibyte, 'x');
    CHECK(run_process({.arguments = {"cat"}, .input = large_input}, make_deadline(60s))
              ->output.size() == large_input.size());
}

TEST_CASE("a program that is missing, killed or late is told apart") {
    CHECK_THAT(run_process({{"no-such-program"}}, make_deadline(60s)).error().message,
               Contains("no-such-program"));
    CHECK_THAT(
        run_process({.arguments = {"true"}, .directory = "/no/such/folder"}, make_deadline(60s))
            .error()
            .message,
        Contains("No such file"));
    CHECK(run_process({{"sh", "-c", "kill -KILL $$"}}, make_deadline(60s))->status == 137);
    CHECK_THAT(run_process({{"sleep", "600"}}, make_deadline(10ms)).error().message,
               Contains("in time"));
}

} // namespace gatehouse::kit
