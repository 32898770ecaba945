// How `watch` and `approve` find and answer a waiting hold. In the state directory:
//
//     waiting/NAME          a socket on which the hold listens; NAME sorts by age
//     waiting/NAME.request  its `ApprovalRequest`
//
// An answer is one `ApprovalResponse` byte. The hold echoes the one that counts, then closes every
// connection. A socket that refuses connections was left by a killed hook, and any reader removes
// it.
#pragma once

#include "hold/terminal/approval_request.hpp"

namespace gatehouse::hold {

/// The hold's end. The destructor removes both files.
class HoldListener {
public:
    HoldListener() = default;
    HoldListener(const HoldListener&) = delete;
    HoldListener& operator=(const HoldListener&) = delete;
    ~HoldListener();

    kit::Result<> publish_request(const ApprovalRequest& request);
    /// Not open unless `publish_request` succeeded.
    const kit::FileDescriptor& get_socket() const { return m_socket; }

private:
    std::string m_path;
    kit::FileDescriptor m_socket;
};

struct WaitingHold {
    ApprovalRequest request;
    /// Becomes readable when the hold ends. While it is open, the hold keeps waiting.
    kit::FileDescriptor connection;

    /// Returns false if the hold ended, or took another answer, first. SIGPIPE must be ignored.
    bool send_answer(ApprovalResponse answer) const;
};

/// Returns the names of the holds that may be waiting, oldest first.
kit::Result<std::vector<std::string>> list_waiting_names();
/// Returns nothing if the hold `name` has ended.
kit::Result<std::optional<WaitingHold>> connect_to_hold(std::string_view name);

} // namespace gatehouse::hold
