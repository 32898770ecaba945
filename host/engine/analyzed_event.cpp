#include "engine/analyzed_event.hpp"

#include "analysis/effects/script_simulator.hpp"
#include "analysis/programs/script_views.hpp"
#include "analysis/reads/read_predictor.hpp"
#include "event/patch.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <climits>

namespace gatehouse {
namespace {

/// Pairs `line` with its hash. Source lines often share a prefix, so sorting by hash is much
/// faster.
std::pair<std::size_t, std::string_view> make_hashed_line(std::string_view line) {
    return {std::hash<std::string_view>()(line), line};
}

/// Returns the lines in each edit's `after` text that are not in its `before` text.
std::string compute_added_lines(std::span<const sdk::Edit> edits) {
    std::string added;
    for (const sdk::Edit& edit : edits) {
        auto old_lines = sdk::abi::each(kit::split_lines(edit.before), make_hashed_line);
        std::ranges::sort(old_lines);
        added.reserve(added.size() + edit.after.size() + 1);
        for (std::string_view remaining = edit.after; !remaining.empty();) {
            const std::string_view line = kit::take_line(remaining);
            if (!std::ranges::binary_search(old_lines, make_hashed_line(line))) {
                added.append(line) += '\n';
            }
        }
    }
    return added;
}

/// Sets the fields of `write` that an adapter or the shell analyzer may omit.
void populate_derived_fields(sdk::Write& write, std::string_view directory, kit::Arena& arena) {
    if (write.real_path.empty() && !write.path.empty()) {
        // `..` after a symlink means the parent of its target, so symlinks are resolved first.
        const std::string_view base = write.path.starts_with('/') ? "" : directory;
        write.real_path = arena.copy_string(kit::resolve_path(kit::concat(base, '/', write.path)));
        write.path = arena.copy_string(kit::make_absolute_path(directory, write.path));
    }
    if (write.added.empty() && !write.edits.empty()) {
        write.added = arena.copy_string(compute_added_lines(write.edits));
    }
}

/// Keeps the paths and added lines of remote `writes`, which edit rules match. Drops what would
/// make a check read or save a local file of the same name.
void detach_from_local_files(std::vector<sdk::Write>& writes, std::string_view directory,
                             kit::Arena& arena) {
    std::erase_if(writes, [](const auto& write) { return write.kind == sdk::Write::Kind::remove; });
    for (sdk::Write& write : writes) {
        write.kind = sdk::Write::Kind::edit;
        write.exact = false;
        if (!write.path.empty()) {
            write.path = write.real_path =
                arena.copy_string(kit::make_absolute_path(directory, write.path));
        }
    }
}

} // namespace

analysis::ScriptSimulator& AnalyzedEvent::get_simulator() const {
    if (!simulator) {
        simulator = std::make_shared<analysis::ScriptSimulator>(script, writes, event->directory);
    }
    return *simulator;
}

analysis::ReadPredictor& AnalyzedEvent::get_read_predictor() const {
    if (read_predictor) {
        return *read_predictor;
    }
    if (event->command) {
        read_predictor =
            std::make_shared<analysis::ReadPredictor>(get_simulator(), get_full_script());
    } else {
        read_predictor = std::make_shared<analysis::ReadPredictor>(
            std::span(event->read_command).first(event->is_remote ? 0 : event->read_command.size()),
            event->directory);
    }
    return *read_predictor;
}

std::vector<std::string> AnalyzedEvent::list_read_triggers() const {
    std::vector<std::string> triggers;
    for (const sdk::Command& command : script.commands) {
        const sdk::Channel& input = command.input_channel;
        if (input.kind == sdk::Channel::Kind::file && input.path != "/dev/null") {
            triggers.emplace_back(input.path);
        }
    }
    bool is_path = false;
    std::string_view previous;
    for (const std::string& word : event->read_command) {
        if (is_path || previous == "-g") {
            triggers.push_back(kit::make_absolute_path(event->directory, word));
        }
        is_path = is_path || word == "--";
        previous = word;
    }
    return triggers;
}

bool AnalyzedEvent::has_added_lines() const {
    return std::ranges::any_of(writes, [](const auto& write) { return !write.added.empty(); });
}

bool AnalyzedEvent::may_overwrite_files() const {
    const auto destroys_existing_file = [&](const sdk::Write& write) {
        using enum sdk::Write::Kind;
        return (write.kind == remove || (write.kind == replace && event->command)) &&
               kit::get_link_status(write.path);
    };
    // In `find | while read f; do : > "$f"; done`, the targets are the files that `find` lists.
    const auto overwrites_listed_files = [](const sdk::Command& command) {
        return std::ranges::any_of(command.redirects, [](const sdk::Redirect& redirect) {
            return redirect.kind == sdk::Redirect::Kind::write && redirect.target.producer;
        });
    };
    // A disk is overwritten by `>>` too, and its device node may be hidden from the hook.
    const auto writes_to_device = [](const sdk::Command& command) {
        return std::ranges::any_of(command.redirects, [](const sdk::Redirect& redirect) {
            const auto path = redirect.path.empty() ? redirect.target.text : redirect.path;
            std::string_view name = kit::relative_to(path, "/dev");
            return redirect.kind != sdk::Redirect::Kind::read && path.starts_with("/dev/") &&
                   !kit::is_one_of(kit::take_field(name, '/'), {"null", "stdin", "stdout", "stderr",
                                                                "tty", "fd", "shm", "tcp", "udp"});
        });
    };
    return std::ranges::any_of(writes, destroys_existing_file) ||
           std::ranges::any_of(script.commands, writes_to_device) ||
           std::ranges::any_of(script.commands, overwrites_listed_files);
}

bool AnalyzedEvent::is_blockable() const {
    return event->phase == HookPhase::before_tool || event->phase == HookPhase::settings_changed;
}

kit::Result<AnalyzedEvent> analyze_event(const Event& event, sdk::Event kind, kit::Arena& arena,
                                         const analysis::ResolverOptions& options) {
    if (event.directory.size() >= PATH_MAX) {
        return kit::make_error(std::errc::value_too_large,
                               "the working directory is longer than the system's limit of ",
                               PATH_MAX, " bytes");
    }
    AnalyzedEvent analyzed_event{.event = &event, .kind = kind, .launchers = options.launchers};
    analyzed_event.output = flatten_output(event.output, arena);
    if (event.command) {
        auto analysis = analysis::resolve_script(
            *event.command, {.directory = event.is_remote ? "" : event.directory}, options, arena);
        if (!analysis && !analyzed_event.output.text.empty()) {
            // The call has run, so its output must still be checked.
            analyzed_event.script.unread = {*event.command};
            return analyzed_event;
        }
        if (!analysis) {
            return std::unexpected(std::move(analysis.error()));
        }
        analyzed_event.script = std::move(analysis->script);
        if (analysis::has_distinct_views(analyzed_event.script)) {
            analyzed_event.full_script = analyzed_event.script;
            analyzed_event.script = analysis::make_view(std::move(analyzed_event.script),
                                                        analysis::ScriptView::local_files, arena);
        }
        analyzed_event.writes = std::move(analysis->writes);
        analyzed_event.writes.append_range(
            collect_shell_patch_writes(analyzed_event.script, arena));
        analyzed_event.unread_commands = std::move(analysis->unread_commands);
    }
    analyzed_event.writes.append_range(event.writes);
    if (event.is_remote) {
        detach_from_local_files(analyzed_event.writes, event.directory, arena);
    }
    for (sdk::Write& write : analyzed_event.writes) {
        populate_derived_fields(write, event.directory, arena);
    }
    return analyzed_event;
}

} // namespace gatehouse
