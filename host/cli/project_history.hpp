// Finds the snapshots and history entries that `undo`, `rewind`, `diff` and `history` work on.
#pragma once

#include "cli/command.hpp"
#include "snapshot/restore/timeline.hpp"

namespace gatehouse::cli {

/// Opens the snapshot store, after comparing the current project's open calls.
snapshot::SnapshotStore open_updated_store();

/// Returns the root of the project that checkpoints use for the working directory.
std::string find_checkpoint_project();

/// Returns the records of the current project, or of all projects.
snapshot::Timeline make_timeline(snapshot::SnapshotStore& store,
                                 snapshot::SnapshotStore::SnapshotListing listing,
                                 bool all_projects = false);
snapshot::Timeline read_timeline(snapshot::SnapshotStore& store, bool all_projects = false);

/// Returns the summary of `id`, after comparing the open calls of its project. Throws if there is
/// none.
snapshot::SnapshotSummary read_record_summary(const snapshot::SnapshotStore& store,
                                              const std::string& id);

/// Returns the absolute path of the argument `path`. Symlinks are resolved, except the last.
std::string resolve_path_argument(std::string_view path);

/// Returns what `undo` restores for the ID operand and the --path flags of `invocation`. Throws if
/// nothing matches.
snapshot::RestoreRequest select_undo_request(snapshot::SnapshotStore& store,
                                             const CommandInvocation& invocation);

FlagDefinition make_path_flag();

} // namespace gatehouse::cli
