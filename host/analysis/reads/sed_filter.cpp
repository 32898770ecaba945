// Simulates sed's addresses, blocks, and the commands s, p, d, q and =.
#include "analysis/reads/text_filters.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::analysis {
namespace {

struct SedAddress {
    std::optional<std::size_t> line_number{};
    PosixRegex regex{};
    bool is_last_line = false;

    bool is_present() const { return line_number || regex || is_last_line; }
};

struct SedCommand {
    SedAddress first{};
    SedAddress last{};
    bool is_negated = false;
    char name = 0;
    PosixRegex regex{};
    std::string replacement{};
    std::string flags{};
    /// For `{`: the index of its `}`.
    std::size_t block_end = 0;
    bool is_in_range = false;
};

class SedSimulation {
public:
    SedSimulation(RegexDialect dialect, bool is_quiet) : m_dialect(dialect), m_is_quiet(is_quiet) {}

    /// Returns false if `script` has an unsupported command.
    bool parse_script(std::string_view script) {
        constexpr std::size_t k_max_command_count = 64;
        m_script = script;
        std::vector<std::size_t> open_blocks;
        for (skip_characters(" \t\n;"); !m_script.empty(); skip_characters(" \t\n;")) {
            if (m_commands.size() == k_max_command_count ||
                !parse_command(m_commands.emplace_back())) {
                return false;
            }
            if (m_commands.back().name == '{') {
                open_blocks.push_back(m_commands.size() - 1);
            } else if (m_commands.back().name == '}' && !open_blocks.empty()) {
                m_commands[open_blocks.back()].block_end = m_commands.size() - 1;
                open_blocks.pop_back();
            }
        }
        return open_blocks.empty();
    }

    std::string filter_text(std::string_view text) && {
        while (!text.empty() && !m_has_quit) {
            m_line = kit::take_line(text);
            m_is_last_line = text.empty();
            ++m_line_number;
            if (run_commands() && !m_is_quiet) {
                print_line();
            }
        }
        return std::move(m_output);
    }

private:
    void skip_characters(std::string_view characters) {
        m_script.remove_prefix(std::min(m_script.find_first_not_of(characters), m_script.size()));
    }

    bool accept_character(char character) {
        const bool is_next = m_script.starts_with(character);
        m_script.remove_prefix(is_next ? 1 : 0);
        return is_next;
    }

    bool parse_address(SedAddress& address) {
        address.line_number = take_count(m_script);
        address.is_last_line = accept_character('$');
        if (!accept_character('/')) {
            return true;
        }
        if (const auto pattern = take_delimited_text(m_script, '/')) {
            address.regex = compile_filter_regex(*pattern, m_dialect, accept_character('I'));
        }
        return static_cast<bool>(address.regex);
    }

    bool parse_command(SedCommand& command) {
        if (!parse_address(command.first) ||
            (accept_character(',') && !parse_address(command.last))) {
            return false;
        }
        skip_characters(" ");
        command.is_negated = accept_character('!');
        skip_characters(" ");
        if (m_script.empty()) {
            return false;
        }
        command.name = m_script.front();
        m_script.remove_prefix(1);
        return command.name == 's' ? parse_substitution(command)
                                   : std::string_view("pdq={}").contains(command.name);
    }

    bool parse_substitution(SedCommand& command) {
        const char delimiter = m_script.empty() ? '/' : m_script.front();
        accept_character(delimiter);
        const auto pattern = take_delimited_text(m_script, delimiter);
        const auto replacement = take_delimited_text(m_script, delimiter);
        if (!pattern || !replacement || pattern->empty()) {
            return false;
        }
        command.flags = m_script.substr(0, m_script.find_first_not_of("gpiI"));
        m_script.remove_prefix(command.flags.size());
        command.replacement = *replacement;
        if (m_dialect == RegexDialect::perl) {
            std::ranges::replace(command.replacement, '$', '\\');
        }
        command.regex = compile_filter_regex(
            *pattern, m_dialect, command.flags.contains('i') || command.flags.contains('I'));
        return command.regex &&
               (m_script.empty() || std::string_view(" \n;}").contains(m_script[0]));
    }

    bool matches_address(const SedAddress& address) const {
        return address.line_number == m_line_number || (address.is_last_line && m_is_last_line) ||
               (address.regex && address.regex.matches_text(m_line));
    }

    bool is_line_selected(SedCommand& command) const {
        if (!command.last.is_present()) {
            return !command.first.is_present() || matches_address(command.first);
        }
        const bool is_selected = command.is_in_range || matches_address(command.first);
        // A regex does not end the range on the line that starts it.
        const bool ends_range = command.last.line_number
                                    ? *command.last.line_number <= m_line_number
                                    : command.is_in_range && matches_address(command.last);
        command.is_in_range = is_selected && !ends_range;
        return is_selected;
    }

    void print_line() { m_output.append(m_line) += '\n'; }

    /// Returns false if the line is deleted.
    bool run_commands() {
        for (std::size_t index = 0; index < m_commands.size() && !m_has_quit; ++index) {
            SedCommand& command = m_commands[index];
            if (is_line_selected(command) == command.is_negated) {
                index = std::max(index, command.block_end);
                continue;
            }
            if (command.name == 'd') {
                return false;
            }
            const bool has_substituted =
                command.name == 's' &&
                substitute_matches(m_line, command.regex, command.replacement,
                                   command.flags.contains('g'));
            if (command.name == 'p' || (has_substituted && command.flags.contains('p'))) {
                print_line();
            }
            m_has_quit = command.name == 'q';
        }
        return true;
    }

    RegexDialect m_dialect;
    bool m_is_quiet;
    std::string_view m_script;
    std::vector<SedCommand> m_commands;
    std::string m_line;
    std::size_t m_line_number = 0;
    bool m_is_last_line = false;
    bool m_has_quit = false;
    std::string m_output;
};

FilterResult run_sed_scripts(const ReaderCall& call, std::string_view text, RegexDialect dialect) {
    SedSimulation simulation(dialect, call.has_option("quiet"));
    const std::string script =
        kit::join(call.scripts | std::views::transform(&sdk::Word::text), "\n");
    if (!call.arguments.unrecognised.empty() || !simulation.parse_script(script)) {
        return std::nullopt;
    }
    return std::move(simulation).filter_text(text);
}

} // namespace

FilterResult simulate_sed(const ReaderCall& call, std::string_view text) {
    return run_sed_scripts(call, text,
                           call.has_option("regexp-extended") ? RegexDialect::extended
                                                              : RegexDialect::basic);
}

FilterResult simulate_perl(const ReaderCall& call, std::string_view text) {
    return run_sed_scripts(call, text, RegexDialect::perl);
}

} // namespace gatehouse::analysis
