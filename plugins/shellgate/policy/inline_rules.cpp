#include "policy/inline_rules.hpp"

#include "policy/command_rules.hpp"
#include "policy/operands.hpp"

#include <gatehouse/kit/text.hpp>
#include <gatehouse/sdk/code.hpp>

#include <ranges>

namespace gatehouse::shellgate::policy {
namespace {

/// Returns the path argument if `call` opens a file for writing, else null.
const sdk::CodeValue* find_written_file(const sdk::CodeCall& call, sdk::CodeLanguage language) {
    if (language == sdk::CodeLanguage::javascript) {
        constexpr std::string_view k_writers =
            "fs*.writeFile|fs.writeFileSync|fs*.appendFile|fs.appendFileSync|fs.createWriteStream|"
            "Bun.write";
        return matches_name(k_writers, call.qualified_name) ? call.find_argument(0) : nullptr;
    }
    const sdk::CodeValue* mode = call.find_argument(1, "mode");
    const bool writes = kit::is_one_of(call.qualified_name, {"open", "io.open", "codecs.open"}) &&
                        mode != nullptr &&
                        mode->string.value_or("w").find_first_of("wax+") != std::string::npos;
    return writes ? call.find_argument(0, "file") : nullptr;
}

/// Returns true if `globs` matches `module` or its top-level package.
bool matches_module(std::string_view globs, std::string_view module) {
    return matches_name(globs, module) ||
           matches_name(globs, module.substr(0, module.find_first_of("./")));
}

class InlineCodeEvaluator {
public:
    InlineCodeEvaluator(const RuleContext& context, std::string_view language)
        : m_context(&context), m_language(language == "python" ? sdk::CodeLanguage::python
                                                               : sdk::CodeLanguage::javascript),
          m_allowed_call_counts(context.policy.fallbacks.size()) {
        for (const RuleKind kind : {RuleKind::call, RuleKind::import, RuleKind::writes}) {
            context.policy.for_each_rule(kind, [&](const PolicyRule& rule) {
                if (rule.language == language) {
                    m_rules.push_back(rule);
                }
            });
        }
    }

    /// `interpreter_owner` owns the rule that names the interpreter. If nullopt, nothing is
    /// allowed.
    bool evaluate_code(std::optional<OwnerId> interpreter_owner) && {
        const auto command_index =
            static_cast<std::uint32_t>(&m_context->command - m_context->script.commands.data());
        const sdk::CodeAnalysis code =
            sdk::read_code(m_context->call, m_context->script, command_index, m_language)
                .value_or(sdk::CodeAnalysis{.is_complete = false});
        match_imports(code.imports);
        for (const sdk::CodeCall& call : code.calls) {
            evaluate_call(call);
        }
        for (OwnerId owner = k_user_owner; owner < m_allowed_call_counts.size(); ++owner) {
            if (interpreter_owner && code.is_complete && code.is_known && !code.calls.empty() &&
                m_allowed_call_counts[owner] == code.calls.size()) {
                m_context->collector.add_allow(owner == k_user_owner ? *interpreter_owner : owner,
                                               MatchPriority::allow);
            }
        }
        return code.is_complete;
    }

private:
    void match_imports(const std::vector<std::string>& modules) const {
        for (const PolicyRule& rule : m_rules) {
            if (rule.kind == RuleKind::import && rule.decision != Decision::allow) {
                const auto matches_rule = [&](auto& name) {
                    return matches_module(rule.subject, name);
                };
                m_context->collector.add_match(
                    rule, make_match_result(std::ranges::any_of(modules, matches_rule)));
            }
        }
    }

    void evaluate_call(const sdk::CodeCall& call) {
        std::vector<bool> allowed(m_allowed_call_counts.size());
        for (const PolicyRule& rule : m_rules) {
            const MatchResult result = match_call_rule(rule, call);
            if (rule.decision != Decision::allow) {
                m_context->collector.add_match(rule, result);
            } else if (result == MatchResult::yes) {
                allowed[m_context->policy.get_owner(rule)] = true;
            }
        }
        for (OwnerId owner = k_user_owner; owner < allowed.size(); ++owner) {
            m_allowed_call_counts[owner] += allowed[owner] || allowed[k_user_owner] ? 1 : 0;
        }
        m_has_changed_directory =
            m_has_changed_directory || call.qualified_name.ends_with(".chdir");
    }

    MatchResult match_call_rule(const PolicyRule& rule, const sdk::CodeCall& call) const {
        if (rule.kind == RuleKind::writes) {
            const sdk::CodeValue* file = find_written_file(call, m_language);
            return make_match_result(file != nullptr && is_value_outside_roots(rule, *file));
        }
        // After `import os as json`, json.system is os.system.
        const bool has_matching_name =
            rule.kind == RuleKind::call &&
            (matches_name(rule.subject, call.qualified_name) ||
             (rule.decision != Decision::allow && matches_name(rule.subject, call.callee)));
        if (!has_matching_name || (!rule.roots.empty() && !has_path_outside_roots(rule, call))) {
            return MatchResult::no;
        }
        return rule.regexes.empty() ? MatchResult::yes
                                    : match_call_arguments(rule.regexes.front(), call);
    }

    MatchResult match_call_arguments(const RuleRegex& regex, const sdk::CodeCall& call) const {
        const auto match_text = [&](std::string_view text) {
            return get_regex_result(regex, scan_single_line(m_context->call, text));
        };
        MatchResult result = match_text(call.text);
        for (const sdk::CodeValue& argument : call.arguments) {
            result = argument.string ? std::max(result, match_text(*argument.string)) : result;
        }
        return result;
    }

    /// Treats the first argument as a path regardless of type, and later arguments only if strings.
    bool has_path_outside_roots(const PolicyRule& rule, const sdk::CodeCall& call) const {
        if (call.receiver.string || call.arguments.empty()) {
            return is_value_outside_roots(rule, call.receiver);
        }
        return std::ranges::any_of(call.arguments, [&](const sdk::CodeValue& argument) {
            return (argument.string || &argument == call.arguments.data()) &&
                   is_value_outside_roots(rule, argument);
        });
    }

    bool is_value_outside_roots(const PolicyRule& rule, const sdk::CodeValue& value) const {
        const auto is_path_outside = [&](const std::string& path) {
            return is_outside_roots(
                *m_context, rule,
                {.text = path, .known = !m_has_changed_directory || path.starts_with('/')});
        };
        if (value.string) {
            return is_path_outside(*value.string);
        }
        return value.possible_values.empty() ||
               std::ranges::any_of(value.possible_values, is_path_outside);
    }

    const RuleContext* m_context;
    sdk::CodeLanguage m_language;
    std::vector<PolicyRule> m_rules;
    /// For each owner, the number of calls that its rules or the user's rules allow.
    std::vector<std::size_t> m_allowed_call_counts;
    /// The code has changed its working directory.
    bool m_has_changed_directory = false;
};

} // namespace

bool match_inline_code_rules(const RuleContext& context) {
    bool readable = true;
    for (const std::string_view language : {"python", "javascript"}) {
        bool has_matching_name = false;
        std::optional<OwnerId> interpreter_owner;
        context.policy.for_each_rule(RuleKind::interpreter, [&](const PolicyRule& rule) {
            if (rule.language != language) {
                return;
            }
            if (rule.subject == context.command.words.front().text &&
                interpreter_owner != k_user_owner) {
                interpreter_owner = context.policy.get_owner(rule);
            }
            // For deny rules, python3.12 matches python3.
            const std::string_view program = context.command.program();
            has_matching_name = has_matching_name || interpreter_owner ||
                                rule.subject == program.substr(0, program.find('.'));
        });
        readable = (!has_matching_name ||
                    InlineCodeEvaluator(context, language).evaluate_code(interpreter_owner)) &&
                   readable;
    }
    return readable;
}

} // namespace gatehouse::shellgate::policy
