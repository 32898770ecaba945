// Merges the layers into one policy, and lists the grants for which each layer needs trust.
#include "policy/policy.hpp"
#include "policy/rule_parser.hpp"
#include "policy/tmp_redirect.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>
#include <ranges>

namespace gatehouse::shellgate::policy {
namespace {

sdk::Value get_manual_run_setting(const sdk::Layer& layer) {
    return layer.value["tools"]["bash"]["offerManualRun"];
}

bool is_more_permissive(const sdk::Layer& layer, LayerSpan outer_layers, std::string_view key) {
    const Decision requested = parse_decision(layer.value[key]);
    return requested == Decision::allow ||
           (requested == Decision::ask &&
            std::ranges::any_of(outer_layers, [&](const sdk::Layer& other) {
                return parse_decision(other.value[key]) == Decision::deny;
            }));
}

GrantList list_setting_grants(const sdk::Layer& layer, LayerSpan outer_layers) {
    GrantList grants;
    if (is_more_permissive(layer, outer_layers, "default")) {
        grants.push_back(kit::concat("answer ", layer.value["default"].text(),
                                     " for every call that no rule matches"));
    }
    if (is_more_permissive(layer, outer_layers, "onError")) {
        grants.push_back(kit::concat("answer ", layer.value["onError"].text(),
                                     " for every command that cannot be analysed"));
    }
    const sdk::Value redirect = layer.value["redirect"];
    const auto has_redirect = [](const sdk::Layer& candidate) {
        return candidate.value["redirect"].is_map();
    };
    if (redirect["tmp"].boolean() == true) {
        grants.push_back(kit::concat("move new /tmp paths to ", get_tmp_target(redirect)));
    } else if (has_redirect(layer) && std::ranges::any_of(outer_layers, has_redirect)) {
        grants.push_back(kit::concat("leave /tmp paths as they are, and name ",
                                     get_tmp_target(redirect), " as the scratch directory"));
    }
    if (get_manual_run_setting(layer).boolean() == true &&
        std::ranges::any_of(outer_layers, &sdk::Value::is_false, get_manual_run_setting)) {
        grants.emplace_back("offer refused commands for you to run by hand");
    }
    return grants;
}

bool has_writes_rule(LayerSpan layers, std::string_view language) {
    return std::ranges::any_of(layers, [&](const sdk::Layer& layer) {
        return layer.value["tools"]["bash"]["interpreters"][language]["writes"].is_map();
    });
}

std::string make_prefix_pattern(std::string_view prefix) {
    std::string pattern = "^";
    for (const char letter : kit::join(kit::split(prefix, ' '), " ")) {
        if (std::string_view(R"(\^$.|?*+()[]{})").contains(letter)) {
            pattern += '\\';
        }
        pattern += letter;
    }
    return pattern + "(?: |$)";
}

class PolicyBuilder {
public:
    PolicyBuilder(sdk::Declare& plan, LayerSpan layers) : m_plan(&plan), m_layers(layers) {}

    void build_policy() && {
        for (const sdk::Layer& layer : m_layers | std::views::reverse) {
            add_layer(layer);
        }
        m_policy.fallbacks.resize(m_untrusted_directories.size() + 1);
        merge_fallback("default", &FallbackDecisions::unmatched);
        merge_fallback("onError", &FallbackDecisions::on_error);
        std::ranges::stable_sort(get_rules(RuleKind::prefix), {}, [](const PolicyRule& rule) {
            return get_first_word(rule.subject);
        });
        configure_tmp_redirect();
        add_checks();
    }

private:
    std::vector<PolicyRule>& get_rules(RuleKind kind) {
        return m_rules.at(std::to_underlying(kind));
    }

    const sdk::Check& get_or_add_shell_check() {
        if (!m_shell_check) {
            m_shell_check = m_plan->add_check(
                {.on = {sdk::Event::before_shell}, .always = true, .guards = true, .remote = true});
        }
        return *m_shell_check;
    }

    OwnerId get_or_add_owner(const sdk::Layer& layer) {
        if (layer.trusted) {
            return k_user_owner;
        }
        if (!std::ranges::contains(m_untrusted_directories, layer.folder)) {
            m_untrusted_directories.push_back(layer.folder);
        }
        return static_cast<OwnerId>(std::ranges::find(m_untrusted_directories, layer.folder) -
                                    m_untrusted_directories.begin() + 1);
    }

    void report_warning(const sdk::Layer& layer, std::uint32_t line, std::string_view message) {
        // A preset's line numbers do not refer to the file that imports it.
        m_plan->warn(layer.file, layer.preset.empty() ? line : 0, message);
    }

    void add_layer(const sdk::Layer& layer) {
        m_policy.origins.push_back({get_or_add_owner(layer), layer.file, layer.preset});
        ParsedRules parsed_rules = parse_rules(layer.value);
        for (const RuleError& error : parsed_rules.errors) {
            report_warning(layer, error.line, error.message);
        }
        for (PolicyRule& rule : parsed_rules.rules) {
            rule.origin_index = static_cast<std::uint32_t>(m_policy.origins.size() - 1);
            if (compile_regexes(layer, rule)) {
                add_rule(layer, std::move(rule));
            }
        }
        if (const auto offer = get_manual_run_setting(layer).boolean();
            offer && (layer.trusted || !*offer)) {
            m_policy.offer_manual_run = *offer;
        }
    }

    /// Returns false if `rule` must be dropped. A `normalise` rule is kept despite an invalid
    /// `strip`.
    bool compile_regexes(const sdk::Layer& layer, PolicyRule& rule) {
        std::vector<RuleRegex> compiled;
        for (RuleRegex regex : rule.regexes) {
            const auto added = get_or_add_shell_check().try_watch(sdk::Stream::own, regex.text,
                                                                  sdk::Syntax::javascript);
            if (added.value) {
                regex.pattern_id = *added.value;
                compiled.push_back(regex);
            } else {
                report_warning(
                    layer, regex.line,
                    kit::concat("the regex `", regex.text, "` is skipped: ", added.error));
            }
        }
        const bool all_compiled = compiled.size() == rule.regexes.size();
        rule.regexes = std::move(compiled);
        return all_compiled || rule.kind == RuleKind::normalise;
    }

    void add_rule(const sdk::Layer& layer, PolicyRule rule) {
        if (rule.kind == RuleKind::writes) {
            std::erase_if(get_rules(RuleKind::writes), [&](const PolicyRule& earlier) {
                return earlier.language == rule.language &&
                       m_policy.get_owner(earlier) == m_policy.get_owner(rule);
            });
        }
        // Watching the prefix makes the host hold unparsable text that mentions the command.
        if (rule.kind == RuleKind::prefix && rule.decision != Decision::allow &&
            layer.preset.empty()) {
            get_or_add_shell_check().watch(sdk::Stream::commands,
                                           make_prefix_pattern(rule.subject));
        }
        get_rules(rule.kind).push_back(std::move(rule));
    }

    /// Sets each owner's `field` from its nearest layer with `key`, stopping once the user's is
    /// set.
    void merge_fallback(std::string_view key, Decision FallbackDecisions::* field) {
        bool is_disabled = false;
        for (const sdk::Layer& layer : m_layers) {
            is_disabled = is_disabled || (layer.trusted && layer.value.is_false());
            Decision& merged = m_policy.fallbacks[get_or_add_owner(layer)].*field;
            if (merged == Decision::none && !(layer.trusted && is_disabled)) {
                merged = parse_decision(layer.value[key]);
            }
            if (m_policy.fallbacks[k_user_owner].*field != Decision::none) {
                return;
            }
        }
    }

    void configure_tmp_redirect() {
        const auto nearest = std::ranges::find_if(m_layers, [](const sdk::Layer& layer) {
            return layer.trusted && (layer.value.is_false() || layer.value["redirect"].is_map());
        });
        if (nearest == m_layers.end()) {
            return;
        }
        const sdk::Value redirect = nearest->value["redirect"];
        const std::string_view directory = get_tmp_target(redirect);
        m_plan->share("shellgate.tmpTarget", directory);
        if (redirect["tmp"].boolean() != true) {
            return;
        }
        if (!is_valid_tmp_target(directory)) {
            report_warning(
                *nearest, redirect["tmpTarget"].line(),
                "nothing is redirected: tmpTarget must be a directory under /tmp, spelled with "
                "letters, digits and ._-+@ only");
            return;
        }
        m_plan->share("shellgate.tmp", "on");
        m_policy.temporary_directory = directory;
    }

    /// Serializes the policy with the path rules, and the tool rules if `for_tools`, else all
    /// others.
    std::string pack_policy(bool for_tools) const {
        std::vector<std::string> tables;
        for (const std::vector<PolicyRule>& kind_rules : m_rules) {
            const bool is_included =
                !kind_rules.empty() && (kind_rules[0].kind == RuleKind::path ||
                                        (kind_rules[0].kind == RuleKind::tool) == for_tools);
            tables.push_back(kit::PackedTable<PolicyRule>::pack_items(
                std::span(kind_rules).first(is_included ? kind_rules.size() : 0)));
        }
        Policy policy = m_policy;
        policy.tables.assign(tables.begin(), tables.end());
        return kit::pack(policy);
    }

    void add_checks() {
        const auto has_fallback = [&](Decision FallbackDecisions::* field) {
            return std::ranges::any_of(m_policy.fallbacks, [&](const FallbackDecisions& fallback) {
                return fallback.*field != Decision::none;
            });
        };
        const bool has_shell_rules = std::ranges::any_of(m_rules, [](const auto& kind_rules) {
            return !kind_rules.empty() && kind_rules[0].kind != RuleKind::tool;
        });
        const bool redirects_tmp = !m_policy.temporary_directory.empty();
        const bool checks_every_call = redirects_tmp || has_fallback(&FallbackDecisions::unmatched);
        if (checks_every_call || has_shell_rules || has_fallback(&FallbackDecisions::on_error) ||
            m_shell_check) {
            get_or_add_shell_check().keep(pack_policy(false));
        }
        if (checks_every_call || !get_rules(RuleKind::tool).empty() ||
            !get_rules(RuleKind::path).empty()) {
            m_plan
                ->add_check({.on = {sdk::Event::before_edit, sdk::Event::before_other_tool},
                             .always = true,
                             .guards = true})
                .keep(pack_policy(true));
        }
        if (redirects_tmp) {
            m_plan->add_check({.on = {sdk::Event::start}, .always = true})
                .keep(m_policy.temporary_directory);
        }
    }

    sdk::Declare* m_plan;
    LayerSpan m_layers;
    Policy m_policy;
    std::array<std::vector<PolicyRule>, k_kind_count> m_rules;
    /// The directories of the untrusted owners. Owner N is at index N - 1.
    std::vector<std::string_view> m_untrusted_directories;
    std::optional<sdk::Check> m_shell_check;
};

} // namespace

GrantList list_grants(const sdk::Layer& layer, LayerSpan outer_layers) {
    GrantList grants = list_setting_grants(layer, outer_layers);
    GrantList interpreters;
    for (const PolicyRule& rule : parse_rules(layer.value).rules) {
        if (rule.decision == Decision::allow) {
            grants.push_back("allow " + describe_rule(rule));
        } else if (rule.kind == RuleKind::normalise) {
            grants.push_back("hide from every rule " + describe_rule(rule));
        } else if (rule.kind == RuleKind::writes && has_writes_rule(outer_layers, rule.language)) {
            grants.push_back(kit::concat(rule.decision == Decision::ask ? "ask about" : "deny",
                                         " only ", describe_rule(rule)));
        } else if (rule.kind == RuleKind::interpreter) {
            interpreters.push_back("treat " + describe_rule(rule));
        }
    }
    // An interpreter name needs no trust, but in a trusted layer it extends the call allow rules.
    if (!grants.empty()) {
        grants.append_range(interpreters);
    }
    return grants;
}

void declare_checks(sdk::Declare& plan, LayerSpan layers) {
    PolicyBuilder(plan, layers).build_policy();
}

} // namespace gatehouse::shellgate::policy
