// Opens and closes the pane in which a hold is shown beside its agent.
#pragma once

#include "hold/terminal/approval_request.hpp"

namespace gatehouse::hold {

/// The agent's pane.
struct TmuxPane {
    std::string id;
    off_t number = 0;
    std::size_t columns = 0;
    std::size_t rows = 0;
    bool is_visible = false;
};

/// Returns the pane in $TMUX_PANE, or nothing outside tmux or if no client is attached.
std::optional<TmuxPane> find_agent_pane();

/// The destructor closes the pane, and lets the agent's next hold open its own.
class PromptPane {
public:
    explicit PromptPane(TmuxPane agent_pane) : m_agent_pane(std::move(agent_pane)) {}
    PromptPane(const PromptPane&) = delete;
    PromptPane& operator=(const PromptPane&) = delete;
    ~PromptPane();

    /// Opens the pane and sends it `request`, unless an earlier hold's pane is still open.
    kit::Result<> try_open(const ApprovalRequest& request);
    /// The socket on which the pane answers. Not open until the pane is.
    const kit::FileDescriptor& get_connection() const { return m_connection; }

private:
    kit::Result<> split_agent_pane(const ApprovalRequest& request);

    TmuxPane m_agent_pane;
    kit::FileDescriptor m_lock_file;
    kit::FileDescriptor m_connection;
    std::string m_pane_id;
};

} // namespace gatehouse::hold
