// Implements the SDK 1.2 callbacks of `gh_call`, which plugin.h documents, for one check.
#pragma once

#include "engine/analyzed_event.hpp"

#include <gatehouse/kit/arena.hpp>

#include <map>
#include <memory>

namespace gatehouse::engine {

class PredictionHost : public gh_call {
public:
    /// Copies `call` and sets its prediction callbacks.
    PredictionHost(const gh_call& call, const AnalyzedEvent& analyzed_event);

protected:
    /// Owns everything that is handed to the check.
    kit::Arena& get_arena() { return m_arena; }

private:
    /// A null `raw_script` stands for the call's script.
    analysis::ScriptSimulator& get_simulator(const gh_script* raw_script);

    const gh_effects* handle_predict_effects(const gh_script* raw_script,
                                             std::uint32_t command_count);
    const gh_git_change* handle_predict_git_change(const gh_script* raw_script,
                                                   std::uint32_t command_index);
    std::uint32_t handle_get_prior_status(const gh_script* raw_script, std::uint32_t earlier,
                                          std::uint32_t later);
    std::uint32_t handle_predict_word(const gh_script* raw_script, std::uint32_t command_index,
                                      const gh_word* word, gh_strs* values);
    const gh_path_state* handle_predict_path_state(std::uint32_t command_index, gh_str path);
    std::uint32_t handle_predict_content(std::uint32_t command_index, gh_str path, gh_str* text);
    const gh_code* handle_read_code(const gh_script* raw_script, std::uint32_t command_index,
                                    std::uint32_t language);

    const gh_reads* handle_predict_reads();
    std::uint32_t handle_is_file_read(std::uint32_t read_index, gh_str path);
    gh_str handle_predict_read_text(std::uint32_t read_index, std::uint32_t destination,
                                    gh_str path, gh_str content);
    std::uint32_t handle_predict_destinations(std::uint32_t command_index);

    const AnalyzedEvent* m_analyzed_event;
    kit::Arena m_arena;
    /// The simulators of the scripts that `read_shell` returned.
    std::map<const gh_script*, std::shared_ptr<analysis::ScriptSimulator>> m_nested_simulators;
};

} // namespace gatehouse::engine
