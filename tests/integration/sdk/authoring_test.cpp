// Tests the plugin development workflow against a relocated installation.
#include "integration/sdk/fixtures.hpp"
#include "support/markdown.hpp"

#include <gatehouse/kit/paths.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;
using kit::quote_shell_word;

struct RelocatedInstallSandbox : Sandbox {
    RelocatedInstallSandbox() {
        run_script(concat(quote_shell_word(CMAKE), " --install ",
                          quote_shell_word(GATEHOUSE_BUILD_DIR),
                          " --prefix ~/first && mv ~/first ~/moved"));
        set_environment(concat("PATH=", get_path("~/moved/bin:"), kit::get_parent_path(CMAKE), ':',
                               kit::get_environment_variable("PATH")));
        set_environment("PKG_CONFIG_PATH=" + get_path("~/moved/lib/pkgconfig"));
        set_environment("CC=" OWN_CC);
        set_environment("CXX=" OWN_CXX);
        set_environment("CMAKE_GENERATOR=Ninja");
        set_environment("CFLAGS=-Wall -Wextra -Wpedantic -Werror");
        set_environment("CXXFLAGS=-Wall -Wextra -Wpedantic -Werror");
    }
};

constexpr const char* k_build_and_test_script =
    "cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure";

TEST_CASE_METHOD(RelocatedInstallSandbox, "The tutorial works as it is written") {
    const auto blocks = read_code_blocks(GATEHOUSE_SOURCE_DIR "/docs/plugins.md");
    REQUIRE(blocks.size() >= 5);
    CHECK_THAT(run_script(blocks[0].text), Contains("100% tests passed"));
    CHECK_THAT(read_file("no-todo/CMakeLists.txt"), !Contains(get_home()));

    write_file("no-todo/plugin.cpp", blocks[1].text);
    write_file("no-todo/CMakeLists.txt", read_file("no-todo/CMakeLists.txt") + blocks[2].text);
    write_file("no-todo/cases.json", blocks[3].text);
    CHECK_THAT(run_script(k_build_and_test_script, {.cwd = "no-todo"}),
               Contains("100% tests passed"));

    write_file(k_project_config, blocks[4].text);
    run_script(
        "mkdir .gatehouse/plugins && cp no-todo/build/no-todo.so .gatehouse/plugins && gatehouse "
        "trust --yes");
    CHECK_THAT(send_write_event("app.py", "# TODO\n").reason, Contains("names no ticket"));
    CHECK(send_write_event("docs/plan.md", "TODO\n").decision == "none");
}

TEST_CASE_METHOD(RelocatedInstallSandbox,
                 "The examples build and pass their cases, whichever the compiler") {
    run_script("cp -r ~/moved/share/gatehouse/examples/* .");
    for (const char* example : {"protected-branches", "terraform-guard"}) {
        CHECK_THAT(run_script(k_build_and_test_script, {.cwd = example}),
                   Contains("100% tests passed"));
    }
    const auto build_and_test_example = [&](const char* example, std::string_view compile_command) {
        CAPTURE(compile_command);
        CHECK_THAT(
            run_script(
                concat(
                    compile_command,
                    " $CFLAGS -o other.so $(pkg-config --cflags --libs gatehouse)\n"
                    "gatehouse plugin check other.so; gatehouse plugin test other.so cases.json"),
                {.cwd = example}),
            Contains(" 0 failed"));
    };
    build_and_test_example("protected-branches", "gcc-12 -std=c99 *.c");
    build_and_test_example("protected-branches", "clang-22 -std=c99 *.c");
    build_and_test_example("terraform-guard",
                           "g++-12 -std=c++20 -static-libstdc++ -static-libgcc *.cpp");
    build_and_test_example("terraform-guard", "clang++-22 -std=c++20 *.cpp");
    run_script("g++-12 -std=c++11 $CFLAGS -fsyntax-only -x c++ ~/moved/include/gatehouse/plugin.h");
}

TEST_CASE("A plugin built against SDK 1.2 still works") {
    const Sandbox sandbox;
    const std::string library = get_fixture_path("frozen-1.2");
    CHECK_THAT(
        sandbox
            .run_gatehouse({"plugin", "test", library,
                            GATEHOUSE_SOURCE_DIR "/tests/integration/sdk/frozen/1.2/cases.json"})
            .output,
        Contains("7 cases, 0 failed"));
}

TEST_CASE("A plugin built against SDK 1.1 still works") {
    const Sandbox sandbox;
    const std::string library = get_fixture_path("frozen-1.1");
    CHECK_THAT(
        sandbox
            .run_gatehouse({"plugin", "test", library,
                            GATEHOUSE_SOURCE_DIR "/tests/integration/sdk/frozen/1.1/cases.json"})
            .output,
        Contains("7 cases, 0 failed"));
    sandbox.write_file(
        k_user_config,
        make_plugins_config(R"("old": )" + Json::make_object({{"path", library}}).format_json()));
    sandbox.write_file("a.txt", "the only copy\n");
    const HookReply reply = sandbox.send_bash_event("prune a.txt");
    CHECK_FALSE(reply.is_blocking());
    CHECK_THAT(reply.user_message, Contains("Saved the pruned file"));
    sandbox.remove_path("a.txt");
    CHECK(sandbox.run_gatehouse({"undo", "--yes"}).status == 0);
    CHECK(sandbox.read_file("a.txt") == "the only copy\n");
}

TEST_CASE("A plugin built against SDK 1.0 still works") {
    const Sandbox sandbox;
    const std::string library = get_fixture_path("frozen-1.0");
    CHECK_THAT(
        sandbox
            .run_gatehouse({"plugin", "test", library,
                            GATEHOUSE_SOURCE_DIR "/tests/integration/sdk/frozen/1.0/cases.json"})
            .output,
        Contains("4 cases, 0 failed"));
    sandbox.write_file(
        k_user_config,
        make_plugins_config(R"("old": )" + Json::make_object({{"path", library}}).format_json()));
    CHECK_THAT(sandbox.send_write_event("a.txt", "forbidden\n").reason,
               Contains("Write wrote line 1"));
}

TEST_CASE("plugin new refuses a name that would not work, and overwrites nothing") {
    const Sandbox sandbox;
    for (const char* name : {"../up", "two words", "", "guardrails", "test"}) {
        CHECK(sandbox.run_gatehouse({"plugin", "new", name}).status == 2);
    }
    sandbox.write_file("mine/plugin.cpp", "kept");
    CHECK(sandbox.run_gatehouse({"plugin", "new", "mine"}).status == 1);
    CHECK(sandbox.read_file("mine/plugin.cpp") == "kept");
}

TEST_CASE("plugin check gives each problem with its fix") {
    const Sandbox sandbox;
    const kit::ProcessResult valid_result =
        sandbox.run_gatehouse({"plugin", "check", get_fixture_path("faulty")});
    CHECK(valid_result.status == 0);
    CHECK_THAT(valid_result.output,
               Contains("gatehouse_plugin") && Contains("libc.so.6") && Contains(" ms"));

    // The reminder check of guardrails has no patterns unless a rule adds them.
    const char* bundled_plugin_path = GATEHOUSE_BUILD_DIR "/lib/gatehouse/plugins/guardrails.so";
    CHECK(sandbox.run_gatehouse({"plugin", "check", bundled_plugin_path}).status == 0);

    sandbox.write_file("idle.c", R"(#include <gatehouse/plugin.h>
        static void declare(gh_declare* plan) {
            plan->add_check(plan, &(gh_check){sizeof(gh_check), GH_BEFORE_SHELL, 0});
        }
        static void check(gh_call* call) {}
        const gh_plugin gatehouse_plugin = {sizeof(gh_plugin), 1, 0, 0, "", declare, check};)");
    sandbox.run_script(concat(quote_shell_word(OWN_CC), " -shared -fPIC -o idle.so idle.c -I",
                              quote_shell_word(GATEHOUSE_SOURCE_DIR "/sdk/include")));
    sandbox.write_file("text.so", "#!/bin/sh\n");
    sandbox.run_script(concat(
        quote_shell_word(OWN_CC), " -shared -fPIC -o leaky.so -I",
        quote_shell_word(GATEHOUSE_SOURCE_DIR "/sdk/include"), ' ',
        quote_shell_word(GATEHOUSE_SOURCE_DIR "/tests/integration/sdk/fixtures/bad_plugin.c"),
        " -x c - <<< 'int leaked;'"));
    const std::vector<std::pair<std::string, std::string>> invalid_libraries{
        {get_fixture_path("too-new"), "upgrade gatehouse"},
        {get_fixture_path("no-entry"), "GATEHOUSE_PLUGIN"},
        {get_fixture_path("crash-on-load"), "start-up work"},
        {get_fixture_path("bad-pattern"), "(unclosed"},
        {get_fixture_path("with-rpath"), "without -rpath"},
        {get_fixture_path("with-library"), "link that statically"},
        {"leaky.so", "also exports leaked"},
        {"idle.so", "no check can ever run"},
        {"text.so", "not an ELF shared library"},
        {"absent.so", "No such file"}};
    for (const auto& [library, expected_message] : invalid_libraries) {
        const kit::ProcessResult check_result = sandbox.run_gatehouse({"plugin", "check", library});
        CHECK(check_result.status == 1);
        CHECK_THAT(check_result.output, Contains(expected_message));
    }
}

TEST_CASE("plugin test fails a case that is wrong, or that the plugin does not meet") {
    const Sandbox sandbox;
    sandbox.write_file("cases.json", R"([
        {"shell": "probe", "expect": "refuse", "says": ["objects"]},
        {"shell": "probe", "expect": "none"},
        {"shell": "probe", "expect": "refuse", "says": ["agrees"]},
        {"shell": "probe", "expect": "refuse", "options": {"check": "crash", "guards": true}},
        {"shell": "probe", "expects": "refuse"},
        {"shell": "probe", "expect": "refuse", "files": {"../outside": ""}}])");
    const kit::ProcessResult test_result =
        sandbox.run_gatehouse({"plugin", "test", get_fixture_path("faulty"), "cases.json"});
    CHECK(test_result.status == 1);
    CHECK_THAT(test_result.output, Contains("cases.json:3: expected none, but got refuse") &&
                                       Contains("no finding says \"agrees\"") &&
                                       Contains("crashed") && Contains("unknown key \"expects\"") &&
                                       Contains("is outside") && Contains("6 cases, 5 failed"));
}

} // namespace
} // namespace gatehouse::test
