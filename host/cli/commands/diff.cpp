#include "cli/command.hpp"
#include "cli/project_history.hpp"
#include "cli/project_paths.hpp"
#include "cli/terminal.hpp"
#include "plan/reader/cache.hpp"
#include "secrets/secrets.hpp"
#include "snapshot/restore/patch.hpp"

#include <gatehouse/kit/text.hpp>

#include <unistd.h>

#include <ranges>

namespace gatehouse::cli {
namespace {

/// Returns `text` with `***` in place of each line of each secret.
std::string mask_preserving_lines(std::string_view text) {
    std::vector<std::string_view> lines;
    for (const std::string_view secret : secrets::find_secrets(text)) {
        lines.append_range(kit::split(secret, '\n'));
    }
    return secrets::mask_ranges(text, std::move(lines));
}

/// Returns a line of a patch in color, with control characters other than tabs escaped.
std::string format_patch_line(std::string_view line) {
    std::string text =
        kit::join(line | std::views::split('\t') | std::views::transform([](const auto& field) {
                      return kit::escape_control_characters(std::string_view(field));
                  }),
                  "\t");
    switch (line.front()) {
    case '+': return apply_style(text, TextStyle::success);
    case '-': return apply_style(text, TextStyle::error);
    case '@': return apply_style(text, TextStyle::identifier);
    case ' ': return text;
    default: return apply_style(text, TextStyle::bold);
    }
}

ExitCode run_diff(const CommandInvocation& invocation) {
    snapshot::SnapshotStore store = open_updated_store();
    const snapshot::Snapshot contents =
        snapshot::load_request(store, select_undo_request(store, invocation));
    // Output that is not a terminal may reach a model.
    const bool is_terminal = isatty(STDOUT_FILENO) == 1;
    if (!is_terminal) {
        // The masker takes its formats from the plan. Without one it masks every long word.
        std::ignore = plan::load_or_build_plan(get_working_directory(), plan::InputScope::config);
    }
    snapshot::StateCache cache;
    const std::string patch = snapshot::format_restore_patch(
        store, contents, cache,
        is_terminal ? snapshot::SecretMasker() : snapshot::SecretMasker(mask_preserving_lines));
    for (const std::string_view line : kit::split(patch, '\n')) {
        print_line(is_terminal ? format_patch_line(line) : std::string(line));
    }
    return ExitCode::ok;
}

} // namespace

Command make_diff_command() {
    return {
        .name = "diff",
        .summary = "Show what undo would change",
        .description = "Prints a unified diff from the current files to those that 'gatehouse "
                       "undo' would leave. Lines that start with # name modes, refs and staged "
                       "versions. Secrets are masked unless the output is a terminal.",
        .flags = {make_path_flag()},
        .operands = {{.name = "ID",
                      .help = "By default the entry that a bare undo would restore",
                      .arity = OperandArity::optional}},
        .examples = {{"gatehouse diff", "See what 'gatehouse undo' would bring back"},
                     {"gatehouse diff --path src/app.py",
                      "Compare a file with its previous version"}},
        .handler = run_diff,
    };
}

} // namespace gatehouse::cli
