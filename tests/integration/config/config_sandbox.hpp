#pragma once

#include "support/sandbox.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::test {

inline constexpr const char* k_project_config = ".gatehouse/config.json";
inline constexpr const char* k_user_config = "~/.config/gatehouse/config.json";
inline constexpr const char* k_project_yaml = ".claude/fencepost.yaml";
inline constexpr const char* k_user_yaml = "~/.claude/fencepost.yaml";

using StringList = std::vector<std::string>;

/// A sandbox with accessors for the output of `gatehouse config`.
struct ConfigSandbox : Sandbox {
    using Sandbox::Sandbox;

    Json read_config_report(const RunOptions& options = {}) const {
        return Json::parse(run_gatehouse({"config", "--json"}, options).output);
    }

    /// Returns the values of the setting `key`, nearest layer first.
    StringList read_setting_values(std::string_view key, const RunOptions& options = {}) const {
        StringList values;
        for (const Json& setting : read_config_report(options)["settings"].get_items()) {
            if (setting["key"].get_text() == key) {
                values.push_back(setting["value"].get_text());
            }
        }
        return values;
    }

    /// Returns the diagnostics of `kind` ("faults" or "warnings"), one per line, as "LINE:
    /// message".
    std::string format_diagnostics(std::string_view kind) const {
        std::string lines;
        for (const Json& diagnostic : read_config_report()[kind].get_items()) {
            lines += kit::concat(diagnostic["line"].get_text(), ": ",
                                 diagnostic["message"].get_text(), '\n');
        }
        return lines;
    }
};

/// Returns a fencepost file that denies commands starting with `prefix`.
inline std::string make_deny_yaml(std::string_view prefix) {
    return kit::concat("tools: {bash: {deny: [", prefix, "]}}\n");
}

/// Returns a config.json with `members` as the shellgate options.
inline std::string make_policy_config(std::string_view members) {
    return kit::concat(R"({"plugins": {"shellgate": {)", members, "}}}");
}

} // namespace gatehouse::test
