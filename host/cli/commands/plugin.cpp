#include "cli/command.hpp"
#include "cli/json_output.hpp"
#include "cli/plugin_dev/inspection.hpp"
#include "cli/plugin_dev/scaffold.hpp"
#include "cli/plugin_dev/test_case.hpp"
#include "cli/project_paths.hpp"
#include "cli/terminal.hpp"
#include "config/trust/third_party.hpp"
#include "plan/builder/resolved_config.hpp"
#include "platform/fault_isolation.hpp"
#include "support/json/reader.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::cli {
namespace {

using kit::concat;
using kit::escape_control_characters;
using plan::PluginEntry;

struct PluginStatus {
    std::string_view state;
    TextStyle style;
    std::string detail;
};

PluginStatus get_plugin_status(const PluginEntry& plugin) {
    if (plugin.unloaded_reason == trust::UnloadedReason::pending_trust) {
        return {"waiting", TextStyle::warning, plugin.status_message};
    }
    if (plugin.library.empty()) {
        return plugin.unloaded_reason == trust::UnloadedReason::disabled
                   ? PluginStatus{"off", TextStyle::dim, plugin.status_message}
                   : PluginStatus{"failed", TextStyle::error, plugin.status_message};
    }
    if (!plugin.declaration.failure.empty()) {
        return {"failed", TextStyle::error, plugin.declaration.failure};
    }
    const bool is_enabled = !plugin.declaration.checks.empty();
    return {is_enabled ? "on" : "off", is_enabled ? TextStyle::success : TextStyle::dim,
            plugin.declaration.summary};
}

void write_plugin_entry(json::JsonWriter& out, const PluginEntry& plugin) {
    const PluginStatus status = get_plugin_status(plugin);
    out.write_key("name").write_string(plugin.name).write_key("state").write_string(status.state);
    out.write_key("bundled")
        .write_boolean(plugin.is_bundled)
        .write_key("file")
        .write_string(plugin.source);
    out.write_key("detail").write_string(status.detail);
}

TableRow make_plugin_row(const PluginEntry& plugin) {
    const PluginStatus status = get_plugin_status(plugin);
    return {apply_style(escape_control_characters(plugin.name), TextStyle::identifier),
            apply_style(status.state, status.style),
            plugin.is_bundled ? "bundled" : format_path(plugin.source),
            escape_control_characters(status.detail)};
}

ExitCode run_plugin_list(const CommandInvocation& invocation) {
    plan::ResolvedConfig resolved_config = plan::resolve_config(get_working_directory());
    for (PluginEntry& plugin : resolved_config.plugins) {
        if (const PluginEntry* managed_plugin = resolved_config.find_managed_plugin(plugin.name)) {
            plugin = *managed_plugin;
            plugin.declaration.summary += " (managed)";
        }
    }
    invocation.has_flag("json")
        ? print_json_list(resolved_config.plugins, write_plugin_entry)
        : print_table(sdk::abi::each(resolved_config.plugins, make_plugin_row));
    return ExitCode::ok;
}

ExitCode run_plugin_new(const CommandInvocation& invocation) {
    const std::string& name = invocation.operands.front();
    if (!trust::is_plugin_name(name)) {
        throw UsageError(std::string(trust::k_plugin_name_rule));
    }
    if (kit::is_one_of(name, {"all", "clean", "help", "install", "preinstall", "test", "edit_cache",
                              "rebuild_cache"})) {
        throw UsageError(concat("CMake keeps the name '", name, "' for a target of its own"));
    }
    if (std::ranges::any_of(
            plan::resolve_config(get_working_directory()).plugins,
            [&](const PluginEntry& plugin) { return plugin.is_bundled && plugin.name == name; })) {
        throw UsageError(concat("a bundled plugin is called '", name, "' already"));
    }
    unwrap_or_throw(plugin_dev::write_plugin_project(name));
    print_line(concat("Wrote ", name,
                      "/, whose README says how to enable it. To build and test it:\n\n  cd ", name,
                      "\n  cmake -S . -B build\n  cmake --build build\n  ctest --test-dir build"));
    return ExitCode::ok;
}

ExitCode run_plugin_check(const CommandInvocation& invocation) {
    const std::string path =
        kit::make_absolute_path(get_working_directory(), invocation.operands.front());
    const plugin_dev::PluginInspection inspection =
        plugin_dev::inspect_plugin(path, get_working_directory());
    std::vector<TableRow> rows{{apply_style("File", TextStyle::dim), format_path(path)}};
    for (const auto& [label, value] : inspection.properties) {
        rows.push_back({apply_style(label, TextStyle::dim), escape_control_characters(value)});
    }
    for (const std::string& problem : inspection.problems) {
        rows.push_back(
            {apply_style("Problem", TextStyle::error), escape_control_characters(problem)});
    }
    print_table(rows);
    print_line(inspection.problems.empty()
                   ? "It is fit to be loaded."
                   : kit::format_count(inspection.problems.size(), "problem") + '.');
    return inspection.problems.empty() ? ExitCode::ok : ExitCode::failed;
}

ExitCode run_plugin_test(const CommandInvocation& invocation) {
    const std::string path =
        kit::make_absolute_path(get_working_directory(), invocation.operands[0]);
    const std::string& file = invocation.operands[1];
    kit::Arena arena;
    const auto cases = json::parse_jsonc(unwrap_or_throw(kit::read_file(file), file), arena);
    if (!cases) {
        throw std::runtime_error(
            config::ConfigProblem{file, cases.error().line, cases.error().message}
                .format_message());
    }
    if (cases->items().empty()) {
        throw std::runtime_error(file + ": it should be a list of at least one case");
    }
    const std::string library =
        unwrap_or_throw(plugin_dev::resolve_loadable_library(path, get_working_directory()), path);
    setenv(platform::k_debug_variable, "1", 1);
    std::size_t failure_count = 0;
    for (const sdk::Value test_case : cases->items()) {
        const auto result =
            plugin_dev::run_test_case(plugin_dev::get_plugin_name(path), library, test_case);
        print_line(concat(format_test_status(result.has_value()), "  ",
                          escape_control_characters(plugin_dev::get_test_case_title(test_case))));
        if (!result) {
            print_line("      " +
                       config::ConfigProblem{file, test_case.line(), result.error().message}
                           .format_message());
            ++failure_count;
        }
    }
    print_line(
        concat(kit::format_count(cases->items().size(), "case"), ", ", failure_count, " failed."));
    return failure_count == 0 ? ExitCode::ok : ExitCode::failed;
}

} // namespace

Command make_plugin_command() {
    const OperandDefinition library{.name = "FILE", .help = "The plugin's .so"};
    return {
        .name = "plugin",
        .summary = "List plugins, or write and check one of your own",
        .subcommands =
            {
                {.name = "list",
                 .summary = "Show each plugin that applies here, and whether it is on",
                 .flags = {make_json_flag()},
                 .examples = {{"gatehouse plugin list"}},
                 .handler = run_plugin_list},
                {.name = "new",
                 .summary = "Write a CMake project that builds and tests a plugin",
                 .operands = {{.name = "NAME",
                               .help = "The name of the plugin and of its new directory"}},
                 .examples = {{"gatehouse plugin new no-prod"}},
                 .handler = run_plugin_new},
                {.name = "check",
                 .summary =
                     "Report a plugin's SDK version, symbols, libraries, patterns and load time",
                 .description = "This runs the plugin's code, unless it is a repository's and has "
                                "not been approved.",
                 .operands = {library},
                 .examples = {{"gatehouse plugin check build/no-prod.so"}},
                 .handler = run_plugin_check},
                {.name = "test",
                 .summary = "Try a plugin on the events in a JSON file",
                 .description = "The file is a list of cases. Each has one event: \"shell\": "
                                "COMMAND, \"write\": PATH with \"text\", "
                                "\"tool\": NAME with \"input\", or \"start\": true. \"expect\" is "
                                "none, remind, ask, hold or refuse.\n"
                                "A case may also have a \"name\", \"says\" (a list of texts that "
                                "the findings must contain), the plugin's "
                                "\"options\", \"files\" (path to content, for its empty working "
                                "directory) and \"after\": true (the tool has run).\n"
                                "The plugin's code is run. The commands are not.",
                 .operands = {library, {.name = "PATH", .help = "The file of cases"}},
                 .examples = {{"gatehouse plugin test build/no-prod.so cases.json"}},
                 .handler = run_plugin_test},
            },
    };
}

} // namespace gatehouse::cli
