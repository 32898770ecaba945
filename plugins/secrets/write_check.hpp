// Refuses a write of a redaction marker in place of a secret, and holds a new exemption comment.
#pragma once

#include "settings.hpp"

namespace gatehouse::secrets {

inline constexpr std::string_view k_exemption_text = "gatehouse:allow-secret";

/// Returns true if `line` has `k_exemption_text` in a comment, and not in a quotation of one.
bool has_exemption_comment(std::string_view line);

sdk::Check declare_write_check(sdk::Declare& plan, const Settings& settings);
void run_write_check(sdk::Call& call, const Settings& settings);

} // namespace gatehouse::secrets
