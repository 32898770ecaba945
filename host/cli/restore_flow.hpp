// The steps that `undo` and `rewind` share: preview, confirm, restore and report.
#pragma once

#include "cli/command.hpp"
#include "snapshot/restore/journal.hpp"

namespace gatehouse::cli {

/// Asks for confirmation unless `is_confirmed`.
ExitCode run_restore(snapshot::SnapshotStore& store, const snapshot::RestoreRequest& request,
                     bool is_confirmed);

} // namespace gatehouse::cli
