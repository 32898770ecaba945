// Records of holds that have not proceeded, stored for a day in `holds` in the state directory.
//
//     KEY           a `HoldRecord`
//     KEY.approved  an `Approval`; its mtime is when `gatehouse approve` ran
//     CALL.asked    the KEY of a call for which the client was told to prompt
#pragma once

#include "hold/hold_summary.hpp"
#include "hold/scope.hpp"

#include <gatehouse/kit/files.hpp>

#include <chrono>

namespace gatehouse::hold {

inline constexpr std::chrono::minutes k_approval_lifetime{10};

struct HoldRecord {
    /// A hash of the call and its working directory.
    std::string key{};
    /// Both in nanoseconds since the epoch. `prompt_deadline` is zero unless a prompt's watcher has
    /// yet to start.
    std::int64_t time = 0;
    std::int64_t prompt_deadline = 0;
    std::string project{};
    std::string directory{};
    std::string client{};
    std::string session{};
    /// The latest outcome in the log.
    std::string outcome{};
    HoldSummary summary{};
    /// The description that the agent receives if the call is cancelled.
    std::string agent_message{};
    /// The impact that `summary` displays.
    ApprovalScope scope{};
    /// The snapshots that were taken for the call, oldest first.
    std::vector<std::string> snapshot_ids{};

    /// Whether the user has been asked, and no answer is known.
    bool is_waiting() const { return outcome == "unanswered" || outcome == "asked"; }
};

inline constexpr std::string_view k_timeout_cause = "nobody answered in time";

/// Returns the text that tells the agent that `record`'s call was cancelled because of `cause`.
std::string format_cancellation(const HoldRecord& record, std::string_view cause,
                                bool offers_approval);

std::string make_hold_key(const Event& event);
/// Returns the prefix of `key` that `gatehouse approve` takes.
std::string_view get_hold_id(std::string_view key);
std::string format_approve_command(const HoldRecord& record);

/// Replaces the file at `path` with the format's version, a checksum and `body`.
kit::Result<> write_record_file(const std::string& path, std::string_view body);
/// Returns the body, or nothing if the file at `path` is missing, corrupt or in another format.
std::optional<std::string> read_record_file(const std::string& path);

kit::Result<> save_hold_record(const HoldRecord& record);
std::optional<HoldRecord> find_record(std::string_view key);
/// Returns the unexpired records, newest first.
kit::Result<std::vector<HoldRecord>> read_all_records();
void delete_record(std::string_view key);

struct Approval {
    /// True unless the summary said that undo is unavailable.
    bool expects_undo = false;
    ApprovalScope scope{};
};

/// Replaces `record` with an approval, and logs that.
kit::Result<> approve_hold(const HoldRecord& record);
/// Removes and returns the unexpired approval for `key`. Only one concurrent caller gets it.
std::optional<Approval> take_approval(std::string_view key);

void write_prompt_marker(std::string_view call, std::string_view key);
/// Removes the marker of `call` and returns the record key that it contains.
std::optional<std::string> take_prompt_marker(std::string_view call);

} // namespace gatehouse::hold
