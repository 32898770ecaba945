#include "cli/command.hpp"

namespace gatehouse::cli {

#define COMMAND(heading, name) Command make_##name##_command();
#include "cli/table.def"
#undef COMMAND

namespace {

constexpr std::string_view k_setup_heading = "Set up";
constexpr std::string_view k_daily_heading = "Every day";
constexpr std::string_view k_authoring_heading = "Rules and plugins";
constexpr std::string_view k_internal_heading = "Run by agents";

std::vector<Command> make_top_level_commands() {
    std::vector<Command> commands;
#define COMMAND(group, name)                                                                       \
    commands.emplace_back(make_##name##_command()).heading = k_##group##_heading;
#include "cli/table.def"
#undef COMMAND
    return commands;
}

} // namespace

const Command& get_root_command() {
    static const Command root{
        .name = "gatehouse",
        .summary = "Block banned lines, hold destructive commands and brief coding agents",
        .flags = {{.name = "version", .help = "Print the version"}},
        .examples = {{"gatehouse install", "Guard every agent on this machine"},
                     {"gatehouse explain 'git reset --hard'", "See what would happen, and why"},
                     {"gatehouse doctor", "Check that the guard is really in place"}},
        .subcommands = make_top_level_commands(),
    };
    return root;
}

} // namespace gatehouse::cli
