#include "analysis/effects/simulated_state.hpp"

#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::analysis {

std::string SimulatedState::resolve_simulated_path(std::string_view directory,
                                                   std::string_view text, SymlinkPolicy links) {
    const std::string unresolved_path =
        text.starts_with('/') ? std::string(text) : kit::join_path(directory, text);
    std::string path = resolve_disk_path(unresolved_path, links);
    const auto link = kit::find_self_or_ancestor(m_links, path);
    if (link == m_links.end() ||
        (link->first == path && links == SymlinkPolicy::no_follow && !text.ends_with('/'))) {
        return path;
    }
    return path.replace(0, link->first.size(), link->second);
}

std::string SimulatedState::resolve_disk_path(const std::string& path, SymlinkPolicy links) {
    const std::string_view name = kit::get_base_name(path);
    if (kit::is_one_of(name, {"", ".", ".."})) {
        return kit::resolve_path(path);
    }
    if (const std::string_view directory = kit::get_parent_path(path);
        directory != m_cached_directory) {
        m_cached_directory = directory;
        m_cached_resolved_directory = kit::resolve_path(directory);
    }
    std::string resolved = kit::join_path(m_cached_resolved_directory, name);
    kit::correct_letter_case(resolved);
    return links == SymlinkPolicy::follow && kit::read_link_target(resolved)
               ? kit::resolve_path(resolved)
               : resolved;
}

bool SimulatedState::is_directory(std::string_view path) const {
    const auto change = m_changes.find(path);
    return change == m_changes.end() ? kit::is_directory(get_current_path(path))
                                     : change->second.is_directory;
}

std::string SimulatedState::get_current_path(std::string_view path) const {
    for (std::string_view ancestor = path; ancestor.size() > 1;
         ancestor = kit::get_parent_path(ancestor)) {
        const auto change = m_changes.find(ancestor);
        if (change != m_changes.end() && !change->second.source_path.empty()) {
            return kit::concat(change->second.source_path, path.substr(ancestor.size()));
        }
    }
    return std::string(path);
}

std::vector<std::string_view>
SimulatedState::list_moved_in_names(std::string_view directory) const {
    std::vector<std::string_view> names;
    for (const auto& [path, change] : kit::find_descendants(m_changes, directory)) {
        if (!change.source_path.empty() && kit::get_parent_path(path) == directory) {
            names.push_back(kit::get_base_name(path));
        }
    }
    return names;
}

std::vector<kit::DirectoryEntry> SimulatedState::list_entries(std::string_view directory) const {
    // The command runs as the same user, so it finds nothing in an unreadable directory either.
    auto found = kit::read_directory(get_current_path(directory))
                     .value_or(std::vector<kit::DirectoryEntry>());
    for (const std::string_view name : list_moved_in_names(directory)) {
        if (const auto info =
                kit::get_link_status(get_current_path(kit::join_path(directory, name)))) {
            found.push_back(
                {.name = std::string(name), .type = static_cast<mode_t>(info->st_mode & S_IFMT)});
        }
    }
    return found;
}

void SimulatedState::record_archived_path(const std::string& archive, std::string_view path) {
    if (!archive.empty() && !path.empty()) {
        m_changes[archive].archived_paths.push_back(get_current_path(path));
    }
}

void SimulatedState::collect_moved_in_paths(FileEffect& effect) const {
    const auto add_archived_paths = [&](const PathChange& change) {
        effect.moved_in_paths.append_range(change.archived_paths);
        effect.is_explicit =
            effect.is_explicit && std::ranges::none_of(change.archived_paths, kit::is_directory);
    };
    const bool affects_descendants = effect.recursive || effect.certainty != Certainty::exact;
    if (std::string current_path = get_current_path(effect.path);
        current_path != effect.path && (affects_descendants || !kit::is_directory(current_path))) {
        effect.moved_in_paths.push_back(std::move(current_path));
    }
    if (const auto change = m_changes.find(effect.path); change != m_changes.end()) {
        add_archived_paths(change->second);
    }
    if (!affects_descendants) {
        return;
    }
    for (const auto& [path, change] : kit::find_descendants(m_changes, effect.path)) {
        add_archived_paths(change);
        if (!change.source_path.empty()) {
            effect.moved_in_paths.push_back(change.source_path);
        }
    }
}

void SimulatedState::record_effect(FileEffect effect) {
    const bool exact = effect.certainty == Certainty::exact;
    if (effect.is_destructive() && !effect.path.empty() && !m_changes.empty()) {
        collect_moved_in_paths(effect);
    }
    if (exact && effect.is_link && !effect.source.empty()) {
        m_links[effect.path] = effect.source;
    } else if (exact && effect.kind == Kind::remove) {
        m_links.erase(effect.path);
    }
    if (exact && effect.writes_content() && effect.kind != Kind::create) {
        PathChange& change = m_changes[effect.path];
        change.is_directory = effect.recursive;
        const bool moved = !m_effects.empty() && m_effects.back().kind == Kind::move &&
                           m_effects.back().path == effect.source;
        if (moved) {
            change.source_path = get_current_path(effect.source);
            if (const auto source = m_changes.find(effect.source); source != m_changes.end()) {
                change.archived_paths = std::exchange(source->second.archived_paths, {});
            }
        }
    } else if (exact && effect.recursive && effect.kind != Kind::attributes) {
        m_changes[effect.path].is_directory = false;
    }
    m_effects.push_back(std::move(effect));
}

} // namespace gatehouse::analysis
