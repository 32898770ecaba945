#pragma once

#include "analysis/programs/resolver.hpp"
#include "event/output_text.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/sdk/script.hpp>

#include <memory>

namespace gatehouse {

namespace analysis {
class ReadPredictor;
class ScriptSimulator;
} // namespace analysis

/// Returns the origin of each of `paths` in the session of `event`, or the checkpoints' read error.
using OriginReader = kit::Result<std::vector<gh_origin>> (*)(const Event& event,
                                                             std::span<const std::string> paths);

/// An event with its shell text parsed and all its writes resolved, as checks receive it.
struct AnalyzedEvent {
    const Event* event = nullptr;
    sdk::Event kind = sdk::Event::before_shell;
    /// The commands as they affect this machine's files: ScriptView::local_files.
    sdk::Script script{};
    /// Every command, on any machine. Set only if it differs from `script`.
    std::optional<sdk::Script> full_script{};
    analysis::LauncherTable launchers{};
    std::vector<sdk::Write> writes{};
    /// The probable commands in the shell text that could not be parsed.
    std::vector<std::string_view> unread_commands{};
    OutputText output{};
    /// Null until `get_simulator` is called.
    mutable std::shared_ptr<analysis::ScriptSimulator> simulator{};
    /// Null until `get_read_predictor` is called.
    mutable std::shared_ptr<analysis::ReadPredictor> read_predictor{};
    /// Null outside the hook, where there is no session.
    OriginReader read_origins = nullptr;

    /// Returns the predictor of the event's effects (analysis/effects/script_simulator.hpp), which
    /// the host and all checks share: `get_simulator().predict_effects()`.
    analysis::ScriptSimulator& get_simulator() const;
    analysis::ReadPredictor& get_read_predictor() const;
    /// Returns the targets of `<`, or the paths and globs of a tool that reads. No file is
    /// accessed.
    std::vector<std::string> list_read_triggers() const;
    const sdk::Script& get_full_script() const { return full_script ? *full_script : script; }
    bool has_added_lines() const;
    /// Returns true if a write may remove an existing file, or a shell write may replace one.
    bool may_overwrite_files() const;
    /// Returns true if the call has not run yet, and so can be blocked.
    bool is_blockable() const;
};

/// Fails only if `event` exceeds a limit. The error names the limit.
kit::Result<AnalyzedEvent> analyze_event(const Event& event, sdk::Event kind, kit::Arena& arena,
                                         const analysis::ResolverOptions& options = {});

} // namespace gatehouse
