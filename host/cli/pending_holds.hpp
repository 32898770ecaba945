// The holds that `gatehouse approve` accepts: those that wait, and those that were cancelled.
#pragma once

#include "hold/record.hpp"
#include "support/json/writer.hpp"

namespace gatehouse::cli {

struct PendingHold {
    hold::HoldRecord record;
    /// For `hold::connect_to_hold`. Empty unless a hook is waiting for the answer.
    std::string waiting_name{};

    /// Returns "waiting", or the outcome in the log.
    std::string_view get_state() const {
        return waiting_name.empty() ? std::string_view(record.outcome) : "waiting";
    }
};

/// Returns the holds of all projects: the waiting ones, then the others, each newest first.
std::vector<PendingHold> read_pending_holds();

/// Returns the held call as one line.
std::string format_held_call(const hold::HoldRecord& record);
void write_pending_hold(json::JsonWriter& out, const PendingHold& pending);

} // namespace gatehouse::cli
