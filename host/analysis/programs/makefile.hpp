// Reads the variables and rules of a GNU Makefile. It runs no command and writes no file.
#pragma once

#include "shell/syntax/budget.hpp"

#include <functional>
#include <map>
#include <set>

namespace gatehouse::analysis {

/// What a Makefile reads from outside its own text.
class MakeEnvironment {
public:
    /// Returns nullopt if the environment variable `name` is not set.
    virtual std::optional<std::string_view> find_variable(std::string_view name) = 0;
    /// Returns the absolute path and the text of the file `name`.
    virtual std::optional<std::pair<std::string_view, std::string_view>>
    read_include(std::string_view name) = 0;
    /// Handles `$(shell command)` at `line` of `file`.
    virtual void run_shell(std::string_view command, std::string_view file, std::uint32_t line) = 0;
    /// Returns text that stands for the unknown value of `source_text`.
    virtual std::string_view make_unknown(std::string_view source_text) = 0;
    virtual bool is_known(std::string_view text) = 0;

protected:
    ~MakeEnvironment() = default;
};

struct MakeVariable {
    std::string value;
    /// `value` is expanded at each use.
    bool is_recursive = false;
    /// Only an `override` assignment can change it.
    bool is_override = false;
};

struct MakeRecipeLine {
    std::string text;
    std::string_view file;
    std::uint32_t line = 0;
    /// It is in a conditional whose value is unknown.
    bool is_uncertain = false;
};

struct MakeRule {
    std::vector<std::string> prerequisites;
    std::vector<MakeRecipeLine> recipe;
    /// Target-specific assignments, unexpanded.
    std::vector<std::string> assignments;
};

/// Its methods throw `shell::LimitExceededError` if they exceed the budget.
class Makefile {
public:
    using Variables = std::map<std::string, MakeVariable, std::less<>>;

    Makefile(MakeEnvironment& environment, shell::WorkBudget& budget)
        : m_environment(&environment), m_budget(&budget) {}

    void parse_file(std::string_view path, std::string_view text);
    /// Applies `text` if it is an assignment such as `export A := b`. Returns false otherwise.
    bool apply_assignment(std::string_view text);
    std::string expand_text(std::string_view text);
    std::string expand_variable(std::string_view name);
    /// Expands `line`, and attributes its `$(shell …)` commands to it.
    std::string expand_recipe_line(const MakeRecipeLine& line);

    Variables& get_variables() { return m_variables; }
    const std::map<std::string, MakeRule, std::less<>>& get_rules() const { return m_rules; }
    std::string get_default_goal();
    std::vector<std::string> list_exported_names() const;

private:
    enum class Branch : std::uint8_t { active, pending, finished, uncertain };

    // makefile.cpp
    /// With `is_evaluated`, every line is attributed to the current one.
    void parse_lines(std::string_view text, bool is_evaluated);
    /// Handles `$(eval text)`.
    void parse_evaluated_text(std::string_view text);
    void parse_statement(std::string_view text);
    bool parse_conditional(std::string_view keyword, std::string_view operands);
    Branch evaluate_condition(std::string_view keyword, std::string_view operands);
    void parse_define(std::string_view header, std::string_view& remaining);
    void parse_include(std::string_view names, bool is_optional);
    void parse_rule(std::string_view text);
    void add_recipe_line(std::string_view text);
    void assign_variable(const std::string& name, std::string_view operation,
                         std::string_view value, bool is_override);
    bool is_skipping() const;
    bool is_uncertain() const;

    // make_expansion.cpp
    std::string expand_reference(std::string_view reference);
    std::optional<std::string> call_control_function(std::string_view name,
                                                     std::span<const std::string_view> arguments);
    std::optional<std::string> call_function(std::string_view name, std::string_view text);
    std::string expand_with_variables(std::string_view text, const Variables& locals);

    MakeEnvironment* m_environment;
    shell::WorkBudget* m_budget;
    Variables m_variables;
    std::map<std::string, MakeRule, std::less<>> m_rules;
    std::set<std::string> m_exported_names;
    std::string m_first_target;
    std::vector<Branch> m_branches;
    /// The rules that the following recipe lines belong to.
    std::vector<MakeRule*> m_open_rules;
    /// The next recipe line replaces the earlier recipes of `m_open_rules`.
    bool m_replaces_recipe = false;
    bool m_exports_all = false;
    /// Rules can be added only while a file is parsed, and not by `$(eval …)` in a recipe.
    bool m_accepts_rules = false;
    /// Text that was not read, such as a missing include, may define any variable.
    bool m_has_unread_text = false;
    std::string_view m_file;
    std::uint32_t m_line = 0;
};

/// Returns the offset of the first of `characters` in `text` that is outside a `$(…)` reference.
std::size_t find_outside_references(std::string_view text, std::string_view characters);
std::vector<std::string_view> split_make_words(std::string_view text);
/// Returns the part of `word` that the `%` of `pattern` matches.
std::optional<std::string_view> match_make_pattern(std::string_view pattern, std::string_view word);
std::string substitute_stem(std::string_view pattern, std::string_view stem);

} // namespace gatehouse::analysis
