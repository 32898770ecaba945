#include "cli/install/empty_containers.hpp"

#include "support/state/directories.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

namespace gatehouse::cli {
namespace {

std::string make_record_path(std::string_view settings_path) {
    return kit::concat(state::get_directories().state, "/empty-containers/",
                       state::hash_to_hex(kit::resolve_path(settings_path)));
}

} // namespace

kit::Result<> record_empty_containers(std::string_view settings_path,
                                      const JsonDocument& document) {
    const sdk::Value hooks = document.get_value()["hooks"];
    std::string record = hooks.is_map() && hooks.members().empty() ? "hooks\n" : "";
    for (const sdk::Value event : hooks.members()) {
        if (event.is_list() && event.items().empty()) {
            record += kit::concat("hooks.", event.key(), '\n');
        }
    }
    if (record.empty()) {
        remove_empty_container_record(settings_path);
        return {};
    }
    if (state::get_directories().state.empty()) {
        return kit::make_error(std::errc::no_such_file_or_directory,
                               "neither HOME nor XDG_STATE_HOME is set");
    }
    return kit::replace_file(make_record_path(settings_path), record);
}

std::vector<std::string> read_empty_containers(std::string_view settings_path) {
    const std::string record = kit::read_file(make_record_path(settings_path)).value_or("");
    const auto key_paths = kit::split_lines(record);
    return {key_paths.begin(), key_paths.end()};
}

void remove_empty_container_record(std::string_view settings_path) {
    unlink(make_record_path(settings_path).c_str());
}

} // namespace gatehouse::cli
