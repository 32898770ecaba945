// Control flow in a script file, where a condition on known values takes only its true branch.
#include "shell/interpreter/evaluator.hpp"
#include "shell/syntax/printing.hpp"

namespace gatehouse::shell {
namespace {

/// The offset of the next letter in a cluster such as `-abc`.
constexpr std::string_view k_cluster_offset_variable = "-getopts";

/// Appends the operators in `text`, the source between two operands of `[[ ]]`.
void append_test_operators(std::string_view text, std::vector<TestToken>& tokens) {
    constexpr std::string_view k_separators = " \t\n\\";
    while (!text.empty()) {
        const std::size_t size = std::max(text.find_first_of(" \t\n\\()"), 1UZ);
        const std::string_view token = text.substr(0, size);
        if (!k_separators.contains(token.front()) && token != "[[" && token != "]]") {
            tokens.push_back({.word = {.text = token}});
        }
        text.remove_prefix(token.size());
    }
}

std::string_view get_arithmetic_test_operator(std::string_view operation) {
    static constexpr auto k_operators =
        std::to_array<std::pair<std::string_view, std::string_view>>({{"==", "-eq"},
                                                                      {"!=", "-ne"},
                                                                      {"<", "-lt"},
                                                                      {"<=", "-le"},
                                                                      {">", "-gt"},
                                                                      {">=", "-ge"}});
    const auto* found = std::ranges::find_if(
        k_operators, [&](const auto& entry) { return entry.first == operation; });
    return found == k_operators.end() ? "" : found->second;
}

} // namespace

TestToken Evaluator::expand_test_token(const syntax::Word& word) {
    return {.word = m_expander.expand_unsplit(word),
            .is_pattern = !std::ranges::all_of(word.parts, &syntax::WordPart::quoted)};
}

/// Evaluates `[[ ]]`, and an `(( ))` that compares `$#` with a number.
ExitStatus Evaluator::evaluate_expression(const Node& node) {
    std::vector<TestToken> tokens;
    const bool is_test = m_state.is_in_script() && node.source.starts_with("[[") &&
                         node.redirects.empty() && node.source.ends_with("]]");
    const char* position = node.source.begin();
    for (const syntax::Word& operand : node.words) {
        if (is_test) {
            append_test_operators({position, operand.source.begin()}, tokens);
            position = operand.source.end();
        }
        tokens.push_back(expand_test_token(operand));
    }
    if (is_test) {
        append_test_operators({position, node.source.end()}, tokens);
        return evaluate_test(tokens);
    }
    if (!m_state.is_in_script() || !node.source.starts_with("((") || !node.source.ends_with("))")) {
        return ExitStatus::unknown;
    }
    const auto fields = split_fields(node.source.substr(2, node.source.size() - 4));
    const auto parameters = m_state.get_items("@");
    if (!parameters || std::ranges::any_of(*parameters, &Word::many) ||
        (fields.size() != 1 && fields.size() != 3) ||
        !kit::is_one_of(fields[0].text, {"$#", "\"$#\""})) {
        return ExitStatus::unknown;
    }
    const std::string count = kit::concat(parameters->size());
    const bool is_bare = fields.size() == 1;
    return evaluate_test(std::to_array<TestToken>(
        {{.word = {.text = count}},
         {.word = {.text = is_bare ? "-ne" : get_arithmetic_test_operator(fields[1].text)}},
         {.word = is_bare ? Word{.text = "0"} : fields[2]}}));
}

ExecutionOutcome Evaluator::run_status_builtin(const CommandCall& call) {
    if (kit::is_one_of(call.program, {"true", ":"})) {
        return {ExitStatus::success};
    }
    if (!m_state.is_in_script() || std::ranges::any_of(call.words, &Word::many)) {
        return {};
    }
    Words operands = call.program == "false" ? Words{} : call.get_arguments();
    if (call.program == "[" && !operands.empty()) {
        operands = operands.first(operands.size() - 1);
    }
    return {evaluate_test(
        sdk::abi::each(operands, [](const Word& word) { return TestToken{.word = word}; }))};
}

/// Evaluates the items of the `case` in `node` that match `subject`. Returns nullopt, having
/// evaluated none, if they cannot be determined.
std::optional<ExecutionOutcome> Evaluator::run_known_case(const Node& node, const Word& subject) {
    if (m_expander.take_fatal_error()) {
        return ExecutionOutcome{ExitStatus::exits};
    }
    std::vector<const Node*> bodies;
    bool falls_through = false;
    for (const Node& case_item : node.children) {
        bool is_match = falls_through;
        for (const syntax::Word& pattern : case_item.words) {
            const ExitStatus status = match_test_token(subject, expand_test_token(pattern));
            if (status == ExitStatus::unknown) {
                return std::nullopt;
            }
            is_match = is_match || status == ExitStatus::success;
        }
        if (!is_match) {
            continue;
        }
        bodies.push_back(&case_item.children.front());
        const std::string_view terminator(case_item.source.end(), node.source.end());
        falls_through = terminator.starts_with(";&");
        if (!falls_through && !terminator.starts_with(";;&")) {
            break;
        }
    }
    ExecutionOutcome outcome{ExitStatus::success};
    for (const Node* body : bodies) {
        outcome = outcome.is_jump() ? outcome : revert_failed_cd(run_node(*body));
    }
    return outcome;
}

/// Unrolls a loop while its condition is known and it consumes the script's arguments. Returns
/// nullopt if further iterations are possible.
std::optional<ExecutionOutcome> Evaluator::unroll_argument_loop(const Node& node) {
    constexpr int k_max_iteration_count = 64;
    const auto get_position = [&] {
        return std::tuple(m_state.get_items("@").value_or(Words{}).size(),
                          m_state.get_text("OPTIND"), m_state.get_text(k_cluster_offset_variable));
    };
    const std::string_view condition = node.children[0].source;
    // Evaluating `read` here would consume a line of its input.
    if (!m_state.is_in_script() || condition.contains("read")) {
        return std::nullopt;
    }
    for (int iteration = 0; iteration < k_max_iteration_count; ++iteration) {
        const auto position = get_position();
        ExitStatus status = revert_failed_cd(run_node(node.children[0])).status;
        status = node.source.starts_with("until") ? negate_status(status) : status;
        if (status != ExitStatus::success) {
            return status == ExitStatus::failure ? std::optional(ExecutionOutcome{}) : std::nullopt;
        }
        const ExecutionOutcome outcome = revert_failed_cd(run_node(node.children[1]));
        if (outcome.is_jump() && m_last_jump != "continue") {
            return m_last_jump == "break" ? ExecutionOutcome{} : outcome;
        }
        if (position == get_position()) {
            break;
        }
    }
    return std::nullopt;
}

/// Evaluates one call of `getopts`. Returns nullopt unless the script's arguments are known.
std::optional<ExitStatus> Evaluator::run_known_getopts(const CommandCall& call) {
    const auto parameters = m_state.get_items("@");
    if (!m_state.is_in_script() || call.words.size() != 3 || !parameters ||
        !std::ranges::all_of(call.words, &Word::known) ||
        !std::ranges::all_of(*parameters, &Word::known)) {
        return std::nullopt;
    }
    const auto read_number = [&](std::string_view name) {
        return static_cast<std::size_t>(
            std::max(parse_integer(m_state.get_text(name).value_or("1")).value_or(1), 1L));
    };
    const auto write_number = [&](std::string_view name, std::size_t value) {
        m_state.assign_variable(name, Word{.text = m_arena->copy_string(kit::concat(value))});
    };
    std::size_t index = read_number("OPTIND");
    const std::size_t offset = read_number(k_cluster_offset_variable);
    const auto get_parameter = [&](std::size_t position) {
        return position <= parameters->size() ? (*parameters)[position - 1].text : "";
    };
    const std::string_view cluster = get_parameter(index);
    if (!cluster.starts_with('-') || offset >= cluster.size() || cluster == "--") {
        write_number("OPTIND", index + (cluster == "--" ? 1 : 0));
        return ExitStatus::failure;
    }
    const std::string_view letter = cluster.substr(offset, 1);
    std::string_view remaining = cluster.substr(offset + 1);
    m_state.assign_variable(call.words[2].text,
                            Word{.text = call.words[1].text.contains(letter) ? letter : "?"});
    if (call.words[1].text.contains(kit::concat(letter, ':'))) {
        m_state.assign_variable(
            "OPTARG", Word{.text = remaining.empty() ? get_parameter(++index) : remaining});
        remaining = {};
    }
    write_number("OPTIND", index + (remaining.empty() ? 1 : 0));
    write_number(k_cluster_offset_variable, remaining.empty() ? 1 : offset + 1);
    return ExitStatus::success;
}

} // namespace gatehouse::shell
