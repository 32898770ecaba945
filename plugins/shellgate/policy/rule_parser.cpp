#include "policy/rule_parser.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>
#include <ranges>

namespace gatehouse::shellgate::policy {
namespace {

using KeyList = std::initializer_list<std::string_view>;

/// Returns the non-blank strings of `value`, which is a scalar or a list.
std::vector<sdk::Value> list_text_values(sdk::Value value) {
    std::vector<sdk::Value> texts = value.is_scalar() ? std::vector{value} : value.items();
    std::erase_if(texts, [](sdk::Value text) { return kit::trim(text.text()).empty(); });
    return texts;
}

std::vector<RuleRegex> parse_regexes(sdk::Value value) {
    return sdk::abi::each(list_text_values(value), [](sdk::Value text) {
        return RuleRegex{.text = text.text(), .line = text.line()};
    });
}

std::vector<std::string_view> parse_roots(sdk::Value value) {
    return sdk::abi::each(list_text_values(value), [](sdk::Value text) { return text.text(); });
}

/// Returns the member of `rule_value` with one of `keys`. Fails unless there is exactly one.
kit::Result<sdk::Value> get_exclusive_member(sdk::Value rule_value, KeyList keys) {
    const auto has_key = [&](std::string_view key) { return !rule_value[key].is_null(); };
    if (std::ranges::count_if(keys, has_key) != 1) {
        return kit::make_error(std::errc::invalid_argument, "the rule needs exactly one of ",
                               kit::join(keys, ", "));
    }
    return rule_value[*std::ranges::find_if(keys, has_key)];
}

kit::Result<> parse_check_fields(sdk::Value rule_value, PolicyRule& rule) {
    rule.regexes = parse_regexes(rule_value["test"]);
    return {};
}

kit::Result<> parse_normalise_fields(sdk::Value rule_value, PolicyRule& rule) {
    rule.regexes = parse_regexes(rule_value["strip"]);
    return rule_value["strip"].is_null()
               ? kit::make_error(std::errc::invalid_argument, "the rule has no strip")
               : kit::Result<>();
}

kit::Result<> parse_arguments_fields(sdk::Value rule_value, PolicyRule& rule) {
    return get_exclusive_member(rule_value,
                                {"anyArgOutside", "allArgsInside", "anyArgMatches", "allArgsMatch"})
        .and_then([&](sdk::Value test) -> kit::Result<> {
            rule.requires_all_arguments = test.key().starts_with("all");
            if (test.key().ends_with("side")) {
                rule.roots = parse_roots(test);
            } else if (rule.regexes = parse_regexes(test); rule.regexes.size() != 1) {
                return kit::make_error(std::errc::invalid_argument, test.key(), " takes one regex");
            }
            return {};
        });
}

kit::Result<> parse_redirects_fields(sdk::Value rule_value, PolicyRule& rule) {
    if (!kit::is_one_of(rule.subject, {"read", "write", "append", "any"})) {
        return kit::make_error(std::errc::invalid_argument,
                               "mode must be read, write, append or any");
    }
    rule.roots = parse_roots(rule_value["outside"]);
    rule.glob = rule_value["glob"].text();
    if (!rule_value["glob"].is_null() && rule.glob.empty()) {
        return kit::make_error(std::errc::invalid_argument, "glob takes one pattern");
    }
    return get_exclusive_member(rule_value, {"outside", "glob"}).transform([](sdk::Value) {});
}

kit::Result<> parse_path_fields(sdk::Value rule_value, PolicyRule& rule) {
    rule.glob = kit::trim(rule_value["glob"].text());
    if (rule.glob.empty()) {
        return kit::make_error(std::errc::invalid_argument, "glob takes one pattern");
    }
    if (!kit::is_one_of(rule.subject, {"read", "create", "modify", "write"})) {
        return kit::make_error(std::errc::invalid_argument,
                               "access must be read, create, modify or write");
    }
    return rule.decision >= Decision::ask
               ? kit::Result<>()
               : kit::make_error(std::errc::invalid_argument, "decision must be ask or deny");
}

kit::Result<> parse_call_fields(sdk::Value rule_value, PolicyRule& rule) {
    rule.regexes = parse_regexes(rule_value["argMatches"]);
    rule.roots = parse_roots(rule_value["pathArgsOutside"]);
    return {};
}

kit::Result<> parse_writes_fields(sdk::Value rule_value, PolicyRule& rule) {
    rule.roots = parse_roots(rule_value["outside"]);
    return rule_value["outside"].is_null()
               ? kit::make_error(std::errc::invalid_argument, "the rule has no outside")
               : kit::Result<>();
}

/// Describes how to parse a rule that is written as a map.
struct RuleSchema {
    RuleKind kind;
    /// The key whose value is the rule's subject.
    std::string_view subject_key{};
    /// The rule's fixed decision, or nullopt if its `decision` key specifies it.
    std::optional<Decision> decision{};
    kit::Result<> (*parse_fields)(sdk::Value, PolicyRule&) = nullptr;
};

kit::Result<PolicyRule> parse_rule(sdk::Value rule_value, const RuleSchema& schema) {
    if (!rule_value.is_map()) {
        return kit::make_error(std::errc::invalid_argument, "the rule is not a map");
    }
    PolicyRule rule{.kind = schema.kind,
                    .decision = schema.decision.value_or(parse_decision(rule_value["decision"])),
                    .subject = kit::trim(rule_value[schema.subject_key].text()),
                    .description = kit::trim(rule_value["description"].text()),
                    .alternative = kit::trim(rule_value["alternative"].text())};
    if (!schema.subject_key.empty() && rule.subject.empty()) {
        return kit::make_error(std::errc::invalid_argument, "the rule has no ", schema.subject_key);
    }
    if (!schema.decision && rule.decision == Decision::none) {
        return kit::make_error(std::errc::invalid_argument, "decision must be allow, ask or deny");
    }
    if (schema.decision == Decision::deny && rule.description.empty()) {
        return kit::make_error(std::errc::invalid_argument, "the rule has no description");
    }
    const kit::Result<> fields_result =
        schema.parse_fields ? schema.parse_fields(rule_value, rule) : kit::Result<>();
    return fields_result.transform([&] { return rule; });
}

/// Returns a warning if `rule` names a tool in a form that no tool's name can match.
std::optional<std::string> find_tool_name_error(const PolicyRule& rule) {
    const std::string_view name = rule.subject;
    const std::size_t parenthesis = name.find('(');
    const std::string_view tool = kit::trim(name.substr(0, parenthesis));
    if (rule.kind != RuleKind::tool || (parenthesis == std::string_view::npos && tool != "Bash")) {
        return std::nullopt;
    }
    const std::string error = kit::concat("the tool name `", name, "` matches nothing: ");
    if (tool != "Bash") {
        return kit::concat(error, "a name takes no arguments. Write `", tool,
                           "` for every call of the tool, or move this rule to the client's own "
                           "permission settings");
    }
    constexpr std::array<std::string_view, 4> k_list_names{"allow", "", "ask", "deny"};
    const std::string list =
        kit::concat("tools.bash.", k_list_names.at(std::to_underlying(rule.decision)));
    std::string_view prefix = kit::trim(name.substr(tool.size()));
    prefix = prefix.substr(0, prefix.find_last_not_of(":* )") + 1);
    prefix.remove_prefix(prefix.starts_with('(') ? 1 : 0);
    return prefix.empty()
               ? kit::concat(error, "list shell commands in ", list, ", or set `default`")
               : kit::concat(error, "write the command prefix `", prefix, "` in ", list);
}

class RuleParser {
public:
    ParsedRules parse_tools_section(sdk::Value tools) && {
        parse_map_rules(tools["deny"], {RuleKind::tool, "tool", Decision::deny});
        parse_text_rules(tools["ask"], RuleKind::tool, Decision::ask);
        parse_text_rules(tools["allow"], RuleKind::tool, Decision::allow);
        parse_map_rules(tools["paths"], {RuleKind::path, "access", {}, parse_path_fields});

        const sdk::Value bash = tools["bash"];
        parse_text_rules(bash["deny"], RuleKind::prefix, Decision::deny);
        parse_text_rules(bash["ask"], RuleKind::prefix, Decision::ask);
        parse_text_rules(bash["allow"], RuleKind::prefix, Decision::allow);
        parse_map_rules(bash["checks"],
                        {RuleKind::check, "test", Decision::deny, parse_check_fields});
        parse_text_rules(bash["allowChecks"], RuleKind::check, Decision::allow);
        parse_map_rules(bash["normalise"],
                        {RuleKind::normalise, "prefix", Decision::none, parse_normalise_fields});
        parse_map_rules(bash["arguments"],
                        {RuleKind::arguments, "command", {}, parse_arguments_fields});
        parse_map_rules(bash["redirects"],
                        {RuleKind::redirects, "mode", {}, parse_redirects_fields});
        parse_text_rules(bash["ssh"]["deny"], RuleKind::host, Decision::deny);
        parse_text_rules(bash["ssh"]["allow"], RuleKind::host, Decision::allow);

        for (const std::string_view language : {"python", "javascript"}) {
            const sdk::Value interpreter = bash["interpreters"][language];
            m_language = language;
            parse_text_rules(interpreter["names"], RuleKind::interpreter, Decision::none);
            parse_map_rules(interpreter["calls"], {RuleKind::call, "match", {}, parse_call_fields});
            parse_map_rules(interpreter["imports"], {RuleKind::import, "match"});
            parse_map_rules(interpreter["writes"], {RuleKind::writes, "", {}, parse_writes_fields});
        }
        return std::move(m_result);
    }

private:
    void check_last_rule(std::uint32_t line) {
        if (auto error = find_tool_name_error(m_result.rules.back())) {
            m_result.errors.push_back({line, *std::move(error)});
        }
    }

    void parse_text_rules(sdk::Value list, RuleKind kind, Decision decision) {
        for (const sdk::Value text : list_text_values(list)) {
            m_result.rules.push_back({.kind = kind,
                                      .decision = decision,
                                      .subject = kit::trim(text.text()),
                                      .regexes = kind == RuleKind::check ? parse_regexes(text)
                                                                         : std::vector<RuleRegex>(),
                                      .language = m_language});
            check_last_rule(text.line());
        }
    }

    void parse_map_rules(sdk::Value list, const RuleSchema& schema) {
        for (const sdk::Value rule_value : list.is_map() ? std::vector{list} : list.items()) {
            if (auto rule = parse_rule(rule_value, schema)) {
                rule->language = m_language;
                m_result.rules.push_back(*std::move(rule));
                check_last_rule(rule_value.line());
            } else if (auto error = find_tool_name_error({.kind = schema.kind,
                                                          .decision = Decision::deny,
                                                          .subject = rule_value.text()})) {
                m_result.errors.push_back({rule_value.line(), *std::move(error)});
            } else {
                m_result.errors.push_back(
                    {rule_value.line(),
                     kit::concat("a rule in ", list.key(), " is skipped: ", rule.error().message)});
            }
        }
    }

    ParsedRules m_result;
    std::string_view m_language;
};

std::string quote_code(std::string_view text) {
    return kit::concat('`', text, '`');
}

std::string format_roots(const PolicyRule& rule) {
    return kit::join(rule.roots | std::views::transform(quote_code), " and ");
}

std::string format_regexes(const PolicyRule& rule) {
    return kit::join(rule.regexes | std::views::transform(&RuleRegex::text) |
                         std::views::transform(quote_code),
                     ", ");
}

} // namespace

ParsedRules parse_rules(sdk::Value layer) {
    return RuleParser().parse_tools_section(layer["tools"]);
}

Decision parse_decision(sdk::Value word) {
    constexpr std::array<std::pair<std::string_view, Decision>, 3> k_words{
        {{"allow", Decision::allow}, {"ask", Decision::ask}, {"deny", Decision::deny}}};
    const auto* found = std::ranges::find(k_words, word.text(), [](auto row) { return row.first; });
    return found == k_words.end() ? Decision::none : found->second;
}

std::string describe_rule(const PolicyRule& rule) {
    const std::string subject = quote_code(rule.subject);
    const std::string roots = format_roots(rule);
    const std::string regexes = format_regexes(rule);
    switch (rule.kind) {
    case RuleKind::tool: return "the tool " + subject;
    case RuleKind::path: return kit::concat(rule.subject, " access to ", quote_code(rule.glob));
    case RuleKind::prefix: return "commands that start with " + subject;
    case RuleKind::check: return "commands that match " + regexes;
    case RuleKind::normalise: return kit::concat(regexes, " in commands that start with ", subject);
    case RuleKind::arguments:
        if (!regexes.empty()) {
            return kit::concat(subject, " with ", rule.requires_all_arguments ? "every" : "an",
                               " argument matching ", regexes);
        }
        return kit::concat(subject,
                           rule.requires_all_arguments ? " with every path inside "
                                                       : " with a path outside ",
                           roots);
    case RuleKind::redirects:
        return kit::concat(rule.subject, " redirections ",
                           rule.glob.empty() ? "outside " + roots : "to " + quote_code(rule.glob));
    case RuleKind::host: return "ssh to " + subject;
    case RuleKind::interpreter:
        return kit::concat(subject, " as a ", rule.language, " interpreter");
    case RuleKind::call:
        return kit::concat(rule.language, " calls of ", subject,
                           regexes.empty() ? "" : " with an argument matching ", regexes,
                           roots.empty() ? "" : " with a path outside ", roots);
    case RuleKind::import: return kit::concat(rule.language, " imports of ", subject);
    case RuleKind::writes: return kit::concat(rule.language, " writes outside ", roots);
    }
    std::unreachable();
}

} // namespace gatehouse::shellgate::policy
