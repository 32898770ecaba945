// Runs one check of one plugin on one event.
#pragma once

#include "analysis/programs/script_views.hpp"
#include "engine/analyzed_event.hpp"
#include "engine/patterns.hpp"
#include "event/output_replacement.hpp"

#include <gatehouse/sdk/secrets.hpp>

namespace gatehouse::engine {

class SecretSearch;

/// An event converted to ABI structs once, and shared by all checks that receive it.
struct MarshalledEvent {
    MarshalledEvent(const AnalyzedEvent& event, const sdk::Script& visible_script,
                    kit::Arena& arena);

    const AnalyzedEvent* analyzed_event;
    const gh_places* places;
    const gh_script* script;
    std::span<const gh_write*> writes;
    std::string project;
};

struct CheckRequest {
    const plan::PluginRecord* plugin = nullptr;
    const plan::CheckRecord* check = nullptr;
    std::string_view options;
    std::string_view data;
    /// The check's `GH_STREAM_OWN` patterns, or null if it has none.
    PatternDatabase* private_patterns = nullptr;
    SecretSearch* secret_search = nullptr;
    std::span<const gh_match> matches;
    std::span<const sdk::Secret> output_secrets;
    /// The findings of earlier checks. Set only for a `GH_CHECK_LAST` check.
    std::span<const gh_finding* const> prior_findings;
};

struct CheckOutput {
    std::vector<sdk::Finding> findings;
    std::vector<InputRewrite> rewrites;
    std::vector<Redaction> redactions;
};

/// Runs a bundled plugin in this process during a scan, or while a fault can restart the hook.
/// Every other check runs in a child process. Returns the cause of any plugin failure as an error.
kit::Result<CheckOutput> run_check(const MarshalledEvent& marshalled_event,
                                   const CheckRequest& request);

} // namespace gatehouse::engine
