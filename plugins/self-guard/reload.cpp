#include "reload.hpp"

#include "changes.hpp"
#include "settings.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/sdk/clients.hpp>

#include <algorithm>
#include <ranges>

namespace gatehouse::self_guard {
namespace {

using kit::concat;
using SettingsMarkers = std::vector<std::string>;

constexpr std::string_view k_registered_marker = "registered";

/// Stores one line per settings file that has markers, newest first: the path, then the markers,
/// separated by tabs. Without a record, an off switch is detected but a removed registration is
/// not.
class AcceptedSettingsStore {
public:
    explicit AcceptedSettingsStore(const sdk::Places& directories)
        : m_path(directories.state.empty()
                     ? ""
                     : kit::join_path(directories.state, sdk::k_accepted_settings_name)) {
        const std::string text = kit::read_file(m_path).value_or("");
        if (text.starts_with(k_header)) {
            for (const auto line :
                 kit::split_lines(std::string_view(text).substr(k_header.size()))) {
                m_lines.emplace_back(line);
            }
        }
    }

    SettingsMarkers get_markers(std::string_view file) const {
        const std::string key = make_record_key(file);
        const auto line = std::ranges::find(m_lines, key, get_record_key);
        if (line == m_lines.end()) {
            return {};
        }
        const auto fields = kit::split(std::string_view(*line).substr(key.size()), '\t');
        return {fields.begin(), fields.end()};
    }

    void set_markers(std::string_view file, const SettingsMarkers& new_markers) {
        constexpr std::size_t k_max_line_count = 200;
        if (m_path.empty() || get_markers(file) == new_markers) {
            return;
        }
        const std::string key = make_record_key(file);
        std::erase_if(m_lines, [&](std::string_view line) { return get_record_key(line) == key; });
        if (!new_markers.empty()) {
            m_lines.insert(m_lines.begin(), key + kit::join(new_markers, "\t"));
        }
        std::ignore = kit::replace_file(
            m_path,
            concat(k_header, kit::join(m_lines | std::views::take(k_max_line_count), "\n")));
    }

private:
    static constexpr std::string_view k_header = "gatehouse accepted settings 1\n";

    static std::string make_record_key(std::string_view file) {
        return kit::escape_control_characters(file) + '\t';
    }

    static std::string_view get_record_key(std::string_view line) {
        return line.substr(0, line.find('\t') + 1);
    }

    std::string m_path;
    std::vector<std::string> m_lines;
};

SettingsMarkers extract_markers(std::string_view text, const ClientFacts& facts,
                                const sdk::Call& call) {
    if (text.empty()) {
        return {};
    }
    const ClientSettingsSummary settings =
        parse_client_settings(text, ProtectedPathKind::claude_settings, facts, call);
    SettingsMarkers markers = sdk::abi::each(settings.off_switches, kit::escape_control_characters);
    if (settings.guards_shell) {
        markers.emplace_back(k_registered_marker);
    }
    return markers;
}

/// Returns the marker of a file refused in this session. No later call in the session can make the
/// file accepted.
std::string make_refusal_marker(const sdk::Call& call) {
    return concat("refused ", call.session_start());
}

bool is_registered_elsewhere(std::string_view file, const ClientFacts& facts,
                             const sdk::Call& call) {
    return std::ranges::any_of(
        list_claude_settings_files(facts, call.places().home, call.project()),
        [&](const std::string& other_file) {
            return other_file != file &&
                   std::ranges::contains(
                       extract_markers(read_normalized_text(other_file), facts, call),
                       k_registered_marker);
        });
}

} // namespace

void accept_settings(const sdk::Call& call, const ClientFacts& facts,
                     std::span<const std::string> files) {
    AcceptedSettingsStore store(call.places());
    for (const std::string& file : files) {
        const SettingsMarkers old_markers = store.get_markers(file);
        const SettingsMarkers new_markers =
            extract_markers(read_normalized_text(file), facts, call);
        if (old_markers != new_markers &&
            !std::ranges::contains(old_markers, make_refusal_marker(call))) {
            store.set_markers(file, new_markers);
        }
    }
}

void evaluate_settings_reload(sdk::Call& call, const ClientFacts& facts) {
    if (call.writes().empty() || !call.writes().front().path.ends_with(".json")) {
        return;
    }
    const sdk::Write& write = call.writes().front();
    AcceptedSettingsStore store(call.places());
    SettingsMarkers old_markers = store.get_markers(write.path);
    const SettingsMarkers new_markers = extract_markers(write.added, facts, call);
    std::vector<std::string> violations;
    for (const std::string& marker : new_markers) {
        if (marker != k_registered_marker && !std::ranges::contains(old_markers, marker)) {
            violations.push_back("it now has " + marker);
        }
    }
    if (std::ranges::contains(old_markers, k_registered_marker) &&
        !std::ranges::contains(new_markers, k_registered_marker) &&
        !is_registered_elsewhere(write.path, facts, call)) {
        violations.emplace_back("it no longer runs gatehouse before shell commands");
    }
    if (violations.empty()) {
        store.set_markers(write.path, new_markers);
        return;
    }
    std::erase_if(old_markers,
                  [](const std::string& marker) { return marker.starts_with("refused "); });
    old_markers.push_back(make_refusal_marker(call));
    store.set_markers(write.path, old_markers);
    call.report({.verdict = sdk::Verdict::refuse,
                 .rule = "settings-reload",
                 .title = "settings that switch gatehouse off",
                 .reason = concat("This session does not take up ", write.path, ": ",
                                  kit::join(violations, ", and "),
                                  ". The file stays as it is and applies from the next session, so "
                                  "change it back unless the user wants this."),
                 .path = std::string(write.path)});
}

} // namespace gatehouse::self_guard
