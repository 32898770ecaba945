// Loads a plan from the cache if it is up to date, or else runs gatehouse-tool to build it.
#pragma once

#include "plan/reader/plan.hpp"

#include <chrono>

namespace gatehouse::plan {

/// The hidden command that prints a directory's plan, and caches it.
inline constexpr std::string_view k_build_command = "build-plan";

/// The flag of that command for a plan that has only the managed layer.
inline constexpr std::string_view k_managed_only_flag = "managed-only";

/// Makes every plan that this process loads or caches from now on have only the managed layer.
void restrict_to_managed_layer();

inline constexpr std::chrono::days k_cache_lifetime{30};

/// Which of a plan's inputs must be unchanged.
enum class InputScope : std::uint8_t { config, config_and_rules };

/// Returns a stamp that identifies this build of gatehouse. It is part of each cache file's name,
/// so that no build reads another build's format.
std::uint64_t get_build_stamp();

/// Returns the path of the cached plan for `directory`, or "" if there is no cache directory.
std::string get_cache_path(std::string_view directory);

/// Returns false if a rule file has changed since `plan` was built, or if `plan` is corrupt.
bool has_current_rules(const Plan& plan);

/// Returns the bytes of the plan that one of the next two functions returned last, or an empty
/// view.
std::string_view get_loaded_plan_bytes();
/// Makes `plan` count as the one that was loaded last.
void select_loaded_plan(const Plan& plan);

kit::Result<Plan> load_or_build_plan(std::string_view directory, InputScope scope);
/// A write error only costs a rebuild.
void write_cached_plan(std::string_view directory, std::string_view plan);
/// Builds the plan for `directory` without reading the cache.
kit::Result<Plan> rebuild_plan(std::string_view directory);

} // namespace gatehouse::plan
