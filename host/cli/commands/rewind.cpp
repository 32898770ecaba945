#include "cli/command.hpp"
#include "cli/project_history.hpp"
#include "cli/restore_flow.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::cli {
namespace {

std::string find_last_prompt(snapshot::SnapshotStore& store) {
    const snapshot::Timeline timeline = read_timeline(store);
    const std::string project = find_checkpoint_project();
    for (const snapshot::SnapshotSummary& summary : timeline.get_summaries()) {
        if (summary.header.origin == snapshot::Snapshot::Origin::prompt &&
            (summary.header.project == project || !kit::get_link_status(project + "/.git"))) {
            return summary.header.id;
        }
    }
    throw std::runtime_error("no prompt is recorded for this project; give an ID from "
                             "'gatehouse history'");
}

/// Returns the id of the history entry that has the working tree before the record `id`.
std::string find_checkpoint_entry(snapshot::SnapshotStore& store, const std::string& id) {
    using Origin = snapshot::Snapshot::Origin;
    const Origin origin = read_record_summary(store, id).header.origin;
    if (origin == Origin::call || origin == Origin::prompt) {
        return id;
    }
    const snapshot::Timeline timeline = read_timeline(store, /*all_projects=*/true);
    if (const snapshot::SnapshotSummary* call = timeline.find_held_call(id)) {
        return call->header.id;
    }
    throw std::runtime_error(kit::concat(
        id, " has no checkpoint of the whole working tree; to restore its files: gatehouse undo ",
        id));
}

ExitCode run_rewind(const CommandInvocation& invocation) {
    snapshot::SnapshotStore store = open_updated_store();
    const auto id = invocation.find_operand();
    return run_restore(
        store,
        {.is_rewind = true,
         .sources = {{.id = id ? find_checkpoint_entry(store, *id) : find_last_prompt(store)}}},
        invocation.has_flag("yes"));
}

} // namespace

Command make_rewind_command() {
    return {
        .name = "rewind",
        .summary = "Return the whole working tree to an earlier prompt or call",
        .description = "Shows what would change, then asks. Files and the index return to their "
                       "earlier state, and files made since are removed. Branches, commits and "
                       "regenerable files are not touched. 'gatehouse undo' reverses it.",
        .flags = {{.name = "yes", .short_name = 'y', .help = "Do not ask"}},
        .operands = {{.name = "ID",
                      .help =
                          "A prompt or call from 'gatehouse history'; by default the last prompt",
                      .arity = OperandArity::optional}},
        .examples = {{"gatehouse rewind", "Take back everything since your last prompt"},
                     {"gatehouse rewind k3f9", "Return to just before that call"}},
        .handler = run_rewind,
    };
}

} // namespace gatehouse::cli
