#include "shell/interpreter/test_expression.hpp"

#include "shell/expand/patterns.hpp"
#include "shell/syntax/printing.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::shell {
namespace {

using TestTokens = std::span<const TestToken>;

ExitStatus make_status(bool is_true) {
    return is_true ? ExitStatus::success : ExitStatus::failure;
}

ExitStatus test_nonempty(const Word& word) {
    return word.known ? make_status(!word.text.empty()) : ExitStatus::unknown;
}

ExitStatus evaluate_comparison(const Word& left, std::string_view operation,
                               const TestToken& right) {
    if (kit::is_one_of(operation, {"=", "==", "!="})) {
        const ExitStatus status = match_test_token(left, right);
        return operation == "!=" ? negate_status(status) : status;
    }
    const auto first = parse_integer(left.text);
    const auto second = parse_integer(right.word.text);
    if (!first || !second ||
        !kit::is_one_of(operation, {"-eq", "-ne", "-lt", "-le", "-gt", "-ge"})) {
        return ExitStatus::unknown;
    }
    if (*first == *second) {
        return make_status(kit::is_one_of(operation, {"-eq", "-le", "-ge"}));
    }
    return make_status(operation == "-ne" || operation.starts_with(*first < *second ? "-l" : "-g"));
}

/// Returns the index of the first `operations` token between two operands, outside parentheses.
std::optional<std::size_t> find_connective(TestTokens tokens,
                                           std::initializer_list<std::string_view> operations) {
    int depth = 0;
    for (std::size_t index = 0; index + 1 < tokens.size(); ++index) {
        const Word& word = tokens[index].word;
        depth += (word.is("(") ? 1 : 0) - (word.is(")") ? 1 : 0);
        // In `"$1" = -o`, the `-o` is an operand.
        if (depth == 0 && index > 0 && kit::is_one_of(word.text, operations) &&
            !kit::is_one_of(tokens[index - 1].word.text, {"=", "==", "!=", "&&", "||"}) &&
            !kit::is_one_of(tokens[index + 1].word.text, {"=", "==", "!="})) {
            return index;
        }
    }
    return std::nullopt;
}

/// `dominant` is the status of an operand that determines the result: `success` for `||`.
ExitStatus evaluate_connective(TestTokens tokens, std::size_t index, ExitStatus dominant) {
    const ExitStatus left = evaluate_test(tokens.first(index));
    const ExitStatus right = evaluate_test(tokens.subspan(index + 1));
    if (left == dominant || right == dominant) {
        return dominant;
    }
    return left == right ? left : ExitStatus::unknown;
}

} // namespace

ExitStatus negate_status(ExitStatus status) {
    if (status != ExitStatus::success && status != ExitStatus::failure) {
        return status;
    }
    return make_status(status == ExitStatus::failure);
}

ExitStatus match_test_token(const Word& subject, const TestToken& expected) {
    constexpr std::size_t k_max_subject_length = 4096;
    if (!subject.known || !expected.word.known || subject.text.size() > k_max_subject_length ||
        (expected.is_pattern && !is_tractable_pattern(expected.word.text))) {
        return ExitStatus::unknown;
    }
    return make_status(expected.is_pattern
                           ? matches_pattern(std::string(expected.word.text), subject.text)
                           : subject.text == expected.word.text);
}

ExitStatus evaluate_test(TestTokens tokens) {
    constexpr std::size_t k_max_token_count = 64;
    if (tokens.size() > k_max_token_count) {
        return ExitStatus::unknown;
    }
    if (tokens.size() < 2) {
        return tokens.empty() ? ExitStatus::failure : test_nonempty(tokens[0].word);
    }
    if (const auto index = find_connective(tokens, {"||", "-o"})) {
        return evaluate_connective(tokens, *index, ExitStatus::success);
    }
    if (const auto index = find_connective(tokens, {"&&", "-a"})) {
        return evaluate_connective(tokens, *index, ExitStatus::failure);
    }
    const Word& first = tokens.front().word;
    if (first.is("!")) {
        return negate_status(evaluate_test(tokens.subspan(1)));
    }
    if (first.is("(") && tokens.back().word.is(")")) {
        return evaluate_test(tokens.subspan(1, tokens.size() - 2));
    }
    if (tokens.size() == 2 && (first.is("-n") || first.is("-z"))) {
        const ExitStatus status = test_nonempty(tokens[1].word);
        return first.is("-n") ? status : negate_status(status);
    }
    return tokens.size() == 3 ? evaluate_comparison(first, tokens[1].word.text, tokens[2])
                              : ExitStatus::unknown;
}

} // namespace gatehouse::shell
