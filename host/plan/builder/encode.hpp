#pragma once

#include "plan/builder/resolved_config.hpp"

namespace gatehouse::plan {

/// The bytes of a Plan. Patterns that were compiled before are taken from the cache.
std::string encode_plan(const ResolvedConfig& resolved_config);

/// Caches `plan`, unless an input changed so recently that a later edit could be undetectable.
void cache_plan(const ResolvedConfig& resolved_config, std::string_view directory,
                std::string_view plan);

} // namespace gatehouse::plan
