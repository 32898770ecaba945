#include "cli/command.hpp"
#include "cli/history_format.hpp"
#include "cli/project_history.hpp"
#include "cli/restore_flow.hpp"
#include "cli/terminal.hpp"
#include "snapshot/checkpoint/history.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <map>

namespace gatehouse::cli {
namespace {

using kit::concat;
using snapshot::Snapshot;
using snapshot::SnapshotSummary;

constexpr std::chrono::seconds k_prune_timeout{10};

std::string format_contents(const SnapshotSummary& summary) {
    std::vector<std::string> parts = format_repository_counts(summary);
    const std::size_t file_count = std::max(summary.file_count, summary.change_count);
    if (file_count != 0) {
        parts.insert(parts.begin(), kit::format_count(file_count, "file"));
    }
    return concat(parts.empty() ? "no files" : kit::join(parts, ", "),
                  summary.unsaved_count != 0 ? " (partial)" : "",
                  summary.header.status == Snapshot::SnapshotStatus::restored ? " (restored)" : "",
                  summary.header.status == Snapshot::SnapshotStatus::declined ? " (declined)" : "");
}

/// Returns the records that have saved versions. A hold's snapshot stands for its call's entry.
std::vector<SnapshotSummary> select_listed_summaries(const snapshot::Timeline& timeline) {
    std::vector<SnapshotSummary> summaries = timeline.get_summaries();
    std::erase_if(summaries, [](const SnapshotSummary& summary) {
        const Snapshot& header = summary.header;
        return !snapshot::has_saved_versions(summary) ||
               (header.origin == Snapshot::Origin::call && !header.source_id.empty() &&
                !header.is_loss);
    });
    return summaries;
}

ExitCode run_undo_list(snapshot::SnapshotStore& store, const CommandInvocation& invocation) {
    const bool all_projects = invocation.has_flag("all");
    std::vector<TableRow> rows;
    std::vector<SnapshotSummary> summaries;
    if (const auto id = invocation.find_operand()) {
        summaries.push_back(read_record_summary(store, *id));
    } else {
        summaries = select_listed_summaries(read_timeline(store, all_projects));
    }
    for (const SnapshotSummary& summary : summaries) {
        const Snapshot& header = summary.header;
        TableRow& row = rows.emplace_back(
            TableRow{apply_style(kit::escape_control_characters(header.id), TextStyle::identifier),
                     format_time_ago(std::chrono::nanoseconds(header.time)),
                     format_contents(summary), format_first_line(header.command)});
        if (all_projects) {
            row.insert(row.begin() + 2, format_path(header.project));
        }
    }
    print_table(rows);
    if (rows.empty()) {
        print_stderr_line(all_projects ? "There are no snapshots."
                                       : "This project has no snapshots.");
    }
    return ExitCode::ok;
}

/// Deletes `summaries`, the entries of their calls, and the checkpoints' copies of their files.
void forget_records(snapshot::SnapshotStore& store, const snapshot::Timeline& timeline,
                    const std::vector<SnapshotSummary>& summaries) {
    std::map<std::string, std::vector<std::string>> paths_by_project;
    for (const SnapshotSummary& summary : summaries) {
        const auto record = store.read_snapshot(summary.header.id).value_or(Snapshot{});
        for (const snapshot::SavedPath& saved : record.paths) {
            if (saved.kind == snapshot::SavedPath::Kind::file) {
                paths_by_project[record.project].push_back(saved.path);
            }
        }
    }
    // First, so that an interrupted run can be repeated.
    for (const auto& [project, paths] : paths_by_project) {
        unwrap_or_throw(snapshot::forget_paths(snapshot::find_project_root(project), paths),
                        "cannot delete the checkpoints' copies");
    }
    for (const SnapshotSummary& summary : summaries) {
        const Snapshot& header = summary.header;
        if (const SnapshotSummary* call = timeline.find_held_call(header.id);
            call != nullptr && !call->header.is_loss) {
            unwrap_or_throw(store.delete_snapshot(call->header.id), "cannot forget " + header.id);
        }
        unwrap_or_throw(store.delete_snapshot(header.id), "cannot forget " + header.id);
        print_line(concat("Forgot ", kit::escape_control_characters(header.id), ": ",
                          format_first_line(header.command)));
    }
}

ExitCode run_undo_forget(snapshot::SnapshotStore& store, const CommandInvocation& invocation) {
    const auto id = invocation.find_operand();
    snapshot::SnapshotStore::SnapshotListing listing = unwrap_or_throw(store.list_snapshots());
    const bool is_unreadable =
        std::erase_if(listing.unreadable, [&](const auto& record) { return record.id == id; }) != 0;
    const bool has_other_unreadable = !listing.unreadable.empty();
    const snapshot::Timeline timeline = make_timeline(store, std::move(listing), id.has_value());
    std::vector<SnapshotSummary> summaries;
    if (id) {
        summaries.push_back(is_unreadable
                                ? SnapshotSummary{.header = {.id = *id, .command = "(unreadable)"}}
                                : read_record_summary(store, *id));
    } else if (invocation.has_flag("all")) {
        summaries = timeline.get_summaries();
    } else {
        summaries = select_listed_summaries(timeline);
        summaries.resize(std::min(summaries.size(), 1UZ));
    }
    forget_records(store, timeline, summaries);
    if (invocation.has_flag("all")) {
        const std::string project = find_checkpoint_project();
        unwrap_or_throw(snapshot::forget_paths(project, std::span(&project, 1)),
                        "cannot delete the checkpoints' copies");
    }
    unwrap_or_throw(
        store.prune_snapshots(snapshot::k_max_store_bytes, kit::make_deadline(k_prune_timeout)),
        "the saved contents stay until the next prune");
    if (summaries.empty()) {
        throw std::runtime_error("this project has no snapshots");
    }
    if (has_other_unreadable) {
        print_warning("contents that an unreadable snapshot may use stay until it is deleted");
    }
    return ExitCode::ok;
}

ExitCode run_undo(const CommandInvocation& invocation) {
    invocation.check_exclusive_flags({"list", "forget", "path"});
    const auto id = invocation.find_operand();
    if (invocation.has_flag("all") && id) {
        throw UsageError("give an ID or --all, not both");
    }
    snapshot::SnapshotStore store = open_updated_store();
    if (invocation.has_flag("list") || invocation.has_flag("forget")) {
        return invocation.has_flag("list") ? run_undo_list(store, invocation)
                                           : run_undo_forget(store, invocation);
    }
    if (invocation.has_flag("all")) {
        throw UsageError(
            "--all goes with --list or --forget; snapshots are restored one at a time");
    }
    return run_restore(store, select_undo_request(store, invocation), invocation.has_flag("yes"));
}

} // namespace

Command make_undo_command() {
    return {
        .name = "undo",
        .summary = "Bring back what a call lost or replaced",
        .description =
            "Shows what a snapshot would restore, then asks. Whatever it replaces is "
            "first saved, and a bare undo straight afterwards reverses it. Snapshots last a week.",
        .flags = {{.name = "yes", .short_name = 'y', .help = "Do not ask"},
                  make_path_flag(),
                  {.name = "list", .short_name = 'l', .help = "List this project's snapshots"},
                  {.name = "forget",
                   .help = "Delete the snapshot and all copies of its files instead"},
                  {.name = "all", .help = "List every project's, or forget all of this project's"}},
        .operands = {{.name = "ID",
                      .help = "By default the newest unrestored loss, or else the newest change",
                      .arity = OperandArity::optional}},
        .examples = {{"gatehouse undo", "Take back the last loss in this project"},
                     {"gatehouse undo k3f9", "Restore the snapshot that a hold named"},
                     {"gatehouse undo --path src/app.py", "Restore a file's previous version"},
                     {"gatehouse undo --forget --all", "Delete this project's snapshots"}},
        .handler = run_undo,
    };
}

} // namespace gatehouse::cli
