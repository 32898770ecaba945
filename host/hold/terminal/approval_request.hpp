// A waiting hold is the process `gatehouse-tool ask`, which ends with the hook. It alone decides
// which answer came first.
//
//     the hook ──runs──► gatehouse-tool ask ◄──socket── gatehouse-tool pane   (tmux.cpp, pane.cpp)
//                        (approval_request.cpp) ◄──socket── each watch, approve (waiting_hold.cpp)
#pragma once

#include "hold/notification.hpp"
#include "hold/record.hpp"

#include <gatehouse/kit/process.hpp>

namespace gatehouse::hold {

struct ApprovalRequest {
    HoldRecord record{};
    /// In ticks of the steady clock, which all processes share.
    kit::Deadline::rep deadline = 0;
    bool uses_color = true;
    /// What `watch` shows the diff of.
    std::vector<sdk::Stake> stakes{};

    kit::Deadline get_deadline() const { return kit::Deadline(kit::Deadline::duration(deadline)); }
};

/// Serialized as its character. Only `proceed` approves the call.
enum class ApprovalResponse : char {
    none = '\0',
    proceed = 'P',
    cancel = 'C',
    timed_out = 'T',
    /// The pane and every `watch` ended without an answer.
    closed = 'X',
    /// There was no pane and no `watch` to ask in.
    no_channel = 'N'
};

/// The standard input of `ask`.
struct AskInput {
    ApprovalRequest request{};
    /// Sent once the hold can be answered.
    Notification notification{};
};

/// The standard output of `ask`.
struct AskOutput {
    ApprovalResponse response = ApprovalResponse::cancel;
    std::string notification_failure{};
};

/// Offers the request in a tmux pane, to every `watch` and to `approve`, and returns the first
/// answer.
kit::Result<AskOutput> request_approval(const AskInput& input);
/// Runs the prompt in the new pane, reading the request from `socket_path`.
kit::Result<> run_pane(std::string_view socket_path);

} // namespace gatehouse::hold
