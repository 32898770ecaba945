#include "plan/reader/cache.hpp"

#include "plan/reader/sharing.hpp"
#include "support/stamp.hpp"
#include "support/state/directories.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/process.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

namespace gatehouse::plan {
namespace {

constexpr std::chrono::minutes k_build_timeout{5};
/// A plan's launcher table alone is larger. A reference has about 100 bytes for each ancestor.
constexpr std::size_t k_max_reference_size = 16UZ * 1024;
constexpr std::size_t k_max_plan_file_count = 1000;
constexpr std::uint32_t k_references_per_prune = 64;

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): set before threads start.
constinit std::string_view loaded_plan_bytes;

Plan record_loaded_plan(Plan plan) {
    select_loaded_plan(plan);
    return plan;
}

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): set before threads start.
bool is_managed_only = false;

bool is_plan_current(const Plan& plan, InputScope scope) {
    const PlanIndex& index = plan.get_index();
    return (index.expiry_time == 0 ||
            state::get_current_time() < std::chrono::seconds(index.expiry_time)) &&
           support::has_current_stamps(plan[index.inputs]) &&
           (scope == InputScope::config ||
            support::has_current_stamps(plan[index.inputs_for_added_lines]));
}

/// Follows a reference to an ancestor's plan.
std::optional<Plan> load_cached_plan(std::string_view directory, InputScope scope) try {
    const kit::FileDescriptor file =
        kit::open_file(get_cache_path(directory), O_RDONLY | O_NONBLOCK);
    struct stat status{};
    if (!file || fstat(file.get(), &status) != 0 || !state::is_private(status)) {
        return std::nullopt;
    }
    const auto size = static_cast<std::size_t>(status.st_size);
    if (size > k_max_reference_size) {
        Plan plan = Plan::map_file(file, size);
        const bool is_usable =
            plan.get_index().shared_directory.empty() && is_plan_current(plan, scope);
        return is_usable ? std::optional(std::move(plan)) : std::nullopt;
    }
    // Reading a few bytes is cheaper than mapping them.
    std::string bytes(size, '\0');
    std::ignore = read(file.get(), bytes.data(), size);
    const Plan reference(bytes);
    const std::string_view root = reference.get_index().shared_directory;
    if (root.empty() || root.size() >= directory.size() || !is_plan_current(reference, scope)) {
        return std::nullopt;
    }
    auto plan = load_cached_plan(root, scope);
    return plan && plan->get_index().is_shareable ? std::move(plan) : std::nullopt;
} catch (const CorruptPlanError&) {
    return std::nullopt;
}

/// Among concurrent hooks, one builds the plan and the others load it after acquiring the lock.
kit::Result<Plan> build_plan_once(std::string_view directory, InputScope scope) {
    const kit::FileDescriptor lock_file =
        state::open_locked_file(get_cache_path(directory) + ".lock");
    if (auto plan = load_cached_plan(directory, scope)) {
        return std::move(*plan);
    }
    return rebuild_plan(directory);
}

/// Returns the plan of the config root of `directory`, if that is another directory and its plan
/// applies. Caches a reference to it.
std::optional<kit::Result<Plan>> load_shared_plan(std::string_view directory,
                                                  InputScope scope) try {
    support::InputTracker inputs;
    const std::string_view root = find_config_root(directory, inputs);
    if (root == directory) {
        return std::nullopt;
    }
    auto cached = load_cached_plan(root, scope);
    kit::Result<Plan> plan = cached ? std::move(*cached) : build_plan_once(root, scope);
    if (plan && !can_share_plan(*plan, root, directory)) {
        return std::nullopt;
    }
    if (plan && !inputs.has_racy_input()) {
        write_cached_plan(directory, encode_plan_reference(root, inputs));
    }
    return plan;
} catch (const CorruptPlanError&) {
    return std::nullopt;
}

} // namespace

void restrict_to_managed_layer() {
    is_managed_only = true;
}

std::uint64_t get_build_stamp() {
    static const std::uint64_t stamp = [] -> std::uint64_t {
        const auto status = kit::get_file_status(state::get_directories().get_tool_path());
        return status ? support::compute_stamp(*status, support::WatchMode::content) : 0;
    }();
    return stamp;
}

std::string get_cache_path(std::string_view directory) {
    const state::Directories& directories = state::get_directories();
    if (directories.cache.empty()) {
        return "";
    }
    const std::string key =
        kit::concat(directory, '\0', directories.home, '\0', directories.config, '\0',
                    directories.state, '\0', directories.prefix, '\0',
                    kit::get_environment_variable("FENCEPOST_HOME"), '\0', get_build_stamp());
    return kit::concat(directories.cache, "/plans/", state::hash_to_hex(key),
                       is_managed_only ? "-managed" : "");
}

bool has_current_rules(const Plan& plan) try {
    return support::has_current_stamps(plan[plan.get_index().inputs_for_added_lines]);
} catch (const CorruptPlanError&) {
    return false;
}

void select_loaded_plan(const Plan& plan) {
    loaded_plan_bytes = plan.get_bytes();
}

std::string_view get_loaded_plan_bytes() {
    return loaded_plan_bytes;
}

kit::Result<Plan> load_or_build_plan(std::string_view directory, InputScope scope) {
    if (state::get_directories().cache.empty()) {
        return rebuild_plan(directory);
    }
    if (auto plan = load_cached_plan(directory, scope)) {
        return std::move(*plan);
    }
    auto shared = load_shared_plan(directory, scope);
    return shared ? std::move(*shared) : build_plan_once(directory, scope);
}

void write_cached_plan(std::string_view directory, std::string_view plan) {
    if (const std::string path = get_cache_path(directory); !path.empty()) {
        std::ignore = kit::replace_file(path, plan);
        // Pruning costs more than an event, so few of the small references pay for it.
        if (plan.size() > k_max_reference_size || arc4random_uniform(k_references_per_prune) == 0) {
            state::prune_directory(kit::get_parent_path(path), k_cache_lifetime,
                                   k_max_plan_file_count);
        }
    }
}

kit::Result<Plan> rebuild_plan(std::string_view directory) try {
    std::vector<std::string> arguments{state::get_directories().get_tool_path(),
                                       std::string(k_build_command), std::string(directory)};
    if (is_managed_only) {
        arguments.push_back(kit::concat("--", k_managed_only_flag));
    }
    const auto build_result =
        kit::run_process({.arguments = std::move(arguments)}, kit::make_deadline(k_build_timeout));
    if (!build_result) {
        return std::unexpected(build_result.error());
    }
    if (build_result->status != 0) {
        return kit::make_error(std::errc::io_error, "the plan builder exited with status ",
                               build_result->status, ": ", kit::trim(build_result->error_output));
    }
    return record_loaded_plan(Plan::copy_bytes(build_result->output));
} catch (const CorruptPlanError&) {
    return kit::make_error(std::errc::bad_message, state::get_directories().get_tool_path(),
                           " is from another version");
}

} // namespace gatehouse::plan
