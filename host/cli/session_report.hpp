// What `status` reports about each session, from the log, the holds and the snapshot store.
#pragma once

#include "cli/pending_holds.hpp"
#include "engine/log/entries.hpp"

#include <map>

namespace gatehouse::cli {

struct UnrestoredLoss {
    /// Empty if nothing could be saved.
    std::string snapshot_id{};
    log::Timestamp time{};
    std::string command{};
    /// The first few files, and counts of the rest.
    std::vector<std::string> items{};
};

using CountsByName = std::map<std::string, std::int64_t, std::less<>>;

struct SessionReport {
    /// Empty for the calls of a project that had no session id.
    std::string session{};
    std::string client{};
    std::string project{};
    log::Timestamp last_time{};
    /// Both newest first.
    std::vector<UnrestoredLoss> losses{};
    std::vector<PendingHold> holds{};
    CountsByName exposed_secrets{};
    /// The remaining findings, by outcome or verdict.
    CountsByName counts{};

    bool needs_attention() const {
        return !losses.empty() || !holds.empty() || !exposed_secrets.empty();
    }
};

struct StatusReport {
    /// Those that need attention first, then the most recent.
    std::vector<SessionReport> sessions{};
    /// Findings or holds were left out because of their project.
    bool has_other_projects = false;
};

/// Reports on the current project, or on all projects.
StatusReport read_status_report(log::Timestamp since, bool all_projects);

} // namespace gatehouse::cli
