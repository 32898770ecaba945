#include "commands/protected_branches.hpp"

#include "commands/refspec.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::git {
namespace {

bool is_protected_branch(PatternSpan patterns, std::string_view branch) {
    return std::ranges::any_of(patterns, [&](std::string_view pattern) {
        return kit::glob_matches(strip_branch_prefix(pattern), branch);
    });
}

/// Returns each of `patterns` that may match a destination that starts with `prefix`.
StringList match_destination_prefix(PatternSpan patterns, std::string_view prefix) {
    prefix = k_branch_prefix.starts_with(prefix) ? "" : strip_branch_prefix(prefix);
    StringList branches;
    for (const std::string_view full_pattern : patterns) {
        const std::string_view pattern = strip_branch_prefix(full_pattern);
        const std::string_view literal = pattern.substr(0, pattern.find_first_of("*?["));
        if (!prefix.starts_with("refs/") &&
            (literal.starts_with(prefix) || (literal != pattern && prefix.starts_with(literal)))) {
            branches.push_back(
                kit::concat(pattern, " (possibly: the destination is not known until run time)"));
        }
    }
    return branches;
}

} // namespace

StringList match_ref_names(PatternSpan patterns, const StringList& ref_names) {
    StringList branches;
    for (const std::string& name : ref_names) {
        if (name.starts_with(k_branch_prefix) &&
            is_protected_branch(patterns, strip_branch_prefix(name))) {
            branches.emplace_back(strip_branch_prefix(name));
        }
    }
    return branches;
}

StringList match_refspec_texts(PatternSpan patterns, WordSpan refspecs) {
    StringList branches;
    for (const sdk::Word& word : refspecs) {
        if (word.known_prefix().starts_with('^')) {
            continue;
        }
        const Refspec spec = Refspec::parse(word.text);
        // A colon in `${name:-default}` or in a substitution does not separate the refspec.
        const bool has_destination =
            !spec.destination.empty() &&
            (word.known || word.known_prefix().contains(':') ||
             spec.destination.find_first_of(")}`") == std::string_view::npos);
        std::string_view name = has_destination ? spec.destination : spec.source;
        name = name == k_head || name == "@" ? "" : name;
        const std::size_t unknown_index = name.find_first_of(word.known ? "*" : "*$`{");
        const bool is_fully_known = unknown_index == std::string_view::npos &&
                                    (word.known || has_destination) && !name.empty();
        if (is_fully_known) {
            branches.append_range(match_ref_names(
                patterns, {kit::concat(name.starts_with("refs/") ? "" : k_branch_prefix, name)}));
        } else {
            const bool has_prefix = has_destination || word.known || word.known_size > 0;
            branches.append_range(
                match_destination_prefix(patterns, name.substr(0, has_prefix ? unknown_index : 0)));
        }
    }
    return branches;
}

StringList match_push_arguments(PatternSpan patterns, const kit::ParsedArguments& arguments) {
    if (arguments.operands.size() > 1) {
        return match_refspec_texts(patterns, WordSpan(arguments.operands).subspan(1));
    }
    return arguments.has_option("tags") ? StringList() : match_destination_prefix(patterns, "");
}

} // namespace gatehouse::git
