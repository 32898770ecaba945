#include "snapshot/checkpoint/history.hpp"
#include "cli/command.hpp"
#include "cli/history_format.hpp"
#include "cli/json_output.hpp"
#include "cli/project_history.hpp"
#include "cli/terminal.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <format>
#include <ranges>

namespace gatehouse::cli {
namespace {

using snapshot::PathChange;
using RecordOrigin = snapshot::Snapshot::Origin;

constexpr std::size_t k_max_row_file_count = 3;
constexpr std::size_t k_max_uncovered_path_count = 10;

struct HistoryRow {
    const snapshot::SnapshotSummary* summary;
    /// The record that names the agent: the held call for a hold's snapshot, or else `summary`.
    const snapshot::SnapshotSummary* call;
    /// The first few, unless all were requested.
    std::vector<PathChange> changes{};
    std::size_t change_count = 0;
    bool is_loss = false;

    bool is_restored() const {
        return summary->header.status == snapshot::Snapshot::SnapshotStatus::restored;
    }
};

/// Returns the changes of a history entry, or the saved files of another record.
std::vector<PathChange> list_record_changes(const snapshot::Snapshot& record) {
    if (record.origin == RecordOrigin::call) {
        return record.changes;
    }
    std::vector<PathChange> changes;
    for (const snapshot::SavedPath& saved : record.paths) {
        if (saved.kind != snapshot::SavedPath::Kind::directory) {
            const bool is_new = saved.kind == snapshot::SavedPath::Kind::absent;
            changes.push_back(
                {.kind = is_new ? PathChange::Kind::created : PathChange::Kind::modified,
                 .path = saved.path});
        }
    }
    return changes;
}

/// A held call is one row, under its snapshot's id, unless its entry has a loss of its own.
std::set<const snapshot::SnapshotSummary*> find_merged_calls(const snapshot::Timeline& timeline) {
    std::set<const snapshot::SnapshotSummary*> calls;
    for (const snapshot::SnapshotSummary& summary : timeline.get_summaries()) {
        const snapshot::SnapshotSummary* call = timeline.find_held_call(summary.header.id);
        if (call != nullptr && !call->header.is_loss) {
            calls.insert(call);
        }
    }
    return calls;
}

void read_row_changes(const snapshot::Timeline& timeline, HistoryRow& row, bool needs_all) {
    const snapshot::Snapshot& header = row.call->header;
    row.changes = header.changes;
    row.change_count = row.call->change_count;
    const bool is_entry =
        header.origin == RecordOrigin::call || header.origin == RecordOrigin::prompt;
    if (!is_entry || (needs_all && row.change_count > row.changes.size())) {
        if (const auto record = timeline.read_record(header.id)) {
            row.changes = list_record_changes(*record);
            row.change_count = row.changes.size();
        }
    }
}

/// Returns the rows that have a file at or below `path`, or all rows if it is empty.
std::vector<HistoryRow> collect_history_rows(snapshot::Timeline& timeline, const std::string& path,
                                             bool needs_all_changes) {
    const auto merged_calls = find_merged_calls(timeline);
    std::vector<HistoryRow> rows;
    for (const snapshot::SnapshotSummary& summary : timeline.get_summaries()) {
        const snapshot::SnapshotSummary* call = timeline.find_held_call(summary.header.id);
        HistoryRow row{.summary = &summary,
                       .call = call != nullptr ? call : &summary,
                       .is_loss = timeline.is_loss(summary)};
        const RecordOrigin origin = row.call->header.origin;
        const bool has_not_run =
            (origin == RecordOrigin::hold || origin == RecordOrigin::silent) && !row.is_loss;
        if (has_not_run || merged_calls.contains(&summary)) {
            continue;
        }
        read_row_changes(timeline, row, needs_all_changes || !path.empty());
        if (!path.empty()) {
            std::erase_if(row.changes, [&](const PathChange& change) {
                return !kit::is_in_directory(change.path, path);
            });
            row.change_count = row.changes.size();
        }
        if (path.empty() || !row.changes.empty()) {
            rows.push_back(std::move(row));
        }
    }
    return rows;
}

std::string format_row_files(const HistoryRow& row) {
    std::vector<std::string> parts;
    for (const PathChange& change : row.changes | std::views::take(k_max_row_file_count)) {
        parts.push_back(format_path(change.path, row.summary->header.project));
    }
    if (row.change_count > parts.size()) {
        parts.push_back(kit::concat(row.change_count - parts.size(), " more"));
    }
    parts.append_range(format_repository_counts(*row.summary));
    return kit::join(parts, ", ");
}

std::string format_row_outcome(const HistoryRow& row) {
    if (row.is_restored()) {
        return "restored";
    }
    return row.is_loss ? apply_style("loss", TextStyle::error) : "";
}

void print_history_table(const std::vector<HistoryRow>& rows) {
    std::vector<TableRow> table;
    table.reserve(rows.size());
    for (const HistoryRow& row : rows) {
        const snapshot::Snapshot& header = row.summary->header;
        const std::string command = kit::truncate_text(format_first_line(header.command), 60);
        table.push_back(
            {apply_style(kit::escape_control_characters(header.id), TextStyle::identifier),
             format_time_ago(std::chrono::nanoseconds(header.time)),
             kit::escape_control_characters(row.call->header.client), format_row_outcome(row),
             header.origin == RecordOrigin::prompt ? apply_style("> " + command, TextStyle::bold)
                                                   : command,
             format_row_files(row)});
    }
    print_table(table);
    if (rows.empty()) {
        print_stderr_line("There is no history.");
    }
}

std::string_view get_change_name(PathChange::Kind kind) {
    switch (kind) {
    case PathChange::Kind::created: return "created";
    case PathChange::Kind::deleted: return "deleted";
    case PathChange::Kind::modified: break;
    }
    return "modified";
}

std::string_view get_row_kind(RecordOrigin origin) {
    if (origin == RecordOrigin::prompt) {
        return "prompt";
    }
    return origin == RecordOrigin::undo ? "restore" : "call";
}

void write_history_row(json::JsonWriter& out, const HistoryRow& row) {
    const snapshot::Snapshot& header = row.summary->header;
    const auto time = std::chrono::floor<std::chrono::seconds>(
        std::chrono::sys_time(std::chrono::nanoseconds(header.time)));
    out.write_key("id").write_string(header.id);
    out.write_key("time").write_string(std::format("{:%FT%TZ}", time));
    out.write_key("kind").write_string(get_row_kind(header.origin));
    out.write_nonempty_member("agent", row.call->header.client);
    out.write_nonempty_member("session", row.call->header.session);
    out.write_key("project").write_string(header.project);
    out.write_key("command").write_string(header.command);
    out.write_key("loss").write_boolean(row.is_loss);
    out.write_key("restored").write_boolean(row.is_restored());
    write_map_list(
        out.write_key("files"), row.changes, [&](json::JsonWriter& file, const PathChange& change) {
            file.write_key("path").write_string(kit::relative_to(change.path, header.project));
            file.write_key("change").write_string(get_change_name(change.kind));
        });
}

void warn_uncovered_paths(const std::string& path) {
    const std::string project = find_checkpoint_project();
    auto uncovered = snapshot::list_uncovered_paths(project);
    if (!uncovered) {
        print_warning("cannot tell what checkpoints cover: " + uncovered.error().message);
        return;
    }
    std::erase_if(*uncovered, [&](const snapshot::UncoveredPath& item) {
        return !path.empty() && !kit::is_in_directory(item.path, path) &&
               !kit::is_in_directory(path, item.path);
    });
    for (const auto& item : *uncovered | std::views::take(k_max_uncovered_path_count)) {
        print_warning(
            kit::concat("not covered: ", format_path(item.path, project), " (", item.cause, ")"));
    }
    if (uncovered->size() > k_max_uncovered_path_count) {
        print_warning(
            kit::concat("not covered: ", uncovered->size() - k_max_uncovered_path_count, " more"));
    }
}

ExitCode run_history(const CommandInvocation& invocation) {
    const std::string path =
        invocation.find_operand().transform(resolve_path_argument).value_or("");
    const bool is_json = invocation.has_flag("json");
    snapshot::SnapshotStore store = open_updated_store();
    snapshot::Timeline timeline = read_timeline(
        store, !path.empty() && !kit::is_in_directory(path, find_checkpoint_project()));
    const std::vector<HistoryRow> rows = collect_history_rows(timeline, path, is_json);
    if (is_json) {
        print_json_list(rows, write_history_row);
    } else {
        print_history_table(rows);
    }
    warn_uncovered_paths(path);
    return ExitCode::ok;
}

} // namespace

Command make_history_command() {
    return {
        .name = "history",
        .summary = "List prompts and the calls that changed files",
        .description = "Newest first. Give an id to 'gatehouse diff', 'undo' or 'rewind'. Unsaved "
                       "work that checkpoints do not cover is named on standard error.",
        .flags = {make_json_flag()},
        .operands = {{.name = "PATH",
                      .help = "List only the calls that changed this file or directory",
                      .arity = OperandArity::optional}},
        .examples = {{"gatehouse history", "See what the agents changed in this project"},
                     {"gatehouse history src/app.py", "Find the call that changed a file"}},
        .handler = run_history,
    };
}

} // namespace gatehouse::cli
