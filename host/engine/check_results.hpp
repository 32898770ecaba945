#pragma once

#include "event/output_replacement.hpp"

#include <gatehouse/sdk/finding.hpp>

namespace gatehouse::engine {

/// The setting that turned a hold into one with `pass_if_saved`.
enum class HoldWaiver : std::uint8_t { none, recoverable, exception };

struct PluginFinding {
    std::string plugin;
    sdk::Finding finding;
    /// The managed layer requires this finding, so only a managed setting may waive it.
    bool is_managed = false;
    HoldWaiver waiver = HoldWaiver::none;
    /// The config file that has the setting of `waiver`.
    std::string waiver_file{};
};

/// The results of all checks for one event. Computing them has no side effects.
struct CheckResults {
    /// A finding whose verdict is `none` is only logged.
    std::vector<PluginFinding> findings{};
    std::vector<InputRewrite> rewrites{};
    /// User-facing messages for the checks that failed without blocking the call.
    std::vector<std::string> failures{};
    /// A refusal asks the agent to send the steps of the call separately.
    bool is_split = false;
    std::vector<Redaction> redactions{};
    /// A bundled check for secrets failed on this event's output.
    bool is_output_unchecked = false;

    /// Returns the strictest verdict in `findings`, excluding holds with `pass_if_saved`.
    sdk::Verdict get_strictest_verdict() const;
    std::vector<const PluginFinding*> filter_by_verdict(sdk::Verdict level) const;
};

/// Returns a finding of the host itself, titled `rule`.
PluginFinding make_host_finding(sdk::Verdict verdict, std::string_view rule, std::string reason);
/// Returns the refusal of a call whose analysis exceeded the limit that `cause` names.
PluginFinding make_limit_refusal(std::string_view cause);

/// Returns "none", "remind", "allow", "ask", "hold" or "refuse".
std::string_view get_verdict_name(sdk::Verdict verdict);

} // namespace gatehouse::engine
