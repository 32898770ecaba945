#include "event/event.hpp"

#include <gatehouse/kit/files.hpp>

namespace gatehouse {

std::optional<sdk::Event> classify_event(const Event& event) {
    const bool has_writes = !event.writes.empty();
    switch (event.phase) {
    case HookPhase::before_tool:
        if (event.command) {
            return sdk::Event::before_shell;
        }
        return has_writes ? sdk::Event::before_edit : sdk::Event::before_other_tool;
    case HookPhase::after_tool:
        if (event.command) {
            return sdk::Event::after_shell;
        }
        return has_writes ? sdk::Event::after_edit : sdk::Event::after_other_tool;
    case HookPhase::tool_failed: return sdk::Event::after_failure;
    case HookPhase::user_prompt:
    case HookPhase::notification:
        return event.output.value.is_null() ? std::nullopt : std::optional(sdk::Event::attachment);
    case HookPhase::start: return sdk::Event::start;
    case HookPhase::settings_changed: return sdk::Event::settings_changed;
    case HookPhase::scan: return sdk::Event::scan;
    case HookPhase::prompt_open:
    case HookPhase::turn_end:
    case HookPhase::interrupt:
    case HookPhase::other: break;
    }
    return std::nullopt;
}

std::string get_project_directory(const Event& event) {
    if (!event.project.empty()) {
        return std::string(event.project);
    }
    return kit::find_ancestor_containing(event.directory, ".git")
        .value_or(std::string(event.directory));
}

} // namespace gatehouse
