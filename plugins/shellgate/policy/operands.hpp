// The `arguments` and `redirects` rules, which match single words and the paths that they name.
#pragma once

#include "policy/match_collector.hpp"

namespace gatehouse::shellgate::policy {

void match_argument_rules(const RuleContext& context);
void match_redirect_rules(const RuleContext& context);

/// `*` and `?` do not match a slash, and `**` does. fnmatch(3) does not support this distinction.
bool matches_path_glob(std::string_view glob, std::string_view path);
/// Returns `root` as an absolute path with symlinks resolved. A relative `root` is in the project.
std::string resolve_rule_root(const sdk::Call& call, std::string_view root);

/// Returns true if one of the `|`-separated `globs` matches all of `name`. Supports `*` and `?`.
bool matches_name(std::string_view globs, std::string_view name);

/// Returns true if `path`, resolved from the command's directory, is under none of `rule.roots`.
/// An unknown path is outside. A device such as /dev/null is not.
bool is_outside_roots(const RuleContext& context, const PolicyRule& rule, const sdk::Word& path);

} // namespace gatehouse::shellgate::policy
