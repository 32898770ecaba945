#include "commands.hpp"

#include <gatehouse/kit/arguments.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>

namespace gatehouse::self_guard {
namespace {

struct GuardedSubcommand {
    std::string_view words, impact;
};

constexpr std::array k_guarded_subcommands = std::to_array<GuardedSubcommand>({
    {"trust", "change which of this repository's settings and plugins the user has approved"},
    {"approve", "let a waiting or cancelled command through in the user's name"},
    {"watch", "answer holds in the user's name"},
    {"undo", "restore a snapshot over the present files, or delete snapshots"},
    {"rewind", "return the whole working tree to an earlier state"},
    {"install", "change how gatehouse is registered with the client"},
    {"uninstall", "take gatehouse out of the client's settings"},
    {"init", "write a gatehouse config"},
    {"rules new", "add an edit rule, which may override another"},
});

bool has_any_argument(const sdk::Command& command,
                      std::initializer_list<std::string_view> choices) {
    return std::ranges::any_of(command.arguments(), [&](const sdk::Word& word) {
        return kit::is_one_of(word.text, choices);
    });
}

std::optional<std::string_view> find_subcommand_impact(const sdk::Command& command) {
    std::string subcommand_text;
    for (const sdk::Word& word : command.arguments()) {
        if (!word.known && subcommand_text.empty()) {
            return "run a gatehouse command that is not known until it runs";
        }
        subcommand_text += word.text.starts_with('-') ? "" : kit::concat(word.text, " ");
    }
    const auto* const subcommand =
        std::ranges::find_if(k_guarded_subcommands, [&](const GuardedSubcommand& entry) {
            return subcommand_text.starts_with(kit::concat(entry.words, " "));
        });
    return subcommand == k_guarded_subcommands.end() || has_any_argument(command, {"--list"})
               ? std::nullopt
               : std::optional(subcommand->impact);
}

} // namespace

void watch_commands(const sdk::Check& check, const ClientFacts& facts) {
    check.watch(sdk::Stream::commands, "^gatehouse(?:-tool)? ")
        .watch(sdk::Stream::commands, R"(^(?:apt|apt-get|dpkg|dnf|rpm|brew) .*\bgatehouse\b)");
    for (const ClientProgram& program : facts.programs) {
        for (const std::string_view name : list_program_names(program)) {
            check.watch(sdk::Stream::commands,
                        kit::concat('^', kit::get_base_name(name), "(?: |$)"));
        }
    }
}

bool is_undo_of_session_loss(const sdk::Command& command, const sdk::Call& call) {
    if (command.program() != "gatehouse" ||
        !std::ranges::all_of(command.words, &sdk::Word::known) || command.assigns ||
        command.environment != nullptr) {
        return false;
    }
    const kit::ParsedArguments parsed =
        kit::parse_arguments(command.arguments(), {.options = "y|yes path="});
    return parsed.unrecognised.empty() && parsed.operands.size() == 2 &&
           parsed.operands[0].is("undo") && call.is_session_loss(parsed.operands[1].text);
}

std::optional<std::string_view> find_command_impact(const sdk::Command& command,
                                                    const ClientFacts& facts) {
    const std::string_view program = command.program();
    if (command.function || has_any_argument(command, {"--help", "-h"})) {
        return std::nullopt;
    }
    if (kit::is_one_of(program, {"gatehouse", "gatehouse-tool"})) {
        return find_subcommand_impact(command);
    }
    if (kit::is_one_of(program, {"apt", "apt-get", "dpkg", "dnf", "rpm", "brew"}) &&
        has_any_argument(command, {"gatehouse"}) &&
        has_any_argument(command, {"remove", "purge", "autoremove", "erase", "uninstall",
                                   "--remove", "--purge", "--erase", "-r", "-P", "-e"})) {
        return "remove gatehouse from this machine";
    }
    const auto has_argument = [&](std::string_view word) {
        return has_any_argument(command, {word});
    };
    const ClientProgram* client = find_client_program(command, facts);
    if (client != nullptr && std::ranges::any_of(facts.commands, [&](const OffSwitch& entry) {
            return entry.program == client->name &&
                   std::ranges::all_of(kit::split(entry.name, ' '), has_argument);
        })) {
        return "switch the client's hooks off";
    }
    return std::nullopt;
}

} // namespace gatehouse::self_guard
