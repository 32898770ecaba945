// The `approve` command, and the hidden `ask` and `pane` commands that a waiting hold runs.
#include "cli/command.hpp"
#include "cli/history_format.hpp"
#include "cli/json_output.hpp"
#include "cli/pending_holds.hpp"
#include "cli/project_paths.hpp"
#include "cli/terminal.hpp"
#include "hold/record.hpp"
#include "hold/terminal/approval_request.hpp"
#include "hold/terminal/rendering.hpp"
#include "hold/terminal/waiting_hold.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

#include <csignal>

namespace gatehouse::cli {
namespace {

using kit::concat;

PendingHold load_selected_hold(const std::optional<std::string>& id) {
    const std::string directory = get_last_working_directory();
    for (PendingHold& pending : read_pending_holds()) {
        if (id ? hold::get_hold_id(pending.record.key) == *id
               : is_same_project(pending.record.project, directory)) {
            return std::move(pending);
        }
    }
    throw std::runtime_error(id ? concat("no waiting or cancelled hold has the id ", *id)
                                : "there is no waiting or cancelled hold in this project");
}

void print_pending_holds(const std::vector<PendingHold>& holds) {
    std::vector<TableRow> rows;
    rows.reserve(holds.size());
    for (const PendingHold& pending : holds) {
        const hold::HoldRecord& record = pending.record;
        rows.push_back({apply_style(hold::get_hold_id(record.key), TextStyle::identifier),
                        apply_style(pending.get_state(),
                                    record.is_waiting() ? TextStyle::warning : TextStyle::dim),
                        format_time_ago(std::chrono::nanoseconds(record.time)),
                        format_path(record.directory), format_held_call(record)});
    }
    print_table(rows);
    if (holds.empty()) {
        print_stderr_line("No hold is waiting, and none was cancelled in the last day.");
    }
}

bool confirm_hold(const hold::HoldRecord& record, const CommandInvocation& invocation) {
    print_line(apply_style(record.summary.heading, TextStyle::bold));
    print_line(concat("Held      ", format_time_ago(std::chrono::nanoseconds(record.time)), " in ",
                      format_path(record.directory)));
    for (const std::string& row : hold::render_plain_rows(record.summary, 100)) {
        print_line(row);
    }
    return invocation.has_flag("yes") || request_confirmation("Let it through once?");
}

ExitCode approve_waiting_hold(const PendingHold& pending, const CommandInvocation& invocation) {
    const auto waiting = unwrap_or_throw(hold::connect_to_hold(pending.waiting_name));
    if (waiting && !confirm_hold(pending.record, invocation)) {
        return ExitCode::failed;
    }
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    if (!waiting || !waiting->send_answer(hold::ApprovalResponse::proceed)) {
        throw std::runtime_error(concat("hold ", hold::get_hold_id(pending.record.key),
                                        " was answered or ended first, so this answer did not "
                                        "count; see 'gatehouse approve --list'"));
    }
    print_line("Approved. The call runs now, or asks again if more is at stake.");
    return ExitCode::ok;
}

ExitCode approve_retry(hold::HoldRecord record, const CommandInvocation& invocation) {
    // The impact is measured and a snapshot is taken again when the call is retried.
    if (!record.summary.undo_text.empty() && !record.summary.has_no_undo()) {
        record.summary.undo_text = "a snapshot is taken before it runs";
    }
    if (!confirm_hold(record, invocation)) {
        return ExitCode::failed;
    }
    unwrap_or_throw(hold::approve_hold(record), "cannot record the approval");
    print_line(concat("Approved once, for ", hold::k_approval_lifetime.count(), " minutes. ",
                      record.is_waiting() ? "If the client's prompt is no longer open, ask" : "Ask",
                      " the agent to run it again, unchanged."));
    return ExitCode::ok;
}

ExitCode run_approve(const CommandInvocation& invocation) {
    if (invocation.has_flag("list")) {
        if (invocation.has_flag("yes") || invocation.find_operand()) {
            throw UsageError("--list takes neither an ID nor --yes");
        }
        const std::vector<PendingHold> holds = read_pending_holds();
        invocation.has_flag("json") ? print_json_list(holds, write_pending_hold)
                                    : print_pending_holds(holds);
        return ExitCode::ok;
    }
    if (invocation.has_flag("json")) {
        throw UsageError("--json needs --list");
    }
    PendingHold pending = load_selected_hold(invocation.find_operand());
    return pending.waiting_name.empty() ? approve_retry(std::move(pending.record), invocation)
                                        : approve_waiting_hold(pending, invocation);
}

ExitCode run_ask(const CommandInvocation&) {
    const std::string input = unwrap_or_throw(
        kit::read_all_bytes(STDIN_FILENO, 256 * kit::k_mebibyte), "cannot read standard input");
    print_line(
        kit::pack(unwrap_or_throw(hold::request_approval(kit::unpack<hold::AskInput>(input)))));
    return ExitCode::ok;
}

ExitCode run_pane_command(const CommandInvocation& invocation) {
    unwrap_or_throw(hold::run_pane(invocation.operands.front()));
    return ExitCode::ok;
}

} // namespace

Command make_approve_command() {
    return {
        .name = "approve",
        .summary = "Let a waiting or cancelled hold through once",
        .description =
            "Shows what the call would do. Once approved, a waiting call runs. A cancelled one "
            "passes once within ten minutes, if it is exactly that call in the same directory, "
            "unless its target has changed or more is at stake.",
        .flags = {{.name = "yes", .short_name = 'y', .help = "Do not ask"},
                  {.name = "list", .help = "List the waiting and cancelled holds of all projects"},
                  make_json_flag()},
        .operands = {{.name = "ID",
                      .help = "The hold; by default this project's newest, a waiting one first",
                      .arity = OperandArity::optional}},
        .examples = {{"gatehouse approve", "Look at the last hold here, and decide"},
                     {"gatehouse approve --list", "See what waits or was cancelled"}},
        .handler = run_approve,
    };
}

Command make_ask_command() {
    return {.name = "ask",
            .summary = "Wait for the answer to a hold",
            .handler = run_ask,
            .is_hidden = true};
}

Command make_pane_command() {
    return {.name = "pane",
            .summary = "Show a hold in a tmux pane",
            .operands = {{.name = "SOCKET", .help = "Where the question comes from"}},
            .handler = run_pane_command,
            .is_hidden = true};
}

} // namespace gatehouse::cli
