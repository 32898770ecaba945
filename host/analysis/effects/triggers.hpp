#pragma once

#include <gatehouse/sdk/declare.hpp>

namespace gatehouse::analysis {

/// Returns regexes for the commands that may have effects in `scope`, redirections aside.
std::vector<std::string> list_effect_triggers(sdk::EffectScope scope);

} // namespace gatehouse::analysis
