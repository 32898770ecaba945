// Parses the command lines of Perl, Ruby and PHP. For Python and JavaScript, see inline_code.hpp.
#pragma once

#include <gatehouse/sdk/script.hpp>

#include <string>

namespace gatehouse::analysis {

struct InlineProgram {
    /// The value of `-e` or its equivalent. Empty if the program is in a file or on standard input.
    std::string code;
    std::vector<sdk::Word> operands;
};

/// Returns nullopt for any other `program`, and for a syntax check or a line filter: the quoted
/// strings in `perl -pe` are mostly search patterns.
std::optional<InlineProgram> parse_one_liner(std::string_view program,
                                             std::span<const sdk::Word> arguments);

} // namespace gatehouse::analysis
