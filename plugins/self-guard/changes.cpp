#include "changes.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/line_endings.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/sdk/effects.hpp>

#include <algorithm>
#include <set>

namespace gatehouse::self_guard {
namespace {

using sdk::FileEffect;
using Certainty = FileEffect::Certainty;

std::string normalize_text(std::string_view text) {
    return kit::normalize_line_endings(kit::strip_bom(text));
}

/// Returns the text of `path` when the command at `command_index` starts, if it can be predicted.
std::optional<std::string> predict_text(const sdk::Call& call, sdk::Index command_index,
                                        std::string_view path) {
    const sdk::FileContent content = sdk::predict_content(call, command_index, path);
    return content.state == sdk::FileContent::ReadState::known
               ? std::optional(normalize_text(content.text))
               : std::nullopt;
}

class ChangeCollector {
public:
    ChangeCollector(const sdk::Call& call, const ProtectedPaths& protected_paths)
        : m_call(&call), m_protected_paths(&protected_paths) {}

    std::vector<ProtectedFileChange> collect_changes(std::span<const FileEffect> effects) && {
        for (const sdk::Write& write : m_call->writes()) {
            record_write(write);
        }
        for (const FileEffect& effect : effects) {
            record_effect(effect);
        }
        if (m_call->event() == sdk::Event::before_other_tool) {
            std::ranges::for_each(m_call->tool_input().members(),
                                  [this](sdk::Value argument) { record_tool_argument(argument); });
        }
        return std::move(m_changes);
    }

private:
    void record_write(const sdk::Write& write) {
        const auto path_kind = m_protected_paths->find_path_kind(write.path).or_else([&] {
            return m_protected_paths->find_path_kind(write.real_path);
        });
        if (!path_kind) {
            return;
        }
        const bool is_removal = write.kind == sdk::Write::Kind::remove;
        m_host_write_paths.insert(write.real_path);
        const sdk::Index next_command =
            write.command.transform([](auto index) { return index + 1; });
        add_change({.kind = is_removal ? ProtectedFileChange::Kind::remove
                                       : ProtectedFileChange::Kind::write,
                    .target = {std::string(write.path), *path_kind},
                    .command_index = write.command,
                    .predicted_text = is_removal || !write.exact
                                          ? std::nullopt
                                          : predict_text(*m_call, next_command, write.real_path)});
    }

    void record_effect(const FileEffect& effect) {
        const bool is_redirect = effect.writes_content() && effect.kind != FileEffect::Kind::edit &&
                                 effect.kind != FileEffect::Kind::truncate &&
                                 effect.source.empty() && m_host_write_paths.contains(effect.path);
        if (effect.kind == FileEffect::Kind::create || is_redirect) {
            return;
        }
        if (effect.certainty == Certainty::unknown) {
            record_unresolved_effect(effect);
        } else if (const auto path_kind = m_protected_paths->find_path_kind(effect.path)) {
            record_effect_on_path({effect.path, *path_kind}, effect);
        } else if (affects_descendants(effect)) {
            for (const ProtectedPath& protected_path :
                 m_protected_paths->list_descendants(effect.path)) {
                record_effect_on_path(protected_path, effect);
            }
        }
    }

    static bool affects_descendants(const FileEffect& effect) {
        if (effect.kind == FileEffect::Kind::attributes || effect.certainty != Certainty::exact) {
            return effect.kind == FileEffect::Kind::remove || effect.path.ends_with("/.gatehouse");
        }
        // A symlink to a directory, or a dangling symlink, is treated as the directory.
        return effect.recursive || effect.is_link || effect.kind == FileEffect::Kind::move ||
               (effect.kind == FileEffect::Kind::remove && effect.is_explicit);
    }

    static ProtectedFileChange::Kind get_change_kind(const FileEffect& effect) {
        if (effect.kind == FileEffect::Kind::attributes) {
            return ProtectedFileChange::Kind::attributes;
        }
        return effect.writes_content() ? ProtectedFileChange::Kind::write
                                       : ProtectedFileChange::Kind::remove;
    }

    /// Classifies an unresolved path by its source text, such as `"$ROOT/.gatehouse/config.json"`
    /// or `$(which gatehouse)`.
    void record_unresolved_effect(const FileEffect& effect) {
        const std::string& source_text = effect.source_text;
        auto path_kind = m_protected_paths->find_path_kind("/" + source_text);
        if (source_text.ends_with(".gatehouse") ||
            (source_text.contains("XDG_") && source_text.contains("/gatehouse"))) {
            path_kind = ProtectedPathKind::config;
        } else if (source_text.ends_with(" gatehouse)") ||
                   source_text.ends_with("/bin/gatehouse")) {
            path_kind = ProtectedPathKind::program;
        }
        if (path_kind) {
            m_changes.push_back(
                {.target = {source_text, *path_kind}, .command_index = effect.command_index});
        }
    }

    /// `protected_path` is `effect.path` or a descendant of it.
    void record_effect_on_path(const ProtectedPath& protected_path, const FileEffect& effect) {
        const std::string source =
            effect.source.empty() ? ""
                                  : effect.source + protected_path.path.substr(effect.path.size());
        if (protected_path.kind == ProtectedPathKind::hook_directory) {
            // The command runs as the same user, so it cannot traverse an unreadable directory.
            const auto names =
                kit::read_sorted_names(source.empty() ? protected_path.path : source);
            for (const std::string& name : names.value_or(std::vector<std::string>())) {
                if (name.ends_with(".json")) {
                    record_effect_on_path({kit::join_path(protected_path.path, name),
                                           ProtectedPathKind::client_settings},
                                          effect);
                }
            }
            return;
        }
        const bool is_source_written =
            !source.empty() &&
            sdk::predict_path_state(*m_call, effect.command_index, source).is_written;
        if (protected_path.path != effect.path && effect.certainty == Certainty::exact &&
            !is_source_written &&
            !kit::get_link_status(source.empty() ? protected_path.path : source)) {
            return;
        }
        ProtectedFileChange change{.kind = get_change_kind(effect),
                                   .target = protected_path,
                                   .command_index = effect.command_index,
                                   .source_path = source};
        // If an earlier command may write `source`, its current content does not predict the
        // result.
        if (!source.empty() && !is_source_written && effect.certainty == Certainty::exact &&
            has_only_setup_before(effect.command_index)) {
            change.predicted_text = predict_text(*m_call, effect.command_index, source);
        }
        add_change(std::move(change));
    }

    bool has_only_setup_before(std::uint32_t command_index) const {
        return std::ranges::all_of(std::span(m_call->script().commands).first(command_index),
                                   [](const sdk::Command& command) {
                                       return command.wraps || kit::is_one_of(command.program(),
                                                                              {"", "cd", "mkdir"});
                                   });
    }

    /// Records a change if `argument` of another tool, such as an MCP tool, is a protected path.
    void record_tool_argument(sdk::Value argument) {
        const std::string key = kit::to_lowercase(argument.key());
        if (!argument.is_string() ||
            !(key.contains("path") || kit::is_one_of(key, {"file", "source", "destination"}))) {
            return;
        }
        std::string path =
            kit::resolve_path(kit::make_absolute_path(m_call->directory(), argument.text()));
        if (const auto path_kind = m_protected_paths->find_path_kind(path)) {
            const sdk::Value content = m_call->tool_input()["content"];
            const bool replaces_file =
                content.is_string() && m_call->tool().ends_with("write_file");
            add_change({.target = {std::move(path), *path_kind},
                        .predicted_text = replaces_file
                                              ? std::optional(normalize_text(content.text()))
                                              : std::nullopt});
        }
    }

    void add_change(ProtectedFileChange change) {
        const auto status = kit::get_link_status(change.target.path);
        const bool is_missing_or_empty =
            !status ||
            (change.kind == ProtectedFileChange::Kind::remove && S_ISDIR(status->st_mode) &&
             kit::is_empty_directory(change.target.path).value_or(false));
        if (change.kind == ProtectedFileChange::Kind::write || !is_missing_or_empty) {
            m_changes.push_back(std::move(change));
        }
    }

    const sdk::Call* m_call;
    const ProtectedPaths* m_protected_paths;
    std::vector<ProtectedFileChange> m_changes;
    /// The protected files for which the host reported a write, including its text.
    std::set<std::string_view> m_host_write_paths;
};

} // namespace

std::vector<ProtectedFileChange> predict_changes(const sdk::Call& call,
                                                 const ProtectedPaths& protected_paths,
                                                 std::span<const sdk::FileEffect> effects) {
    return ChangeCollector(call, protected_paths).collect_changes(effects);
}

std::string read_normalized_text(std::string_view path) {
    return normalize_text(kit::read_file(path).value_or(""));
}

} // namespace gatehouse::self_guard
