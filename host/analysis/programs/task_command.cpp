// Evaluates the tasks of a Taskfile that a `task` command line reaches.
#include "analysis/programs/recipe_runner.hpp"
#include "analysis/programs/yaml_loader.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/sdk/value.hpp>

namespace gatehouse::analysis {
namespace {

class TaskRunner : public RecipeRunner {
public:
    using RecipeRunner::RecipeRunner;

    void run_tasks(const kit::ParsedArguments& arguments) {
        if (const auto directory = arguments.find_value("dir")) {
            change_directory(*directory);
        }
        m_variables["USER_WORKING_DIR"] = m_state->get_directory();
        const auto taskfile = read_taskfile(arguments.find_value("taskfile").value_or(Word{}).text);
        if (!taskfile) {
            return;
        }
        m_state->set_directory(kit::get_parent_path(taskfile->path));
        m_variables["ROOT_DIR"] = m_state->get_directory();
        const Words operands = arguments.operands;
        const std::size_t name_count = arguments.separator_index.value_or(operands.size());
        m_variables["CLI_ARGS"] = m_arena->copy_string(kit::join(
            sdk::abi::each(operands.subspan(name_count),
                           [](const Word& word) { return kit::quote_shell_word(word.text); }),
            " "));
        std::vector<std::string_view> names;
        for (const Word& operand : operands.first(name_count)) {
            std::string_view value = operand.text;
            const std::string_view name = kit::take_field(value, '=');
            if (name.size() == operand.text.size()) {
                names.push_back(name);
            } else {
                m_overrides[name] = value;
            }
        }
        apply_globals(*taskfile);
        for (const std::string_view name :
             names.empty() ? std::vector<std::string_view>{"default"} : names) {
            run_named_task(*taskfile, name, {});
        }
    }

private:
    using Values = std::map<std::string_view, std::string_view>;

    struct Taskfile {
        std::string_view path;
        sdk::Value document;
    };

    /// `name` is a file or a directory. If it is empty, the nearest Taskfile is read.
    std::optional<Taskfile> read_taskfile(std::string_view name) {
        static constexpr auto k_names = std::to_array<std::string_view>(
            {"Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml", "Taskfile.dist.yml",
             "Taskfile.dist.yaml"});
        std::optional<RecipeFile> file =
            name.empty() ? std::nullopt : find_recipe_file({&name, 1}, false);
        if (!file) {
            m_shell->run_child_process([&] {
                change_directory(make_word(name.empty() ? "." : name));
                file = find_recipe_file(k_names, name.empty());
            });
        }
        if (!file) {
            return std::nullopt;
        }
        m_budget->consume(32 * file->text.size());
        const auto parser = load_yaml_parser();
        const gh_value* document =
            parser ? (*parser)(sdk::abi::str(file->text), m_arena, nullptr) : nullptr;
        return Taskfile{.path = file->path, .document = sdk::Value(document)};
    }

    std::string_view find_value(std::string_view reference) {
        const std::string_view name = reference.substr(reference.empty() ? 0 : 1);
        if (reference.size() > 1 && reference.starts_with('"') && reference.ends_with('"')) {
            return name.substr(0, name.size() - 1);
        }
        if (const auto found = m_variables.find(name); found != m_variables.end()) {
            return found->second;
        }
        if (!reference.starts_with('.') || !std::ranges::all_of(name, kit::is_word_character) ||
            name.starts_with("TASK") || name.starts_with("CLI_") ||
            kit::is_one_of(name, {"ITEM", "KEY", "MATCH", "ALIAS", "ROOT_TASKFILE"})) {
            return make_unknown_text(kit::concat("{{", reference, "}}"));
        }
        return find_environment_value(name).value_or("");
    }

    /// Evaluates `.NAME`, `.NAME | default "x"` and `default "x" .NAME`. Other actions are unknown.
    std::string_view evaluate_action(std::string_view action) {
        auto fields = kit::split(kit::trim(action), ' ');
        std::erase(fields, std::string_view());
        if (fields.size() == 3 && fields[0] == "default") {
            fields = {fields[2], "|", "default", fields[1]};
        }
        if (fields.size() == 4 && fields[1] == "|" && fields[2] == "default") {
            const std::string_view value = find_value(fields[0]);
            return value.empty() ? find_value(fields[3]) : value;
        }
        return find_value(kit::trim(action));
    }

    std::string_view expand_template(std::string_view text) {
        // The text between the actions of `if` and `range` is conditional.
        if (text.contains("{{end") || text.contains("{{ end") || text.contains("{{- end")) {
            return make_unknown_text(text);
        }
        std::string result;
        for (std::size_t begin = text.find("{{"); begin != std::string_view::npos;
             begin = text.find("{{")) {
            const std::size_t end = std::min(text.find("}}", begin + 2), text.size());
            const std::string_view value = evaluate_action(text.substr(begin + 2, end - begin - 2));
            m_budget->consume(WorkBudget::k_word_cost + value.size());
            result.append(text.substr(0, begin)).append(value);
            text.remove_prefix(std::min(end + 2, text.size()));
        }
        return m_arena->copy_string(result.append(text));
    }

    std::string_view evaluate_definition(sdk::Value definition) {
        m_budget->consume(WorkBudget::k_word_cost + definition.text().size());
        return definition.is_scalar() ? expand_template(definition.text())
                                      : make_unknown_text(definition.key());
    }

    /// Applies the `vars`, `env` and `dotenv` of a Taskfile, an include, a task or a call.
    void apply_definitions(sdk::Value scope, const Values& overrides = {}) {
        if (!scope["dotenv"].is_null()) {
            m_state->record_unknown_assignments();
        }
        for (const auto& [name, value] : overrides) {
            m_variables[name] = value;
        }
        for (const sdk::Value variable : scope["vars"].members()) {
            if (!overrides.contains(variable.key())) {
                m_variables[variable.key()] = evaluate_definition(variable);
            }
        }
        for (const sdk::Value variable : scope["env"].members()) {
            export_variable(variable.key(), make_word(evaluate_definition(variable)));
        }
    }

    void apply_globals(const Taskfile& taskfile) {
        m_variables["TASKFILE_DIR"] = kit::get_parent_path(taskfile.path);
        apply_definitions(taskfile.document, m_overrides);
    }

    /// `caller` is the `cmds` or `deps` entry that names the task, or null.
    void run_named_task(const Taskfile& taskfile, std::string_view name, sdk::Value caller) {
        const auto depth_guard = m_budget->enter_nesting_level();
        const auto tasks = taskfile.document["tasks"].members();
        m_budget->consume(WorkBudget::k_word_cost * (1 + tasks.size() + m_variables.size()));
        const auto task = std::ranges::find_if(tasks, [&](sdk::Value entry) {
            return entry.key() == name || std::ranges::contains(entry["aliases"].strings(), name);
        });
        const ScopedRestore variable_guard(m_variables);
        m_shell->run_child_process([&] {
            apply_definitions(caller);
            if (task != tasks.end()) {
                run_steps(taskfile, *task);
            } else {
                run_included_task(taskfile, name);
            }
        });
    }

    /// `name` is `namespace:task`.
    void run_included_task(const Taskfile& taskfile, std::string_view name) {
        const sdk::Value include = taskfile.document["includes"][kit::take_field(name, ':')];
        const std::string_view path = (include.is_map() ? include["taskfile"] : include).text();
        const std::string_view directory = kit::get_parent_path(taskfile.path);
        const auto included =
            path.empty() ? std::nullopt
                         : read_taskfile(kit::make_absolute_path(directory, expand_template(path)));
        if (!included) {
            return;
        }
        if (include["dir"].is_string()) {
            change_directory(make_word(expand_template(include["dir"].text())));
        }
        apply_globals(*included);
        run_named_task(*included, name.empty() ? "default" : name, include);
    }

    void run_steps(const Taskfile& taskfile, sdk::Value task) {
        m_variables["TASK"] = task.key();
        for (const std::string_view name : task["requires"]["vars"].strings()) {
            m_variables.try_emplace(name, make_unknown_text(name));
        }
        for (const sdk::Value dependency : task["deps"].items()) {
            const sdk::Value name = dependency.is_map() ? dependency["task"] : dependency;
            run_named_task(taskfile, expand_template(name.text()), dependency);
        }
        apply_definitions(task);
        std::vector<sdk::Value> steps = (task.is_map() ? task["cmds"] : task).items();
        if (steps.empty()) {
            steps.push_back(task.is_map() ? task["cmd"] : task);
        }
        for (sdk::Value step : steps) {
            step = step["defer"].is_null() ? step : step["defer"];
            if (step["task"].is_string()) {
                run_named_task(taskfile, expand_template(step["task"].text()), step);
            } else {
                m_shell->run_child_process(
                    [&] { run_step(taskfile, task, step.is_map() ? step["cmd"] : step); });
            }
        }
    }

    void run_step(const Taskfile& taskfile, sdk::Value task, sdk::Value command) {
        if (task["dir"].is_string()) {
            change_directory(make_word(expand_template(task["dir"].text())));
        }
        run_recipe_command(
            {.file = taskfile.path,
             .recipe_name = task.key(),
             .line = command.line(),
             .text = expand_template(command.text()),
             .is_uncertain = !task["status"].is_null() || !task["sources"].is_null()});
    }

    Values m_variables;
    /// The assignments on the command line.
    Values m_overrides;
};

} // namespace

void run_task(shell::Interpreter& interpreter, const CommandCall& call) {
    if (call.program != "task" && call.program != "go-task") {
        return;
    }
    const auto arguments = kit::parse_arguments(
        call.get_arguments(),
        {.options = "d|dir= t|taskfile= o|output= C|concurrency= c|color f|force "
                    "p|parallel s|silent v|verbose w|watch x|exit-code y|yes"});
    // Most other options, such as `--list`, `--summary` and `--dry`, run no task.
    if (!arguments.unrecognised.empty()) {
        return;
    }
    interpreter.run_bounded_script(call, [&] {
        interpreter.run_child_process([&] { TaskRunner(interpreter, call).run_tasks(arguments); });
    });
}

} // namespace gatehouse::analysis
