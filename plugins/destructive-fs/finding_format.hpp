// The impact of one destructive command, and its conversion to a finding.
#pragma once

#include <gatehouse/kit/loss_analyzer.hpp>
#include <gatehouse/sdk/call.hpp>

namespace gatehouse::fs {

/// A loss that no snapshot can restore.
struct IrreversibleLoss {
    enum class Kind : std::uint8_t { system, home, moved, device, shredded };

    Kind kind = Kind::system;
    std::string path{};
};

/// Everything that one source command would destroy, over all loop iterations.
struct CommandImpact {
    std::uint32_t command_index = 0;
    std::vector<IrreversibleLoss> irreversible_losses{};
    std::vector<kit::LostFile> losses{};
    /// The system files and directories that the command removes, moves or overwrites.
    std::vector<std::string> system_paths{};
    /// Reasons why `losses` may be incomplete. Each completes "It would ...".
    std::vector<std::string> uncertainties{};
    /// The affected files that git can restore.
    std::vector<std::string> recoverable_paths{};
    std::vector<sdk::Stake> stakes{};
    /// The operation on the files. Completes "It would ...".
    std::string_view verb = "overwrite";
    /// The total size of the unclassified ignored files in `losses`.
    std::uint64_t unclassified_byte_count = 0;
    /// True if the affected subset of `losses` is unknown until the command runs.
    bool is_uncertain = false;
    /// True if a snapshot is insufficient and the user must approve the command.
    bool needs_approval = false;
    /// The paths in `losses` that predate the session.
    std::vector<std::string> preexisting_paths{};

    bool empty() const {
        return irreversible_losses.empty() && system_paths.empty() && losses.empty() &&
               uncertainties.empty();
    }
};

sdk::Finding make_finding(CommandImpact impact, const sdk::Command& command, const sdk::Call& call);

} // namespace gatehouse::fs
