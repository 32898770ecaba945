#include "cli/command.hpp"
#include "cli/json_output.hpp"
#include "cli/project_paths.hpp"
#include "cli/scan/scanner.hpp"
#include "cli/terminal.hpp"
#include "engine/check_results.hpp"
#include "plan/reader/cache.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <map>
#include <thread>

namespace gatehouse::cli {
namespace {

using kit::concat;
using ScanReports = std::vector<scan::FileReport>;

/// Throws UsageError if `result` is an error, so that its exit code differs from a finding's.
template <class T> T unwrap_scan_input(kit::Result<T> result, std::string_view input_name) {
    if (!result) {
        throw UsageError(concat("cannot scan ", input_name, ": ", result.error().message));
    }
    return *std::move(result);
}

std::vector<scan::ScanFile> expand_path_operands(std::vector<std::string> names,
                                                 const std::string& directory) {
    if (names.empty()) {
        names.emplace_back(".");
    }
    std::vector<scan::ScanFile> paths;
    for (const std::string& name : names) {
        paths.append_range(
            unwrap_scan_input(scan::list_files_to_scan(kit::make_absolute_path(directory, name)),
                              name) |
            std::views::as_rvalue);
    }
    if (!std::ranges::is_sorted(paths)) {
        std::ranges::sort(paths);
    }
    paths.erase(std::ranges::unique(paths, {}, &scan::ScanFile::path).begin(), paths.end());
    return paths;
}

void check_scan_rules_enabled(const plan::PlanIndex& index) {
    for (std::string_view warning : kit::split_lines(index.warnings)) {
        print_stderr_line(warning);
    }
    const auto is_enabled_scan_check = [&](const plan::CheckRecord& check) {
        const std::string disable_variable(index.plugins[check.plugin_index].disable_variable);
        return sdk::abi::has(check.events, GH_SCAN) &&
               kit::get_environment_variable(disable_variable.c_str()) != "off";
    };
    if (std::ranges::any_of(index.checks, is_enabled_scan_check)) {
        return;
    }
    for (const plan::PluginRecord& plugin : index.plugins) {
        if (!plugin.failure.empty()) {
            throw std::runtime_error(
                concat("the plugin ", plugin.name, " failed: ", plugin.failure));
        }
    }
    print_warning("edit rules are switched off here");
}

/// Prints scan reports, with paths relative to the working directory.
class ScanReportPrinter {
public:
    ScanReportPrinter(const ScanReports& reports, std::string_view directory)
        : m_reports(&reports), m_directory(directory) {}

    void print_text() const {
        std::map<std::string_view, const scan::ScanRule*> matched_rules;
        std::size_t finding_count = 0;
        for_each_hit([&](std::string_view file, const scan::ScanHit& hit) {
            const TextStyle style =
                is_blocking_rule(*hit.rule) ? TextStyle::error : TextStyle::warning;
            print_line(concat(
                apply_style(kit::escape_control_characters(file), TextStyle::identifier), ':',
                hit.line, ": ", apply_style(kit::escape_control_characters(hit.rule->name), style),
                ": ", kit::escape_control_characters(hit.text)));
            matched_rules.emplace(hit.rule->name, hit.rule);
            ++finding_count;
        });
        for (const auto& [name, rule] : matched_rules) {
            print_stderr_line(concat('\n', kit::escape_control_characters(name),
                                     is_blocking_rule(*rule) ? "" : " (a reminder)"));
            for (const std::string_view line : kit::split_lines(rule->message)) {
                print_stderr_line("  " + kit::escape_control_characters(line));
            }
        }
        const std::size_t binary_file_count = list_skipped_files().size();
        print_stderr_line(concat(
            finding_count == 0 ? "No findings" : '\n' + kit::format_count(finding_count, "finding"),
            " in ", kit::format_count(count_scanned_files(), "file"),
            binary_file_count == 0
                ? ""
                : concat("; ", kit::format_count(binary_file_count, "binary file"), " skipped")));
    }

    void write_json(json::JsonWriter& out) const {
        out.write_key("findings").open_list();
        for_each_hit([&](std::string_view file, const scan::ScanHit& hit) {
            out.open_map().write_key("file").write_string(file).write_key("line").write_integer(
                hit.line);
            out.write_key("rule").write_string(hit.rule->name);
            out.write_key("verdict").write_string(engine::get_verdict_name(hit.rule->verdict));
            out.write_key("text").write_string(hit.text).write_key("message").write_string(
                hit.rule->message);
            out.write_nonempty_member("ruleFile", hit.rule->file).close_container();
        });
        out.close_container().write_key("files").write_integer(
            static_cast<std::int64_t>(count_scanned_files()));
        out.write_key("skipped").write_string_list(list_skipped_files());
    }

    /// Prints errors and warnings for input that was not evaluated, and returns the exit code.
    ExitCode report_scan_errors() const {
        bool has_failed = false;
        for (const scan::FileReport& report : *m_reports) {
            const std::string_view file = kit::relative_to(report.path, m_directory);
            if (!report.failure.empty()) {
                print_error(concat(file, ": ", report.failure));
                has_failed = true;
            }
            if (report.content_type == scan::ContentType::utf16) {
                print_warning(
                    concat(file, ": the file is UTF-16 and was not scanned; save it as UTF-8"));
            }
            for (const scan::ScanHit& hit : report.hits) {
                if (hit.rule->verdict == sdk::Verdict::none) {
                    print_warning(
                        concat(file, ':', hit.line, ": ", hit.rule->name, ": ", hit.rule->message));
                }
                has_failed = has_failed || is_blocking_rule(*hit.rule);
            }
        }
        return has_failed ? ExitCode::failed : ExitCode::ok;
    }

private:
    static bool is_blocking_rule(const scan::ScanRule& rule) {
        return rule.verdict >= sdk::Verdict::ask;
    }

    std::size_t count_scanned_files() const {
        return static_cast<std::size_t>(std::ranges::count_if(*m_reports, [](const auto& report) {
            return report.content_type == scan::ContentType::text && report.failure.empty();
        }));
    }

    std::vector<std::string_view> list_skipped_files() const {
        std::vector<std::string_view> files;
        for (const scan::FileReport& report : *m_reports) {
            if (report.content_type == scan::ContentType::binary ||
                report.content_type == scan::ContentType::utf16) {
                files.push_back(kit::relative_to(report.path, m_directory));
            }
        }
        return files;
    }

    template <class Visit> void for_each_hit(Visit visit) const {
        for (const scan::FileReport& report : *m_reports) {
            for (const scan::ScanHit& hit : report.hits) {
                if (hit.rule->verdict != sdk::Verdict::none) {
                    visit(kit::relative_to(report.path, m_directory), hit);
                }
            }
        }
    }

    const ScanReports* m_reports;
    std::string_view m_directory;
};

template <class Item>
ExitCode scan_and_print_items(const std::vector<Item>& items, const std::string& directory,
                              const CommandInvocation& invocation) {
    const std::size_t thread_count =
        invocation.parse_integer_flag("threads").value_or(std::thread::hardware_concurrency());
    const auto scan_with_plan = [&](const plan::Plan& plan) {
        check_scan_rules_enabled(plan.get_index());
        std::optional<ProgressIndicator> progress(std::in_place, "Scanning", items.size());
        scan::Scanner scanner({.plan = &plan,
                               .directory = directory,
                               .thread_count = thread_count,
                               .on_file_scanned = [&] { progress->add_completed_steps(); }});
        const ScanReports reports = scanner.scan_inputs(items);
        progress.reset();
        const ScanReportPrinter printer(reports, directory);
        invocation.has_flag("json")
            ? print_json_map([&](json::JsonWriter& out) { printer.write_json(out); })
            : printer.print_text();
        return printer.report_scan_errors();
    };
    try {
        return scan_with_plan(unwrap_or_throw(
            plan::load_or_build_plan(directory, plan::InputScope::config_and_rules)));
    } catch (const plan::CorruptPlanError&) {
        return scan_with_plan(unwrap_or_throw(plan::rebuild_plan(directory)));
    }
}

ExitCode run_scan(const CommandInvocation& invocation) {
    invocation.check_exclusive_flags({"staged", "range"});
    const std::string directory = get_working_directory();
    const std::optional<std::string> range = invocation.find_flag_value("range");
    if (!range && !invocation.has_flag("staged")) {
        return scan_and_print_items(expand_path_operands(invocation.operands, directory), directory,
                                    invocation);
    }
    if (!invocation.operands.empty()) {
        throw UsageError(concat(range ? "--range" : "--staged", " takes no PATH"));
    }
    return scan_and_print_items(
        range ? unwrap_scan_input(scan::read_range_changes(*range, directory), *range)
              : unwrap_scan_input(scan::read_staged_changes(directory), "staged changes"),
        directory, invocation);
}

} // namespace

Command make_scan_command() {
    return {
        .name = "scan",
        .summary = "Run the edit rules over files or changes",
        .description =
            "Applies the rules that an agent in this directory would meet, and prints each "
            "finding as FILE:LINE. Exits 1 if a deny rule fires. Binary files, and in a "
            "directory what git ignores, are left out.",
        .flags = {{.name = "staged", .help = "Only the lines that the next commit would add"},
                  {.name = "range",
                   .value_name = "A..B",
                   .help = "Only the lines that B has added since it left A"},
                  make_json_flag(),
                  {.name = "threads",
                   .short_name = 'j',
                   .value_name = "N",
                   .help = "How many to use (default: one for each core)"}},
        .operands = {{.name = "PATH",
                      .help = "A file or directory (default: this directory)",
                      .arity = OperandArity::any}},
        .examples = {{"gatehouse scan --staged", "In a pre-commit hook"},
                     {"gatehouse scan --range origin/main..HEAD", "In CI"},
                     {"gatehouse scan src --json"}},
        .handler = run_scan,
    };
}

} // namespace gatehouse::cli
