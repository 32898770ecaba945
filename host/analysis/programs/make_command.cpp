// Evaluates the recipes that a `make` command line reaches.
#include "analysis/programs/makefile.hpp"
#include "analysis/programs/recipe_runner.hpp"
#include "shell/interpreter/script_files.hpp"

#include <gatehouse/kit/paths.hpp>

namespace gatehouse::analysis {
namespace {

constexpr std::string_view k_make_options =
    "C|directory= f|makefile|file= I|include-dir= o|old-file= W|what-if|new-file= E|eval= j|jobs? "
    "l|load-average? O|output-sync? n|just-print|recon|dry-run q|question t|touch v|version h|help "
    "B|always-make b d e i k L m p r R s S w";

class MakeRunner final : public RecipeRunner, private MakeEnvironment {
public:
    MakeRunner(shell::Interpreter& interpreter, const CommandCall& call)
        : RecipeRunner(interpreter, call), m_makefile(*this, *m_budget) {}

    void run_goals(const kit::ParsedArguments& arguments, std::vector<Word>& overrides) {
        for (const Word& directory : arguments.get_values("directory")) {
            change_directory(directory);
        }
        std::vector<std::string> goals;
        for (const Word& operand : arguments.operands) {
            if (operand.text.contains('=')) {
                overrides.push_back(operand);
            } else if (!kit::is_number(operand.text)) { // The value of `-j 4`.
                goals.emplace_back(operand.text);
            }
        }
        define_initial_variables(goals, overrides);
        parse_makefiles(arguments.get_values("file"));
        if (goals.empty()) {
            goals.push_back(m_makefile.get_default_goal());
        }
        for (const std::string& goal : goals) {
            run_target(goal, true);
        }
    }

private:
    std::optional<std::string_view> find_variable(std::string_view name) override {
        return find_environment_value(name);
    }
    std::optional<std::pair<std::string_view, std::string_view>>
    read_include(std::string_view name) override {
        const auto file =
            shell::is_dotenv_file(name) ? std::nullopt : find_recipe_file({&name, 1}, false);
        if (shell::is_dotenv_file(name)) {
            m_state->record_unknown_assignments();
        }
        return file ? std::optional(std::pair(file->path, file->text)) : std::nullopt;
    }
    void run_shell(std::string_view command, std::string_view file, std::uint32_t line) override {
        run_recipe_command({.file = file, .recipe_name = "shell", .line = line, .text = command});
    }
    std::string_view make_unknown(std::string_view source_text) override {
        return make_unknown_text(source_text);
    }
    bool is_known(std::string_view text) override { return m_placeholders->make_word(text).known; }

    void define_initial_variables(std::span<const std::string> goals, Words overrides) {
        static constexpr auto k_defaults = std::to_array<std::string_view>(
            {"MAKE=make", "RM=rm -f", "CC=cc", "CXX=g++", "AR=ar", "SHELL=/bin/sh"});
        for (const std::string_view assignment : k_defaults) {
            m_makefile.apply_assignment(assignment);
        }
        m_makefile.get_variables()["CURDIR"].value = m_state->get_directory();
        m_makefile.get_variables()["MAKECMDGOALS"].value = kit::join(goals, " ");
        for (const Word& assignment : overrides) {
            m_makefile.apply_assignment(kit::concat("override export ", assignment.text));
        }
    }

    void parse_makefiles(Words names) {
        static constexpr auto k_default_names =
            std::to_array<std::string_view>({"GNUmakefile", "makefile", "Makefile"});
        for (std::size_t index = 0; index < std::max(names.size(), 1UZ); ++index) {
            const auto file = names.empty() ? find_recipe_file(k_default_names, false)
                                            : find_recipe_file({&names[index].text, 1}, false);
            if (file) {
                m_makefile.parse_file(file->path, file->text);
            }
        }
    }

    /// Returns the rule for `target`, and sets `stem` if that is a pattern rule. Pattern rules for
    /// files, which only compile them, are not followed.
    const MakeRule* find_rule(const std::string& target, bool is_goal, std::string_view& stem) {
        const auto& rules = m_makefile.get_rules();
        if (const auto found = rules.find(target); found != rules.end()) {
            return &found->second;
        }
        if (!is_goal && target.contains('.')) {
            return nullptr;
        }
        m_budget->consume(8 * rules.size());
        const MakeRule* best_rule = nullptr;
        for (const auto& [pattern, rule] : rules) {
            const auto match = match_make_pattern(pattern, target);
            if (match && !rule.recipe.empty() && (is_goal || pattern != "%") &&
                (best_rule == nullptr || match->size() < stem.size())) {
                best_rule = &rule;
                stem = *match;
            }
        }
        return best_rule;
    }

    bool is_existing_file_target(const std::string& target) {
        const auto phony = m_makefile.get_rules().find(".PHONY");
        m_budget->consume(1024);
        return (phony == m_makefile.get_rules().end() ||
                !std::ranges::contains(phony->second.prerequisites, target)) &&
               kit::get_link_status(kit::make_absolute_path(m_state->get_directory(), target));
    }

    void run_target(const std::string& target, bool is_goal) {
        std::string_view stem;
        const MakeRule* rule =
            m_visited_targets.insert(target).second ? find_rule(target, is_goal, stem) : nullptr;
        if (rule == nullptr) {
            return;
        }
        const auto depth_guard = m_budget->enter_nesting_level();
        std::optional<ScopedRestore<Makefile::Variables>> variable_guard;
        if (!rule->assignments.empty()) {
            m_budget->consume(WorkBudget::k_word_cost * m_makefile.get_variables().size());
            variable_guard.emplace(m_makefile.get_variables());
        }
        for (const std::string& assignment : rule->assignments) {
            m_makefile.apply_assignment(assignment);
        }
        const auto prerequisites = sdk::abi::each(
            rule->prerequisites, [&](const auto& name) { return substitute_stem(name, stem); });
        for (const std::string& prerequisite : prerequisites) {
            run_target(prerequisite, false);
        }
        if (rule->recipe.empty()) {
            return;
        }
        Makefile::Variables& variables = m_makefile.get_variables();
        variables["@"].value = target;
        variables["*"].value = stem.empty() ? make_unknown("$*") : stem;
        variables["<"].value = prerequisites.empty() ? "" : prerequisites.front();
        variables["^"].value = kit::join(prerequisites, " ");
        // An existing file is remade only if a prerequisite is newer.
        const bool may_be_current = is_existing_file_target(target);
        m_shell->run_child_process([&] { run_recipe(target, *rule, may_be_current); });
    }

    void run_recipe(std::string_view target, const MakeRule& rule, bool may_be_current) {
        for (const std::string& name : m_makefile.list_exported_names()) {
            export_variable(m_arena->copy_string(name),
                            make_word(m_makefile.expand_variable(name)));
        }
        const bool is_one_shell = m_makefile.get_rules().contains(".ONESHELL");
        std::string text;
        for (const MakeRecipeLine& line : rule.recipe) {
            // A multi-line variable expands to several commands, each with its own prefix.
            const std::string expanded = m_makefile.expand_recipe_line(line);
            for (std::string_view command : kit::split_lines(expanded)) {
                if (!text.ends_with("\\\n")) {
                    command.remove_prefix(
                        std::min(command.find_first_not_of("@+- \t"), command.size()));
                }
                text.append(command) += '\n';
            }
            if (!is_one_shell || &line == &rule.recipe.back()) {
                run_recipe_command({.file = line.file,
                                    .recipe_name = target,
                                    .line = is_one_shell ? rule.recipe.front().line : line.line,
                                    .text = text,
                                    .is_uncertain = may_be_current || line.is_uncertain});
                text.clear();
            }
        }
    }

    Makefile m_makefile;
    std::set<std::string> m_visited_targets;
};

} // namespace

void run_make(shell::Interpreter& interpreter, const CommandCall& call,
              std::vector<Word>& overrides) {
    if (call.program != "make" && call.program != "gmake") {
        return;
    }
    const auto arguments = kit::parse_arguments(call.get_arguments(), {.options = k_make_options});
    if (std::ranges::any_of(std::array{"dry-run", "question", "touch", "version", "help"},
                            [&](const char* name) { return arguments.has_option(name); })) {
        return;
    }
    const ScopedRestore override_guard(overrides);
    interpreter.run_bounded_script(call, [&] {
        interpreter.run_child_process(
            [&] { MakeRunner(interpreter, call).run_goals(arguments, overrides); });
    });
}

} // namespace gatehouse::analysis
