#include "rule_parser.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>
#include <set>

namespace gatehouse::command_rules {
namespace {

using kit::concat;
using sdk::Value;

constexpr auto k_file_keys = std::to_array<std::string_view>(
    {"program", "valueOptions", "without", "safeVerbs", "abbreviations", "takesOperands", "target",
     "lesson", "alternative", "rules"});
constexpr auto k_rule_keys = std::to_array<std::string_view>(
    {"name",      "program",     "subcommand",      "valueOptions", "with",
     "without",   "operands",    "withoutOperands", "operandsFrom", "commandLine",
     "kinds",     "paths",       "takesOperands",   "tool",         "input",
     "target",    "verdict",     "irreversible",    "reason",       "impact",
     "lesson",    "alternative", "shouldMatch",     "shouldPass",   "variables",
     "withInput", "withOutput"});
/// In the order of TargetKind.
constexpr auto k_target_names = std::to_array<std::string_view>(
    {"none", "kubernetes", "terraform", "aws", "gcloud", "azure", "compose", "npm", "cargo",
     "python", "repository", "machine", "remote", "volume"});
constexpr auto k_verdict_names =
    std::to_array<std::string_view>({"hold", "refuse", "ask", "remind"});
constexpr std::array k_verdicts{sdk::Verdict::hold, sdk::Verdict::refuse, sdk::Verdict::ask,
                                sdk::Verdict::remind};

[[noreturn]] void throw_format_error(Value value, std::string cause) {
    throw FormatError{.line = value.line(), .cause = std::move(cause)};
}

void validate_keys(Value map, std::string_view noun, std::span<const std::string_view> keys) {
    if (!map.is_map()) {
        throw_format_error(map, concat(noun, " must be a map of keys to values"));
    }
    std::set<std::string_view> seen;
    for (const Value member : map.members()) {
        if (!std::ranges::contains(keys, member.key())) {
            const auto closest = kit::find_closest_match(member.key(), keys);
            throw_format_error(member, concat("unknown key `", member.key(), "` in ", noun,
                                              closest ? concat("; use `", *closest, '`') : ""));
        }
        if (!seen.insert(member.key()).second) {
            throw_format_error(member, concat("duplicate key `", member.key(), '`'));
        }
        if (member.is_null()) {
            throw_format_error(member, concat('`', member.key(), "` has no value"));
        }
    }
}

std::string_view parse_string(Value value, std::string_view fallback = {}) {
    if (!value.is_null() && !value.is_scalar()) {
        throw_format_error(value, concat('`', value.key(), "` must be a string"));
    }
    return value.is_null() ? fallback : kit::trim(value.text());
}

bool parse_boolean(Value value, bool fallback = false) {
    if (!value.is_null() && !value.boolean()) {
        throw_format_error(value, concat('`', value.key(), "` must be true or false"));
    }
    return value.boolean().value_or(fallback);
}

std::size_t parse_choice(Value value, std::span<const std::string_view> choices) {
    const auto found = std::ranges::find(choices, parse_string(value, choices.front()));
    if (found == choices.end()) {
        throw_format_error(value, concat('`', value.key(), "` is `", value.text(),
                                         "`, expected one of: ", kit::join(choices, ", ")));
    }
    return static_cast<std::size_t>(found - choices.begin());
}

/// Accepts a string or a list of strings.
Strings parse_strings(Value value) {
    Strings strings;
    if (value.is_null()) {
        return strings;
    }
    for (const Value item : value.is_list() ? value.items() : std::vector{value}) {
        if (kit::trim(item.text()).empty()) {
            throw_format_error(
                item, concat('`', value.key(), "` must be a non-empty string or a list of them"));
        }
        strings.push_back(kit::trim(item.text()));
    }
    return strings;
}

/// Parses `a|b*|!bc`. `source` is the value to which an error is attributed.
GlobSet parse_globs(const Strings& texts, Value source) {
    GlobSet globs;
    for (const std::string_view text : texts) {
        for (const std::string_view glob : kit::split(text, '|')) {
            if (glob.starts_with('!')) {
                globs.exclude.push_back(glob.substr(1));
            } else {
                globs.include.push_back(glob);
            }
        }
    }
    if (!texts.empty() && globs.include.empty()) {
        throw_format_error(source, concat('`', source.key(), "` has `", texts.front(),
                                          "`, which has no glob to match"));
    }
    return globs;
}

GlobSet parse_globs(Value value) {
    return parse_globs(parse_strings(value), value);
}

Strings parse_option_names(std::string_view text, Value source) {
    const Strings names = kit::split(text, '|');
    const auto is_valid = [](std::string_view name) {
        return name.starts_with('-') && name.find_first_not_of('-') <= 2 &&
               name.find_first_of(" \t=?*") == std::string_view::npos;
    };
    if (names.empty() || !std::ranges::all_of(names, is_valid)) {
        throw_format_error(source, concat('`', source.key(), "` has `", text,
                                          "`, expected option names such as `--force|-f`"));
    }
    return names;
}

Strings parse_value_options(Value value) {
    Strings names;
    for (const std::string_view text : parse_strings(value)) {
        names.append_range(parse_option_names(text, value));
    }
    return names;
}

std::vector<OptionTest> parse_option_tests(Value value) {
    std::vector<OptionTest> tests;
    for (std::string_view text : parse_strings(value)) {
        const bool has_values = text.contains('=');
        tests.push_back({.names = parse_option_names(kit::take_field(text, '='), value)});
        if (has_values) {
            tests.back().values = parse_globs({text}, value);
        }
    }
    return tests;
}

std::vector<GlobSet> parse_glob_sets(const Strings& texts, Value source) {
    std::vector<GlobSet> sets;
    for (const std::string_view text : texts) {
        sets.push_back(parse_globs({text}, source));
    }
    return sets;
}

std::vector<InputTest> parse_input_tests(Value map) {
    if (!map.is_null() && !map.is_map()) {
        throw_format_error(map, concat('`', map.key(), "` must be a map of names to globs"));
    }
    return sdk::abi::each(map.members(), [](Value member) {
        return InputTest{.key = member.key(), .values = parse_globs(member)};
    });
}

Strings parse_programs(Value value) {
    const Strings programs = parse_strings(value);
    for (const std::string_view program : programs) {
        if (program.find_first_of("/ |") != std::string_view::npos ||
            get_literal_prefix(program).empty()) {
            throw_format_error(value, concat("`program` has `", program,
                                             "`, expected a file name with no directory, "
                                             "arguments or leading wildcard"));
        }
    }
    return programs;
}

void parse_command_tests(Value map, Rule& rule) {
    for (const std::string_view text : parse_strings(map["subcommand"])) {
        if (text.starts_with('-') || text.contains(" -")) {
            throw_format_error(map["subcommand"],
                               concat("`subcommand` has an option in `", text, "`; use `with`"));
        }
        rule.subcommands.push_back(parse_glob_sets(kit::split(text, ' '), map["subcommand"]));
    }
    if (rule.subcommands.empty()) {
        rule.subcommands.emplace_back();
    }
    rule.value_options = parse_value_options(map["valueOptions"]);
    rule.with = parse_option_tests(map["with"]);
    rule.without = parse_option_tests(map["without"]);
    rule.operands = parse_glob_sets(parse_strings(map["operands"]), map["operands"]);
    rule.without_operands = parse_globs(map["withoutOperands"]);
    rule.operands_from = parse_globs(map["operandsFrom"]);
    rule.command_line = parse_globs(map["commandLine"]);
    rule.kinds = parse_globs(map["kinds"]);
    rule.paths = parse_strings(map["paths"]);
    rule.variables = parse_input_tests(map["variables"]);
    rule.with_input = parse_boolean(map["withInput"]);
    rule.with_output = parse_boolean(map["withOutput"]);
}

void parse_tool_tests(Value map, Rule& rule) {
    rule.tool = parse_globs(map["tool"]);
    const Value input = map["input"];
    if (!input.is_null() && rule.tool.include.empty()) {
        throw_format_error(input, "a rule with `input` needs a `tool`");
    }
    rule.input = parse_input_tests(input);
    for (const std::string_view key :
         {"program", "subcommand", "with", "without", "operands", "shouldMatch", "shouldPass"}) {
        if (!rule.tool.include.empty() && !map[key].is_null()) {
            throw_format_error(map[key], concat("a rule with `tool` cannot have `", key, '`'));
        }
    }
}

Rule parse_rule(Value map, Value document) {
    validate_keys(map, "a rule", k_rule_keys);
    const auto get_inherited = [&](std::string_view key) {
        return map[key].is_null() ? document[key] : map[key];
    };
    Rule rule{.name = parse_string(map["name"]),
              .programs = parse_programs(get_inherited("program")),
              .takes_operands = parse_boolean(get_inherited("takesOperands")),
              .target =
                  static_cast<TargetKind>(parse_choice(get_inherited("target"), k_target_names)),
              .verdict = k_verdicts.at(parse_choice(map["verdict"], k_verdict_names)),
              .irreversible = parse_boolean(map["irreversible"]),
              .reason = parse_string(map["reason"]),
              .impact = parse_string(map["impact"]),
              .lesson = parse_string(get_inherited("lesson")),
              .alternative = parse_string(get_inherited("alternative"))};
    parse_command_tests(map, rule);
    parse_tool_tests(map, rule);
    if (rule.name.empty() || rule.name.contains('/')) {
        throw_format_error(map, "a rule needs a `name` that has no slash");
    }
    if (rule.reason.empty()) {
        throw_format_error(map, concat("rule `", rule.name, "` needs a `reason`"));
    }
    if (rule.programs.empty() && rule.tool.include.empty()) {
        throw_format_error(map, concat("rule `", rule.name, "` needs a `program` or a `tool`"));
    }
    return rule;
}

std::vector<std::string> parse_samples(Value value) {
    const Strings samples = parse_strings(value);
    return {samples.begin(), samples.end()};
}

} // namespace

std::expected<ParsedFile, FormatError> parse_rule_file(Value document) try {
    validate_keys(document, "a rule file", k_file_keys);
    if (!document["rules"].is_list()) {
        throw_format_error(document["rules"].is_null() ? document : document["rules"],
                           "`rules` must be a list of rules");
    }
    ParsedFile parsed{.file = {.value_options = parse_value_options(document["valueOptions"]),
                               .without = parse_option_tests(document["without"]),
                               .safe_verbs = parse_globs(document["safeVerbs"]),
                               .abbreviations = parse_boolean(document["abbreviations"])}};
    std::set<std::string_view> names;
    for (const Value map : document["rules"].items()) {
        const Rule& rule = parsed.file.rules.emplace_back(parse_rule(map, document));
        if (!names.insert(rule.name).second) {
            throw_format_error(map, concat("duplicate rule name `", rule.name, '`'));
        }
        parsed.samples.push_back({.should_match = parse_samples(map["shouldMatch"]),
                                  .should_pass = parse_samples(map["shouldPass"])});
    }
    return parsed;
} catch (const FormatError& error) {
    return std::unexpected(error);
}

} // namespace gatehouse::command_rules
