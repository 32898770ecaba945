// Constant evaluation of operators and common library calls on known strings.
#pragma once

#include "analysis/code/inline_code.hpp"

namespace gatehouse::analysis {

CodeValue concatenate_values(CodeValue left, const CodeValue& right);
CodeValue join_path_values(CodeValue left, const CodeValue& right);
/// Returns the value of the variable of a loop over `items`.
CodeValue make_loop_variable(const CodeValue& items);
CodeValue evaluate_member(const CodeValue& owner, std::string qualified_name);
CodeValue evaluate_call(const CodeCall& call);

} // namespace gatehouse::analysis
