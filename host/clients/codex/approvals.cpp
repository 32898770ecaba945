#include "clients/codex/approvals.hpp"

#include "support/json/writer.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>
#include <map>

namespace gatehouse::clients::codex {
namespace {

using kit::concat;

std::string convert_to_snake_case(std::string_view name) {
    std::string converted;
    for (const char letter : name) {
        converted.append(letter < 'a' && !converted.empty() ? "_" : "") += letter;
    }
    return kit::to_lowercase(converted);
}

/// Returns the hash that Codex records on approval: that of the definition of `hook`, with
/// defaults added and keys sorted.
std::string compute_approval_hash(const InstalledHook& hook, Sha256Function compute_sha256) {
    const bool has_short_timeout = kit::is_one_of(hook.event, {"Interrupt", "SessionEnd"});
    std::map<std::string_view, std::string> fields{{"async", "false"},
                                                   {"timeout", has_short_timeout ? "1" : "600"}};
    for (const sdk::Value member : hook.handler.members()) {
        fields[member.key()] = json::JsonWriter().write_value(member).take_json();
    }
    std::vector<std::string> members;
    members.reserve(fields.size());
    for (const auto& [key, value] : fields) {
        members.push_back(concat('"', key, "\":", value));
    }
    const std::string matcher =
        hook.matcher.empty()
            ? ""
            : R"(,"matcher":)" + json::JsonWriter().write_string(hook.matcher).take_json();
    return "sha256:" +
           compute_sha256(concat(R"({"event_name":")", convert_to_snake_case(hook.event),
                                 R"(","hooks":[{)", kit::join(members, ","), "}]", matcher, '}'));
}

} // namespace

std::optional<SkipReason> find_skip_reason(const Installation& installation) {
    sdk::Value approvals;
    for (const LoadedSettings& source : installation.settings) {
        if (source.file->scope == SettingsScope::user &&
            source.file->format == sdk::SettingsFormat::toml &&
            source.file->role == SettingsFile::Role::settings) {
            approvals = source.root["hooks"]["state"];
        }
    }
    const auto is_approved = [&](const InstalledHook& hook) {
        const std::array paths{std::string(hook.path), kit::resolve_path(hook.path),
                               concat(kit::resolve_path(kit::get_parent_path(hook.path)), '/',
                                      kit::get_base_name(hook.path))};
        const std::string hash = compute_approval_hash(hook, installation.compute_sha256);
        return hook.scope == SettingsScope::managed ||
               std::ranges::any_of(paths, [&](const std::string& path) {
                   const sdk::Value approval =
                       approvals[concat(path, ':', convert_to_snake_case(hook.event), ':',
                                        hook.group_index, ':', hook.handler_index)];
                   return approval["trusted_hash"].text() == hash &&
                          !approval["enabled"].is_false();
               });
    };
    if (std::ranges::all_of(installation.hooks, is_approved)) {
        return std::nullopt;
    }
    return SkipReason{.message = "Codex has not approved these hooks, and skips them",
                      .repair_hint = "Start codex and approve them when it asks, or under /hooks."};
}

} // namespace gatehouse::clients::codex
