#include "settings.hpp"

#include <gatehouse/kit/key_paths.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/kit/toml.hpp>

#include <algorithm>

namespace gatehouse::self_guard {
namespace {

using kit::concat;
using sdk::Value;

std::string format_canonical_value(Value value) {
    if (value.is_list()) {
        return concat("[", kit::join(sdk::abi::each(value.items(), format_canonical_value), ", "),
                      "]");
    }
    if (value.is_map()) {
        auto members = sdk::abi::each(value.members(), [](Value member) {
            return concat(member.key(), ": ", format_canonical_value(member));
        });
        std::ranges::sort(members);
        return concat("{", kit::join(members, ", "), "}");
    }
    return value.is_string() ? concat('"', value.text(), '"') : std::string(value.text());
}

/// Returns whether `handler` names the gatehouse program, rather than a directory of that name.
bool runs_gatehouse(Value handler) {
    constexpr std::string_view k_name = "gatehouse";
    std::string text;
    for (const std::string_view key : {"command", "bash", "exec", "args"}) {
        text += format_canonical_value(handler[key]) + ' ';
    }
    for (std::size_t offset = text.find(k_name); offset != std::string::npos;
         offset = text.find(k_name, offset)) {
        offset += k_name.size();
        if (std::string_view(" \"'").contains(text[offset])) {
            return true;
        }
    }
    return false;
}

bool matches_shell(std::string_view matcher) {
    return kit::is_one_of(matcher, {"", "*", ".*"}) ||
           (matcher.contains("Bash") && !matcher.contains("(?!"));
}

/// Returns whether `text` has a comment or a trailing comma.
bool is_lax_json(std::string_view text) {
    char previous = 0;
    bool is_in_string = false;
    for (std::size_t offset = 0; offset < text.size(); ++offset) {
        const char c = text[offset];
        if (!is_in_string && (c == '/' || (previous == ',' && (c == ']' || c == '}')))) {
            return true;
        }
        is_in_string = is_in_string != (c == '"');
        offset += c == '\\' ? 1 : 0;
        previous = c > ' ' ? c : previous;
    }
    return false;
}

/// Adds the gatehouse handlers of `group` to `settings`. Returns whether `group` has a type error,
/// which makes Claude Code ignore every hook in the file.
bool parse_hook_group(std::string_view event, Value group, ClientSettingsSummary& settings) {
    const Value matcher = group["matcher"];
    bool has_type_error = !group["hooks"].is_list() || (!matcher.is_null() && !matcher.is_string());
    // Copilot and Cursor list handlers without an enclosing group.
    for (const Value handler :
         group["hooks"].is_list() ? group["hooks"].items() : std::vector{group}) {
        has_type_error = has_type_error || handler["timeout"].is_string();
        if (runs_gatehouse(handler)) {
            settings.entries.push_back(concat(event, matcher.is_null() ? "" : " ",
                                              format_canonical_value(matcher), " runs ",
                                              format_canonical_value(handler)));
            settings.guards_shell =
                settings.guards_shell || (event == "PreToolUse" && matches_shell(matcher.text()));
        }
    }
    return has_type_error;
}

void collect_off_switches(Value root, const ClientFacts& facts, ClientSettingsSummary& settings) {
    const auto collect_switch = [&](const OffSwitch& entry, std::string_view key_path) {
        for (const kit::Setting& setting : kit::find_settings(root, key_path)) {
            if (entry.is_off_value(setting.value.text())) {
                settings.off_switches.push_back(
                    concat(setting.key_path, ": ", format_canonical_value(setting.value)));
            }
        }
    };
    for (const OffSwitch& setting : facts.settings) {
        collect_switch(setting, setting.name);
    }
    for (const OffSwitch& variable : facts.variables) {
        collect_switch(variable, concat("env.", variable.name));
    }
    // Several clients have a switch of the same name.
    std::ranges::sort(settings.off_switches);
    settings.off_switches.erase(std::ranges::unique(settings.off_switches).begin(),
                                settings.off_switches.end());
}

ClientSettingsSummary parse_client_json(Value root, std::string_view text,
                                        ProtectedPathKind path_kind, const ClientFacts& facts) {
    ClientSettingsSummary settings;
    bool has_type_error = false;
    for (const Value event : root["hooks"].members()) {
        has_type_error = has_type_error || !event.is_list();
        for (const Value group : event.items()) {
            has_type_error = parse_hook_group(event.key(), group, settings) || has_type_error;
        }
    }
    collect_off_switches(root, facts, settings);
    if (path_kind == ProtectedPathKind::claude_settings && !settings.entries.empty()) {
        if (has_type_error) {
            settings.off_switches.emplace_back(
                "a mistyped hook, which switches the others off too");
        }
        if (is_lax_json(text)) {
            settings.off_switches.emplace_back(
                "a comment or trailing comma, which JSON does not allow");
        }
    }
    return settings;
}

ClientSettingsSummary parse_client_toml(std::string_view text, const ClientFacts& facts,
                                        const sdk::Call& call) {
    // Every relevant key contains "hooks", unless it is written with an escape sequence.
    if (!text.contains("hooks") && !text.contains('\\')) {
        return {};
    }
    const auto json = kit::convert_toml_to_json(text, call.places().prefix);
    const auto root = json ? call.parse_json(*json) : std::nullopt;
    if (!root) {
        return {
            .off_switches = {concat("TOML that cannot be read: ",
                                    json ? "values are nested too deeply" : json.error().message)}};
    }
    ClientSettingsSummary settings =
        parse_client_json(*root, "", ProtectedPathKind::client_toml, facts);
    for (const Value approval : (*root)["hooks"]["state"].members()) {
        settings.entries.push_back(
            concat("hooks.state.", approval.key(), ": ", format_canonical_value(approval)));
    }
    return settings;
}

ClientSettingsSummary parse_trust_list(Value root) {
    ClientSettingsSummary settings;
    for (const Value rule : root.members()) {
        (rule.text().starts_with("TRUST_") ? settings.trust_grants : settings.off_switches)
            .push_back(concat(rule.key(), ": ", format_canonical_value(rule)));
    }
    return settings;
}

} // namespace

std::vector<std::string> ClientSettingsSummary::list_switches_and_entries() const {
    std::vector<std::string> lines = off_switches;
    lines.append_range(entries);
    return lines;
}

ClientSettingsSummary parse_client_settings(std::string_view text, ProtectedPathKind path_kind,
                                            const ClientFacts& facts, const sdk::Call& call) {
    text = kit::strip_bom(text);
    if (path_kind == ProtectedPathKind::client_toml) {
        return parse_client_toml(text, facts, call);
    }
    const Value root = call.parse_json(text).value_or(Value());
    if (path_kind == ProtectedPathKind::trust_list) {
        return parse_trust_list(root);
    }
    if (path_kind != ProtectedPathKind::shipd_config) {
        return parse_client_json(root, text, path_kind, facts);
    }
    ClientSettingsSummary settings;
    for (const std::string_view key : {"guardrails", "dir"}) {
        if (!root[key].is_null()) {
            settings.entries.push_back(concat(key, ": ", format_canonical_value(root[key])));
        }
    }
    return settings;
}

} // namespace gatehouse::self_guard
