#include "cli/synthetic_event.hpp"

#include "cli/project_paths.hpp"
#include "event/writes.hpp"
#include "support/json/reader.hpp"

#include <gatehouse/kit/paths.hpp>

namespace gatehouse::cli {
namespace {

using InputMembers = std::initializer_list<std::pair<std::string_view, std::string_view>>;

Event make_tool_event(std::string_view tool, InputMembers members, kit::Arena& arena) {
    json::TreeBuilder input(arena);
    input.open_container(GH_MAP);
    for (const auto& [key, value] : members) {
        input.set_next_key(key);
        input.add_scalar(GH_STRING, value);
    }
    input.close_container();
    return {.phase = HookPhase::before_tool,
            .directory = arena.copy_string(get_working_directory()),
            .tool = tool,
            .tool_input = input.finish_tree()};
}

} // namespace

Event make_shell_event(std::string_view command, kit::Arena& arena) {
    Event event = make_tool_event("Bash", {{"command", command}}, arena);
    event.command = command;
    return event;
}

Event make_write_event(std::string_view file, std::string_view content, kit::Arena& arena) {
    const std::string_view path =
        arena.copy_string(kit::make_absolute_path(get_working_directory(), file));
    Event event = make_tool_event("Write", {{"file_path", path}, {"content", content}}, arena);
    event.writes.push_back(make_replace_write(path, content));
    return event;
}

} // namespace gatehouse::cli
