#pragma once

#include "analysis/programs/program_model.hpp"
#include "analysis/programs/resolver.hpp"

namespace gatehouse::analysis {

/// Evaluates the command that the operands of the unknown program of `call` spell, if any.
void run_inferred_command(shell::Interpreter& interpreter, const CommandCall& call,
                          const ResolverOptions& options);

} // namespace gatehouse::analysis
