// Checks `cdk` and `aws cloudformation` commands against the stacks in `denyStacks`.
#include "databases/connection.hpp"
#include "team/rules.hpp"

#include <gatehouse/kit/system.hpp>
#include <gatehouse/kit/text.hpp>

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

namespace gatehouse::shellgate::team {
namespace {

using Text = std::string_view;

constexpr kit::OptionGrammar k_cdk_grammar{
    .options = "a|app= build= c|context= p|plugin= profile= region= proxy= ca-bundle-path= "
               "r|role-arn= o|output= unstable= telemetry-file= E|build-exclude= "
               "requireApproval|require-approval= "
               "notification-arns= t|tags= change-set-name= m|method= parameters= O|outputs-file= "
               "toolkit-stack-name= progress= concurrency= asset-build-concurrency= orphan= "
               "hotswap-ecs-minimum-healthy-percent= hotswap-ecs-maximum-healthy-percent= "
               "hotswap-ecs-stabilization-timeout-seconds= resource-mapping= "
               "record-resource-mapping= e|exclusively all execute h|help",
    .allows_negations = true};

constexpr kit::OptionGrammar k_aws_grammar{
    .options = "stack-name= stack-set-name= cli-input-json= cli-input-yaml= generate-cli-skeleton? "
               "no-execute-changeset profile= region= output= query= endpoint-url= color= "
               "ca-bundle= cli-read-timeout= cli-connect-timeout= cli-binary-format=",
    .allows_abbreviations = true};

constexpr Text k_stack_lesson =
    "Changing a stack can replace or delete live resources, with the data that they hold.";

sdk::Finding make_stack_refusal(std::string title, std::span<const NamedEntry* const> stacks) {
    const auto format_reason = [](const NamedEntry* stack) {
        return kit::concat("The stack ", stack->name, " is in denyStacks",
                           stack->description.empty() ? "." : ": ", stack->description);
    };
    return {.verdict = sdk::Verdict::refuse,
            .rule = "denyStacks",
            .title = std::move(title),
            .reason = kit::join(stacks | std::views::transform(format_reason), " "),
            .lesson = std::string(k_stack_lesson),
            .alternative =
                "Preview the change with `cdk diff`, and leave it to the stack's owners.",
            .rule_file = std::string(stacks.front()->file)};
}

sdk::Finding make_stack_hold(std::string title, std::string reason,
                             std::span<const NamedEntry* const> at_risk) {
    const auto get_name = [](const NamedEntry* stack) { return stack->name; };
    const std::string names = kit::join(at_risk | std::views::transform(get_name), ", ");
    return {.verdict = sdk::Verdict::hold,
            .rule = "denyStacks",
            .title = std::move(title),
            .reason = std::move(reason),
            .impact = names.empty() ? "change every stack of the app"
                                    : "change stacks that may include " + names,
            .lesson = std::string(k_stack_lesson),
            .alternative = "Spell out the stacks that you mean. With cdk, add --exclusively.",
            .irreversible = true,
            .stakes = {{.kind = sdk::Stake::Kind::unsavable, .name = "the stacks' resources"}}};
}

template <class Test>
std::vector<const NamedEntry*> filter_denied_stacks(const ToolInvocation& invocation,
                                                    Test predicate) {
    std::vector<const NamedEntry*> stacks;
    for (const NamedEntry& stack : invocation.settings->stacks) {
        if (predicate(stack.name)) {
            stacks.push_back(&stack);
        }
    }
    return stacks;
}

/// Converts a stage path such as `Prod/Data` to its CloudFormation name, `Prod-Data`.
std::string flatten_stack_path(Text path) {
    std::string name(path);
    std::ranges::replace(name, '/', '-');
    return name;
}

/// Matches `path` against `glob` with the semantics of picomatch, which cdk uses.
bool matches_stack_glob(Text glob, Text path) {
    if (glob.starts_with('!') && !glob.starts_with("!(")) {
        const std::size_t negations = std::min(glob.find_first_not_of('!'), glob.size());
        return matches_stack_glob(glob.substr(negations), path) == (negations % 2 == 0);
    }
    std::string pattern;
    int braces = 0;
    for (const char letter : glob) {
        if (letter == '{' || (letter == '}' && braces > 0)) {
            braces += letter == '{' ? 1 : -1;
            pattern += letter == '{' ? "@(" : ")";
        } else {
            pattern += letter == ',' && braces > 0 ? '|' : letter;
        }
    }
    return kit::matches_extended_glob(pattern, path, glob.contains("**") ? 0 : FNM_PATHNAME) ||
           (glob.starts_with("**/") &&
            matches_stack_glob(glob.substr(glob.rfind("**/") + 3), path));
}

/// A stack in the manifest of the most recent synthesis.
struct CdkStack {
    Text id, path, name;
    std::vector<Text> dependencies;
    bool in_stage = false;
    bool is_selected = false;
};

void read_manifest(const ToolInvocation& invocation, const std::string& directory, int depth,
                   std::vector<CdkStack>& stacks) {
    constexpr int k_max_stage_depth = 4;
    for (const sdk::Value artifact :
         invocation.read_json(directory + "/manifest.json")["artifacts"].members()) {
        const sdk::Value properties = artifact["properties"];
        const auto get_name_or_id = [&](sdk::Value name) {
            return name.is_null() ? artifact.key() : name.text();
        };
        const Text path = get_name_or_id(artifact["displayName"]);
        const Text stage = properties["directoryName"].text();
        if (artifact["type"].text() == "aws:cloudformation:stack") {
            stacks.push_back({.id = artifact.key(),
                              .path = path.substr(0, path.find(" (")),
                              .name = get_name_or_id(properties["stackName"]),
                              .dependencies = artifact["dependencies"].strings(),
                              .in_stage = depth > 0});
        } else if (stage.starts_with("assembly-") && depth < k_max_stage_depth) {
            read_manifest(invocation, kit::concat(directory, '/', stage), depth + 1, stacks);
        }
    }
}

class CdkCommandChecker {
public:
    explicit CdkCommandChecker(const ToolInvocation& invocation)
        : m_invocation(&invocation), m_arguments(invocation.parse_arguments(k_cdk_grammar)) {
        const auto is_subcommand = [](const sdk::Word& word) {
            return kit::is_one_of(word.text,
                                  {"deploy", "destroy", "watch", "rollback", "import", "refactor",
                                   "orphan", "bootstrap", "list", "ls", "synth", "synthesize",
                                   "diff", "drift", "metadata", "context"});
        };
        if (const auto subcommand = std::ranges::find_if(m_arguments.operands, is_subcommand);
            subcommand != m_arguments.operands.end()) {
            m_subcommand = subcommand->text;
            m_stack_patterns.assign(subcommand + 1, m_arguments.operands.end());
            std::erase_if(m_stack_patterns,
                          [](auto& word) { return word.is("true") || word.is("false"); });
        }
    }

    OptionalFinding check_command() && {
        if (m_subcommand == "bootstrap") {
            m_stack_patterns = {m_arguments.find_value("toolkit-stack-name")
                                    .value_or(sdk::Word{.text = "CDKToolkit"})};
        } else if (!kit::is_one_of(m_subcommand, {"deploy", "destroy", "watch", "rollback",
                                                  "import", "refactor", "orphan"})) {
            return std::nullopt;
        }
        if (m_arguments.has_option("help")) {
            return std::nullopt;
        }
        read_manifest(*m_invocation, std::string(get_assembly_directory()), 0, m_stacks);
        const bool all = is_flag_enabled("all", "CDK_ALL");
        const bool only_one = std::ranges::count(m_stacks, false, &CdkStack::in_stage) == 1;
        for (CdkStack& stack : m_stacks) {
            stack.is_selected = m_stack_patterns.empty() ? only_one && !all && !stack.in_stage
                                                         : is_stack_named(stack.path);
        }
        const auto named_stacks = filter_denied_stacks(*m_invocation, [&](Text name) {
            return is_stack_named(name) || is_stack_selected(name);
        });
        if (!named_stacks.empty()) {
            return make_stack_refusal(format_title(), named_stacks);
        }
        if (!is_flag_enabled("execute", "", true) ||
            m_arguments.find_value("method").value_or(sdk::Word()).is("prepare-change-set")) {
            return std::nullopt;
        }
        if (all) {
            return make_stack_hold(format_title() + " --all",
                                   "With --all it changes every top-level stack.",
                                   filter_denied_stacks(*m_invocation, [](Text) { return true; }));
        }
        return check_implicit_stacks();
    }

private:
    std::string format_title() const { return kit::concat("cdk ", m_subcommand); }

    /// The flag `name` may be followed by `false`, or be set by the environment `variable`.
    bool is_flag_enabled(Text name, Text variable, bool default_value = false) const {
        const std::string flag = kit::concat("--", name);
        if (std::ranges::contains(m_arguments.options, name, &kit::ParsedOption::name)) {
            return m_arguments.has_option(name) &&
                   !m_arguments.find_value(name).value_or(sdk::Word()).is("false") &&
                   !std::ranges::contains_subrange(m_invocation->words,
                                                   std::array<Text, 2>{flag, "false"}, {},
                                                   &sdk::Word::text);
        }
        const auto variable_value =
            variable.empty() ? std::nullopt : m_invocation->find_variable(variable);
        return variable_value ? variable_value->text != "false" : default_value;
    }

    Text get_assembly_directory() const {
        if (const auto app = m_arguments.find_value("app"); app && !app->text.contains(' ')) {
            return app->text;
        }
        const sdk::Value output = m_invocation->read_json("cdk.json")["output"];
        return m_arguments.find_value("output")
            .transform([](const sdk::Word& word) { return word.text; })
            .value_or(output.is_string() ? output.text() : "cdk.out");
    }

    bool is_stack_named(Text path) const {
        return std::ranges::any_of(m_stack_patterns, [&](const sdk::Word& word) {
            // `orphan` takes the paths of constructs within a stack.
            const bool is_construct_path =
                m_subcommand == "orphan" && word.text.starts_with(kit::concat(path, '/'));
            return word.known && (is_construct_path || matches_stack_glob(word.text, path) ||
                                  (word.text.contains('/') && !word.text.starts_with('!') &&
                                   matches_stack_glob(flatten_stack_path(word.text), path)));
        });
    }

    bool is_stack_selected(Text denied_name) const {
        return std::ranges::any_of(m_stacks, [&](const CdkStack& stack) {
            return stack.is_selected && (stack.path == denied_name || stack.name == denied_name);
        });
    }

    /// `deploy` adds the dependencies of the selected stacks, and `destroy` adds their dependents.
    void select_dependencies() {
        for (bool has_changed = true; std::exchange(has_changed, false);) {
            for (CdkStack& stack : m_stacks) {
                for (const Text id : stack.dependencies) {
                    const auto dependency = std::ranges::find(m_stacks, id, &CdkStack::id);
                    if (dependency != m_stacks.end() &&
                        dependency->is_selected != stack.is_selected &&
                        dependency->is_selected == (m_subcommand == "destroy")) {
                        has_changed = stack.is_selected = dependency->is_selected = true;
                    }
                }
            }
        }
    }

    /// Checks for denied stacks that the command may change without naming them.
    OptionalFinding check_implicit_stacks() {
        const bool is_selection_unknown = m_stack_patterns.empty() && m_stacks.empty();
        auto at_risk = filter_denied_stacks(*m_invocation, [&](Text name) {
            return is_selection_unknown ||
                   std::ranges::any_of(m_stack_patterns, [&](const sdk::Word& word) {
                       return !word.known && name.starts_with(word.known_prefix());
                   });
        });
        if (!at_risk.empty()) {
            return make_stack_hold(format_title(),
                                   "Which stack it changes is not known until it runs.", at_risk);
        }
        if (kit::is_one_of(m_subcommand, {"deploy", "destroy", "watch"}) &&
            !is_flag_enabled("exclusively", "CDK_EXCLUSIVELY")) {
            select_dependencies();
        }
        at_risk =
            filter_denied_stacks(*m_invocation, [&](Text name) { return is_stack_selected(name); });
        if (at_risk.empty()) {
            return std::nullopt;
        }
        return make_stack_hold(format_title(),
                               kit::concat("It follows the dependencies between stacks in ",
                                           get_assembly_directory(), "/manifest.json."),
                               at_risk);
    }

    const ToolInvocation* m_invocation;
    kit::ParsedArguments m_arguments;
    Text m_subcommand;
    std::vector<sdk::Word> m_stack_patterns;
    std::vector<CdkStack> m_stacks;
};

/// Returns `StackName` from `input`, the value of `--cli-input-json` or `--cli-input-yaml`.
std::string read_input_stack_name(const ToolInvocation& invocation, Text input) {
    constexpr Text k_file = "file://";
    const std::string text = input.starts_with(k_file)
                                 ? invocation.read_file(input.substr(k_file.size())).text
                                 : std::string(input);
    if (const auto json = invocation.call->parse_json(text)) {
        return std::string((*json)["StackName"].text());
    }
    constexpr Text k_key = "StackName:";
    for (const Text line : kit::split_lines(text)) {
        if (line.starts_with(k_key)) {
            return std::string(unquote_value(line.substr(k_key.size())));
        }
    }
    return "";
}

} // namespace

OptionalFinding check_cdk(const ToolInvocation& invocation) {
    return CdkCommandChecker(invocation).check_command();
}

OptionalFinding check_cloudformation(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(k_aws_grammar);
    const auto& words = arguments.operands;
    if (words.size() < 2 || !words[0].is("cloudformation") ||
        arguments.has_option("generate-cli-skeleton") ||
        (words.size() == 3 && words[2].is("help"))) {
        return std::nullopt;
    }
    const Text subcommand = words[1].text;
    const bool is_change_set_only =
        kit::is_one_of(subcommand, {"create-change-set", "delete-change-set"}) ||
        (subcommand == "deploy" && arguments.has_option("no-execute-changeset"));
    if (!is_change_set_only &&
        !kit::is_one_of(subcommand,
                        {"create-stack", "update-stack", "delete-stack", "deploy",
                         "execute-change-set", "rollback-stack", "cancel-update-stack",
                         "continue-update-rollback", "set-stack-policy", "signal-resource",
                         "update-termination-protection", "execute-stack-refactor"})) {
        return std::nullopt;
    }
    const auto input = arguments.find_value("cli-input-json").or_else([&] {
        return arguments.find_value("cli-input-yaml");
    });
    const std::string value =
        get_text_or_default(find_option(arguments, "stack-name"),
                            input ? read_input_stack_name(invocation, input->text) : "");
    const auto parts = kit::split(value, '/');
    const Text name = value.starts_with("arn:") && parts.size() > 1 ? parts[1] : Text(value);
    const std::string title = kit::concat("aws cloudformation ", subcommand);
    if (const auto named_stacks = filter_denied_stacks(
            invocation, [&](Text denied_name) { return flatten_stack_path(denied_name) == name; });
        !named_stacks.empty()) {
        return make_stack_refusal(title, named_stacks);
    }
    const auto at_risk = filter_denied_stacks(invocation, [&](Text denied_name) {
        return (name.empty() || is_unresolved(name)) &&
               flatten_stack_path(denied_name)
                   .starts_with(name.substr(0, name.find_first_of("$`")));
    });
    if (is_change_set_only || at_risk.empty()) {
        return std::nullopt;
    }
    return make_stack_hold(title, "Which stack it changes is not known until it runs.", at_risk);
}

} // namespace gatehouse::shellgate::team
