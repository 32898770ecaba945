// Runs the command of `hold.notify`, through `gatehouse-tool notify`, which enforces its timeout
// even if the hook has exited or was killed.
#pragma once

#include "engine/log/log.hpp"
#include "hold/record.hpp"

namespace gatehouse::hold {

inline constexpr std::chrono::seconds k_notification_timeout{5};

struct Notification {
    /// A program and its arguments. If empty, nothing is sent.
    std::vector<std::string> command{};
    /// One JSON object, with secrets masked.
    std::string payload{};
    /// The sender waits for the command. False while that would delay a prompt or an answer.
    bool is_awaited = false;
};

/// Returns the `hold.notify` of `event`, for a caller that has no settings.
std::vector<std::string> read_notify_command(const Event& event);

/// Describes `record` as waiting or as cancelled, depending on its `outcome`.
Notification make_hold_notification(std::vector<std::string> command, const HoldRecord& record);
Notification make_loss_notification(std::vector<std::string> command, const Event& event,
                                    const log::LossEntry& loss);

/// Returns the reason why the command failed, or an empty string. Unless `is_awaited`, only a
/// failure to start it is detected.
std::string send_notification(const Notification& notification);
/// Adds a `failure` from `send_notification` to `reply`, once for each session.
void report_notification_failure(const Event& event, std::string_view failure, Reply& reply);

} // namespace gatehouse::hold
