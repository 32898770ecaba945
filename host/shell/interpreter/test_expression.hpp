// Evaluates the operands of `test`, `[` and `[[` when their values are known.
#pragma once

#include "shell/interpreter/program_handler.hpp"

namespace gatehouse::shell {

struct TestToken {
    Word word;
    /// The word is compared as a glob, not as a string.
    bool is_pattern = false;
};

/// Returns `success` or `failure` if `tokens` alone determine the result, and otherwise `unknown`.
/// File tests are unknown, because an earlier command may change the file.
ExitStatus evaluate_test(std::span<const TestToken> tokens);
ExitStatus match_test_token(const Word& subject, const TestToken& expected);
/// Swaps `success` and `failure`.
ExitStatus negate_status(ExitStatus status);

} // namespace gatehouse::shell
