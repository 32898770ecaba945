#include "cli/command.hpp"
#include "cli/json_output.hpp"
#include "cli/merged_settings.hpp"
#include "cli/project_paths.hpp"
#include "cli/terminal.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::cli {
namespace {

using kit::concat;

std::string format_setting_origin(const MergedSetting& setting) {
    if (setting.layer == nullptr) {
        return "default";
    }
    const config::ConfigLayer& layer = *setting.layer;
    std::string origin = format_path(layer.file);
    if (!layer.preset.empty()) {
        origin += concat(" (preset ", layer.preset, ')');
    } else {
        origin += setting.get_line() == 0 ? " (implied)" : concat(':', setting.get_line());
    }
    return layer.is_managed ? origin + " (managed)" : origin;
}

void print_settings_table(const plan::ResolvedConfig& resolved_config,
                          std::span<const MergedSetting> settings, bool include_presets) {
    std::vector<TableRow> rows;
    std::size_t omitted_count = 0;
    for (const MergedSetting& setting : settings) {
        if (setting.is_additive && !setting.layer->preset.empty() && !include_presets) {
            ++omitted_count;
            continue;
        }
        rows.push_back(
            {apply_style(kit::escape_control_characters(setting.key), TextStyle::identifier),
             apply_style(format_setting_origin(setting), TextStyle::dim) +
                 (setting.is_untrusted ? apply_style(" *", TextStyle::warning) : ""),
             concat(setting.is_additive ? "+ " : "",
                    kit::escape_control_characters(
                        json::JsonWriter().write_value(setting.value).take_json()))});
    }
    print_table(rows);
    if (omitted_count > 0) {
        print_line(concat('\n', "--presets adds the ", kit::format_count(omitted_count, "rule"),
                          " of imported presets."));
    }
    if (std::ranges::any_of(settings, &MergedSetting::is_untrusted)) {
        print_line(
            "\n* Not trusted yet: what restricts is in force, and what allows or weakens waits.");
    }
    if (resolved_config.managed) {
        print_line("\nWhat is managed is a floor: nearer values add to it and cannot lift it.");
    }
    std::ranges::for_each(resolved_config.config.format_problems(), print_warning);
}

void write_config_problem(json::JsonWriter& out, const config::ConfigProblem& problem) {
    out.write_key("file").write_string(problem.file).write_key("line").write_integer(problem.line);
    out.write_key("message").write_string(problem.message);
}

void write_setting(json::JsonWriter& out, const MergedSetting& setting) {
    out.write_key("key").write_string(setting.key).write_key("value").write_value(setting.value);
    if (setting.layer != nullptr) {
        out.write_key("file")
            .write_string(setting.layer->file)
            .write_key("line")
            .write_integer(setting.get_line());
        out.write_nonempty_member("preset", setting.layer->preset);
    }
    out.write_key("addsUp")
        .write_boolean(setting.is_additive)
        .write_key("untrusted")
        .write_boolean(setting.is_untrusted);
    out.write_key("managed").write_boolean(setting.layer != nullptr && setting.layer->is_managed);
}

ExitCode run_config(const CommandInvocation& invocation) {
    plan::ResolvedConfig resolved_config = plan::resolve_config(get_working_directory());
    const std::vector<MergedSetting> settings = merge_settings(resolved_config);
    if (invocation.has_flag("json")) {
        print_json_map([&](json::JsonWriter& out) {
            write_map_list(out.write_key("settings"), settings, write_setting);
            write_map_list(out.write_key("faults"), resolved_config.config.errors,
                           write_config_problem);
            write_map_list(out.write_key("warnings"), resolved_config.config.warnings,
                           write_config_problem);
        });
    } else {
        print_settings_table(resolved_config, settings, invocation.has_flag("presets"));
    }
    return resolved_config.config.errors.empty() ? ExitCode::ok : ExitCode::failed;
}

} // namespace

Command make_config_command() {
    return {
        .name = "config",
        .summary = "Print the settings that apply here, each with its file",
        .description = "A value marked + adds to the others of its key. Mistakes go to standard "
                       "error, and a file that cannot be used makes it exit 1.",
        .flags = {{.name = "presets", .help = "List the rules of imported presets too"},
                  make_json_flag()},
        .examples = {{"gatehouse config"}, {"gatehouse config | grep bash.deny"}},
        .handler = run_config,
    };
}

} // namespace gatehouse::cli
