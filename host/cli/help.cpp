#include "cli/help.hpp"

#include "cli/terminal.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <ranges>

namespace gatehouse::cli {
namespace {

using kit::concat;

constexpr std::size_t k_page_width = 80;

std::string format_syntax(const OperandDefinition& operand) {
    if (operand.arity == OperandArity::one) {
        return std::string(operand.name);
    }
    return concat('[', operand.name, operand.arity == OperandArity::any ? "...]" : "]");
}

std::string format_syntax(const FlagDefinition& flag) {
    return concat(flag.short_name == 0 ? "    " : concat('-', flag.short_name, ", "), "--",
                  flag.name, flag.value_name.empty() ? "" : " ", flag.value_name);
}

/// Returns one help row for each flag or operand in `items`.
template <class Item> std::vector<TableRow> make_help_rows(const std::vector<Item>& items) {
    constexpr std::size_t k_max_choice_row_width = 72;
    std::vector<TableRow> rows;
    rows.reserve(items.size());
    for (const Item& item : items) {
        rows.push_back({format_syntax(item), concat(item.help, item.choices.empty() ? "" : ":")});
        for (const std::string_view& choice : item.choices) {
            if (rows.back().back().size() + choice.size() > k_max_choice_row_width) {
                rows.push_back({"", " "});
            }
            rows.back().back() += concat(' ', choice, &choice == &item.choices.back() ? "" : ",");
        }
    }
    return rows;
}

void print_wrapped_paragraph(std::string_view paragraph) {
    while (paragraph.size() > k_page_width) {
        const std::size_t break_index = paragraph.rfind(' ', k_page_width);
        if (break_index == std::string_view::npos) {
            break;
        }
        print_line(paragraph.substr(0, break_index));
        paragraph.remove_prefix(break_index + 1);
    }
    print_line(paragraph);
}

void print_heading(std::string_view heading) {
    print_line();
    print_line(apply_style(heading, TextStyle::bold));
}

void print_help_section(std::string_view heading, const std::vector<TableRow>& rows) {
    if (!rows.empty()) {
        print_heading(heading);
        print_table(rows, "  ");
    }
}

void print_subcommands(const Command& parent) {
    std::size_t width = 0;
    for (const Command& command : parent.subcommands) {
        width = std::max(width, command.is_hidden ? 0 : command.name.size());
    }
    std::string_view heading;
    for (const Command& command : parent.subcommands) {
        if (command.is_hidden) {
            continue;
        }
        if (std::exchange(heading, command.heading) != command.heading) {
            print_heading(heading);
        }
        print_line(concat("  ", command.name, std::string(width - command.name.size() + 2, ' '),
                          command.summary));
    }
}

/// If `command` has no examples, prints the first example of each subcommand.
void print_examples(const Command& command) {
    std::vector<UsageExample> examples = command.examples;
    for (const Command& subcommand : command.subcommands) {
        if (command.examples.empty()) {
            examples.append_range(subcommand.examples | std::views::take(1));
        }
    }
    if (!examples.empty()) {
        print_heading("Examples");
    }
    for (const UsageExample& example : examples) {
        if (!example.description.empty()) {
            print_line(apply_style(concat("  # ", example.description), TextStyle::dim));
        }
        print_line(concat("  $ ", example.command_line));
    }
}

} // namespace

std::string format_usage(const CommandSelection& selection) {
    const Command& command = *selection.command;
    std::string line = selection.path;
    if (!command.subcommands.empty()) {
        line += command.handler ? " [COMMAND]" : " COMMAND";
    }
    if (!command.flags.empty()) {
        line += " [flags]";
    }
    for (const OperandDefinition& operand : command.operands) {
        line += concat(' ', format_syntax(operand));
    }
    return line;
}

void print_help(const CommandSelection& selection) {
    const Command& command = *selection.command;
    print_line(concat(command.summary, '.'));
    if (!command.description.empty()) {
        print_line();
        std::ranges::for_each(kit::split_lines(command.description), print_wrapped_paragraph);
    }
    print_help_section("Usage", {{format_usage(selection)}});
    print_subcommands(command);
    print_help_section("Arguments", make_help_rows(command.operands));
    print_help_section("Flags", make_help_rows(get_command_flags(command)));
    print_examples(command);
    if (!command.subcommands.empty()) {
        print_line();
        print_line(concat("Run '", selection.path, " COMMAND --help' for more on a command."));
    }
}

} // namespace gatehouse::cli
