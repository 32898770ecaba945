// Extracts calls and imports from inline Python and JavaScript. It executes nothing, ignores
// control flow, and never reports the content of a string or comment as a call.
#pragma once

#include <gatehouse/sdk/code.hpp>

namespace gatehouse::analysis {

using sdk::CodeAnalysis;
using sdk::CodeCall;
using sdk::CodeLanguage;
using sdk::CodeValue;

/// Returns the language of the interpreter `program`: python3.12, pypy, node, bun, deno, tsx.
std::optional<CodeLanguage> detect_language(std::string_view program);

/// Returns the `-c`, `-e`, `-p` and `-r` values of `command`, or else its standard input. Empty if
/// it runs a script file or a module. A word that is not `known` can still be analyzed.
std::vector<sdk::Word> extract_inline_code(const sdk::Command& command, CodeLanguage language);

/// The result points into `code`.
CodeAnalysis analyze_code(std::string_view code, CodeLanguage language);
/// Analyzes all inline code of `command`, and sets the `shell_text` of each call. The result points
/// into its words.
CodeAnalysis analyze_inline_code(const sdk::Command& command, CodeLanguage language);

/// Returns the shell text that `call` (`os.system`, `subprocess.run`, `execFileSync` and so on)
/// would execute, preceded by `cd` if it sets a working directory. An unknown value becomes an
/// unset variable.
std::optional<std::string> extract_shell_text(const CodeCall& call);

} // namespace gatehouse::analysis
