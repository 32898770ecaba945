// Holds removals and overwrites that git cannot restore, or snapshots the files without a hold.
#include "finding_format.hpp"
#include "hard_links.hpp"
#include "prior_commands.hpp"
#include "system_paths.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/plugin.hpp>
#include <gatehouse/sdk/hold_settings.hpp>

#include <fcntl.h>

#include <algorithm>
#include <functional>
#include <set>

namespace gatehouse::fs {
namespace {

using kit::concat;
using sdk::FileEffect;
using Certainty = FileEffect::Certainty;

/// Files that git can restore are also saved up to these limits, so that undo is complete.
constexpr std::size_t k_max_recoverable_file_count = 2000;
constexpr off_t k_max_recoverable_bytes = 64 * kit::k_mebibyte;

/// Matches normally non-destructive programs when they modify a file in a system directory.
constexpr std::string_view k_system_edit_pattern =
    R"(^(?:(?:g?sed|perl|ruby) (?:.* )?-(?:\w*i|-in-place).*|(?:gzip|bzip2|xz|trash|trash-put)(?: .*)?))"
    R"( /(?:s?bin|boot|etc|lib\d*|opt|usr|var)/)";

/// Returns true if `path` is known to be created after `time`, in nanoseconds since the epoch.
bool is_created_after(const std::string& path, std::int64_t time) {
    return time != 0 && kit::read_creation_time(path) > std::chrono::nanoseconds(time);
}

bool writes_to_disk_device(const FileEffect& effect) {
    return effect.writes_content() && effect.kind != FileEffect::Kind::create &&
           is_disk_device(effect.path);
}

std::string_view get_verb(const FileEffect& effect) {
    if (effect.kind == FileEffect::Kind::move) {
        return "move";
    }
    return effect.kind == FileEffect::Kind::remove ? "delete" : "overwrite";
}

/// Excludes overwrites of computed paths, which are common in scripts and mostly create new files.
bool is_relevant_destruction(const FileEffect& effect) {
    return effect.is_destructive() &&
           (effect.kind != FileEffect::Kind::replace || effect.certainty == Certainty::exact);
}

/// Returns true if `effect` removes, moves or modifies its file, even if no data is lost.
bool displaces_file(const FileEffect& effect) {
    return is_relevant_destruction(effect) || effect.kind == FileEffect::Kind::move ||
           (effect.kind == FileEffect::Kind::edit && effect.certainty == Certainty::exact);
}

/// The fast path: most redirections create a new file and need no further analysis.
bool is_harmless(const FileEffect& effect) {
    return !writes_to_disk_device(effect) &&
           (!displaces_file(effect) ||
            (effect.kind == FileEffect::Kind::replace && effect.moved_in_paths.empty() &&
             !kit::get_link_status(effect.path)));
}

bool is_within_snapshot_limits(std::span<const std::string> paths) {
    off_t bytes = 0;
    return paths.size() <= k_max_recoverable_file_count &&
           std::ranges::all_of(paths, [&](const auto& path) {
               const auto info = kit::get_link_status(path);
               bytes += info ? info->st_size : 0;
               return bytes <= k_max_recoverable_bytes;
           });
}

/// Returns true if `effect` overwrites a regular file that is empty or identical to its source.
bool is_lossless_overwrite(const FileEffect& effect) {
    const auto info =
        effect.kind == FileEffect::Kind::remove ? std::nullopt : kit::get_link_status(effect.path);
    if (!info || !S_ISREG(info->st_mode)) {
        return false;
    }
    const auto source =
        effect.is_explicit || effect.is_link ? std::nullopt : kit::get_file_status(effect.source);
    if (!source || source->st_size != info->st_size) {
        return info->st_size == 0;
    }
    const auto old_bytes = kit::read_file(effect.path);
    return old_bytes && old_bytes == kit::read_file(effect.source);
}

/// Adds an explicit removal to `effects` for each patch Delete File. A Move preserves the content.
void add_patch_deletions(std::span<const sdk::Write> writes, std::vector<FileEffect>& effects) {
    using enum sdk::Write::Kind;
    const auto shell_effect_count = std::ssize(effects);
    for (std::size_t index = 0; index < writes.size(); ++index) {
        const sdk::Write& write = writes[index];
        const bool is_move = index + 1 < writes.size() && writes[index + 1].kind == replace &&
                             !writes[index + 1].edits.empty() && !writes[index + 1].exact;
        if (write.kind == remove && !is_move) {
            effects.push_back(
                {.command_index = write.command.value_or(0),
                 .path = kit::join_path(kit::resolve_path(kit::get_parent_path(write.path)),
                                        kit::get_base_name(write.path)),
                 .is_explicit = true});
        }
    }
    std::ranges::inplace_merge(effects, effects.begin() + shell_effect_count, {},
                               &FileEffect::command_index);
}

/// In a script file, only a loss that is certain and measured counts.
void drop_unmeasured_losses(CommandImpact& impact) {
    impact.uncertainties.clear();
    std::erase_if(impact.stakes, [](const sdk::Stake& stake) {
        return stake.kind == sdk::Stake::Kind::unsavable;
    });
    if (impact.is_uncertain) {
        impact.losses.clear();
    }
}

class FileLossEvaluator {
public:
    FileLossEvaluator(const sdk::Call& call, const sdk::Script& script, kit::Deadline deadline)
        : m_call(&call), m_script(&script),
          m_home(call.places().home.empty() ? "" : kit::resolve_path(call.places().home)),
          m_project(kit::resolve_path(call.project())),
          m_analyzer(
              {.deadline = deadline, .home = m_home, .index_changes = has_index_changes(call)}) {}

    std::vector<CommandImpact> evaluate_effects(std::vector<FileEffect>& effects) && {
        m_paths_with_unknown_links = add_hard_link_effects(effects, m_project, m_home);
        for (const FileEffect& effect : effects) {
            if (is_relevant_destruction(effect) && !effect.path.empty()) {
                m_analyzer.register_path(effect.path);
                std::ranges::for_each(effect.moved_in_paths,
                                      [&](auto& path) { m_analyzer.register_path(path); });
            } else if (moves_to_unprotected_path(effect)) {
                m_analyzer.register_path(effect.path);
            }
            record_critical_directory_removal(effect);
            if (effect.kind == FileEffect::Kind::shred) {
                m_shredded_paths.insert(effect.path);
            }
        }
        for (const FileEffect& effect : effects) {
            if (displaces_file(effect) || writes_to_disk_device(effect)) {
                evaluate_effect(effect, get_or_add_impact(effect.command_index));
            }
        }
        std::erase_if(m_impacts, std::mem_fn(&CommandImpact::empty));
        for (CommandImpact& impact : m_impacts) {
            if (is_within_snapshot_limits(impact.recoverable_paths)) {
                add_stakes(impact, impact.recoverable_paths);
            }
        }
        return std::move(m_impacts);
    }

private:
    static void add_stakes(CommandImpact& impact, std::span<const std::string> paths) {
        for (const std::string& path : paths) {
            impact.stakes.push_back({.path = path});
        }
    }

    CommandImpact& get_or_add_impact(std::uint32_t command_index) {
        const auto [entry, is_new] =
            m_impact_indexes.emplace(m_script->commands[command_index].source, m_impacts.size());
        if (is_new) {
            m_impacts.push_back({.command_index = command_index});
        }
        return m_impacts[entry->second];
    }

    std::optional<IrreversibleLoss> classify_critical_directory(std::string_view path) const {
        if (is_system_directory(path)) {
            return IrreversibleLoss{.kind = IrreversibleLoss::Kind::system,
                                    .path = std::string(path)};
        }
        return kit::is_in_directory(m_home, path)
                   ? std::optional(IrreversibleLoss{.kind = IrreversibleLoss::Kind::home,
                                                    .path = std::string(path)})
                   : std::nullopt;
    }

    void record_critical_directory_removal(const FileEffect& effect) {
        const std::string_view directory = kit::get_parent_path(effect.path);
        if (effect.kind == FileEffect::Kind::remove && !effect.is_explicit && !directory.empty() &&
            classify_critical_directory(directory) && !kit::is_temporary_path(effect.path)) {
            m_removed_entries[directory].insert(kit::get_base_name(effect.path));
        }
    }

    /// Returns true if all non-hidden entries of `directory` are removed, as by `rm -rf ~/*`.
    bool removes_all_entries(std::string_view directory) {
        const auto names = m_removed_entries.extract(directory);
        if (!names || names.mapped().size() <= 1) {
            return false;
        }
        // An unreadable directory is not known to keep any entry.
        const auto entry_names = kit::read_sorted_names(directory);
        return !entry_names || std::ranges::all_of(*entry_names, [&](const std::string& name) {
            return name.starts_with('.') || names.mapped().contains(name);
        });
    }

    std::optional<IrreversibleLoss> find_irreversible_loss(const FileEffect& effect) {
        if (effect.kind == FileEffect::Kind::shred) {
            return IrreversibleLoss{.kind = IrreversibleLoss::Kind::shredded,
                                    .path = effect.path.empty() ? effect.source_text : effect.path};
        }
        if (writes_to_disk_device(effect)) {
            return IrreversibleLoss{.kind = IrreversibleLoss::Kind::device, .path = effect.path};
        }
        if (effect.kind == FileEffect::Kind::move && !effect.path.empty() &&
            classify_critical_directory(effect.path)) {
            return IrreversibleLoss{.kind = IrreversibleLoss::Kind::moved, .path = effect.path};
        }
        if (effect.kind != FileEffect::Kind::remove || !effect.recursive || effect.path.empty()) {
            return std::nullopt;
        }
        const std::string_view directory = kit::get_parent_path(effect.path);
        return classify_critical_directory(removes_all_entries(directory) ? directory
                                                                          : effect.path);
    }

    bool changes_system_path(const FileEffect& effect) const {
        const auto info = is_system_path(effect.path, m_home, m_project)
                              ? kit::get_link_status(effect.path)
                              : std::nullopt;
        if (!info || S_ISDIR(info->st_mode)) {
            return info && !effect.writes_content() &&
                   (effect.recursive || effect.certainty != Certainty::exact);
        }
        // A write to a terminal or a pipe overwrites no data.
        return S_ISREG(info->st_mode) || !effect.in_place;
    }

    bool moves_to_unprotected_path(const FileEffect& effect) {
        return effect.kind == FileEffect::Kind::move && !effect.path.empty() &&
               !effect.destination.empty() && m_analyzer.is_unprotected(effect.destination);
    }

    /// A move loses no data and needs no approval, but a later removal there will not be saved.
    void stake_moved_files(const FileEffect& effect, CommandImpact& impact) {
        kit::PathLoss path_loss = m_analyzer.measure_path(effect.path, true);
        if (!path_loss.failure.empty()) {
            path_loss.losses = {{.path = effect.path, .detail = "perhaps not in git"}};
        }
        const auto new_paths = find_paths_created_in_session(path_loss.losses);
        for (kit::LostFile& loss : path_loss.losses) {
            if (path_loss.repository.empty() && !new_paths.contains(loss.path)) {
                impact.preexisting_paths.push_back(loss.path);
            }
            add_stakes(impact, {&loss.path, 1});
            impact.verb = get_verb(effect);
            impact.losses.push_back(std::move(loss));
        }
        impact.recoverable_paths.append_range(path_loss.recoverable);
    }

    void evaluate_effect(const FileEffect& effect, CommandImpact& impact) {
        if (auto irreversible_loss = find_irreversible_loss(effect)) {
            impact.irreversible_losses.push_back(std::move(*irreversible_loss));
        }
        if (!impact.irreversible_losses.empty()) {
            return;
        }
        if (changes_system_path(effect)) {
            impact.verb = get_verb(effect);
            impact.system_paths.push_back(effect.path);
            add_stakes(impact, {&effect.path, 1});
        } else if (moves_to_unprotected_path(effect)) {
            stake_moved_files(effect, impact);
        } else if (is_relevant_destruction(effect)) {
            measure_destruction(effect, impact);
        }
    }

    void measure_destruction(const FileEffect& effect, CommandImpact& impact) {
        if (effect.certainty == Certainty::unknown) {
            const std::string_view verb =
                effect.kind == FileEffect::Kind::remove ? "delete " : "cut ";
            impact.uncertainties.push_back(concat(verb, kit::truncate_text(effect.source_text, 80),
                                                  ", which is not known until it runs"));
            impact.stakes.push_back(
                {.kind = sdk::Stake::Kind::unsavable,
                 .name = concat("whatever ", kit::truncate_text(effect.source_text, 80),
                                " turns out to be")});
            return;
        }
        for (const std::string& path : effect.moved_in_paths) {
            add_path_loss(effect, path, m_analyzer.measure_path(path, true), impact);
        }
        if (is_lossless_overwrite(effect)) {
            return;
        }
        // A partly unknown word may expand to any descendant path.
        kit::PathLoss path_loss = m_analyzer.measure_path(
            effect.path, effect.recursive || effect.certainty != Certainty::exact);
        if (const auto interfering_command = find_interfering_command(*m_call, effect, path_loss)) {
            impact.uncertainties.push_back(concat("delete whatever `",
                                                  kit::truncate_text(*interfering_command, 80),
                                                  "` leaves unsaved there first"));
        }
        if (effect.in_place && path_loss.disposable.empty() &&
            m_paths_with_unknown_links.contains(effect.path)) {
            const std::string name =
                concat("the other hard links to ", kit::get_base_name(effect.path));
            impact.uncertainties.push_back(concat("overwrite ", name, ", which were not found"));
            impact.stakes.push_back({.kind = sdk::Stake::Kind::unsavable, .name = name});
        }
        drop_preserved_files(*m_call, effect, path_loss);
        path_loss.drop_losses_if(
            [&](const kit::LostFile& loss) { return m_shredded_paths.contains(loss.path); });
        add_path_loss(effect, effect.path, std::move(path_loss), impact);
    }

    /// Outside a repository, only a removal that traverses directories is held.
    bool is_recursive_removal(const FileEffect& effect) const {
        const sdk::Command& command = m_script->commands[effect.command_index];
        return effect.kind == FileEffect::Kind::remove && !effect.is_explicit &&
               (effect.recursive || std::ranges::none_of(command.words, &sdk::Word::globbed));
    }

    /// Returns true if `loss`, which predates the session, needs approval as well as a snapshot.
    bool needs_approval(const FileEffect& effect, const kit::LostFile& loss) const {
        using enum kit::LostFile::Kind;
        if (loss.kind == unclassified ||
            (loss.kind == unversioned && !is_recursive_removal(effect))) {
            return false;
        }
        return !effect.is_explicit || loss.kind < edited;
    }

    std::set<std::string> find_paths_created_in_session(std::span<const kit::LostFile> losses) {
        if (!m_session_start) {
            m_session_start = m_call->session_start();
        }
        std::vector<gh_str> candidates;
        for (const kit::LostFile& loss : losses) {
            if ((loss.kind > kit::LostFile::Kind::edited || loss.is_in_temporary_repository) &&
                is_created_after(loss.path, *m_session_start)) {
                candidates.push_back(sdk::abi::str(loss.path));
            }
        }
        // An editor that saves by rename gives an old file a new birth time.
        const auto origins = candidates.empty() ? std::nullopt : m_call->read_origins(candidates);
        std::set<std::string> paths;
        for (std::size_t index = 0; index < candidates.size(); ++index) {
            if (!origins || !sdk::abi::has((*origins)[index].flags, GH_ORIGIN_PREDATES_SESSION)) {
                paths.emplace(sdk::abi::view(candidates[index]));
            }
        }
        return paths;
    }

    void add_path_loss(const FileEffect& effect, const std::string& path, kit::PathLoss path_loss,
                       CommandImpact& impact) {
        if (!path_loss.failure.empty()) {
            add_unmeasured_path(effect, path, path_loss.failure, impact);
            return;
        }
        const bool stakes_whole_path = effect.recursive && path_loss.disposable.empty() &&
                                       !path_loss.losses.empty() &&
                                       is_within_snapshot_limits(path_loss.recoverable);
        if (stakes_whole_path) {
            add_stakes(impact, {&path, 1});
        } else {
            impact.recoverable_paths.append_range(path_loss.recoverable);
        }
        const auto new_paths = find_paths_created_in_session(path_loss.losses);
        for (kit::LostFile& loss : path_loss.losses) {
            if (!m_counted_paths.insert(loss.path).second) {
                continue;
            }
            if (!impact.needs_approval && !new_paths.contains(loss.path)) {
                impact.preexisting_paths.push_back(loss.path);
                impact.needs_approval = needs_approval(effect, loss);
            }
            impact.unclassified_byte_count += loss.byte_count;
            if (!stakes_whole_path) {
                add_stakes(impact, {&loss.path, 1});
            }
            impact.verb = effect.kind == FileEffect::Kind::remove ? get_verb(effect) : impact.verb;
            impact.is_uncertain = impact.is_uncertain || effect.certainty != Certainty::exact;
            impact.losses.push_back(std::move(loss));
        }
    }

    /// An explicitly named `path` can be saved without knowing whether git tracks it.
    static void add_unmeasured_path(const FileEffect& effect, const std::string& path,
                                    std::string_view cause, CommandImpact& impact) {
        add_stakes(impact, {&path, 1});
        if (effect.is_explicit) {
            impact.losses.push_back({.path = path, .detail = "perhaps not in git"});
            impact.preexisting_paths.push_back(path);
        } else {
            impact.uncertainties.push_back(concat("destroy what is in ", kit::get_base_name(path),
                                                  ", which could not be measured: ", cause));
        }
    }

    const sdk::Call* m_call;
    const sdk::Script* m_script;
    std::string m_home;
    std::string m_project;
    kit::LossAnalyzer m_analyzer;
    std::optional<std::int64_t> m_session_start;
    std::vector<CommandImpact> m_impacts;
    /// Maps each command's source text to its index in `m_impacts`.
    std::map<std::string_view, std::size_t> m_impact_indexes;
    std::set<std::string> m_counted_paths;
    std::set<std::string> m_paths_with_unknown_links;
    std::set<std::string_view> m_shredded_paths;
    /// The entry names that are removed from each system or home directory.
    std::map<std::string_view, std::set<std::string_view>> m_removed_entries;
};

struct DestructiveFsPlugin {
    static constexpr const char* summary = "Holds removal and overwriting that git cannot undo";
    static constexpr std::uint32_t flags = GH_PLUGIN_MERGES_LAYERS;

    static void declare(sdk::Declare& plan) {
        if (sdk::merge_hold_settings(plan).enabled) {
            const sdk::Check check =
                plan.add_check({.on = {sdk::Event::before_shell, sdk::Event::before_edit},
                                .guards = true,
                                .overwrites = true,
                                .local_files = true});
            check.watch_effects(sdk::EffectScope::destructive);
            check.watch(sdk::Stream::commands, std::string(k_system_edit_pattern));
        }
    }

    static void check(sdk::Call& call) {
        const kit::Deadline deadline = kit::make_deadline(kit::k_measurement_timeout);
        std::vector<FileEffect> effects = sdk::predict_effects(call).items;
        add_patch_deletions(call.writes(), effects);
        if (std::ranges::all_of(effects, is_harmless)) {
            return;
        }
        // A file tool's patch is evaluated as an `apply_patch` command.
        const bool is_file_tool = call.script().commands.empty();
        const sdk::Script patch{.commands = {{.words = {{.text = "apply_patch"}}}}};
        const sdk::Script& script = is_file_tool ? patch : call.script();
        for (CommandImpact& impact :
             FileLossEvaluator(call, script, deadline).evaluate_effects(effects)) {
            const sdk::Command& command = script.commands[impact.command_index];
            if (!command.launch.get_script_file().empty()) {
                drop_unmeasured_losses(impact);
            }
            if (impact.empty()) {
                continue;
            }
            sdk::Finding finding = make_finding(std::move(impact), command, call);
            finding.command = is_file_tool ? std::nullopt : finding.command;
            call.report(finding);
        }
    }
};

} // namespace
} // namespace gatehouse::fs

GATEHOUSE_PLUGIN(gatehouse::fs::DestructiveFsPlugin);
