// The work that a command would destroy, and its conversion to a hold finding.
#pragma once

#include <gatehouse/sdk/finding.hpp>

namespace gatehouse::git {

inline constexpr std::string_view k_protected_branch_rule_name = "protected-branch";

/// The name and messages of one category of destructive git operation.
struct RiskRule {
    std::string_view rule;
    /// Appended to the title: "git clean" "deletes files that git has no copy of."
    std::string_view reason;
    std::string_view lesson;
    std::string_view alternative;
    /// Holds the command even if nothing would be lost, unless `passWhenNothingLost` is enabled.
    bool always_holds = false;
    /// The operation discards uncommitted files, which can exist before the repository is created.
    bool discards_edits = false;
};

struct WorkLoss {
    /// Declared in the order in which a hold lists the items.
    enum class Kind : std::uint8_t { edit, untracked, stash, commit, remote_commit, ignored };

    struct LostItem {
        Kind kind = Kind::edit;
        std::string text{};
        /// The item is removed, but git or a build can restore it.
        bool is_recoverable = false;
        /// The number of files or commits that `text` represents.
        std::size_t count = 1;
        /// Set for ignored files of no known kind, which are saved without a hold up to a limit.
        std::optional<std::uint64_t> unclassified_byte_count{};
        /// The absolute paths of the files that `text` represents.
        std::vector<std::string> paths{};
        /// The item is the session's own work, or its changes remain elsewhere, so a snapshot is
        /// enough.
        bool is_expendable = false;
    };

    std::vector<LostItem> items;
    std::vector<sdk::Stake> stakes;
    /// The reasons that the measurement is inconclusive.
    std::vector<std::string> uncertainties;
    /// The target is unknown, so every possible target was measured.
    bool is_worst_case = false;
    /// The measurement did not finish, so `stakes` may lack some of what would be lost.
    bool is_incomplete = false;
    /// The remote that contains the `remote_commit` items.
    std::string remote;
    /// The protected branches that a push updates or deletes.
    std::vector<std::string> protected_branches;
    /// The full names of the remote refs that a push deletes or forces, if all of them are known.
    /// Unlike `stakes`, they do not depend on the last fetch.
    std::vector<std::string> overwritten_remote_refs;
    /// Restoring `stakes` may not reverse the command, however well it was measured.
    bool exceeds_stakes = false;
    /// `stakes` cover whatever `uncertainties` leave open. Another uncertainty resets this.
    bool is_bounded_by_stakes = false;

    /// Returns true if there are no uncertainties or protected branches, and every item is
    /// recoverable.
    bool is_harmless() const;
    void add_uncertainty(std::string reason);
    /// Records `cause` as an uncertainty, and makes the hold report that not everything is saved.
    void mark_incomplete(std::string cause);
    void merge_loss(WorkLoss other);
};

sdk::Finding make_hold_finding(const RiskRule& risk_rule, std::string title, WorkLoss loss);

} // namespace gatehouse::git
