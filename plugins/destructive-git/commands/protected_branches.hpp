// Matches the destinations of a push against the globs in `protectedBranches`. Each function
// returns the branches that match.
#pragma once

#include "command_context.hpp"

namespace gatehouse::git {

/// `ref_names` are full ref names.
StringList match_ref_names(PatternSpan patterns, const StringList& ref_names);
/// Uses only the text of `refspecs`. For a destination that is not fully known, returns each of
/// `patterns` that it may match.
StringList match_refspec_texts(PatternSpan patterns, WordSpan refspecs);
/// Matches the `arguments` of a push whose repository cannot be read.
StringList match_push_arguments(PatternSpan patterns, const kit::ParsedArguments& arguments);

} // namespace gatehouse::git
