// The diff that `watch` shows for a hold: the work that only its stakes have, as added lines.
#pragma once

#include "hold/terminal/approval_request.hpp"
#include "hold/terminal/styled_text.hpp"

namespace gatehouse::watch {

/// Returns printable lines, with secrets masked. What was left out or could not be read is named
/// in them.
std::vector<hold::StyledText> read_loss_diff(const hold::ApprovalRequest& request);

} // namespace gatehouse::watch
