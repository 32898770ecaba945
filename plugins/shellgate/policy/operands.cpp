#include "policy/operands.hpp"

#include "policy/command_rules.hpp"

#include <gatehouse/kit/arguments.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <ranges>

namespace gatehouse::shellgate::policy {
namespace {

/// Element N is true if the glob tokens consumed so far match the first N characters of a path.
using PrefixMatches = std::vector<bool>;

/// `glob_token` is one character of a glob, `**` or `**/`.
PrefixMatches advance_glob_match(const PrefixMatches& matched, std::string_view glob_token,
                                 std::string_view path) {
    PrefixMatches next(matched.size());
    bool is_in_wildcard = false;
    for (std::size_t index = 0; index <= path.size(); ++index) {
        const bool after_slash = index > 0 && path[index - 1] == '/';
        if (glob_token[0] == '*') {
            is_in_wildcard =
                matched[index] || (is_in_wildcard && (glob_token != "*" || !after_slash));
            next[index] =
                matched[index] || (is_in_wildcard && (glob_token != "**/" || after_slash));
        } else if (index > 0 && matched[index - 1]) {
            next[index] = glob_token == "?" ? !after_slash : glob_token[0] == path[index - 1];
        }
    }
    return next;
}

bool is_device_path(std::string_view path) {
    return kit::is_one_of(path, {"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom",
                                 "/dev/tty", "/dev/stdin", "/dev/stdout", "/dev/stderr"}) ||
           kit::get_parent_path(path) == "/dev/fd";
}

/// Returns the absolute path of `word`, with `..` left unresolved. Empty if it is unknown.
std::string get_full_path(const sdk::Command& command, const sdk::Word& word) {
    if (!word.known || word.text.starts_with('/')) {
        return std::string(word.known ? word.text : "");
    }
    return command.directory.empty() ? "" : kit::concat(command.directory, '/', word.text);
}

/// Returns the `words` that may be paths. If `is_conservative`, an option that may embed a path,
/// such as `-t/etc`, counts as an unknown path.
std::vector<sdk::Word> extract_path_arguments(std::span<const sdk::Word> words,
                                              bool is_conservative) {
    std::vector<sdk::Word> paths;
    bool options_ended = false;
    for (const sdk::Word& word : words) {
        const std::string_view start = word.known_prefix();
        if (options_ended || !start.starts_with('-')) {
            paths.push_back(word);
        } else if (word.is("--")) {
            options_ended = true;
        } else if (start.starts_with("--") && start.contains('=')) {
            paths.push_back(kit::drop_word_prefix(word, start.find('=') + 1));
        } else if (is_conservative &&
                   (!word.known || start.contains('/') || start.contains(".."))) {
            paths.push_back({.known = false});
        }
    }
    std::erase_if(paths, [](const sdk::Word& path) { return path.is(""); });
    return paths;
}

MatchResult match_path_arguments(const RuleContext& context, const PolicyRule& rule) {
    const auto paths =
        extract_path_arguments(context.command.arguments(), rule.requires_all_arguments);
    const bool has_outside_path = std::ranges::any_of(
        paths, [&](const sdk::Word& path) { return is_outside_roots(context, rule, path); });
    return make_match_result(rule.requires_all_arguments ? !paths.empty() && !has_outside_path
                                                         : has_outside_path);
}

MatchResult match_argument_words(const RuleContext& context, const PolicyRule& rule) {
    const auto words = context.command.arguments();
    const MatchResult decisive = make_match_result(!rule.requires_all_arguments);
    MatchResult result = make_match_result(rule.requires_all_arguments && !words.empty());
    for (auto word = words.begin(); word != words.end() && result != decisive; ++word) {
        const MatchResult word_result =
            word->known || rule.decision != Decision::allow
                ? get_regex_result(rule.regexes.front(), scan_single_line(context.call, word->text))
                : MatchResult::no;
        result = rule.requires_all_arguments ? std::min(result, word_result)
                                             : std::max(result, word_result);
    }
    return result;
}

bool has_mode(const sdk::Redirect& redirect, std::string_view mode) {
    if (redirect.kind == sdk::Redirect::Kind::read) {
        return mode == "any" || mode == "read";
    }
    return mode == "any" || mode == "write" ||
           (mode == "append" && redirect.kind == sdk::Redirect::Kind::append);
}

bool matches_redirect_glob(const RuleContext& context, const PolicyRule& rule,
                           const sdk::Word& target) {
    // The directories before the first wildcard are a literal path, even if the resolved path
    // contains wildcard characters.
    const std::size_t literal_length = rule.glob.rfind('/', rule.glob.find_first_of("*?")) + 1;
    const std::string directory =
        resolve_rule_root(context.call, rule.glob.substr(0, literal_length));
    const auto matches_path = [&](const std::string& path) {
        return kit::is_in_directory(path, directory) &&
               matches_path_glob(rule.glob.substr(literal_length),
                                 kit::relative_to(path, directory));
    };
    const std::string path = get_full_path(context.command, target);
    if (!path.empty() && matches_path(kit::resolve_path(path))) {
        return true;
    }
    // A deny rule also matches the source text: a symlink's name, or a partially known path.
    return rule.decision != Decision::allow &&
           matches_path(
               kit::make_absolute_path(kit::resolve_path(context.command.directory), target.text));
}

void match_redirect(const RuleContext& context, const sdk::Redirect& redirect) {
    context.policy.for_each_rule(RuleKind::redirects, [&](const PolicyRule& rule) {
        if (has_mode(redirect, rule.subject)) {
            const bool matches = rule.glob.empty()
                                     ? is_outside_roots(context, rule, redirect.target)
                                     : matches_redirect_glob(context, rule, redirect.target);
            context.collector.add_match(rule, make_match_result(matches),
                                        MatchPriority::scoped_allow);
        }
    });
}

} // namespace

bool matches_path_glob(std::string_view glob, std::string_view path) {
    PrefixMatches matched(path.size() + 1);
    matched[0] = true;
    while (!glob.empty()) {
        const std::size_t size =
            1UZ + (glob.starts_with("**") ? 1 : 0) + (glob.starts_with("**/") ? 1 : 0);
        matched = advance_glob_match(matched, glob.substr(0, size), path);
        glob.remove_prefix(size);
    }
    return matched.back();
}

std::string resolve_rule_root(const sdk::Call& call, std::string_view root) {
    if (root == "~" || root.starts_with("~/")) {
        return kit::resolve_path(kit::concat(call.places().home, root.substr(1)));
    }
    return kit::resolve_path(root.starts_with('/') ? std::string(root)
                                                   : kit::concat(call.project(), '/', root));
}

bool matches_name(std::string_view globs, std::string_view name) {
    const auto is_match = [&](std::string_view glob) {
        if (glob.find_first_of("*?") == std::string_view::npos) {
            return kit::trim(glob) == name;
        }
        std::string escaped;
        for (const char letter : kit::trim(glob)) {
            escaped.append(letter == '[' ? "[[]" : std::string_view(&letter, 1));
        }
        return kit::glob_matches(escaped, name);
    };
    while (!globs.empty()) {
        if (const std::string_view glob = kit::take_field(globs, '|');
            !glob.empty() && is_match(glob)) {
            return true;
        }
    }
    return false;
}

bool is_outside_roots(const RuleContext& context, const PolicyRule& rule, const sdk::Word& path) {
    if (!context.command.launch.get_container().empty()) {
        return false;
    }
    const std::string full = get_full_path(context.command, path);
    if (full.empty() || is_device_path(full)) {
        return full.empty();
    }
    const std::string real = kit::resolve_path(full);
    return std::ranges::none_of(rule.roots, [&](std::string_view root) {
        return kit::is_in_directory(real, resolve_rule_root(context.call, root));
    });
}

void match_argument_rules(const RuleContext& context) {
    const sdk::Command& command = context.command;
    context.policy.for_each_rule(RuleKind::arguments, [&](const PolicyRule& rule) {
        if (matches_name(rule.subject, command.words.front().text) ||
            (rule.decision != Decision::allow && matches_name(rule.subject, command.program()))) {
            const MatchResult result = rule.regexes.empty() ? match_path_arguments(context, rule)
                                                            : match_argument_words(context, rule);
            context.collector.add_match(rule, result, MatchPriority::scoped_allow);
        }
    });
}

// Each redirection is evaluated separately, so that an allow rule covers only that redirection.
void match_redirect_rules(const RuleContext& context) {
    std::size_t allowed_count = 0;
    for (const sdk::Redirect& redirect : context.command.redirects) {
        MatchCollector redirect_collector(context.policy);
        match_redirect(
            {context.call, context.policy, context.script, context.command, redirect_collector},
            redirect);
        const PolicyDecision result =
            redirect_collector.find_matched_decision().value_or(PolicyDecision());
        if (result.decision >= Decision::ask) {
            context.collector.add_match(*result.rule, MatchResult::yes);
        }
        allowed_count += result.decision == Decision::allow ? 1 : 0;
    }
    if (context.command.words.empty() && allowed_count == context.command.redirects.size()) {
        context.collector.add_allow(k_user_owner, MatchPriority::allow);
    }
}

} // namespace gatehouse::shellgate::policy
