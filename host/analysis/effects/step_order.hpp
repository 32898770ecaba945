// Determines from `&&`, `||`, `;` and `&` what is certain about earlier commands.
#pragma once

#include <gatehouse/sdk/effects.hpp>

namespace gatehouse::analysis {

class StepOrder {
public:
    explicit StepOrder(const sdk::Script& script);

    /// A `later` index past the last command stands for the end of the script.
    sdk::PriorStatus get_prior_status(std::uint32_t earlier, std::uint32_t later) const;

private:
    bool is_whole_step(std::uint32_t command_index) const;

    const sdk::Script* m_script;
    /// For each step, the index of the first step of its `&&` chain, and of its `&&` and `||` list.
    std::vector<std::uint32_t> m_chain_starts;
    std::vector<std::uint32_t> m_list_starts;
};

} // namespace gatehouse::analysis
