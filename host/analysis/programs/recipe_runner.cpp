#include "analysis/programs/recipe_runner.hpp"

#include "shell/expand/mounts.hpp"
#include "shell/interpreter/script_files.hpp"

#include <gatehouse/kit/paths.hpp>

#include <cstdlib>

namespace gatehouse::analysis {

std::optional<std::string_view> RecipeRunner::read_recipe_file(std::string_view path) {
    if (TextStream* const written = m_shell->open_input_file({.text = path});
        written != nullptr && get_stream_text(*written).known) {
        return get_stream_text(*written).text;
    }
    return shell::read_script_file(shell::map_to_local_path(m_state->get_launch(), path), *m_arena,
                                   *m_budget);
}

std::optional<RecipeRunner::RecipeFile>
RecipeRunner::find_recipe_file(std::span<const std::string_view> names, bool searches_ancestors) {
    for (std::string_view directory = m_state->get_directory(); !directory.empty();
         directory = searches_ancestors && directory != "/" ? kit::get_parent_path(directory)
                                                            : "") {
        for (const std::string_view name : names) {
            const auto path = m_arena->copy_string(kit::make_absolute_path(directory, name));
            if (const auto text = read_recipe_file(path)) {
                return RecipeFile{.path = path, .text = *text};
            }
        }
    }
    return std::nullopt;
}

void RecipeRunner::change_directory(const Word& directory) {
    m_state->set_directory(m_shell->resolve_word_path(directory));
}

void RecipeRunner::run_recipe_command(const RecipeCommand& command) {
    gh_launch launch = get_current_launch();
    launch.script_file = sdk::abi::str(command.file);
    launch.script_name = sdk::abi::str(m_arena->copy_string(command.recipe_name));
    launch.script_line = command.line;
    const ScopedRestore uncertainty_guard(m_context->is_uncertain,
                                          m_context->is_uncertain || command.is_uncertain);
    run_launched(launch, [&] {
        m_shell->run_shell_text(*m_call, make_word(command.text), command.parameters);
    });
}

std::string_view RecipeRunner::make_unknown_text(std::string_view source_text) {
    return m_placeholders->make_placeholder({.source_text = m_arena->copy_string(source_text)})
        .text;
}

std::optional<std::string_view> RecipeRunner::find_environment_value(std::string_view name) {
    const shell::SymbolBinding binding =
        m_state->lookup_binding({.text = m_arena->copy_string(name)});
    if (name == "PWD" && !m_state->get_directory().empty()) {
        return m_state->get_directory();
    }
    if (binding.exported && binding.is_known) {
        return binding.items.empty() ? "" : binding.items.front().text;
    }
    if (binding.exported || !m_state->is_environment_complete() ||
        std::getenv(std::string(name).c_str()) != nullptr) {
        return make_unknown_text(kit::concat('$', name));
    }
    return std::nullopt;
}

} // namespace gatehouse::analysis
