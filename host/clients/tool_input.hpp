// Reads the parts of a tool's input that several clients have in common.
#pragma once

#include "event/event.hpp"

#include <initializer_list>

namespace gatehouse::clients {

/// Returns the first non-empty string that `map` has under one of `keys`, or an empty string.
std::string_view find_first_string(sdk::Value map, std::initializer_list<std::string_view> keys);

/// Parses `value` if it is a string that contains a JSON object. Otherwise returns it unchanged.
sdk::Value decode_json_object(sdk::Value value, kit::Arena& arena);

/// As JavaScript's decodeURIComponent, but returns `path` unchanged if an escape is malformed.
std::string decode_percent_escapes(std::string_view path);

/// Returns the write of an edit tool that creates the file if `edit.before` is empty.
sdk::Write make_edit_or_create_write(std::string_view path, const sdk::Edit& edit);

/// Returns the write of `tool` if it is one of Claude Code's file tools, whose keys `input` has.
std::optional<sdk::Write> parse_file_tool_write(std::string_view tool, sdk::Value input);

/// Makes a shell call run in `directory`, which may be relative, and keeps the session's project.
/// Does nothing for another tool or an empty `directory`.
void set_command_directory(Event& event, std::string_view directory, kit::Arena& arena);

} // namespace gatehouse::clients
