#include "cli/plugin_dev/test_case.hpp"

#include "cli/install/files.hpp"
#include "clients/registry.hpp"
#include "engine/dispatcher.hpp"
#include "plan/builder/encode.hpp"
#include "plan/builder/launchers.hpp"
#include "support/json/reader.hpp"
#include "support/json/writer.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <array>

namespace gatehouse::plugin_dev {
namespace {

using kit::concat;
using sdk::Value;

constexpr std::array<std::string_view, 4> k_test_case_event_keys{"shell", "write", "tool", "start"};
constexpr std::array<std::string_view, 14> k_test_case_keys{
    "shell",   "write", "tool",   "start", "text", "input",  "after",
    "options", "files", "expect", "says",  "name", "output", "failed"};

kit::Result<> write_test_case_files(const std::string& directory, Value files) {
    for (const Value file : files.members()) {
        const std::string path = kit::make_absolute_path(directory, file.key());
        const std::string text(file.is_string() ? file.text()
                                                : json::JsonWriter().write_value(file).take_json());
        const auto written = path != directory && kit::is_in_directory(path, directory)
                                 ? kit::replace_file(path, text)
                                 : kit::make_error(std::errc::invalid_argument,
                                                   "the path is outside the case's directory");
        if (!written) {
            return kit::wrap_error(written.error(), "the file ", file.key());
        }
    }
    return {};
}

kit::Result<> validate_test_case(Value test_case) {
    for (const Value member : test_case.members()) {
        if (!std::ranges::contains(k_test_case_keys, member.key())) {
            return kit::make_error(std::errc::invalid_argument, "unknown key \"", member.key(),
                                   "\"; the keys are ", kit::join(k_test_case_keys, ", "));
        }
    }
    if (std::ranges::count_if(k_test_case_event_keys,
                              [&](auto key) { return test_case[key].is_scalar(); }) != 1) {
        return kit::make_error(std::errc::invalid_argument,
                               "a case needs exactly one of " +
                                   kit::join(k_test_case_event_keys, ", "));
    }
    if (!kit::is_one_of(test_case["expect"].text(), {"none", "remind", "ask", "hold", "refuse"})) {
        return kit::make_error(std::errc::invalid_argument,
                               "\"expect\" must be none, remind, ask, hold or refuse");
    }
    if (!test_case["says"].is_null() && !test_case["says"].is_list()) {
        return kit::make_error(std::errc::invalid_argument, "\"says\" must be a list");
    }
    return {};
}

/// Returns the event of `test_case` as a Claude Code hook payload.
std::string format_test_case_payload(Value test_case, std::string_view directory) {
    json::JsonWriter out;
    out.open_map().write_key("cwd").write_string(directory).write_key("hook_event_name");
    if (!test_case["start"].is_null()) {
        return out.write_string("SessionStart").close_container().take_json();
    }
    if (const Value output = test_case["output"]; test_case["failed"].boolean() == true) {
        out.write_string("PostToolUseFailure").write_key("error").write_value(output);
    } else if (test_case["after"].boolean() == true || !output.is_null()) {
        out.write_string("PostToolUse").write_key("tool_response").write_value(output);
    } else {
        out.write_string("PreToolUse");
    }
    out.write_key("tool_name");
    if (!test_case["shell"].is_null()) {
        out.write_string("Bash").write_key("tool_input").open_map();
        out.write_key("command").write_string(test_case["shell"].text()).close_container();
    } else if (!test_case["write"].is_null()) {
        out.write_string("Write").write_key("tool_input").open_map();
        out.write_key("file_path")
            .write_string(kit::make_absolute_path(directory, test_case["write"].text()));
        out.write_key("content").write_string(test_case["text"].text()).close_container();
    } else {
        out.write_string(test_case["tool"].text())
            .write_key("tool_input")
            .write_value(test_case["input"]);
    }
    return out.close_container().take_json();
}

/// Builds a plan that contains only the plugin `name`, with `options` in a trusted layer.
kit::Result<plan::Plan> build_single_plugin_plan(std::string_view name, std::string_view library,
                                                 Value options, const std::string& directory) {
    plan::ResolvedConfig resolved_config;
    json::JsonWriter file;
    file.open_map().write_key("plugins").open_map().write_key(name);
    (options.is_null() ? file.write_boolean(true) : file.write_value(options))
        .close_container()
        .close_container();
    const config::ConfigLayer layer{
        .value = json::parse_jsonc(file.take_json(), resolved_config.arena).value_or(Value()),
        .file = directory + "/.gatehouse/config.json",
        .directory = directory,
        .is_trusted = true};
    const plan::PluginDeclaration declaration =
        plan::declare_plugin({.name = name, .library = library, .layers = {&layer, 1}});
    if (!declaration.failure.empty()) {
        return kit::make_error(std::errc::operation_canceled,
                               "the declare phase failed: " + declaration.failure);
    }
    if (!declaration.warnings.empty()) {
        return kit::make_error(std::errc::invalid_argument, declaration.warnings.front().message);
    }
    resolved_config.plugins.push_back(
        {.name = std::string(name), .library = std::string(library), .declaration = declaration});
    trust::TrustStore trust_store(resolved_config.inputs);
    resolved_config.launchers = plan::compile_launchers(resolved_config, trust_store);
    return plan::Plan::copy_bytes(plan::encode_plan(resolved_config));
}

kit::Result<> check_expected_results(const engine::CheckResults& results, Value test_case) {
    std::vector<std::string> texts;
    for (const sdk::Finding& finding :
         results.findings | std::views::transform(&engine::PluginFinding::finding)) {
        // A failed guard check also refuses the call, which must not count as an expected refusal.
        if (finding.rule == "plugin-failed") {
            return kit::make_error(std::errc::invalid_argument, finding.reason);
        }
        texts.append_range(std::array{finding.title, finding.reason, finding.impact, finding.lesson,
                                      finding.alternative});
        texts.append_range(finding.impact_items);
    }
    std::erase(texts, "");
    const std::string output_suffix = texts.empty() ? "" : "; it said: " + kit::join(texts, " | ");
    if (const auto actual_verdict = engine::get_verdict_name(results.get_strictest_verdict());
        actual_verdict != test_case["expect"].text()) {
        return kit::make_error(std::errc::invalid_argument, "expected ", test_case["expect"].text(),
                               ", but got ", actual_verdict, output_suffix);
    }
    for (const std::string_view expected_text : test_case["says"].strings()) {
        if (std::ranges::none_of(
                texts, [&](const std::string& text) { return text.contains(expected_text); })) {
            return kit::make_error(std::errc::invalid_argument, "no finding says \"", expected_text,
                                   '"', output_suffix);
        }
    }
    return {};
}

kit::Result<> evaluate_test_case(const plan::Plan& plan, Value test_case,
                                 const std::string& directory) {
    kit::Arena arena;
    const Value payload =
        json::parse_jsonc(format_test_case_payload(test_case, directory), arena).value_or(Value());
    Event event = clients::claude_code::k_adapter.parse_event(payload, arena);
    event.project = directory;
    const auto kind = classify_event(event);
    if (!kind) {
        return kit::make_error(std::errc::invalid_argument, "no check can watch this event");
    }
    engine::CheckDispatcher dispatcher(plan);
    return analyze_event(event, *kind, arena, dispatcher.make_resolver_options())
        .and_then([&](const AnalyzedEvent& analyzed_event) {
            return check_expected_results(
                engine::CheckDispatcher(plan).dispatch_event(analyzed_event), test_case);
        });
}

} // namespace

std::string get_test_case_title(Value test_case) {
    for (const std::string_view key : {"name", "shell", "write", "tool"}) {
        if (test_case[key].is_scalar()) {
            return std::string(test_case[key].text());
        }
    }
    return test_case["start"].is_null() ? "a case" : "a session starts";
}

kit::Result<> run_test_case(std::string_view name, std::string_view library, Value test_case) {
    const cli::TemporaryDirectory directory("case");
    return validate_test_case(test_case)
        .and_then([&] { return write_test_case_files(directory.get_path(), test_case["files"]); })
        .and_then([&] {
            return build_single_plugin_plan(name, library, test_case["options"],
                                            directory.get_path());
        })
        .and_then([&](const plan::Plan& plan) {
            return evaluate_test_case(plan, test_case, directory.get_path());
        });
}

} // namespace gatehouse::plugin_dev
