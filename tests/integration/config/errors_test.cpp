// Tests the diagnostics for invalid configuration files.
#include "config/import/yaml.hpp"
#include "config/schema.hpp"
#include "integration/config/config_sandbox.hpp"
#include "support/json/writer.hpp"
#include "support/markdown.hpp"

#include <gatehouse/kit/directories.hpp>

#include <catch2/catch.hpp>

#include <random>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;

struct InvalidConfigCase {
    const char* file;
    std::string text;
    const char* expected_message;
};

std::string make_exponential_alias_yaml() {
    std::string text = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
    for (int level = 1; level < 30; ++level) {
        const std::string previous_alias = concat("*a", level - 1);
        text += concat('a', level, ": &a", level, " [", previous_alias, ", ", previous_alias, ", ",
                       previous_alias, "]\n");
    }
    return text;
}

TEST_CASE_METHOD(ConfigSandbox, "A file that cannot be used is a fault with its line and cause") {
    const std::vector<InvalidConfigCase> samples{
        {k_project_config, "{\n\"name\" \"x\"}", "2: syntax error: missing a colon"},
        {k_project_config, "\n[]", "2: the top level is not a map"},
        {k_project_config, "", "the document is empty"},
        {k_project_config, "\n" + make_policy_config(R"("default": "block")"),
         "2: \"default\" must be allow, ask or deny"},
        {k_project_config, std::string(300, '['), "limit of 200"},
        {k_project_yaml, "tools:\n  bash: [a\n  ask: }\n", "3: "},
        {k_project_yaml, "- a\n", "1: the top level is not a map"},
        {k_project_yaml, "default: ask\nonError: [ask]\n", "2: \"onError\" must be"},
        {k_project_yaml, "default: ask\n---\ndefault: deny\n",
         "3: syntax error: a second document"},
        {k_project_yaml, "meta: \"unclosed\n" + make_deny_yaml("a"), "1: syntax error: a quote"},
        {k_project_yaml, ",", "this is neither"},
        {k_project_yaml, "a: &a [*a]", "inside its own anchor"},
        {k_project_yaml, "a: *b", "needs quotes"},
        {k_project_yaml, "tools:\n\tbash:\n\t\tdeny: [a]\n", "not tabs"},
        {k_project_yaml, std::string(1'000'000, '['), "brackets and commas"},
        {k_project_yaml, make_exponential_alias_yaml(), "limit of 1 MiB"},
        {k_project_yaml, "a: " + std::string(100'000, '['), "limit of 200"},
        {k_project_yaml, std::string((4 * kit::k_mebibyte) + 1, '#'), "limit of 4 MiB"}};
    for (const InvalidConfigCase& sample : samples) {
        write_file(sample.file, sample.text);
        CAPTURE(sample.text.substr(0, 80));
        CHECK_THAT(format_diagnostics("faults"), Contains(sample.expected_message));
        remove_path(sample.file);
    }
}

TEST_CASE_METHOD(ConfigSandbox, "A pipe in place of a file is a fault, not a hang") {
    run_script("mkdir .gatehouse; mkfifo .gatehouse/config.json");
    const HookReply reply = send_bash_event("ls");
    CHECK(reply.decision == "ask");
    CHECK_THAT(reply.reason, Contains("config.json") && Contains("not a regular file"));
    CHECK(run_gatehouse({"config"}).status == 1);
}

TEST_CASE_METHOD(ConfigSandbox, "A lesser mistake is a warning with its line and the way out") {
    const std::vector<InvalidConfigCase> samples{
        {k_project_config, "{\n\"teching\": true}",
         R"(2: unknown key "teching"; did you mean "teaching"?)"},
        {k_project_config, R"({"guardrails": false})", "it belongs at plugins.guardrails"},
        {k_project_config, R"({"hold": {"colour": 1}})", "the keys here are via, timeoutSeconds"},
        {k_project_config, R"({"hold": {"via": "pane"}})",
         R"(one of auto, client, refuse, not "pane")"},
        {k_project_config, R"({"hold": {"timeoutSeconds": 601}})", "from 1 to 600, not 601"},
        {k_project_config, R"({"plugins": {"chaining": "off"}})",
         "should be true or false, or a map"},
        {k_project_config, "{\"name\": \"a\",\n\"name\": \"b\"}", R"(2: "name" is also on line 1)"},
        {k_project_yaml, "tools:\n  bash:\n    deny:\n      - a: b\n",
         R"(4: each item of "deny" should be text)"},
        {k_project_yaml, "tools: {bash: {discourageChaining: no}}", R"(true or false, not "no")"},
        {k_project_yaml, "deny: [a]", "tools.deny or tools.bash.deny"},
        {k_project_yaml, "import:\n  - ../presets/git\n  - helmm\n",
         R"(3: there is no preset "helmm"; did you mean "helm"?)"},
        {".shipd-config.json", "{", "this file is skipped"},
        {".shipd-config.json", R"({"dir": "../x"})", "one directory name"}};
    for (const InvalidConfigCase& sample : samples) {
        write_file(sample.file, sample.text);
        CHECK_THAT(format_diagnostics("warnings"), Contains(sample.expected_message));
        CHECK(run_gatehouse({"config"}).status == 0);
        remove_path(sample.file);
    }
    run_script("ln -s gone.json .gatehouse/config.json");
    CHECK_THAT(format_diagnostics("warnings"), Contains("link to gone.json"));
}

TEST_CASE_METHOD(ConfigSandbox, "Warnings are bounded, and safe on a terminal") {
    std::string text = "\"\\e[2J\": 1\n";
    for (int key = 0; key < 5000; ++key) {
        text += concat("key", key, ": 1\n");
    }
    write_file(k_project_yaml, text);
    const std::string errors = run_gatehouse({"config"}).error_output;
    CHECK(kit::split_lines(errors).size() == 21);
    CHECK_THAT(errors, !Contains("\x1b") && Contains("more mistakes"));
}

TEST_CASE("Mangled YAML gives a value or a fault with a line") {
    const std::string original =
        kit::read_file(GATEHOUSE_SOURCE_DIR "/rules/presets/claude.yaml").value();
    constexpr std::string_view k_syntax_characters = "[]{},:-?&*!|>'\"#%@\n\t <";
    std::mt19937 random_engine(11);
    for (int iteration = 0; iteration < 1000; ++iteration) {
        std::string text = original;
        for (int mutation = 0; mutation < 3; ++mutation) {
            text[random_engine() % text.size()] =
                k_syntax_characters[random_engine() % k_syntax_characters.size()];
        }
        kit::Arena arena;
        if (const auto value = importer::parse_yaml(text, arena); !value) {
            CAPTURE(text);
            REQUIRE(value.error().line > 0);
        }
    }
}

/// Returns the presets, and each code block in the docs that contains a config.json or fencepost
/// key.
std::vector<CodeBlock> read_documented_examples() {
    std::vector<CodeBlock> samples;
    const std::string root = GATEHOUSE_SOURCE_DIR;
    for (const std::string& name : kit::read_sorted_names(root + "/rules/presets").value()) {
        samples.push_back({"yaml", kit::read_file(concat(root, "/rules/presets/", name)).value()});
    }
    StringList pages{"../README.md"};
    pages.append_range(kit::read_sorted_names(root + "/docs").value());
    for (const std::string& page : pages) {
        const std::string path = concat(root, "/docs/", page);
        for (const CodeBlock& block : page.ends_with(".md") && kit::get_file_status(path)
                                          ? read_code_blocks(path)
                                          : std::vector<CodeBlock>()) {
            const auto has_key = [&](const char* key) { return block.text.contains(key); };
            if ((block.language.starts_with("json") &&
                 (has_key("\"plugins\":") || has_key("\"hold\":"))) ||
                (block.language == "yaml" && (has_key("tools:") || has_key("import:")))) {
                samples.push_back(block);
            }
        }
    }
    return samples;
}

TEST_CASE_METHOD(Sandbox,
                 "The docs' examples and the presets fit the schema, as any validator reads it") {
    support::InputTracker inputs;
    kit::Arena arena;
    config::Config loaded_config;
    config::ConfigFileReader files(inputs, arena, loaded_config);
    // Debian's jsonschema package is installed only for /usr/bin/python3.
    const StringList validator{"/usr/bin/python3", "-m", "jsonschema",
                               GATEHOUSE_BUILD_DIR "/share/gatehouse/config.schema.json"};
    StringList arguments = validator;
    const std::vector<CodeBlock> samples = read_documented_examples();
    for (const CodeBlock& sample : samples) {
        const bool is_policy = sample.language == "yaml";
        const auto value =
            (is_policy ? importer::parse_yaml : json::parse_jsonc)(sample.text, arena);
        CAPTURE(sample.text);
        REQUIRE(value.has_value());
        (is_policy ? config::ConfigSchema::get_plugin_schema("shellgate")
                   : config::ConfigSchema::get_root_schema())
            .validate_value(files, "", *value);
        CAPTURE(loaded_config.format_problems());
        REQUIRE(loaded_config.warnings.empty());

        const std::string json_text = json::JsonWriter().write_value(*value).take_json();
        const std::string name = concat(arguments.size(), ".json");
        write_file(name, is_policy ? make_policy_config(json_text.substr(1, json_text.size() - 2))
                                   : json_text);
        arguments.append_range(StringList{"-i", name});
    }
    CHECK(std::ranges::count(samples, "jsonc", &CodeBlock::language) >= 2);
    const kit::ProcessResult validation_result = run_program(arguments);
    INFO(validation_result.error_output);
    CHECK(validation_result.status == 0);
    CHECK_THAT(run_program(validator, {.input = R"({"teching": true})"}).error_output,
               Contains("teching"));
}

} // namespace
} // namespace gatehouse::test
