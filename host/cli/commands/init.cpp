#include "cli/command.hpp"
#include "cli/install/document.hpp"
#include "cli/install/files.hpp"
#include "cli/project_paths.hpp"
#include "cli/terminal.hpp"
#include "plan/builder/bundled.hpp"
#include "support/json/reader.hpp"
#include "support/json/writer.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::cli {
namespace {

using kit::concat;

/// Has no effect as written. Each of its settings can be uncommented independently.
constexpr std::string_view k_config_template =
    R"(  // Uncomment what you need, then run `gatehouse config` to see what is in force.

  // Shown on holds and refusals.
  // "name": "Platform team",

  // Holds and refusals also say why a command is risky.
  // "teaching": true,

)";

constexpr std::string_view k_hold_template =
    R"(  // Where a person answers a hold: auto, client or refuse.
  // "hold": { "via": "auto", "timeoutSeconds": 300 },
)";

constexpr std::string_view k_unattended_hold_template = R"(  "hold": {
    // What `gatehouse undo` can fully reverse is saved and runs, with a notice.
    "recoverable": "save",

    // Holds to lift. `gatehouse log --noisiest` prints the entries.
    // "except": [{ "rule": "destructive-git/force-push", "branches": ["agent/*"] }],

    // In your own file only: a command that is told of waiting holds and lost work.
    // "notify": ["notify-send", "gatehouse"],
  },
)";

constexpr std::string_view k_plugins_template = R"(
  // Each plugin is false, true, or its options. The bundled ones are on unless switched off.
  "plugins": {
)";

/// Returns the example of each bundled plugin as a comment in the `plugins` map.
std::string format_plugin_examples() {
    kit::Arena arena;
    support::InputTracker inputs;
    std::vector<std::string> comments;
    for (const sdk::Value manifest : plan::read_bundled_manifests(inputs, arena).members()) {
        if (const auto lines = manifest["example"].strings(); !lines.empty()) {
            comments.push_back(concat("    // ", kit::join(lines, "\n    // "), '\n'));
        }
    }
    return kit::join(comments, "\n");
}

/// Returns `text`, a config, with `hold.recoverable` set to "save" and every other byte kept.
std::string enable_recoverable_saves(std::string text, const std::string& path) {
    JsonDocument document = unwrap_or_throw(
        JsonDocument::parse(std::move(text), CommentPolicy::allowed, true), format_path(path));
    kit::Arena arena;
    const sdk::Value settings = json::parse_jsonc(R"({"recoverable": "save"})", arena).value();
    const auto hold = document.find_member({}, "hold");
    if (!hold) {
        document.append_value({}, "hold", settings);
    } else if (!document.get_value(*hold).is_map()) {
        throw std::runtime_error(format_path(path) + ": \"hold\" should be a map");
    } else if (document.get_value(*hold)["recoverable"].text() != "save") {
        while (const auto member = document.find_member(*hold, "recoverable")) {
            document.remove_value(*member);
        }
        document.append_value(*hold, "recoverable", settings["recoverable"]);
    }
    return document.get_text();
}

ExitCode run_init(const CommandInvocation& invocation) {
    const state::Directories& directories = state::get_directories();
    const std::string directory = get_config_directory(invocation.has_flag("user"));
    const std::string path = directory + "/config.json";
    // A repository's config file is shared, so it must not contain a machine-specific path.
    const std::string schema =
        directory != directories.config
            ? ""
            : concat("  \"$schema\": ",
                     json::JsonWriter()
                         .write_string(directories.get_data_directory() + "/config.schema.json")
                         .take_json(),
                     ",\n\n");
    const bool is_unattended = invocation.has_flag("unattended");
    if (is_unattended && kit::get_link_status(path)) {
        const std::string text = unwrap_or_throw(kit::read_file(path), format_path(path));
        unwrap_or_throw(rewrite_file(path, enable_recoverable_saves(text, path)),
                        format_path(path));
        print_line(concat(R"(Set hold.recoverable to "save" in )", format_path(path)));
    } else {
        const std::string text =
            concat("{\n", schema, k_config_template,
                   is_unattended ? k_unattended_hold_template : k_hold_template, k_plugins_template,
                   format_plugin_examples(), "  },\n}\n");
        unwrap_or_throw(create_file(path, text), format_path(path));
        print_line("Wrote " + format_path(path));
    }
    if (is_unattended && directory != directories.config) {
        print_line("It takes effect once you run `gatehouse trust`.");
    }
    return ExitCode::ok;
}

} // namespace

Command make_init_command() {
    return {
        .name = "init",
        .summary = "Write a commented config file to start from",
        .description = "Writes .gatehouse/config.json at the root of this repository. Without "
                       "--unattended it changes "
                       "nothing until you uncomment a setting, and never replaces a file.",
        .flags = {{.name = "user", .help = "Write your own file, which applies everywhere"},
                  {.name = "unattended",
                   .help = "Save and run what undo can reverse; edits an existing file"}},
        .examples = {{"gatehouse init"},
                     {"gatehouse init --user"},
                     {"gatehouse init --user --unattended", "For agents that nobody watches"}},
        .handler = run_init,
    };
}

} // namespace gatehouse::cli
