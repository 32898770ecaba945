#include "cli/restore_flow.hpp"

#include "cli/history_format.hpp"
#include "cli/terminal.hpp"
#include "snapshot/checkpoint/history.hpp"
#include "snapshot/restore/timeline.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <ranges>

namespace gatehouse::cli {
namespace {

constexpr std::size_t k_max_listed_change_count = 40;

std::string format_change_label(const snapshot::RestoreChange& change) {
    if (change.is_removal) {
        return apply_style("  remove    ", TextStyle::warning);
    }
    return change.overwrites_existing ? apply_style("  put back  ", TextStyle::warning)
                                      : apply_style("  recreate  ", TextStyle::success);
}

void print_omitted_count(std::size_t item_count) {
    if (item_count > k_max_listed_change_count) {
        print_line(kit::concat("  and ", item_count - k_max_listed_change_count, " more"));
    }
}

void print_restore_preview(const snapshot::Snapshot& contents,
                           const snapshot::RestorePreview& preview, bool is_rewind) {
    print_line(kit::concat(
        is_rewind ? "Checkpoint " : "Snapshot ",
        apply_style(kit::escape_control_characters(contents.id), TextStyle::identifier), " of ",
        format_path(contents.project), ", taken ",
        format_time_ago(std::chrono::nanoseconds(contents.time)),
        contents.origin == snapshot::Snapshot::Origin::prompt ? " at the prompt: " : " before: ",
        apply_style(format_first_line(contents.command), TextStyle::bold)));
    // Overwrites are listed first, so that truncating the list does not omit them.
    std::vector<snapshot::RestoreChange> changes = preview.changes;
    std::ranges::stable_partition(changes, &snapshot::RestoreChange::overwrites_existing);
    for (const auto& change : changes | std::views::take(k_max_listed_change_count)) {
        print_line(format_change_label(change) +
                   kit::escape_control_characters(change.description));
    }
    print_omitted_count(changes.size());
    for (const auto& description : contents.unsaved | std::views::take(k_max_listed_change_count)) {
        print_line(apply_style(is_rewind ? "  skip      " : "  not saved ", TextStyle::error) +
                   kit::escape_control_characters(description));
    }
    print_omitted_count(contents.unsaved.size());
}

void print_restore_result(const snapshot::Snapshot& contents, const snapshot::RestoreResult& result,
                          bool is_rewind) {
    for (const std::string& failure : result.failures) {
        print_error("cannot restore " + failure);
    }
    const std::string unsaved_count = kit::format_count(contents.unsaved.size(), "item");
    if (!result.failures.empty()) {
        print_stderr_line(
            "Try again once that is repaired, or give it up: gatehouse undo --forget " +
            kit::escape_control_characters(contents.id));
    } else if (is_rewind) {
        print_line(contents.unsaved.empty()
                       ? "Rewound."
                       : kit::concat("Rewound, except for ", unsaved_count, "."));
    } else if (contents.unsaved.empty()) {
        print_line("Restored.");
    } else {
        print_line(kit::concat("Restored what was saved. The snapshot is partial: it lacks ",
                               unsaved_count, "."));
    }
    if (!result.backup_id.empty()) {
        print_line("What that replaced is saved: gatehouse undo " + result.backup_id);
    }
}

/// Marks each record of which `request` restored some paths as restored, if it now has nothing else
/// to restore.
void mark_exhausted_sources(snapshot::SnapshotStore& store,
                            const snapshot::RestoreRequest& request) {
    snapshot::StateCache cache;
    std::set<std::string_view> visited_ids;
    for (const auto& [id, path] : request.sources) {
        if (path.empty() || !visited_ids.insert(id).second) {
            continue;
        }
        const auto record = snapshot::load_history_entry(store, id);
        if (record && snapshot::preview_restore(*record, cache).changes.empty()) {
            std::ignore = store.set_status(id, snapshot::Snapshot::SnapshotStatus::restored);
        }
    }
}

} // namespace

ExitCode run_restore(snapshot::SnapshotStore& store, const snapshot::RestoreRequest& request,
                     bool is_confirmed) {
    const snapshot::Snapshot contents = snapshot::load_request(store, request);
    snapshot::StateCache cache;
    const snapshot::RestorePreview preview = snapshot::preview_restore(contents, cache);
    print_restore_preview(contents, preview, request.is_rewind);
    if (preview.changes.empty()) {
        print_line(
            kit::concat(contents.unsaved.empty() ? "Everything" : "Everything that was saved",
                        " is as it was, so there is nothing to restore."));
        snapshot::complete_journal(store, contents.project, request);
        return ExitCode::ok;
    }
    if (!is_confirmed && !request_confirmation(request.is_rewind ? "Rewind?" : "Restore these?")) {
        return ExitCode::failed;
    }
    const snapshot::RestoreResult result = unwrap_or_throw(
        snapshot::restore_snapshot(store, contents, request), "nothing was changed");
    if (const auto recorded =
            snapshot::record_restore(snapshot::find_project_root(contents.project));
        !recorded) {
        print_warning("an open call may be blamed for these changes: " + recorded.error().message);
    }
    mark_exhausted_sources(store, request);
    print_restore_result(contents, result, request.is_rewind);
    for (const std::string& push_command : preview.push_commands) {
        print_line("To restore the remote, run:\n  " +
                   kit::escape_control_characters(push_command));
    }
    store.prune_if_due();
    return result.failures.empty() ? ExitCode::ok : ExitCode::failed;
}

} // namespace gatehouse::cli
