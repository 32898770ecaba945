// Evaluates the recipes that a `just` command line reaches.
#include "analysis/programs/justfile.hpp"
#include "analysis/programs/recipe_runner.hpp"
#include "shell/interpreter/script_files.hpp"

#include <gatehouse/kit/paths.hpp>

namespace gatehouse::analysis {
namespace {

class JustRunner : public RecipeRunner {
public:
    using RecipeRunner::RecipeRunner;

    void run_recipes(const kit::ParsedArguments& arguments) {
        static constexpr auto k_names =
            std::to_array<std::string_view>({"justfile", "Justfile", ".justfile"});
        const auto name = arguments.find_value("justfile");
        const auto file =
            name ? find_recipe_file({&name->text, 1}, false) : find_recipe_file(k_names, true);
        if (!file) {
            return;
        }
        m_path = file->path;
        parse_with_imports(*file);
        m_invocation_directory = m_state->get_directory();
        change_directory(arguments.find_value("working-directory")
                             .value_or(Word{.text = kit::get_parent_path(m_path)}));
        Words operands = arguments.operands;
        while (!operands.empty() && operands[0].text.contains('=')) {
            std::string_view value = shell::take_word(operands).text;
            const std::string_view variable = kit::take_field(value, '=');
            m_globals[variable] = value;
        }
        apply_settings();
        if (operands.empty() && !m_justfile.recipes.empty() &&
            m_justfile.recipes.front().file == m_path) {
            run_recipe(m_justfile.recipes.front().name, operands);
        }
        while (!operands.empty() && run_recipe(shell::take_word(operands).text, operands)) {
        }
    }

private:
    using Tokens = std::span<const std::string_view>;
    using Values = std::map<std::string_view, std::string_view>;

    static std::string_view take_token(Tokens& tokens) {
        return tokens.empty() ? "" : std::exchange(tokens, tokens.subspan(1)).front();
    }
    static bool consume_token(Tokens& tokens, std::string_view expected) {
        return !tokens.empty() && tokens.front() == expected && !take_token(tokens).empty();
    }

    /// Reads breadth first, because a shallower definition overrides a deeper one.
    void parse_with_imports(const RecipeFile& root) {
        std::vector<RecipeFile> files{root};
        for (std::size_t index = 0; index < files.size(); ++index) {
            const RecipeFile file = files[index];
            Justfile parsed = parse_justfile(file.path, file.text);
            for (const std::string_view name : parsed.imports) {
                m_budget->consume(WorkBudget::k_word_cost * files.size());
                const std::string_view path = resolve_import_path(file.path, name);
                const auto text = std::ranges::contains(files, path, &RecipeFile::path)
                                      ? std::nullopt
                                      : read_recipe_file(path);
                if (text) {
                    files.push_back({.path = path, .text = *text});
                }
            }
            m_justfile.merge_import(std::move(parsed));
        }
    }

    std::string_view resolve_import_path(std::string_view importing_file, std::string_view name) {
        return m_arena->copy_string(
            name.starts_with("~/")
                ? kit::make_absolute_path(m_state->get_text("HOME").value_or("/"), name.substr(2))
                : kit::make_absolute_path(kit::get_parent_path(importing_file), name));
    }

    bool is_enabled(std::string_view setting) const {
        const auto found = m_justfile.settings.find(setting);
        return found != m_justfile.settings.end() && found->second != JustTokens{"false"};
    }

    void apply_settings() {
        if (is_enabled("dotenv-load") || is_enabled("dotenv-filename") ||
            is_enabled("dotenv-path")) {
            m_state->record_unknown_assignments();
        }
        if (is_enabled("working-directory")) {
            Tokens tokens = m_justfile.settings["working-directory"];
            change_directory(make_word(evaluate_expression(tokens)));
        }
        for (const auto& [name, tokens] : m_justfile.variables) {
            if (is_enabled("export") || std::ranges::contains(m_justfile.exported_names, name)) {
                export_variable(name, make_word(evaluate_variable(name)));
            }
        }
    }

    std::string_view evaluate_variable(std::string_view name) {
        for (const Values* values : {&m_locals, &m_globals}) {
            if (const auto found = values->find(name); found != values->end()) {
                return found->second;
            }
        }
        const auto found = m_justfile.variables.find(name);
        if (found == m_justfile.variables.end()) {
            return make_unknown_text(name);
        }
        const ScopedRestore local_guard(m_locals, {});
        Tokens tokens = found->second;
        return m_globals[name] = evaluate_expression(tokens);
    }

    std::string_view call_function(std::string_view name, Tokens& tokens) {
        std::vector<std::string_view> values;
        while (!tokens.empty() && !consume_token(tokens, ")")) {
            values.push_back(evaluate_expression(tokens));
            consume_token(tokens, ",");
        }
        if (name.starts_with("env") && !values.empty()) {
            const auto value = find_environment_value(values[0]);
            return value.value_or(values.size() > 1 ? values[1] : make_unknown_text(values[0]));
        }
        if (name == "quote" && !values.empty()) {
            return m_arena->copy_string(kit::quote_shell_word(values[0]));
        }
        return name == "justfile_directory" ? kit::get_parent_path(m_path)
                                            : make_unknown_text(name);
    }

    /// Evaluates `a == b { c } else { d }`.
    std::string_view evaluate_conditional(Tokens& tokens) {
        const Word left = make_word(evaluate_expression(tokens));
        const std::string_view operation = take_token(tokens);
        const Word right = make_word(evaluate_expression(tokens));
        const std::string_view first = evaluate_value(tokens);
        consume_token(tokens, "else");
        const std::string_view second = evaluate_value(tokens);
        if (!left.known || !right.known || !kit::is_one_of(operation, {"==", "!="})) {
            return make_unknown_text("if");
        }
        return (left.text == right.text) == (operation == "==") ? first : second;
    }

    std::string_view evaluate_value(Tokens& tokens) {
        const auto depth_guard = m_budget->enter_nesting_level();
        m_budget->consume(WorkBudget::k_word_cost);
        const std::string_view token = take_token(tokens);
        if (token == "(" || token == "{") {
            const std::string_view value = evaluate_expression(tokens);
            take_token(tokens);
            return value;
        }
        if (token == "if") {
            return evaluate_conditional(tokens);
        }
        if (token.size() > 1 && (token[0] == '\'' || token[0] == '"')) {
            return token.contains('\\') ? make_unknown_text(token)
                                        : token.substr(1, token.size() - 2);
        }
        return consume_token(tokens, "(") ? call_function(token, tokens) : evaluate_variable(token);
    }

    std::string_view evaluate_expression(Tokens& tokens) {
        std::string value(evaluate_value(tokens));
        while (!tokens.empty() && (tokens[0] == "+" || tokens[0] == "/")) {
            value += take_token(tokens) == "/" ? "/" : "";
            value += evaluate_value(tokens);
            m_budget->consume(value.size());
        }
        return m_arena->copy_string(value);
    }

    std::string interpolate_line(std::string_view line) {
        std::string result;
        for (std::size_t begin = line.find("{{"); begin != std::string_view::npos;
             begin = line.find("{{")) {
            result += line.substr(0, begin);
            line.remove_prefix(begin + 2);
            const std::size_t end =
                line.starts_with("{{") ? 0 : std::min(line.find("}}"), line.size());
            const JustTokens expression = split_just_tokens(line.substr(0, end));
            Tokens tokens = expression;
            const std::string_view value = end == 0 ? "{{" : evaluate_expression(tokens);
            m_budget->consume(value.size());
            result += value;
            line.remove_prefix(std::min(end + 2, line.size()));
        }
        return result.append(line);
    }

    /// Moves the recipe's arguments from `operands` to `m_locals`. Returns the shell's parameters.
    std::vector<Word> bind_parameters(const JustRecipe& recipe, Words& operands) {
        std::vector<Word> parameters{{.text = recipe.name}};
        for (Tokens tokens = recipe.parameters; !tokens.empty();) {
            const bool is_variadic = consume_token(tokens, "+") || consume_token(tokens, "*");
            const bool is_exported = consume_token(tokens, "$") || is_enabled("export");
            const std::string_view name = take_token(tokens);
            std::string_view value = is_variadic ? "" : make_unknown_text(name);
            value = consume_token(tokens, "=") ? evaluate_value(tokens) : value;
            if (const Words words =
                    operands.first(is_variadic || operands.empty() ? operands.size() : 1);
                !words.empty()) {
                value = m_shell->join_words(words).text;
                parameters.append_range(words);
                operands = operands.subspan(words.size());
            } else if (!value.empty()) {
                parameters.push_back(make_word(value));
            }
            m_locals[name] = value;
            if (is_exported) {
                export_variable(name, make_word(value));
            }
        }
        return parameters;
    }

    /// Runs the dependencies at the start of `tokens`, up to `&&`.
    void run_dependencies(Tokens& tokens) {
        while (!tokens.empty() && !consume_token(tokens, "&&")) {
            const bool has_arguments = consume_token(tokens, "(");
            const std::string_view name = take_token(tokens);
            std::vector<Word> arguments;
            while (has_arguments && !tokens.empty() && !consume_token(tokens, ")")) {
                arguments.push_back(make_word(evaluate_expression(tokens)));
            }
            Words operands = arguments;
            run_recipe(name, operands);
        }
    }

    /// Returns false if there is no recipe `name`.
    bool run_recipe(std::string_view name, Words& operands) {
        const auto depth_guard = m_budget->enter_nesting_level();
        m_budget->consume(8 * m_justfile.recipes.size());
        name = m_justfile.aliases.contains(name) ? m_justfile.aliases[name] : name;
        const auto recipe = std::ranges::find_if(m_justfile.recipes, [&](const JustRecipe& entry) {
            return entry.name == name && !has_attribute(entry, "windows");
        });
        if (recipe == m_justfile.recipes.end()) {
            return false;
        }
        const ScopedRestore local_guard(m_locals, {});
        m_shell->run_child_process([&] {
            const std::vector<Word> parameters = bind_parameters(*recipe, operands);
            if (!m_visited_calls.emplace(m_shell->join_words(parameters).text).second) {
                return;
            }
            Tokens dependencies = recipe->dependencies;
            run_dependencies(dependencies);
            const bool is_positional = is_enabled("positional-arguments") ||
                                       has_attribute(*recipe, "positional-arguments");
            m_shell->run_child_process(
                [&] { run_body(*recipe, is_positional ? Words(parameters) : Words{}); });
            run_dependencies(dependencies);
        });
        return true;
    }

    static bool has_attribute(const JustRecipe& recipe, std::string_view name) {
        return std::ranges::contains(recipe.attributes, name);
    }

    void run_body(const JustRecipe& recipe, Words parameters) {
        const std::string_view first = recipe.body.empty() ? "" : recipe.body.front();
        const bool is_script = kit::trim(first).starts_with("#!");
        if (!shell::parse_shebang_shell(kit::trim(first)) || has_attribute(recipe, "script")) {
            return;
        }
        if (has_attribute(recipe, "no-cd")) {
            m_state->set_directory(m_invocation_directory);
        }
        if (const auto found =
                std::ranges::find(recipe.attributes, std::string_view("working-directory"));
            recipe.attributes.end() - found > 2) {
            Tokens tokens(found + 2, recipe.attributes.end());
            change_directory(make_word(evaluate_value(tokens)));
        }
        // just runs each line with `sh -cu`.
        const std::string_view prefix = is_script || is_enabled("shell") ? "" : "set -u;";
        std::string text;
        std::uint32_t first_line = recipe.first_line;
        for (std::uint32_t index = 0; index < recipe.body.size(); ++index) {
            std::string_view line = recipe.body[index];
            const std::size_t indentation = is_script || !text.empty()
                                                ? first.find_first_not_of(" \t")
                                                : line.find_first_not_of("@- \t");
            line.remove_prefix(std::min(indentation, line.size()));
            text += interpolate_line(line) + '\n';
            if (index + 1 == recipe.body.size() || (!is_script && !line.ends_with('\\'))) {
                run_recipe_command(
                    {.file = recipe.file,
                     .recipe_name = recipe.name,
                     .line = std::exchange(first_line, recipe.first_line + index + 1),
                     .text = kit::concat(prefix, std::exchange(text, {})),
                     .parameters = parameters});
            }
        }
    }

    std::string_view m_path;
    std::string_view m_invocation_directory;
    Justfile m_justfile;
    Values m_globals;
    Values m_locals;
    std::set<std::string> m_visited_calls;
};

} // namespace

void run_just(shell::Interpreter& interpreter, const CommandCall& call) {
    if (call.program != "just") {
        return;
    }
    const auto arguments = kit::parse_arguments(
        call.get_arguments(),
        {.options =
             "f|justfile= d|working-directory= color= q|quiet v|verbose yes unstable no-dotenv "
             "highlight no-highlight timestamp explain",
         .stop_at_operand = true});
    // Most other options, such as `--list`, `--show` and `--dry-run`, run no recipe.
    if (!arguments.unrecognised.empty()) {
        return;
    }
    interpreter.run_bounded_script(call, [&] {
        interpreter.run_child_process(
            [&] { JustRunner(interpreter, call).run_recipes(arguments); });
    });
}

} // namespace gatehouse::analysis
