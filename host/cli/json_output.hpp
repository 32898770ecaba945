// The --json flag and the JSON output that all commands share.
#pragma once

#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "support/json/writer.hpp"

namespace gatehouse::cli {

inline FlagDefinition make_json_flag() {
    return {.name = "json", .help = "Print the result as JSON"};
}

/// Writes a list with one map per item. `write_members(out, item)` writes each map's members.
void write_map_list(json::JsonWriter& out, const auto& items, const auto& write_members) {
    out.open_list();
    for (const auto& item : items) {
        write_members(out.open_map(), item);
        out.close_container();
    }
    out.close_container();
}

/// Prints the list that `write_map_list` writes for `items`.
void print_json_list(const auto& items, const auto& write_members) {
    json::JsonWriter out(2);
    write_map_list(out, items, write_members);
    print_line(out.take_json());
}

/// Prints one map, whose members `write_members(out)` writes.
void print_json_map(const auto& write_members) {
    json::JsonWriter out(2);
    write_members(out.open_map());
    print_line(out.close_container().take_json());
}

} // namespace gatehouse::cli
