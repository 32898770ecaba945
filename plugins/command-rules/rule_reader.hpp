// Reads a rule file's text, as an editor or a web page may have left it.
#pragma once

#include "rule_parser.hpp"

#include <gatehouse/sdk/declare.hpp>

namespace gatehouse::command_rules {

/// A non-breaking space counts as a space. Tab indentation is accepted if every tab width that
/// makes the file valid gives the same rules. The result refers to memory that `plan` owns.
std::expected<ParsedFile, FormatError> read_rule_text(const sdk::Declare& plan,
                                                      std::string_view text);

} // namespace gatehouse::command_rules
