// Predicts which files a call reads, and what becomes of their text. plugin.h documents the
// queries.
#pragma once

#include "analysis/effects/script_simulator.hpp"
#include "analysis/reads/data_flow.hpp"

#include <gatehouse/sdk/reads.hpp>

namespace gatehouse::analysis {

class ReadPredictor {
public:
    /// For a shell call. `full_script` has the commands that the script of `simulator` hides. Both
    /// must outlive this object.
    ReadPredictor(ScriptSimulator& simulator, const sdk::Script& full_script);
    /// For a tool that is equivalent to the command `words` in `directory`. Both must outlive this
    /// object.
    ReadPredictor(std::span<const std::string> words, std::string_view directory);
    ReadPredictor(const ReadPredictor&) = delete;
    ReadPredictor& operator=(const ReadPredictor&) = delete;
    ~ReadPredictor() = default;

    const sdk::FileReads& predict_reads();
    /// In these two, `read_index` must be an index into the result of `predict_reads`.
    bool is_file_read(std::uint32_t read_index, std::string_view path) const;
    std::string predict_text(std::uint32_t read_index, std::uint32_t destination,
                             std::string_view path, std::string_view content) const;
    /// `command_index` must be the index of a command.
    std::uint32_t predict_destinations(std::uint32_t command_index);

private:
    /// The host's own part of an `sdk::FileRead`.
    struct ReadSource {
        /// Null for inline code, and for a redirection to a program that is not in the table.
        const ReaderCall* call = nullptr;
        const TextRoutes* routes = nullptr;
        /// The program gets the file as its standard input, and so not its name.
        bool is_redirected = false;
    };

    void record_read(std::uint32_t command_index, sdk::FileRead read, ReadSource source);
    void record_operand(std::uint32_t command_index, const ReaderCall& call, std::string_view text);
    void record_command(std::uint32_t command_index);
    std::string filter_text(const TextRoute& route, std::string_view path,
                            std::string_view content) const;

    /// Null for a tool.
    ScriptSimulator* m_simulator = nullptr;
    sdk::Script m_tool_script;
    const sdk::Script* m_script;
    const sdk::Script* m_full_script;
    kit::Result<ReaderTable> m_table = ReaderTable::load_table();
    std::optional<DataFlow> m_flow;
    std::optional<DataFlow> m_full_flow;
    kit::Arena m_arena;
    sdk::FileReads m_reads;
    /// Indexed like `m_reads.items`.
    std::vector<ReadSource> m_sources;
};

} // namespace gatehouse::analysis
