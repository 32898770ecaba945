#include "analysis/programs/makefile.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::analysis {
namespace {

/// Removes the first word from `text` and returns it.
std::string_view take_make_word(std::string_view& text) {
    text = kit::trim(text);
    const std::string_view word = text.substr(0, text.find_first_of(" \t("));
    text = kit::trim(text.substr(word.size()));
    return word;
}

/// Removes one line and its continuations from `text`. A recipe keeps its backslashes, for the
/// shell.
std::string take_logical_line(std::string_view& text, std::uint32_t& line_count, bool is_recipe) {
    std::string line(kit::take_line(text));
    for (++line_count; line.ends_with('\\') && !line.ends_with("\\\\") && !text.empty();
         ++line_count) {
        const std::string_view next = kit::take_line(text);
        if (is_recipe) {
            line.append("\n").append(next.substr(next.starts_with('\t') ? 1 : 0));
        } else {
            line.erase(line.find_last_not_of(" \t", line.size() - 2) + 1);
            line.append(" ").append(kit::trim(next));
        }
    }
    return line;
}

std::string_view strip_make_comment(std::string_view text) {
    const std::size_t offset = find_outside_references(text, "#");
    return offset != std::string_view::npos && offset > 0 && text[offset - 1] == '\\'
               ? text
               : text.substr(0, offset);
}

/// Returns the offset of the `=` if `text` is an assignment.
std::optional<std::size_t> find_assignment_sign(std::string_view text) {
    const std::size_t separator = find_outside_references(text, ":=");
    const std::size_t offset = text.find_first_not_of(':', separator);
    return offset != std::string_view::npos && text[offset] == '=' ? std::optional(offset)
                                                                   : std::nullopt;
}

/// Returns the operands of `ifeq`, from `(a,b)` or `"a" "b"`.
std::pair<std::string_view, std::string_view> split_comparison(std::string_view text) {
    if (text.starts_with('(') && text.ends_with(')')) {
        text = text.substr(1, text.size() - 2);
        const std::size_t comma = std::min(find_outside_references(text, ","), text.size());
        return {text.substr(0, comma), text.substr(std::min(comma + 1, text.size()))};
    }
    const auto take_quoted = [&] {
        text = kit::trim(text);
        const char quote = text.empty() ? '"' : text.front();
        kit::take_field(text, quote);
        return kit::take_field(text, quote);
    };
    const std::string_view first = take_quoted();
    return {first, take_quoted()};
}

} // namespace

bool Makefile::is_skipping() const {
    return std::ranges::contains(m_branches, Branch::pending) ||
           std::ranges::contains(m_branches, Branch::finished);
}

bool Makefile::is_uncertain() const {
    return std::ranges::contains(m_branches, Branch::uncertain);
}

void Makefile::parse_file(std::string_view path, std::string_view text) {
    const shell::ScopedRestore file_guard(m_file, path);
    const shell::ScopedRestore line_guard(m_line);
    const shell::ScopedRestore rule_guard(m_accepts_rules, true);
    m_variables["MAKEFILE_LIST"].value += kit::concat(' ', path);
    parse_lines(text, false);
}

void Makefile::parse_evaluated_text(std::string_view text) {
    const std::string expanded = expand_text(text);
    m_budget->consume(m_branches.size() + (8 * m_open_rules.size()));
    const shell::ScopedRestore branch_guard(m_branches,
                                            {is_uncertain() ? Branch::uncertain : Branch::active});
    const shell::ScopedRestore open_rule_guard(m_open_rules, {});
    const shell::ScopedRestore replacement_guard(m_replaces_recipe);
    parse_lines(expanded, true);
    // An assignment in a recipe outlives the target-specific variables, which are restored whole.
    m_has_unread_text = m_has_unread_text || !m_accepts_rules || !m_environment->is_known(expanded);
}

void Makefile::parse_lines(std::string_view text, bool is_evaluated) {
    const auto depth_guard = m_budget->enter_nesting_level();
    for (std::uint32_t line_count = 0; !text.empty();) {
        m_line = is_evaluated ? m_line : line_count + 1;
        const bool is_recipe = text.starts_with('\t') && !m_open_rules.empty();
        const std::string line = take_logical_line(text, line_count, is_recipe);
        m_budget->consume(32 + line.size() + m_branches.size());
        if (is_recipe) {
            add_recipe_line(std::string_view(line).substr(1));
            continue;
        }
        std::string_view operands = strip_make_comment(line);
        std::string_view keyword = take_make_word(operands);
        if (kit::is_one_of(keyword, {"export", "override"}) && operands.starts_with("define ")) {
            keyword = take_make_word(operands);
        }
        if (keyword == "define") {
            const std::string_view before = text;
            parse_define(operands, text);
            line_count += static_cast<std::uint32_t>(
                std::ranges::count(before.substr(0, before.size() - text.size()), '\n'));
        } else if (!parse_conditional(keyword, operands) && !is_skipping()) {
            parse_statement(line);
        }
    }
    m_open_rules.clear();
}

void Makefile::parse_statement(std::string_view text) {
    const std::string_view statement = strip_make_comment(text);
    if (kit::trim(statement).empty()) {
        return;
    }
    m_open_rules.clear();
    std::string_view operands = statement;
    const std::string_view keyword = take_make_word(operands);
    if (apply_assignment(statement)) {
        return;
    }
    if (m_accepts_rules && kit::is_one_of(keyword, {"include", "-include", "sinclude"})) {
        parse_include(operands, keyword != "include");
    } else if (keyword == "export") {
        m_exports_all = m_exports_all || operands.empty();
        const std::string names = expand_text(operands);
        for (const std::string_view name : split_make_words(names)) {
            m_exported_names.emplace(name);
        }
    } else if (m_accepts_rules &&
               find_outside_references(statement, ":") != std::string_view::npos) {
        parse_rule(statement);
    } else if (!is_uncertain()) {
        expand_text(statement);
    } else {
        m_has_unread_text = m_has_unread_text || statement.contains("eval");
    }
}

bool Makefile::parse_conditional(std::string_view keyword, std::string_view operands) {
    if (kit::is_one_of(keyword, {"ifeq", "ifneq", "ifdef", "ifndef"})) {
        m_branches.push_back(is_skipping() ? Branch::finished
                                           : evaluate_condition(keyword, operands));
        return true;
    }
    if (m_branches.empty() || !kit::is_one_of(keyword, {"else", "endif"})) {
        return false;
    }
    if (keyword == "endif") {
        m_branches.pop_back();
    } else if (m_branches.back() == Branch::pending) {
        const std::string_view condition = take_make_word(operands);
        m_branches.back() =
            condition.empty() ? Branch::active : evaluate_condition(condition, operands);
    } else if (m_branches.back() == Branch::active) {
        m_branches.back() = Branch::finished;
    }
    return true;
}

Makefile::Branch Makefile::evaluate_condition(std::string_view keyword, std::string_view operands) {
    const bool is_comparison = keyword.ends_with("eq");
    const auto [left, right] = split_comparison(operands);
    const std::string first =
        is_comparison ? expand_text(kit::trim(left)) : expand_variable(expand_text(operands));
    const std::string second = is_comparison ? expand_text(kit::trim(right)) : "";
    if (!m_environment->is_known(first) || !m_environment->is_known(second)) {
        return Branch::uncertain;
    }
    return (first == second) == kit::is_one_of(keyword, {"ifeq", "ifndef"}) ? Branch::active
                                                                            : Branch::pending;
}

void Makefile::parse_define(std::string_view header, std::string_view& remaining) {
    std::vector<std::string_view> lines;
    for (std::size_t depth = 1; !remaining.empty();) {
        const std::string_view line = kit::take_line(remaining);
        std::string_view words = line;
        const std::string_view keyword = take_make_word(words);
        depth += keyword == "define" ? 1UZ : 0UZ;
        if (keyword == "endef" && --depth == 0) {
            break;
        }
        lines.push_back(line);
    }
    if (!is_skipping()) {
        const std::string name = expand_text(header.substr(0, header.find_first_of(" \t:+?=")));
        assign_variable(name, header.ends_with("+=") ? "+" : "", kit::join(lines, "\n"), false);
    }
}

void Makefile::parse_include(std::string_view names, bool is_optional) {
    const std::string expanded = expand_text(names);
    for (const std::string_view name : split_make_words(expanded)) {
        if (const auto file = m_environment->read_include(name)) {
            parse_file(file->first, file->second);
        } else if (!is_optional || !name.ends_with(".d")) {
            m_has_unread_text = true;
        }
    }
}

bool Makefile::apply_assignment(std::string_view text) {
    const auto sign = find_assignment_sign(text);
    if (!sign) {
        return false;
    }
    std::string_view header = text.substr(0, *sign);
    const std::string_view operation = header.substr(header.find_last_not_of(":+?!") + 1);
    header.remove_suffix(operation.size());
    const std::string expanded = expand_text(header);
    const auto words = split_make_words(expanded);
    if (words.empty()) {
        return true;
    }
    const std::string name(words.back());
    if (std::ranges::contains(words, std::string_view("export"))) {
        m_exported_names.insert(name);
    }
    std::string_view value = text.substr(*sign + 1);
    value.remove_prefix(std::min(value.find_first_not_of(" \t"), value.size()));
    assign_variable(name, operation, value,
                    std::ranges::contains(words, std::string_view("override")));
    return true;
}

void Makefile::assign_variable(const std::string& name, std::string_view operation,
                               std::string_view value, bool is_override) {
    const auto found = m_variables.find(name);
    const bool is_defined = found != m_variables.end();
    if ((is_defined && found->second.is_override && !is_override) ||
        (operation == "?" && (is_defined || m_environment->find_variable(name)))) {
        return;
    }
    MakeVariable variable{.value = std::string(value), .is_recursive = true};
    if (is_uncertain()) {
        variable = {.value =
                        std::string(m_environment->make_unknown(kit::concat("$(", name, ')')))};
    } else if (operation == "!") {
        variable = {.value = expand_text(kit::concat("$(shell ", value, ')'))};
    } else if (operation.starts_with(':')) {
        variable = {.value = expand_text(value)};
    } else if (operation == "+" && is_defined) {
        variable = found->second;
        variable.value +=
            kit::concat(variable.value.empty() ? "" : " ",
                        variable.is_recursive ? std::string(value) : expand_text(value));
    }
    variable.is_override = is_override;
    m_budget->consume(shell::WorkBudget::k_word_cost + variable.value.size());
    m_variables[name] = std::move(variable);
}

void Makefile::parse_rule(std::string_view text) {
    const std::size_t colon = find_outside_references(text, ":");
    const std::string targets = expand_text(text.substr(0, colon));
    std::string_view remaining = text.substr(colon + 1);
    m_replaces_recipe = !remaining.starts_with(':') && !is_uncertain();
    remaining.remove_prefix(remaining.starts_with(':') ? 1 : 0);
    const std::size_t semicolon = find_outside_references(remaining, ";");
    const std::string_view header = remaining.substr(0, semicolon);
    const bool is_assignment = find_assignment_sign(header).has_value();
    // The prerequisites of a static pattern rule are generated files.
    const std::string prerequisites =
        is_assignment || find_outside_references(header, ":") != std::string_view::npos
            ? ""
            : expand_text(header);
    for (const std::string_view target : split_make_words(targets)) {
        m_budget->consume((4 * shell::WorkBudget::k_word_cost) + header.size() +
                          (4 * prerequisites.size()));
        MakeRule& rule = m_rules[std::string(target)];
        if (is_assignment) {
            rule.assignments.emplace_back(header);
            continue;
        }
        for (const std::string_view prerequisite : split_make_words(prerequisites)) {
            rule.prerequisites.emplace_back(prerequisite);
        }
        m_open_rules.push_back(&rule);
        if (m_first_target.empty() && !target.contains('%') &&
            (!target.starts_with('.') || target.contains('/'))) {
            m_first_target = target;
        }
    }
    if (semicolon != std::string_view::npos) {
        add_recipe_line(remaining.substr(semicolon + 1));
    }
}

void Makefile::add_recipe_line(std::string_view text) {
    if (is_skipping()) {
        return;
    }
    for (MakeRule* rule : m_open_rules) {
        m_budget->consume(shell::WorkBudget::k_word_cost + text.size());
        if (m_replaces_recipe) {
            rule->recipe.clear();
        }
        rule->recipe.push_back({.text = std::string(text),
                                .file = m_file,
                                .line = m_line,
                                .is_uncertain = is_uncertain()});
    }
    m_replaces_recipe = false;
}

std::string Makefile::get_default_goal() {
    return m_variables.contains(".DEFAULT_GOAL")
               ? std::string(kit::trim(expand_variable(".DEFAULT_GOAL")))
               : m_first_target;
}

std::vector<std::string> Makefile::list_exported_names() const {
    const bool exports_all = m_exports_all || m_rules.contains(".EXPORT_ALL_VARIABLES");
    m_budget->consume(16 * m_variables.size());
    std::vector<std::string> names;
    for (const auto& [name, variable] : m_variables) {
        if ((exports_all || m_exported_names.contains(name)) &&
            std::ranges::all_of(name, kit::is_word_character)) {
            names.push_back(name);
        }
    }
    return names;
}

} // namespace gatehouse::analysis
