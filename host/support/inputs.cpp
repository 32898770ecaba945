#include "support/inputs.hpp"

#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/paths.hpp>

namespace gatehouse::support {
namespace {

bool has_racy_timestamp(const struct stat& status) {
    using namespace std::chrono_literals;
    // Timestamp granularity is a few milliseconds on Linux file systems, and two seconds on FAT.
    const std::chrono::nanoseconds change_time = kit::get_change_time(status);
    const std::chrono::nanoseconds granularity = change_time % 1s == 0s ? 2s : 25ms;
    return std::chrono::abs(state::get_current_time() - change_time) < granularity;
}

/// Returns the stamp of `directory`, or zero if its timestamp is racy or one of `missing_inputs`
/// exists, even as a dangling symlink.
std::uint64_t compute_absence_stamp(std::string_view directory,
                                    std::span<const TrackedInput* const> missing_inputs) {
    const auto status = kit::get_file_status(directory);
    const auto has_directory_entry = [](const TrackedInput* input) {
        return kit::get_link_status(input->path).has_value();
    };
    return !status || has_racy_timestamp(*status) ||
                   std::ranges::any_of(missing_inputs, has_directory_entry)
               ? 0
               : compute_stamp(*status, WatchMode::content);
}

std::string pack_members(std::span<const TrackedInput* const> inputs, std::string_view directory) {
    std::string members;
    for (const TrackedInput* input : inputs) {
        const std::string name = std::string(kit::relative_to(input->path, directory)) + '\0';
        members += kit::pack(StampedPath{name, input->watch_mode, input->stamp});
    }
    return members;
}

} // namespace

std::optional<struct stat> InputTracker::record_path(std::string_view path, WatchMode watch_mode) {
    if (kit::is_in_directory(path, m_last_missing_path)) {
        return std::nullopt;
    }
    const auto file_status = kit::get_file_status(path);
    if (file_status) {
        m_has_racy_input = m_has_racy_input ||
                           (watch_mode == WatchMode::content && has_racy_timestamp(*file_status));
        add_input({std::string(path), watch_mode, compute_stamp(*file_status, watch_mode)});
    } else if (path.starts_with('/')) {
        while (!kit::get_file_status(kit::get_parent_path(path))) {
            path = kit::get_parent_path(path);
        }
        m_last_missing_path = path;
        add_input({m_last_missing_path, WatchMode::presence, 0});
    }
    return file_status;
}

kit::Result<std::string_view> InputTracker::read_file(std::string_view path,
                                                      OwnerPolicy owner_policy) {
    constexpr std::size_t k_max_input_size = 4 * kit::k_mebibyte;
    watch_content(path);
    return read_owned_file(path, owner_policy, k_max_input_size)
        .transform([&](const std::string& text) { return m_file_contents.copy_string(text); });
}

kit::Result<std::vector<std::string>> InputTracker::list_directory(std::string_view path) {
    const bool exists = watch_content(path).has_value();
    auto names = kit::read_sorted_names(path);
    const bool is_missing = !exists && !names &&
                            (names.error().code == std::errc::no_such_file_or_directory ||
                             names.error().code == std::errc::not_a_directory);
    return is_missing ? std::vector<std::string>() : std::move(names);
}

void InputTracker::add_input(const TrackedInput& input) {
    const auto [iterator, is_new] = m_inputs_by_path.try_emplace(input.path, input);
    TrackedInput& existing = iterator->second;
    // If two stamps differ, the older one must be kept, so that the plan is detected as stale.
    if (!is_new && existing.stamp != 0 && input.stamp != 0 &&
        input.watch_mode > existing.watch_mode) {
        existing = input;
    }
}

std::vector<TrackedInput> InputTracker::get_inputs() const {
    return {std::from_range, m_inputs_by_path | std::views::values};
}

std::string InputTracker::pack_stamps() const {
    constexpr std::size_t k_min_group_size = 5;
    std::map<std::pair<std::string_view, bool>, std::vector<const TrackedInput*>> siblings;
    for (const auto& [path, input] : m_inputs_by_path) {
        siblings[{kit::get_parent_path(path), input.stamp == 0}].push_back(&input);
    }
    std::string groups;
    std::string ungrouped;
    for (const auto& [key, inputs] : siblings) {
        const auto [directory, is_missing] = key;
        const std::uint64_t absence_stamp =
            is_missing && inputs.size() > 1 ? compute_absence_stamp(directory, inputs) : 0;
        if (absence_stamp != 0 || inputs.size() >= k_min_group_size) {
            groups += kit::pack(StampGroup{std::string(directory) + '\0', absence_stamp,
                                           pack_members(inputs, directory)});
        } else {
            ungrouped += pack_members(inputs, "");
        }
    }
    return groups + kit::pack(StampGroup{.members = ungrouped});
}

} // namespace gatehouse::support
