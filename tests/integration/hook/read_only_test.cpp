#include "config/import/yaml.hpp"
#include "hook/read_only.hpp"
#include "plan/builder/read_only_compiler.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

bool is_classified_read_only(Event event) {
    static const std::string rules = plan::compile_read_only_rules();
    kit::Arena arena;
    event.phase = HookPhase::before_tool;
    event.directory = "/nonexistent/project";
    return hook::is_read_only_call(
        analyze_event(event, classify_event(event).value(), arena).value(), rules);
}

} // namespace

TEST_CASE("each sample of the read-only list is classified as it says") {
    kit::Arena arena;
    const std::string text = kit::read_file(GATEHOUSE_SOURCE_DIR "/rules/read-only.yaml").value();
    const auto rules = importer::parse_yaml(text, arena).value()["rules"].items();
    REQUIRE_FALSE(rules.empty());
    for (const sdk::Value rule : rules) {
        CHECK(rule["programs"].is_null() == rule["readOnly"].strings().empty());
        for (const std::string_view key : {"readOnly", "other"}) {
            for (const std::string_view command : rule[key].strings()) {
                INFO(command);
                CHECK(is_classified_read_only({.tool = "Bash", .command = command}) ==
                      (key == "readOnly"));
            }
        }
    }
}

TEST_CASE("only a listed tool is read-only") {
    CHECK(is_classified_read_only({.tool = "Read"}));
    CHECK(is_classified_read_only({.tool = "Agent"}));
    for (const std::string_view tool : {"mcp__files__Read", "ExitWorktree", "Rea", "cat", ""}) {
        INFO(tool);
        CHECK_FALSE(is_classified_read_only({.tool = tool}));
    }
}

} // namespace gatehouse::test
