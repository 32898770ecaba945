#include "cli/session_report.hpp"

#include "cli/history_format.hpp"
#include "cli/log_format.hpp"
#include "cli/project_history.hpp"
#include "cli/project_paths.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <future>
#include <set>
#include <unordered_map>

namespace gatehouse::cli {
namespace {

using snapshot::Snapshot;
using snapshot::SnapshotSummary;

constexpr std::size_t k_max_loss_item_count = 3;
/// These bound the time spent on whole records, whose summaries usually suffice.
constexpr std::size_t k_max_compared_file_count = 100;
constexpr std::size_t k_max_named_record_count = 50;

void increment_count(CountsByName& counts, std::string_view name) {
    const auto found = counts.find(name);
    ++(found != counts.end() ? found : counts.emplace(name, 0).first)->second;
}

class StatusCollector {
public:
    StatusCollector(log::Timestamp since, bool all_projects)
        : m_since(since), m_includes_all_projects(all_projects) {}

    void add_holds() {
        for (PendingHold& pending : read_pending_holds()) {
            const hold::HoldRecord& record = pending.record;
            const log::Timestamp time = make_timestamp(std::chrono::nanoseconds(record.time));
            if ((time >= m_since || !pending.waiting_name.empty()) && is_included(record.project)) {
                m_listed_hold_ids.emplace(hold::get_hold_id(record.key));
                get_session(record.session, record.client, record.project, time)
                    .holds.push_back(std::move(pending));
            }
        }
    }

    void add_log_entries() {
        warn_unreadable_lines(unwrap_or_throw(log::visit_entries(
            state::get_directories().state, m_since, [&](const log::LogEntry& entry) {
                add_log_entry(entry);
                return true;
            })));
    }

    void add_losses(snapshot::Timeline& timeline) {
        for (const SnapshotSummary& summary : timeline.get_summaries()) {
            const log::Timestamp time =
                make_timestamp(std::chrono::nanoseconds(summary.header.time));
            if (time < m_since || !is_loss(timeline, summary)) {
                continue;
            }
            const SnapshotSummary* held_call = timeline.find_held_call(summary.header.id);
            const SnapshotSummary& call = held_call != nullptr ? *held_call : summary;
            const Snapshot& header = call.header;
            const auto logged = m_logged_snapshots.find(summary.header.id);
            SessionReport& session =
                logged != m_logged_snapshots.end()
                    ? *logged->second
                    : get_session(header.session, header.client, header.project, time);
            if (is_restored(timeline, summary)) {
                increment_count(session.counts, "restored");
            } else {
                session.losses.push_back({.snapshot_id = summary.header.id,
                                          .time = time,
                                          .command = summary.header.command,
                                          .items = list_lost_items(timeline, summary, call)});
            }
        }
    }

    StatusReport take_report() {
        StatusReport report{.has_other_projects = m_has_other_projects};
        for (auto& [key, session] : m_sessions) {
            std::ranges::stable_sort(session.losses, std::greater{}, &UnrestoredLoss::time);
            report.sessions.push_back(std::move(session));
        }
        std::ranges::stable_sort(report.sessions, std::greater{}, [](const SessionReport& session) {
            return std::pair(session.needs_attention(), session.last_time);
        });
        return report;
    }

private:
    bool is_included(std::string_view project) {
        const bool is_match = m_includes_all_projects || m_project_matcher.is_match(project);
        m_has_other_projects = m_has_other_projects || !is_match;
        return is_match;
    }

    SessionReport& get_session(std::string_view id, std::string_view client,
                               std::string_view project, log::Timestamp time) {
        const std::string_view key = id.empty() ? project : id;
        auto found = m_sessions.find(key);
        if (found == m_sessions.end()) {
            found = m_sessions
                        .emplace(key, SessionReport{.session = std::string(id),
                                                    .client = std::string(client),
                                                    .project = std::string(project)})
                        .first;
        }
        found->second.last_time = std::max(found->second.last_time, time);
        return found->second;
    }

    void add_log_entry(const log::LogEntry& entry) {
        const std::string_view project = entry["project"];
        if (!is_included(project)) {
            return;
        }
        SessionReport& session =
            get_session(entry["session"], entry["client"], project, entry.time);
        if (!entry.snapshot.empty() && has_call_run(entry)) {
            m_logged_snapshots.emplace(entry.snapshot, &session);
        }
        if (entry.outcome == "exposed") {
            increment_count(session.exposed_secrets, entry["rule"]);
        } else if (entry.outcome != "lost") {
            const bool is_listed =
                m_listed_hold_ids.contains(entry["hold"]) && !has_call_run(entry);
            if (!is_listed) {
                increment_count(session.counts, get_entry_status(entry));
            }
        } else if (entry.snapshot.empty()) {
            const auto items = entry.fields["items"].strings();
            session.losses.push_back({.time = entry.time,
                                      .command = std::string(entry["command"]),
                                      .items = {items.begin(), items.end()}});
        }
    }

    /// As `Timeline::is_loss`, which runs git for a hold's snapshot whose call has no history
    /// entry. The log says whether such a call was let through.
    bool is_loss(snapshot::Timeline& timeline, const SnapshotSummary& summary) const {
        const Snapshot& header = summary.header;
        const bool is_held =
            header.origin == Snapshot::Origin::hold || header.origin == Snapshot::Origin::silent;
        return is_held && timeline.find_held_call(header.id) == nullptr
                   ? m_logged_snapshots.contains(header.id)
                   : timeline.is_loss(summary);
    }

    /// `call` is the history entry that has the changes of `summary`, or `summary` itself.
    std::vector<std::string> list_lost_items(const snapshot::Timeline& timeline,
                                             const SnapshotSummary& summary,
                                             const SnapshotSummary& call) {
        std::vector<std::string> items;
        const auto add_path = [&](std::string_view path) {
            if (items.size() < k_max_loss_item_count) {
                items.emplace_back(kit::relative_to(path, summary.header.project));
            }
        };
        for (const snapshot::PathChange& change : call.header.changes) {
            if (change.is_loss) {
                add_path(change.path);
            }
        }
        if (items.empty() && summary.file_count != 0 &&
            ++m_named_record_count <= k_max_named_record_count) {
            const Snapshot record = timeline.read_record(summary.header.id).value_or(Snapshot());
            for (const snapshot::SavedPath& saved : record.paths) {
                if (saved.kind == snapshot::SavedPath::Kind::file) {
                    add_path(saved.path);
                }
            }
        }
        if (summary.file_count > items.size()) {
            items.push_back(kit::format_count(summary.file_count - items.size(),
                                              items.empty() ? "file" : "more saved file"));
        }
        items.append_range(format_repository_counts(summary));
        return items;
    }

    /// Files that came back by other means than `undo`, such as `rewind`, are found by comparison.
    bool is_restored(const snapshot::Timeline& timeline, const SnapshotSummary& summary) {
        if (summary.header.status == Snapshot::SnapshotStatus::restored) {
            return true;
        }
        const bool has_only_files = summary.staged_count + summary.ref_count + summary.stash_count +
                                        summary.unsaved_count ==
                                    0;
        if (!has_only_files || summary.file_count == 0 ||
            m_compared_file_count + summary.file_count > k_max_compared_file_count) {
            return false;
        }
        m_compared_file_count += summary.file_count;
        const auto record = timeline.read_record(summary.header.id);
        return record && snapshot::find_path_differences(*record, m_state_cache).empty();
    }

    log::Timestamp m_since;
    bool m_includes_all_projects;
    bool m_has_other_projects = false;
    ProjectMatcher m_project_matcher{get_last_working_directory()};
    /// By session id, or by project for calls without one.
    std::map<std::string, SessionReport, std::less<>> m_sessions;
    std::set<std::string, std::less<>> m_listed_hold_ids;
    /// The sessions of the calls that ran, by the id of their snapshot.
    std::unordered_map<std::string, SessionReport*> m_logged_snapshots;
    snapshot::StateCache m_state_cache;
    std::size_t m_compared_file_count = 0;
    std::size_t m_named_record_count = 0;
};

} // namespace

StatusReport read_status_report(log::Timestamp since, bool all_projects) {
    StatusCollector collector(since, all_projects);
    snapshot::SnapshotStore store = open_updated_store();
    // A full store takes about as long to read as a full log.
    auto listing = std::async([&] { return store.list_snapshots(); });
    collector.add_holds();
    collector.add_log_entries();
    snapshot::Timeline timeline =
        make_timeline(store, unwrap_or_throw(listing.get()), all_projects);
    collector.add_losses(timeline);
    return collector.take_report();
}

} // namespace gatehouse::cli
