// Follows text through a script's pipes, substitutions, variables and files.
#pragma once

#include "analysis/reads/reader_table.hpp"

#include <deque>

namespace gatehouse::analysis {

/// One way from a command to a destination.
struct TextRoute {
    /// One GH_DESTINATION_* value.
    std::uint32_t destination = 0;
    /// The indices of the filter commands on the way, in order.
    std::vector<std::uint32_t> filter_indices{};
    std::string_view host{};
    /// The text becomes a request's argument. That sends a whole file, but only uses a part of one.
    bool requires_whole_text = false;

    bool operator==(const TextRoute&) const = default;
};

using TextRoutes = std::vector<TextRoute>;

/// Returns the absolute path of `text` in `directory`, or an empty string if that is unknown.
std::string resolve_reader_path(std::string_view directory, std::string_view text);

/// Text flows only to later commands, so one pass from the last command computes all routes.
class DataFlow {
public:
    /// `script` and `table` must outlive this object.
    DataFlow(const sdk::Script& script, ReaderTable& table);

    /// Returns null if the command is not in the table.
    const ReaderCall* find_reader_call(std::uint32_t command_index) const {
        const std::optional<ReaderCall>& call = m_commands[command_index].call;
        return call ? &*call : nullptr;
    }
    /// Returns the routes of the text that the command reads from its input files.
    const TextRoutes& get_input_routes(std::uint32_t command_index) const {
        return m_commands[command_index].input_routes;
    }
    const TextRoutes& get_output_routes(std::uint32_t command_index) const {
        return m_commands[command_index].output_routes;
    }
    /// Returns the GH_DESTINATION_* mask of the values in the command's standard output.
    std::uint32_t predict_destinations(std::uint32_t command_index) const;

private:
    struct CommandFlow {
        std::optional<ReaderCall> call{};
        TextRoutes input_routes{};
        TextRoutes output_routes{};
    };

    /// Unknown text in a command, and the routes of its value.
    struct WordUse {
        std::string_view text;
        TextRoutes routes;
    };

    TextRoutes find_file_routes(std::string_view path) const;
    TextRoutes find_variable_routes(std::string_view name) const;
    TextRoutes trace_output(std::uint32_t command_index) const;
    TextRoutes trace_input(std::uint32_t command_index) const;
    TextRoutes trace_transfer(const ReaderCall& call) const;
    TextRoutes trace_word(std::uint32_t command_index, const sdk::Word& word) const;
    void record_inputs(std::uint32_t command_index);
    void record_words(std::uint32_t command_index);

    const sdk::Script* m_script;
    std::vector<CommandFlow> m_commands;
    // These describe the commands after the one that is being traced.
    std::map<std::uint32_t, TextRoutes> m_routes_by_pipe;
    std::map<std::uint32_t, TextRoutes> m_routes_by_producer;
    std::map<std::string, TextRoutes, std::less<>> m_routes_by_path;
    /// Nearest first, and bounded.
    std::deque<WordUse> m_word_uses;
};

} // namespace gatehouse::analysis
