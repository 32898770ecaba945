#include "engine/script_findings.hpp"

#include "shell/interpreter/script_files.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::engine {

bool is_uncertain_local_loss(const sdk::Finding& finding, sdk::Launch launch,
                             std::string_view directory) {
    if (!sdk::abi::has(launch.get_fields().flags, shell::k_launch_uncertain) ||
        finding.verdict != sdk::Verdict::hold || finding.irreversible || finding.pass_if_saved ||
        finding.stakes.empty()) {
        return false;
    }
    const auto project = kit::find_ancestor_containing(kit::resolve_path(directory), ".git");
    return project && std::ranges::all_of(finding.stakes, [&](const sdk::Stake& stake) {
               return stake.kind != sdk::Stake::Kind::remote_ref &&
                      stake.kind != sdk::Stake::Kind::unsavable &&
                      kit::is_in_directory(stake.path, *project) &&
                      (stake.kind != sdk::Stake::Kind::path ||
                       (stake.path != *project && !(stake.path + '/').contains("/.git/")));
           });
}

void add_script_location(sdk::Finding& finding, sdk::Launch launch, std::string_view directory) {
    const std::string_view file = launch.get_script_file();
    const std::string location = kit::concat(
        kit::escape_control_characters(
            kit::is_in_directory(file, directory) ? kit::relative_to(file, directory) : file),
        ':', launch.get_script_line());
    // A short prompt may omit the reason, but never the impact.
    if (finding.impact.empty()) {
        finding.reason += kit::concat(" The command is at ", location, '.');
    } else {
        finding.impact += kit::concat(" (at ", location, ')');
    }
}

} // namespace gatehouse::engine
