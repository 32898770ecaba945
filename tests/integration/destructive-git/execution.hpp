// Gets gatehouse's prediction for a command, then executes it and measures the data loss.
#pragma once

#include "support/sandbox.hpp"

namespace gatehouse::test {

/// The findings of destructive-git for one command.
struct LossPrediction {
    bool is_held = false;
    std::string impact{};
    std::vector<std::string> impact_items{};
    std::vector<Json> stakes{};

    /// Returns `impact` and `impact_items`, one per line.
    std::string format_impact() const;
};

LossPrediction predict_loss(const Sandbox& sandbox, const std::string& command,
                            std::string_view plugin = "destructive-git");

/// Runs `script` with the fixture's shell functions: `work FILE NAME` appends a marker line, and
/// `commit FILE NAME` commits one with the message "Add NAME".
void run_setup_script(const Sandbox& sandbox, std::string_view script);

struct ExecutionResult {
    bool succeeded = false;
    /// The names of the markers that are no longer in any file, index, ref or stash entry. A marker
    /// that was removed from the remote has the prefix "remote-".
    std::vector<std::string> lost_markers;
};

ExecutionResult execute_command(const Sandbox& sandbox, const std::string& command);

} // namespace gatehouse::test
