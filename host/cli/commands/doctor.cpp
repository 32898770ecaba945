#include "cli/client_flag.hpp"
#include "cli/doctor/checkpoint_coverage.hpp"
#include "cli/doctor/diagnostics.hpp"
#include "cli/json_output.hpp"
#include "cli/project_paths.hpp"
#include "cli/terminal.hpp"
#include "clients/environment.hpp"
#include "config/import/fencepost.hpp"
#include "plan/builder/resolved_config.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

namespace gatehouse::cli {
namespace {

using kit::concat;
using kit::format_count;

struct DiagnosticSection {
    std::string_view title;
    std::vector<DiagnosticResult> checks;
};

void check_config(const config::Config& config, std::vector<DiagnosticResult>& checks) {
    for (const config::ConfigProblem& error : config.errors) {
        checks.push_back({DiagnosticStatus::failed, error.format_message(),
                          "Repair the file. Until then every shell command asks first."});
    }
    for (const config::ConfigProblem& warning : config.warnings) {
        checks.push_back({DiagnosticStatus::failed, warning.format_message()});
    }
    if (checks.empty()) {
        std::vector<std::string> files;
        for (const config::ConfigLayer& layer : config.layers) {
            if (!std::ranges::contains(files, format_path(layer.file))) {
                files.push_back(format_path(layer.file));
            }
        }
        checks.push_back({DiagnosticStatus::ok, files.empty()
                                                    ? "No config file, so the defaults apply"
                                                    : "Config: " + kit::join(files, ", ")});
    }
}

/// Reports the skipped rules that have no warning, such as another tool's rule on an unsupported
/// event.
void check_skipped_rules(const plan::ResolvedConfig& resolved_config,
                         std::vector<DiagnosticResult>& checks) {
    for (const plan::PluginEntry& plugin : resolved_config.plugins) {
        for (const sdk::RuleEntry& rule : plugin.declaration.rules) {
            if (rule.state == sdk::RuleEntry::State::skipped &&
                !std::ranges::contains(resolved_config.config.warnings, rule.file,
                                       &config::ConfigProblem::file)) {
                checks.push_back(
                    {DiagnosticStatus::note, concat(format_path(rule.file), " is not loaded: ",
                                                    kit::escape_control_characters(rule.note))});
            }
        }
    }
}

void check_plugins(const plan::ResolvedConfig& resolved_config,
                   std::vector<DiagnosticResult>& checks) {
    std::vector<std::string_view> enabled_plugins;
    std::size_t rule_count = 0;
    for (const plan::PluginEntry& plugin : resolved_config.plugins) {
        const plan::PluginDeclaration& declaration = plugin.declaration;
        const std::string& disable_variable = plugin.disable_variable;
        if (!declaration.failure.empty()) {
            // The resolved config already has a warning for this failure.
            continue;
        }
        if (!disable_variable.empty() &&
            kit::get_environment_variable(disable_variable.c_str()) == "off") {
            checks.push_back(
                {DiagnosticStatus::note,
                 concat(disable_variable, "=off is set here, and silences ", plugin.name,
                        resolved_config.managed ? ", except what is managed" : "")});
        } else if (declaration.is_enabled && !plugin.library.empty()) {
            enabled_plugins.push_back(plugin.name);
            rule_count += static_cast<std::size_t>(std::ranges::count(
                declaration.rules, sdk::RuleEntry::State::active, &sdk::RuleEntry::state));
        }
    }
    checks.push_back({DiagnosticStatus::ok, concat(format_count(enabled_plugins.size(), "plugin"),
                                                   " on, with ", format_count(rule_count, "rule"),
                                                   ": ", kit::join(enabled_plugins, ", "))});
}

void check_managed_layer(const plan::ResolvedConfig& resolved_config,
                         std::vector<DiagnosticResult>& checks) {
    if (!resolved_config.managed) {
        return;
    }
    std::vector<std::string_view> names;
    for (const plan::PluginEntry& plugin : resolved_config.plugins) {
        if (resolved_config.find_managed_plugin(plugin.name) != nullptr) {
            names.push_back(plugin.name);
        }
    }
    checks.push_back(
        {DiagnosticStatus::ok, concat(state::k_managed_directory, " is managed, and locks ",
                                      names.empty() ? "no plugin" : kit::join(names, ", "))});
}

/// If the project has shellgate options, the rules file may remain only for other team members.
void check_kotharo_rules(const config::Config& config, const std::string& project,
                         std::vector<DiagnosticResult>& checks) {
    const bool is_migrated =
        std::ranges::any_of(config.layers, [&](const config::ConfigLayer& layer) {
            return layer.file == project + "/.gatehouse/config.json" &&
                   layer.value["plugins"][importer::k_policy_plugin].is_map();
        });
    for (const std::string_view directory : {"/hooks", "/.claude/hooks"}) {
        if (const std::string rules_path = concat(project, directory, "/guardrail-rules.mjs");
            kit::get_file_status(rules_path)) {
            checks.push_back({is_migrated ? DiagnosticStatus::note : DiagnosticStatus::failed,
                              format_path(rules_path) +
                                  " holds Kotharo's team rules, which gatehouse does not read",
                              "Copy its keys to plugins.shellgate in .gatehouse/config.json, as "
                              "docs/switching.md shows."});
        }
    }
}

/// Verdicts do not depend on these directories, but undo, logging and performance do.
void check_directory_writable(const std::string& directory, std::string_view consequence,
                              std::vector<DiagnosticResult>& checks) {
    std::string existing_ancestor = directory;
    while (existing_ancestor.size() > 1 && !kit::get_file_status(existing_ancestor)) {
        existing_ancestor = std::string(kit::get_parent_path(existing_ancestor));
    }
    if (!kit::is_directory(existing_ancestor) ||
        access(existing_ancestor.c_str(), W_OK | X_OK) != 0) {
        checks.push_back({DiagnosticStatus::failed,
                          concat(format_path(directory), " cannot be written, so ", consequence),
                          "Make it a directory of your own."});
    }
}

std::vector<DiagnosticResult> check_installation(const std::string& project) {
    const plan::ResolvedConfig resolved_config = plan::resolve_config(get_working_directory());
    std::vector<DiagnosticResult> checks;
    check_config(resolved_config.config, checks);
    check_managed_layer(resolved_config, checks);
    check_plugins(resolved_config, checks);
    const std::string_view exemption = resolved_config.managed ? ", except what is managed" : "";
    if (clients::has_off_variable()) {
        checks.push_back({DiagnosticStatus::failed,
                          concat("GATEHOUSE=off is set, and silences the hook", exemption),
                          "Unset it before you start an agent."});
    }
    checks.append_range(
        check_checkpoint_coverage(resolved_config.settings.checkpoints, get_working_directory()));
    check_skipped_rules(resolved_config, checks);
    check_kotharo_rules(resolved_config.config, project, checks);
    check_directory_writable(state::get_directories().state, "nothing is logged or saved for undo",
                             checks);
    check_directory_writable(state::get_directories().cache, "every event compiles the rules again",
                             checks);
    return checks;
}

std::size_t count_failed_checks(std::span<const DiagnosticSection> sections) {
    std::size_t count = 0;
    for (const DiagnosticSection& section : sections) {
        count += static_cast<std::size_t>(std::ranges::count(
            section.checks, DiagnosticStatus::failed, &DiagnosticResult::status));
    }
    return count;
}

void print_diagnostics(std::span<const DiagnosticSection> sections) {
    const std::array status_symbols{apply_style("✓", TextStyle::success),
                                    apply_style("!", TextStyle::warning),
                                    apply_style("✗", TextStyle::error)};
    for (const DiagnosticSection& section : sections) {
        print_line(apply_style(section.title, TextStyle::bold));
        for (const DiagnosticResult& check : section.checks) {
            print_line(concat("  ", status_symbols.at(std::to_underlying(check.status)), ' ',
                              kit::escape_control_characters(check.message)));
            if (!check.repair_hint.empty()) {
                print_line("    " + kit::escape_control_characters(check.repair_hint));
            }
        }
        print_line();
    }
    const std::size_t failure_count = count_failed_checks(sections);
    print_line(failure_count == 0 ? "All is well."
                                  : format_count(failure_count, "problem") + " found.");
}

void print_diagnostics_json(std::span<const DiagnosticSection> sections) {
    constexpr std::array k_statuses{"ok", "note", "failed"};
    print_json_map([&](json::JsonWriter& out) {
        out.write_key("ok")
            .write_boolean(count_failed_checks(sections) == 0)
            .write_key("checks")
            .open_list();
        for (const DiagnosticSection& section : sections) {
            for (const DiagnosticResult& check : section.checks) {
                out.open_map().write_key("section").write_string(section.title);
                out.write_key("status").write_string(
                    k_statuses.at(std::to_underlying(check.status)));
                out.write_key("message")
                    .write_string(check.message)
                    .write_nonempty_member("fix", check.repair_hint)
                    .close_container();
            }
        }
        out.close_container();
    });
}

ExitCode run_doctor(const CommandInvocation& invocation) {
    const std::string project = find_project_root(get_working_directory());
    std::vector<DiagnosticSection> sections{{"Set-up", check_installation(project)}};
    std::vector<const Client*> clients = select_clients(invocation);
    if (clients.empty()) {
        clients.push_back(clients::get_clients().front());
    }
    for (const Client* client : clients) {
        sections.push_back({client->title, diagnose_client(*client, project)});
    }
    (invocation.has_flag("json") ? print_diagnostics_json : print_diagnostics)(sections);
    return count_failed_checks(sections) == 0 ? ExitCode::ok : ExitCode::failed;
}

} // namespace

Command make_doctor_command() {
    return {
        .name = "doctor",
        .summary = "Check that the guard is in place and working",
        .description =
            "Checks the config, rules and plugins that apply here, and each agent's "
            "registration. Then fires sample events through the registered command; "
            "nothing in them is run. Exits 1 if anything is wrong, and says how to repair it.",
        .flags = {make_client_flag(), make_json_flag()},
        .examples = {{"gatehouse doctor"}, {"gatehouse doctor --client claude-code --json"}},
        .handler = run_doctor,
    };
}

} // namespace gatehouse::cli
