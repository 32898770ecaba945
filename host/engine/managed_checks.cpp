#include "engine/managed_checks.hpp"

#include "engine/dispatcher.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <cstdlib>

namespace gatehouse::engine {
namespace {

/// Returns the index in `script` of the command at `index` in `other_script`, if it has that one.
sdk::Index find_same_command(const sdk::Script& script, const sdk::Script& other_script,
                             std::uint32_t index) {
    const sdk::Command& expected = other_script.commands[index];
    const auto is_same = [&](const sdk::Command& command) {
        return command.step == expected.step && command.source == expected.source &&
               std::ranges::equal(command.words, expected.words, {}, &sdk::Word::text,
                                  &sdk::Word::text);
    };
    if (index < script.commands.size() && is_same(script.commands[index])) {
        return index;
    }
    const auto found = std::ranges::find_if(script.commands, is_same);
    return found == script.commands.end()
               ? sdk::Index()
               : static_cast<std::uint32_t>(found - script.commands.begin());
}

} // namespace

ManagedEnvironmentScope::ManagedEnvironmentScope(bool is_active) {
    const std::string_view directory = is_active ? kit::get_environment_variable("TMPDIR") : "";
    // macOS gives each user a temporary directory in /var/folders.
    if (!directory.empty() &&
        !kit::is_in_directory(kit::make_absolute_path("/", directory), "/var/folders")) {
        m_saved_directory = directory;
        unsetenv("TMPDIR");
    }
}

ManagedEnvironmentScope::~ManagedEnvironmentScope() {
    if (!m_saved_directory.empty()) {
        setenv("TMPDIR", m_saved_directory.c_str(), 1);
    }
}

CheckResults check_with_managed_launchers(const plan::Plan& plan,
                                          const AnalyzedEvent& analyzed_event) {
    const plan::PlanSection& table = plan.get_index().managed_launchers;
    if (table.size == 0 || !analyzed_event.event->command) {
        return {};
    }
    CheckDispatcher dispatcher(plan);
    analysis::ResolverOptions options = dispatcher.make_resolver_options();
    options.launchers = analysis::LauncherTable(plan[table]);
    kit::Arena arena;
    auto managed_event = analyze_event(*analyzed_event.event, analyzed_event.kind, arena, options);
    if (!managed_event) {
        return analyzed_event.is_blockable()
                   ? CheckResults{.findings = {make_limit_refusal(managed_event.error().message)}}
                   : CheckResults{};
    }
    managed_event->read_origins = analyzed_event.read_origins;
    CheckResults results = dispatcher.dispatch_event(*managed_event, CheckSelection::managed);
    for (PluginFinding& plugin_finding : results.findings) {
        if (sdk::Index& command = plugin_finding.finding.command; command) {
            command = find_same_command(analyzed_event.script, managed_event->script, *command);
        }
    }
    return results;
}

} // namespace gatehouse::engine
