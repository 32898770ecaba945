// Tests how a plugin name resolves to a library, and when the library may be loaded.
#include "integration/sdk/fixtures.hpp"

#include <catch2/catch.hpp>

#include <random>
#include <ranges>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;

constexpr const char* k_project_library = ".gatehouse/plugins/probe.so";
constexpr const char* k_user_library = "~/.config/gatehouse/plugins/probe.so";

/// A sandbox in which each fixture library writes its version to ~/loaded when it is loaded.
struct LoadTrackingSandbox : Sandbox {
    LoadTrackingSandbox() { set_environment("LOAD_MARK=" + get_path("~/loaded")); }

    std::string read_load_marker() const {
        return has_path("~/loaded") ? read_file("~/loaded") : "";
    }
    void trust_project() const { REQUIRE(run_gatehouse({"trust", "--yes"}).status == 0); }

    std::string read_plugin_state(std::string_view name) const {
        for (const Json& plugin :
             Json::parse(run_gatehouse({"plugin", "list", "--json"}).output).get_items()) {
            if (plugin["name"].get_text() == name) {
                return plugin["state"].get_text();
            }
        }
        return "absent";
    }
};

TEST_CASE_METHOD(LoadTrackingSandbox, "A library that no config names is not loaded") {
    write_file(k_user_library, read_fixture_library("faulty"));
    CHECK(send_bash_event("probe").decision == "none");
    CHECK(read_load_marker().empty());
}

TEST_CASE_METHOD(LoadTrackingSandbox,
                 "The user's own plugin needs no trust, and only a match loads it") {
    write_file("~/lib/any name.so", read_fixture_library("faulty"));
    const std::string path = GENERATE("~/lib/any name.so", "../../lib/any name.so");
    write_file(k_user_config, make_plugins_config(concat(R"("probe": {"path": ")", path, "\"}")));
    CHECK(send_bash_event("probe").decision == "deny");
    CHECK(read_plugin_state("probe") == "on");

    // A plan is cached only after its inputs have stopped changing.
    run_script("sleep 0.1");
    send_bash_event("ls");
    remove_path("~/loaded");
    CHECK(send_bash_event("ls").decision == "none");
    CHECK(read_load_marker().empty());
}

TEST_CASE_METHOD(LoadTrackingSandbox,
                 "No command opens a repository's library before it is trusted") {
    const std::string library = GENERATE(std::string(k_project_library), "tools/probe.so");
    write_file(library, read_fixture_library("faulty"));
    write_file(k_project_config,
               make_plugins_config(concat(R"("probe": {"path": "../)", library, "\"}")));
    write_file("cases.json", R"([{"shell": "probe", "expect": "refuse"}])");

    CHECK_THAT(send_session_start().user_message, Contains("gatehouse trust"));
    CHECK(send_bash_event("probe").decision == "none");
    CHECK(read_plugin_state("probe") == "waiting");
    for (const char* line : {"config", "doctor", "explain probe", "rules list", "trust"}) {
        run_gatehouse(kit::split(line, ' ') | std::ranges::to<std::vector<std::string>>());
    }
    const kit::ProcessResult check_result =
        run_gatehouse({"plugin", "check", get_path(library)}, {.cwd = "~/."});
    CHECK(check_result.status == 1);
    CHECK_THAT(check_result.output, Contains("gatehouse trust") && Contains("libc.so.6"));
    CHECK(run_gatehouse({"plugin", "test", library, "cases.json"}).status == 1);
    CHECK(read_load_marker().empty());

    CHECK_THAT(run_gatehouse({"trust", "--yes"}).output,
               Contains(run_script("sha256sum " + library).substr(0, 64)));
    CHECK(send_bash_event("probe").decision == "deny");
    CHECK(run_gatehouse({"plugin", "test", library, "cases.json"}).status == 0);
}

TEST_CASE_METHOD(LoadTrackingSandbox,
                 "The approved copy runs until a changed library is approved") {
    write_file(k_project_library, read_fixture_library("faulty"));
    write_file(k_project_config, make_plugins_config(R"("probe": true)"));
    trust_project();
    write_file(k_project_library, read_fixture_library("second-edition"));
    CHECK_THAT(send_session_start().user_message,
               Contains("has changed") && Contains("gatehouse trust"));
    CHECK_THAT(send_bash_event("probe").reason, Contains("first edition"));
    CHECK_THAT(read_load_marker(), !Contains("second"));

    trust_project();
    CHECK_THAT(send_bash_event("probe").reason, Contains("second edition"));
    CHECK(run_script("stat -c %a ~/.local/state/gatehouse/plugins{,/*}") == "700\n600\n");

    REQUIRE(run_gatehouse({"trust", "--revoke"}).status == 0);
    CHECK(send_bash_event("probe").decision == "none");
    CHECK(run_script("ls ~/.local/state/gatehouse/plugins").empty());
}

TEST_CASE_METHOD(LoadTrackingSandbox, "A stored copy that is replaced or lost is made again") {
    write_file(k_project_library, read_fixture_library("faulty"));
    write_file(k_project_config, make_plugins_config(R"("probe": true)"));
    trust_project();
    run_script(concat("cp --remove-destination ",
                      kit::quote_shell_word(get_fixture_path("second-edition")),
                      " ~/.local/state/gatehouse/plugins/*.so"));
    CHECK_THAT(send_bash_event("probe").reason, Contains("first edition"));
    remove_path("~/.local/state/gatehouse/plugins");
    CHECK_THAT(send_bash_event("probe").reason, Contains("first edition"));
    CHECK_THAT(read_load_marker(), !Contains("second"));
}

TEST_CASE_METHOD(LoadTrackingSandbox, "Changed options ask again") {
    write_file(k_project_library, read_fixture_library("faulty"));
    write_file(k_project_config, make_plugins_config(R"("probe": {"level": 1})"));
    trust_project();
    write_file(k_project_config,
               make_plugins_config(R"("chaining": false, "probe": { "level" : 1 })"));
    CHECK(read_plugin_state("probe") == "on");
    write_file(k_project_config, make_plugins_config(R"("probe": {"level": 2})"));
    CHECK(read_plugin_state("probe") == "waiting");
}

TEST_CASE_METHOD(LoadTrackingSandbox,
                 "A repository cannot replace, reset or switch off the user's plugin") {
    write_file(k_user_library, read_fixture_library("faulty"));
    write_file(k_user_config, make_plugins_config(R"("probe": true)"));
    write_file(k_project_library, read_fixture_library("second-edition"));
    const std::string value =
        GENERATE("null", "0", "true", "false", R"({"check": "allow"})", R"({"path": "gone.so"})");
    write_file(k_project_config, make_plugins_config(R"("probe": )" + value));
    CAPTURE(value);
    CHECK_THAT(send_bash_event("probe").reason, Contains("first edition"));
    CHECK_THAT(read_load_marker(), !Contains("second"));
}

TEST_CASE_METHOD(LoadTrackingSandbox,
                 "A trusted repository may set or switch off the user's plugin") {
    write_file(k_user_library, read_fixture_library("faulty"));
    write_file(k_user_config, make_plugins_config(R"("probe": true)"));
    write_file(k_project_config, make_plugins_config(R"("probe": {"check": "bytes"})"));
    trust_project();
    CHECK_THAT(send_bash_event("probe").reason, Contains("quoted"));
    write_file(k_project_config, make_plugins_config(R"("probe": false)"));
    trust_project();
    CHECK(send_bash_event("probe").decision == "none");
    CHECK(read_plugin_state("probe") == "off");
}

TEST_CASE_METHOD(LoadTrackingSandbox, "A name is looked for outward from its file, never inward") {
    write_file(k_project_config, make_plugins_config(R"("probe": true)"));
    write_file("sub/.gatehouse/plugins/probe.so", read_fixture_library("second-edition"));
    write_file("../.gatehouse/plugins/probe.so", read_fixture_library("faulty"));
    trust_project();
    CHECK_THAT(send_bash_event("probe", {.cwd = "sub"}).reason, Contains("first edition"));
}

TEST_CASE_METHOD(LoadTrackingSandbox, "A repository's library must be whole in one file") {
    write_file(k_project_config, make_plugins_config(R"("probe": true)"));
    for (const auto& [name, cause] : {std::pair{"with-rpath", "/opt/elsewhere"},
                                      std::pair{"with-library", "libhelper-library.so"}}) {
        write_file(k_project_library, read_fixture_library(name));
        CHECK_THAT(run_gatehouse({"trust", "--yes"}).error_output, Contains(cause));
        CHECK(read_plugin_state("probe") == "failed");
    }
    CHECK(read_load_marker().empty());
}

TEST_CASE_METHOD(LoadTrackingSandbox, "A name that stands for nothing is a warning") {
    write_file(k_project_config,
               make_plugins_config(
                   R"("guardrail": {}, "chainning": false, "../../x": true, "theirs": false)"));
    CHECK_THAT(send_session_start().user_message,
               Contains("did you mean guardrails?") && Contains("did you mean chaining?") &&
                   Contains("\"../../x\" is ignored") && !Contains("theirs"));
}

TEST_CASE_METHOD(LoadTrackingSandbox, "Reading a damaged library never crashes, or loads it") {
    const std::string original = read_fixture_library("faulty");
    std::mt19937 random_engine(5);
    for (int iteration = 0; iteration < 20; ++iteration) {
        std::string bytes = original.substr(
            0, iteration % 4 == 0 ? random_engine() % original.size() : original.size());
        for (int mutation = 0; mutation < 40; ++mutation) {
            // The ELF headers and tables are at the start and the end of the file.
            const std::size_t offset = random_engine() % std::min<std::size_t>(bytes.size(), 2000);
            bytes[mutation % 2 == 0 ? offset : bytes.size() - 1 - offset] =
                static_cast<char>(random_engine());
        }
        write_file(k_project_library, bytes);
        CHECK(run_gatehouse({"plugin", "check", k_project_library}).status == 1);
    }
    CHECK(read_load_marker().empty());
}

} // namespace
} // namespace gatehouse::test
