#include "hook/call_description.hpp"

#include "analysis/effects/script_simulator.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::hook {
namespace {

/// Returns true if the agent's own text says that `effect` changes the content at its path. The
/// agent may not know what a package script does.
bool is_stated_change(const sdk::FileEffect& effect, const sdk::Script& script) {
    using enum sdk::FileEffect::Kind;
    const bool changes_no_content = effect.kind == create || effect.kind == attributes ||
                                    (effect.kind == replace && effect.recursive);
    return effect.certainty == sdk::FileEffect::Certainty::exact && !changes_no_content &&
           !script.commands[effect.command_index].launch;
}

} // namespace

std::string make_call_key(const Event& event, std::span<const InputRewrite> rewrites) {
    if (!event.call_id.empty() && !event.is_call_id_derived) {
        return std::string(event.call_id);
    }
    // Clients add, drop and reorder other parts of the input between the two events.
    const auto rewrite = std::ranges::find(rewrites, "command", &InputRewrite::key);
    const std::string_view command =
        rewrite == rewrites.end() ? event.command.value_or("") : rewrite->text;
    return state::hash_to_hex(
        kit::concat(event.tool, '\0', command, '\0',
                    event.writes.empty() ? "" : kit::get_base_name(event.writes.front().path)));
}

bool is_file_tool_call(const Event& event) {
    return !event.command && !event.writes.empty();
}

std::string format_call_text(const Event& event) {
    if (event.command) {
        return std::string(*event.command);
    }
    std::string text(event.tool);
    for (const sdk::Write& write : event.writes) {
        text += kit::concat(' ', kit::relative_to(write.path, event.directory));
    }
    return text;
}

std::vector<snapshot::KnownEffect> list_known_effects(const AnalyzedEvent& call) {
    std::vector<snapshot::KnownEffect> effects;
    for (const sdk::Write& write : call.writes) {
        if (write.real_path.empty()) {
            continue;
        }
        if (write.kind == sdk::Write::Kind::remove) {
            // Removing a symlink leaves its target.
            effects.push_back({.path = kit::make_absolute_path(
                                   kit::resolve_path(kit::get_parent_path(write.path)),
                                   kit::get_base_name(write.path))});
        } else {
            effects.push_back(
                {.path = std::string(write.real_path),
                 .is_agent_content = !write.command || write.exact || !write.added.empty()});
        }
    }
    if (call.event->command) {
        for (const sdk::FileEffect& effect : call.get_simulator().predict_effects()) {
            if (!is_stated_change(effect, call.script)) {
                continue;
            }
            const bool is_move = effect.kind == sdk::FileEffect::Kind::move;
            effects.push_back(
                {.path = effect.path, .destination = is_move ? effect.destination : ""});
            if (is_move && !effect.destination.empty()) {
                effects.push_back({.path = effect.destination});
            }
        }
    }
    return effects;
}

std::vector<std::string> list_shredded_paths(const AnalyzedEvent& call, bool includes_possible) {
    using enum sdk::FileEffect::Certainty;
    std::vector<std::string> paths;
    if (std::ranges::contains(call.script.commands, "shred", &sdk::Command::program)) {
        for (const sdk::FileEffect& effect : call.get_simulator().predict_effects()) {
            if (effect.kind == sdk::FileEffect::Kind::shred &&
                (effect.certainty == exact ||
                 (includes_possible && effect.certainty == possible))) {
                paths.push_back(effect.path);
            }
        }
    }
    return paths;
}

bool starts_background_job(const sdk::Script& script) {
    const bool has_job =
        kit::trim(script.source).ends_with('&') ||
        std::ranges::contains(script.steps, sdk::Step::Join::background, &sdk::Step::join);
    return has_job && !std::ranges::contains(script.commands, "wait", &sdk::Command::program);
}

} // namespace gatehouse::hook
