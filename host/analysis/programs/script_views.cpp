#include "analysis/programs/script_views.hpp"

#include "shell/expand/mounts.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::analysis {
namespace {

/// Returns true if the agent did not write `command` for this machine, and one of its words can be
/// neither expanded nor predicted. Holding it would stop ordinary build scripts.
bool has_unknown_target(const sdk::Command& command) {
    const sdk::Launch launch = command.launch;
    return (!launch.get_script_file().empty() || !launch.is_local() || launch.is_inferred()) &&
           std::ranges::any_of(command.words,
                               [](const sdk::Word& word) { return !word.known && !word.producer; });
}

/// Translates the paths of one command in a container.
class MountTranslator {
public:
    MountTranslator(sdk::Command& command, kit::Arena& arena)
        : m_command(&command), m_arena(&arena) {}

    /// Returns false if the command reaches none of this machine's files.
    bool translate_command() && {
        const std::string_view directory =
            m_command->directory.empty() ? "/.unknown" : m_command->directory;
        for (sdk::Word& word : m_command->words | std::views::drop(1)) {
            translate_word(word, directory);
        }
        for (sdk::Redirect& redirect : m_command->redirects) {
            translate_word(redirect.target, directory);
            if (redirect.path.starts_with('/') && redirect.path != "/dev/null") {
                redirect.path = translate_path(redirect.path);
            }
        }
        m_command->directory = translate_path(directory);
        return m_reaches_mount;
    }

private:
    std::string_view translate_path(std::string_view path) {
        const std::string local_path = shell::map_to_local_path(m_command->launch, path);
        m_reaches_mount =
            m_reaches_mount || !kit::is_in_directory(local_path, shell::k_unmapped_root);
        return m_arena->copy_string(local_path);
    }

    /// A relative path needs translation only if it may leave its mount.
    void translate_word(sdk::Word& word, std::string_view directory) {
        std::string_view path = word.text;
        const std::size_t equals = path.find("=/");
        const std::size_t offset =
            path.starts_with('/') || equals == std::string_view::npos ? 0 : equals + 1;
        path.remove_prefix(offset);
        if (word.known && (path.starts_with('/') || path.starts_with("../") || path == "..")) {
            word.text = m_arena->copy_string(
                kit::concat(word.text.substr(0, offset),
                            translate_path(kit::make_absolute_path(directory, path)),
                            path.ends_with('/') ? "/" : ""));
            word.begin = word.end = 0;
        }
    }

    sdk::Command* m_command;
    kit::Arena* m_arena;
    bool m_reaches_mount = false;
};

} // namespace

ScriptView select_view(std::uint32_t flags) {
    if (sdk::abi::has(flags, GH_CHECK_REMOTE)) {
        return ScriptView::all;
    }
    return sdk::abi::has(flags, GH_CHECK_LOCAL_FILES) ? ScriptView::local_files : ScriptView::local;
}

bool has_distinct_views(const sdk::Script& script) {
    return std::ranges::any_of(script.commands, [](const sdk::Command& command) {
        return !command.launch.is_local() || has_unknown_target(command);
    });
}

sdk::Script make_view(sdk::Script script, ScriptView view, kit::Arena& arena) {
    for (sdk::Command& command : script.commands) {
        bool is_visible = view == ScriptView::all || command.launch.is_local();
        if (view == ScriptView::local_files) {
            is_visible = !has_unknown_target(command) &&
                         (is_visible || MountTranslator(command, arena).translate_command());
        }
        if (!is_visible) {
            command = {.parent = command.parent, .step = command.step, .launch = command.launch};
        }
    }
    return script;
}

} // namespace gatehouse::analysis
