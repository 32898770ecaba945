// Evaluates the recipes of `make`, `just` and `task`.
#pragma once

#include "analysis/programs/program_model.hpp"

namespace gatehouse::analysis {

/// Each does nothing unless `call` is its program.
/// `overrides` holds the command-line assignments of the enclosing `make` processes.
void run_make(shell::Interpreter& interpreter, const CommandCall& call,
              std::vector<Word>& overrides);
void run_just(shell::Interpreter& interpreter, const CommandCall& call);
void run_task(shell::Interpreter& interpreter, const CommandCall& call);

/// Shell text from a recipe file.
struct RecipeCommand {
    std::string_view file;
    std::string_view recipe_name;
    std::uint32_t line = 0;
    std::string_view text;
    /// Whether the tool runs it depends on a value or a timestamp that is unknown.
    bool is_uncertain = false;
    /// The shell's parameters, starting with `$0`.
    Words parameters{};
};

class RecipeRunner : public ProgramModel {
public:
    RecipeRunner(shell::Interpreter& interpreter, const CommandCall& call)
        : ProgramModel(interpreter), m_call(&call) {}

protected:
    struct RecipeFile {
        std::string_view path;
        std::string_view text;
    };

    const CommandCall& get_call() const { return *m_call; }
    /// Reads the first of `names` that is in the working directory, or with `searches_ancestors` in
    /// its nearest ancestor.
    std::optional<RecipeFile> find_recipe_file(std::span<const std::string_view> names,
                                               bool searches_ancestors);
    /// Returns the text of `path`, preferring a version that the command line has written.
    std::optional<std::string_view> read_recipe_file(std::string_view path);
    void change_directory(const Word& directory);
    void run_recipe_command(const RecipeCommand& command);
    /// Returns a placeholder's marker, for the unknown value of `source_text`.
    std::string_view make_unknown_text(std::string_view source_text);
    /// Returns the value of the environment variable `name`, or nullopt if it is not set.
    std::optional<std::string_view> find_environment_value(std::string_view name);

private:
    const CommandCall* m_call;
};

} // namespace gatehouse::analysis
