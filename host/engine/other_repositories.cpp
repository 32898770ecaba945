#include "engine/other_repositories.hpp"

#include "engine/dispatcher.hpp"
#include "engine/duplicate_findings.hpp"
#include "engine/evaluation.hpp"
#include "plan/reader/cache.hpp"
#include "plan/reader/sharing.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/git_invocation.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace gatehouse::engine {
namespace {

/// The part of a call that works below one directory with a config.
struct CallPart {
    std::set<std::uint32_t> command_indices;
    std::set<std::string_view> paths;
};

/// Groups the commands and paths of a call by the nearest config outside its own repository.
class CallPartitioner {
public:
    explicit CallPartitioner(const Event& event) : m_event(&event) {}

    void add_command(const sdk::Command& command, std::uint32_t index) {
        if (!command.launch.is_local()) {
            return;
        }
        CallPart* part = nullptr;
        if (command.words.size() > 1 && command.program() == "git" &&
            command.words[1].text.starts_with('-')) {
            kit::GitInvocation invocation = kit::make_git_invocation(command);
            invocation.parse_global_options(command);
            part = find_part(invocation.location.directory);
        } else {
            part = find_part(command.directory);
        }
        if (part != nullptr) {
            part->command_indices.insert(index);
        }
    }

    void add_write(const sdk::Write& write) {
        if (write.real_path.starts_with("/dev/") && !write.real_path.starts_with("/dev/shm/")) {
            return;
        }
        if (CallPart* part = find_part(kit::get_parent_path(write.real_path))) {
            part->paths.insert(write.path);
            if (write.command) {
                part->command_indices.insert(*write.command);
            }
        }
    }

    /// Reads are the most frequent calls, so one below the working directory costs no lookup.
    void add_read(std::string_view path) {
        const std::string absolute_path = kit::make_absolute_path(m_event->directory, path);
        if (!kit::is_in_directory(absolute_path, m_event->directory) &&
            !(kit::is_in_directory(absolute_path, m_event->project) &&
              kit::is_in_directory(m_event->directory, m_event->project))) {
            find_part(absolute_path);
        }
    }

    std::map<std::string, CallPart> take_parts() && { return std::move(m_parts); }

private:
    /// Returns null unless a config that the event's own plan lacks applies in `directory`.
    CallPart* find_part(std::string_view directory) {
        if (!directory.starts_with('/') || kit::is_in_directory(m_event->directory, directory) ||
            kit::is_in_directory(directory, get_own_repository())) {
            return nullptr;
        }
        const auto [entry, is_new] = m_part_by_directory.try_emplace(std::string(directory));
        if (is_new) {
            const auto config_directory = find_config_directory(kit::resolve_path(directory));
            entry->second = config_directory ? &m_parts[*config_directory] : nullptr;
        }
        return entry->second;
    }

    /// Returns an empty string if the working directory is in no repository, or only in one that
    /// is the home directory.
    const std::string& get_own_repository() {
        if (!m_own_repository) {
            m_own_repository =
                kit::find_ancestor_containing(m_event->directory, ".git").value_or("");
            if (*m_own_repository == state::get_directories().home) {
                m_own_repository->clear();
            }
        }
        return *m_own_repository;
    }

    std::optional<std::string> find_config_directory(std::string_view real_directory) {
        const std::string& own_repository = get_own_repository();
        if (!own_repository.empty() &&
            kit::is_in_directory(real_directory, kit::resolve_path(own_repository))) {
            return std::nullopt;
        }
        const std::string working_directory = kit::resolve_path(m_event->directory);
        const std::string home = kit::resolve_path(state::get_directories().home);
        for (std::string_view ancestor = real_directory;
             !kit::is_in_directory(working_directory, ancestor) && ancestor != home;
             ancestor = kit::get_parent_path(ancestor)) {
            if (support::InputTracker inputs; plan::has_own_config(ancestor, inputs)) {
                return std::string(ancestor);
            }
        }
        return std::nullopt;
    }

    const Event* m_event;
    std::optional<std::string> m_own_repository;
    std::map<std::string, CallPart> m_parts;
    std::map<std::string, CallPart*> m_part_by_directory;
};

std::map<std::string, CallPart> partition_call(const AnalyzedEvent& analyzed_event) {
    const Event& event = *analyzed_event.event;
    CallPartitioner partitioner(event);
    for (std::uint32_t index = 0; const sdk::Command& command : analyzed_event.script.commands) {
        partitioner.add_command(command, index++);
    }
    for (const sdk::Write& write : analyzed_event.writes) {
        partitioner.add_write(write);
    }
    if (analyzed_event.kind == sdk::Event::before_other_tool) {
        for (const std::string_view key : {"file_path", "path"}) {
            if (const sdk::Value path = event.tool_input[key]; path.is_string()) {
                partitioner.add_read(path.text());
            }
        }
    }
    std::map<std::string, CallPart> parts = std::move(partitioner).take_parts();
    // What `ssh` or `docker exec` launches belongs where the launcher runs.
    for (auto& [directory, part] : parts) {
        for (std::uint32_t index = 0;
             const sdk::Command& command : analyzed_event.script.commands) {
            if (!command.launch.is_local() && command.parent &&
                part.command_indices.contains(*command.parent)) {
                part.command_indices.insert(index);
            }
            ++index;
        }
    }
    return parts;
}

bool is_restriction_of_part(const sdk::Finding& finding, const CallPart& part,
                            std::string_view directory, const Event& event) {
    if (finding.verdict == sdk::Verdict::allow) {
        return false;
    }
    if (!finding.path.empty()) {
        return part.paths.contains(finding.path) || kit::is_in_directory(finding.path, directory);
    }
    return finding.command ? part.command_indices.contains(*finding.command) : !event.command;
}

kit::Result<CheckResults> dispatch_with_plan(const kit::Result<plan::Plan>& plan,
                                             const AnalyzedEvent& analyzed_event) try {
    if (!plan) {
        return std::unexpected(plan.error());
    }
    return CheckDispatcher(*plan).dispatch_event(analyzed_event, CheckSelection::unmanaged);
} catch (const plan::CorruptPlanError&) {
    return kit::make_error(std::errc::bad_message, "its plan is corrupt");
}

/// Returns the findings of the plan of `directory` for `part`.
CheckResults check_call_part(const AnalyzedEvent& analyzed_event, const std::string& directory,
                             const CallPart& part) {
    // Relative paths in its rules start at its own root.
    const std::string project =
        kit::find_ancestor_containing(directory, ".git").value_or(directory);
    Event event = *analyzed_event.event;
    event.project = project;
    AnalyzedEvent relocated_event = analyzed_event;
    relocated_event.event = &event;

    auto plan = plan::load_or_build_plan(directory, plan::InputScope::config_and_rules);
    auto results = dispatch_with_plan(plan, relocated_event);
    if (!results) {
        plan = plan::rebuild_plan(directory);
        results = dispatch_with_plan(plan, relocated_event);
    }
    if (!results) {
        const std::string message =
            kit::concat("cannot apply the config of ", directory, ": ", results.error().message);
        return analyzed_event.is_blockable()
                   ? CheckResults{.findings = {make_host_finding(sdk::Verdict::ask, "broken config",
                                                                 message)}}
                   : CheckResults{.failures = {message}};
    }
    std::erase_if(results->findings, [&](const PluginFinding& plugin_finding) {
        return !is_restriction_of_part(plugin_finding.finding, part, directory, event) &&
               plugin_finding.finding.rule != k_plugin_failure_rule;
    });
    if (analyzed_event.kind == sdk::Event::before_shell) {
        results->findings.append_range(make_config_error_findings(plan->get_index()));
    }
    return std::move(*results);
}

} // namespace

void check_other_repositories(const AnalyzedEvent& analyzed_event, CheckResults& results) {
    const Event& event = *analyzed_event.event;
    if (event.is_remote || !event.tested_rule.empty() ||
        (event.phase != HookPhase::before_tool && analyzed_event.writes.empty())) {
        return;
    }
    for (const auto& [directory, part] : partition_call(analyzed_event)) {
        CheckResults part_results = check_call_part(analyzed_event, directory, part);
        const std::size_t prior_count = results.findings.size();
        results.findings.append_range(std::move(part_results.findings));
        results.failures.append_range(std::move(part_results.failures));
        remove_duplicate_findings(results, prior_count);
    }
}

} // namespace gatehouse::engine
