#include "clients/gemini/directory_trust.hpp"

#include "support/state/directories.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/paths.hpp>

namespace gatehouse::clients::gemini {

std::optional<SkipReason> find_skip_reason(const Installation& installation) {
    bool requires_trust = true;
    sdk::Value longest_rule;
    std::string_view list_path;
    for (const LoadedSettings& source : installation.settings) {
        requires_trust =
            source.root["security"]["folderTrust"]["enabled"].boolean().value_or(requires_trust);
        if (source.file->format != sdk::SettingsFormat::trust_list) {
            continue;
        }
        list_path = source.path;
        for (const sdk::Value rule : source.root.members()) {
            const std::string path = kit::resolve_path(state::make_absolute_path(rule.key()));
            const auto directory =
                rule.text() == "TRUST_PARENT" ? kit::get_parent_path(path) : std::string_view(path);
            if (kit::is_in_directory(kit::resolve_path(installation.project), directory) &&
                rule.key().size() > longest_rule.key().size()) {
                longest_rule = rule;
            }
        }
    }
    if (!requires_trust || longest_rule.text().starts_with("TRUST_") ||
        kit::get_environment_variable("GEMINI_CLI_TRUST_WORKSPACE") == "true") {
        return std::nullopt;
    }
    if (longest_rule.is_null()) {
        return SkipReason{.is_failure = false,
                          .message = "It runs no hooks here until you trust this directory"};
    }
    return SkipReason{.setting = longest_rule, .path = list_path};
}

} // namespace gatehouse::clients::gemini
