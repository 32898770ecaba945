// Approximates awk. A rule whose pattern is not a simple test applies to every line, and an action
// prints each field that it mentions, unless it only tests or measures that field.
#include "analysis/reads/text_filters.hpp"

#include <gatehouse/kit/text.hpp>

#include <map>

namespace gatehouse::analysis {
namespace {

constexpr std::size_t k_last_field = std::string_view::npos;

/// Removes leading white space from `code`, and then `token` if it follows.
bool accept_awk_token(std::string_view& code, std::string_view token) {
    code = kit::trim(code);
    const bool is_next = code.starts_with(token);
    code.remove_prefix(is_next ? token.size() : 0);
    return is_next;
}

/// Removes the text up to the bracket that closes one that is already consumed, and returns it.
std::string_view take_bracketed_code(std::string_view& code, char opening, char closing) {
    const std::string_view start = code;
    for (std::size_t depth = 1; !code.empty();) {
        const char character = code.front();
        code.remove_prefix(1);
        if (character == '"') {
            take_delimited_text(code, '"');
        }
        depth += character == opening ? 1 : 0;
        if (character == closing && --depth == 0) {
            return start.substr(0, start.size() - code.size() - 1);
        }
    }
    return start;
}

/// Parses what follows `$`. A computed index stands for the whole line.
std::size_t take_field_index(std::string_view& code) {
    return code.starts_with("NF") && accept_awk_token(code, "NF") ? k_last_field
                                                                  : take_count(code).value_or(0);
}

/// `$1 == "A"`, `!/^#/` or `NR == 2`.
struct AwkTest {
    std::size_t field_index = 0;
    PosixRegex regex{};
    std::optional<std::string> literal{};
    std::size_t first_line = 0;
    std::size_t last_line = std::string_view::npos;
    bool is_negated = false;
};

struct AwkStep {
    enum class Kind : std::uint8_t { print, overwrite, substitute, next };

    Kind kind = Kind::print;
    std::size_t field_index = 0;
    /// For `substr`.
    std::size_t max_length = std::string_view::npos;
    PosixRegex regex{};
    std::string replacement{};
    bool is_global = false;
};

struct AwkRule {
    std::vector<AwkTest> tests{};
    /// False if the pattern has more conditions than `tests`.
    bool is_exact = true;
    std::vector<AwkStep> steps{};
};

std::optional<AwkTest> parse_line_number_test(std::string_view& code) {
    const bool is_equal = accept_awk_token(code, "==");
    const bool is_less = !is_equal && accept_awk_token(code, "<");
    const bool is_greater = !is_equal && !is_less && accept_awk_token(code, ">");
    const std::size_t excluded_count = is_equal || accept_awk_token(code, "=") ? 0 : 1;
    const auto number = take_count(code = kit::trim(code));
    if (!number || *number == 0 || (!is_equal && !is_less && !is_greater)) {
        return std::nullopt;
    }
    return AwkTest{.first_line = is_less ? 0 : *number + excluded_count,
                   .last_line = is_greater ? std::string_view::npos : *number - excluded_count};
}

std::optional<AwkTest> parse_awk_test(std::string_view& code) {
    if (accept_awk_token(code, "NR") || accept_awk_token(code, "FNR")) {
        return parse_line_number_test(code);
    }
    AwkTest test{.field_index = accept_awk_token(code, "$") ? take_field_index(code) : 0};
    test.is_negated = accept_awk_token(code, "!");
    if (accept_awk_token(code, test.is_negated ? "=" : "==") && accept_awk_token(code, "\"")) {
        test.literal = take_delimited_text(code, '"');
        return test;
    }
    accept_awk_token(code, "~");
    if (const auto pattern =
            accept_awk_token(code, "/") ? take_delimited_text(code, '/') : std::nullopt) {
        test.regex = compile_filter_regex(*pattern, RegexDialect::extended);
    }
    return test.regex ? std::optional(std::move(test)) : std::nullopt;
}

/// Consumes `code` up to the rule's action or end.
void parse_awk_pattern(std::string_view& code, AwkRule& rule) {
    const auto is_at_end = [&] {
        code = kit::trim(code);
        return code.empty() || code.starts_with('{') || code.starts_with(';');
    };
    while (!is_at_end() && rule.is_exact) {
        auto test = parse_awk_test(code);
        rule.is_exact = test && (is_at_end() || accept_awk_token(code, "&&"));
        if (rule.is_exact) {
            rule.tests.push_back(std::move(*test));
        }
    }
    const std::string_view rest = code.substr(0, code.find_first_of("{;"));
    if (rest.contains("||") || rest.contains(',') || rest.contains('?')) {
        rule.tests.clear();
    }
    code.remove_prefix(rest.size());
}

/// Parses the `arguments` of `sub` or `gsub`.
std::optional<AwkStep> parse_awk_substitution(std::string_view arguments, bool is_global) {
    const auto pattern =
        accept_awk_token(arguments, "/") ? take_delimited_text(arguments, '/') : std::nullopt;
    const auto replacement = accept_awk_token(arguments, ",") && accept_awk_token(arguments, "\"")
                                 ? take_delimited_text(arguments, '"')
                                 : std::nullopt;
    const bool has_target = accept_awk_token(arguments, ",");
    if (!pattern || !replacement || (has_target && !accept_awk_token(arguments, "$"))) {
        return std::nullopt;
    }
    AwkStep step{.kind = AwkStep::Kind::substitute,
                 .field_index = has_target ? take_field_index(arguments) : 0,
                 .regex = compile_filter_regex(*pattern, RegexDialect::extended),
                 .replacement = *replacement,
                 .is_global = is_global};
    return step.regex ? std::optional(std::move(step)) : std::nullopt;
}

/// `code` follows a mention of the field at `field_index`.
void parse_awk_field_use(std::size_t field_index, std::string_view& code,
                         std::vector<AwkStep>& steps) {
    code = kit::trim(code);
    if (code.starts_with("==") || code.starts_with('!') || code.starts_with('~') ||
        code.starts_with('?')) {
        return;
    }
    const bool is_assigned = accept_awk_token(code, "=");
    if (!is_assigned || kit::trim(code).starts_with('"')) {
        steps.push_back({.kind = is_assigned ? AwkStep::Kind::overwrite : AwkStep::Kind::print,
                         .field_index = field_index});
    }
}

void parse_awk_action(std::string_view code, std::vector<AwkStep>& steps);

void parse_awk_call(std::string_view name, std::string_view arguments,
                    std::vector<AwkStep>& steps) {
    if (name == "sub" || name == "gsub") {
        if (auto step = parse_awk_substitution(arguments, name == "gsub")) {
            steps.push_back(std::move(*step));
        }
        return;
    }
    const std::string_view last = kit::trim(arguments.substr(arguments.rfind(',') + 1));
    if (name == "substr" && std::ranges::count(arguments, ',') == 2 && kit::is_number(last) &&
        accept_awk_token(arguments, "$")) {
        std::string_view digits = last;
        steps.push_back({.field_index = take_field_index(arguments),
                         .max_length = take_count(digits).value_or(std::string_view::npos)});
    } else if (!kit::is_one_of(name, {"length", "if", "while", "index", "match"}) &&
               (name != "substr" || !arguments.contains("index("))) {
        parse_awk_action(arguments, steps);
    }
}

void parse_awk_action(std::string_view code, std::vector<AwkStep>& steps) {
    while (!code.empty()) {
        const std::string_view name(code.begin(),
                                    std::ranges::find_if_not(code, kit::is_word_character));
        const char character = code.front();
        code.remove_prefix(std::max(name.size(), 1UZ));
        if (character == '"') {
            take_delimited_text(code, '"');
        } else if (character == '$') {
            parse_awk_field_use(take_field_index(code), code, steps);
        } else if (name == "next") {
            steps.push_back({.kind = AwkStep::Kind::next});
        } else if (!name.empty() && accept_awk_token(code, "(")) {
            parse_awk_call(name, take_bracketed_code(code, '(', ')'), steps);
        } else if (name == "print" && (code.empty() || std::string_view(";}").contains(code[0]))) {
            steps.push_back({});
        }
    }
}

/// Returns `program` with the field in place of each variable that is assigned one: `value = $2`.
std::string inline_field_variables(std::string_view program) {
    std::map<std::string_view, std::string> fields_by_name;
    std::string result;
    while (!program.empty()) {
        const std::string_view name(program.begin(),
                                    std::ranges::find_if_not(program, kit::is_word_character));
        const std::string_view token = program.substr(0, std::max(name.size(), 1UZ));
        program.remove_prefix(token.size());
        std::string_view rest = program;
        const auto index = !name.empty() && !kit::is_digit(name.front()) &&
                                   !fields_by_name.contains(name) && accept_awk_token(rest, "=") &&
                                   accept_awk_token(rest, "$")
                               ? take_count(rest)
                               : std::nullopt;
        if (index && accept_awk_token(rest, ";")) {
            fields_by_name[name] = kit::concat('$', *index);
            program = rest;
        } else if (const auto field = fields_by_name.find(name); field != fields_by_name.end()) {
            result += field->second;
        } else {
            result += token;
        }
    }
    return result;
}

class AwkSimulation {
public:
    explicit AwkSimulation(std::string_view separator) : m_separator(separator) {}

    /// Returns false if the field separator is not supported.
    bool parse_program(std::string_view code) {
        while (!(code = kit::trim(code)).empty()) {
            if (accept_awk_token(code, "BEGIN") && accept_awk_token(code, "{")) {
                parse_separator(take_bracketed_code(code, '{', '}'));
            } else if (!accept_awk_token(code, ";")) {
                parse_rule(code);
            }
        }
        m_separator_regex = compile_filter_regex(
            m_separator.size() == 1 ? kit::concat('[', m_separator, ']') : m_separator,
            RegexDialect::extended);
        return static_cast<bool>(m_separator_regex);
    }

    std::string filter_text(std::string_view text) && {
        while (!text.empty()) {
            set_line(std::string(kit::take_line(text)));
            ++m_line_number;
            std::ignore = std::ranges::all_of(
                m_rules, [this](const AwkRule& rule) { return run_rule(rule); });
        }
        return std::move(m_output);
    }

private:
    void parse_separator(std::string_view code) {
        for (; !code.empty(); code.remove_prefix(1)) {
            std::string_view rest = code;
            if (accept_awk_token(rest, "FS") && accept_awk_token(rest, "=") &&
                (!accept_awk_token(rest, "OFS") || accept_awk_token(rest, "=")) &&
                accept_awk_token(rest, "\"")) {
                m_separator = take_delimited_text(rest, '"').value_or(m_separator);
                return;
            }
        }
    }

    void parse_rule(std::string_view& code) {
        AwkRule& rule = m_rules.emplace_back();
        parse_awk_pattern(code, rule);
        const std::string_view action =
            accept_awk_token(code, "{") ? take_bracketed_code(code, '{', '}') : "print";
        parse_awk_action(action, rule.steps);
        // A conditional statement may not hide anything.
        if (!rule.is_exact || action.contains("if ") || action.contains("if(")) {
            std::erase_if(rule.steps,
                          [](const AwkStep& step) { return step.kind == AwkStep::Kind::next; });
        }
    }

    void set_line(std::string line) {
        std::string separated(kit::trim(line));
        substitute_matches(separated, m_separator_regex, "\\n", true);
        m_fields = {std::move(line)};
        for (std::string_view rest = separated; !rest.empty();) {
            m_fields.emplace_back(kit::take_field(rest, '\n'));
        }
    }

    std::string get_field(std::size_t index) const {
        if (index == k_last_field) {
            return m_fields.back();
        }
        return index < m_fields.size() ? m_fields[index] : "";
    }

    void set_field(std::size_t index, std::string value) {
        index = index == k_last_field ? m_fields.size() - 1 : index;
        if (index == 0) {
            set_line(std::move(value));
        } else if (index < m_fields.size()) {
            m_fields[index] = std::move(value);
            m_fields.front() = kit::join(m_fields | std::views::drop(1), "=");
        }
    }

    bool passes_test(const AwkTest& test) const {
        const std::string field = get_field(test.field_index);
        const bool is_match = (!test.regex || test.regex.matches_text(field)) &&
                              test.literal.value_or(field) == field &&
                              m_line_number >= test.first_line && m_line_number <= test.last_line;
        return is_match != test.is_negated;
    }

    /// Returns false after `next`.
    bool run_rule(const AwkRule& rule) {
        if (!std::ranges::all_of(rule.tests,
                                 [this](const auto& test) { return passes_test(test); })) {
            return true;
        }
        for (const AwkStep& step : rule.steps) {
            std::string field = get_field(step.field_index);
            switch (step.kind) {
            case AwkStep::Kind::next: m_output += '\n'; return false;
            case AwkStep::Kind::print: m_output.append(field, 0, step.max_length) += ' '; break;
            case AwkStep::Kind::overwrite: set_field(step.field_index, ""); break;
            case AwkStep::Kind::substitute:
                substitute_matches(field, step.regex, step.replacement, step.is_global);
                set_field(step.field_index, std::move(field));
                break;
            }
        }
        m_output += '\n';
        return true;
    }

    std::string m_separator;
    PosixRegex m_separator_regex;
    std::vector<AwkRule> m_rules;
    /// The line, and then its fields.
    std::vector<std::string> m_fields;
    std::size_t m_line_number = 0;
    std::string m_output;
};

} // namespace

FilterResult simulate_awk(const ReaderCall& call, std::string_view text) {
    constexpr std::size_t k_max_program_length = 1024;
    AwkSimulation simulation(
        call.arguments.find_value("field-separator").value_or(sdk::Word{.text = "[ \t]+"}).text);
    if (call.scripts.empty() || call.scripts.front().text.size() > k_max_program_length ||
        !simulation.parse_program(inline_field_variables(call.scripts.front().text))) {
        return std::nullopt;
    }
    return std::move(simulation).filter_text(text);
}

} // namespace gatehouse::analysis
