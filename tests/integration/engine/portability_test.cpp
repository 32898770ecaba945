// Tests the script that fails the build on a forbidden include or an unportable identifier.
#include "support/sandbox.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

/// Runs the script on one file of the module `engine`, which may use `platform`.
kit::ProcessResult run_include_check(const std::string& path, std::string_view code) {
    const Sandbox sandbox;
    sandbox.write_file("tree/host/cli/command.hpp", "");
    sandbox.write_file("tree/host/platform/system.hpp", "");
    sandbox.write_file("tree/" + path, code);
    return sandbox.run_program({CMAKE_PROGRAM, "-DROOT=" + sandbox.get_path("tree"),
                                "-DSOURCES=" + sandbox.get_path("tree/" + path),
                                "-DALLOWED=engine;platform", "-P", CHECK_INCLUDES_SCRIPT});
}

TEST_CASE("unportable code fails the build outside a platform back end") {
    const auto [code, name] = GENERATE(table<std::string, std::string>(
        {{"#include <sys/prctl.h>\n", "sys/prctl.h"},
         {"#  include <linux/fs.h>\n", "linux/fs.h"},
         {"int file = ::memfd_create(\"a\", 0);", "memfd_create"},
         {"auto time = status->st_mtim.tv_sec;", "st_mtim"},
         {"f('\"', O_RDONLY|O_PATH, '\"');", "O_PATH"},
         {"f(\"http://a\", TEMP_FAILURE_RETRY(g()));", "TEMP_FAILURE_RETRY"},
         {"kit::read_file(\"/proc/self/stat\");", "/proc"}}));
    CAPTURE(code);
    for (const char* path : {"host/engine/a.cpp", "host/platform/a.cpp", "plugins/linux/a.hpp"}) {
        const auto result = run_include_check(path, code);
        CHECK(result.status != 0);
        CHECK_THAT(result.error_output, Catch::Contains(name));
    }
    CHECK(run_include_check("host/platform/linux/a.cpp", code).status == 0);
    CHECK(run_include_check("sdk/kit/platform/linux/a.cpp", code).status == 0);
}

TEST_CASE("comments, literals and similar names pass the portability check") {
    const auto result = run_include_check("host/engine/a.cpp", R"(#include "platform/system.hpp"
#include <gatehouse/kit/error.hpp>
// Like prctl(2) with O_PATH.
auto names = {"unshare(", "a \" O_TMPFILE", "/proc/self/fd/0"};
int clone = tree.clone() + clone_file(NO_PATH) + status.st_mtime;
)");
    CAPTURE(result.error_output);
    CHECK(result.status == 0);
}

TEST_CASE("an include from a forbidden module fails the build") {
    const std::string header = GENERATE("cli/command.hpp", "../cli/command.hpp");
    const auto result = run_include_check("host/engine/a.cpp", "#include \"" + header + "\"\n");
    CHECK(result.status != 0);
    CHECK_THAT(result.error_output, Catch::Contains(header));
}

} // namespace
} // namespace gatehouse::test
