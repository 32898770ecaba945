#include "fuzz/targets.hpp"

#include "fuzz/assertions.hpp"
#include "fuzz/stored_data.hpp"

#include "analysis/code/inline_code.hpp"
#include "analysis/programs/justfile.hpp"
#include "analysis/programs/makefile.hpp"
#include "analysis/programs/resolver.hpp"
#include "command-rules/hookify/parser.hpp"
#include "command-rules/rule_reader.hpp"
#include "command-rules/trigger_pattern.hpp"
#include "config/import/yaml.hpp"
#include "event/patch.hpp"
#include "guardrails/rule_set.hpp"
#include "hold/terminal/keys.hpp"
#include "match/compile/translate.hpp"
#include "match/runtime/owned_set.hpp"
#include "match/runtime/regex.hpp"
#include "plan/builder/secret_detector.hpp"
#include "secrets/detector/detector.hpp"
#include "secrets/secrets.hpp"
#include "shellgate/databases/connection.hpp"
#include "shellgate/databases/mongo_script.hpp"
#include "shellgate/databases/sql.hpp"
#include "support/json/reader.hpp"
#include "support/json/writer.hpp"
#include "support/yaml_abi.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <cstdio>

namespace gatehouse::fuzz {
namespace {

void check_word(const sdk::Word& word, const sdk::Script& script) {
    assert_readable(word.text);
    assert_invariant(word.known || word.known_size <= word.text.size());
    assert_invariant(!word.known || !word.many);
    assert_invariant(word.begin <= word.end && word.end <= script.source.size());
    assert_invariant(!word.producer || *word.producer < script.commands.size());
}

void check_command(const sdk::Script& script, std::size_t index) {
    const sdk::Command& command = script.commands[index];
    assert_readable(command.source);
    assert_invariant(!shell::format_command_line(command).contains('\n'));
    assert_invariant(command.directory.empty() || command.directory.starts_with('/'));
    assert_invariant(command.step < script.steps.size());
    assert_invariant(!command.parent || *command.parent < index);
    assert_invariant(!command.piped_from || *command.piped_from < index);
    for (const sdk::Word& word : command.words) {
        check_word(word, script);
    }
    for (const sdk::Redirect& redirect : command.redirects) {
        check_word(redirect.target, script);
        assert_invariant(redirect.path.empty() || redirect.path.starts_with('/'));
    }
    if (command.input) {
        check_word(*command.input, script);
    }
    if (command.environment != nullptr) {
        assert_readable(sdk::abi::view(command.environment->name));
        check_word(sdk::Word::from(command.environment->value), script);
    }
}

void fuzz_shell_parser(std::string_view input) {
    static const std::string k_directory = kit::resolve_path("/proc/self/cwd");
    kit::Arena arena;
    static kit::Arena table_arena;
    static const analysis::LauncherTable launchers =
        analysis::read_launcher_table(GATEHOUSE_RULES_DIR, table_arena).value();
    const auto analysis = analysis::resolve_script(input, {.directory = k_directory},
                                                   {.launchers = launchers}, arena);
    if (!analysis) {
        assert_invariant(analysis.error().code == std::errc::value_too_large);
        return;
    }
    const sdk::Script& script = analysis->script;
    for (std::size_t index = 0; index < script.commands.size(); ++index) {
        check_command(script, index);
    }
    std::ranges::for_each(collect_shell_patch_writes(script, arena), assert_readable,
                          &sdk::Write::added);
    for (const sdk::Write& write : analysis->writes) {
        assert_readable(write.added);
        assert_invariant(write.path.starts_with('/'));
        assert_invariant(write.command && *write.command < script.commands.size());
    }
    std::ranges::for_each(script.steps, assert_readable, &sdk::Step::source);
    std::ranges::for_each(script.unread, assert_readable);
    std::ranges::for_each(analysis->unread_commands, assert_readable);
}

/// The first line of `input` is a pattern and the second is the text to search. Prefiltering must
/// not change the match result.
void fuzz_pattern_matcher(std::string_view input) {
    const std::string_view source = kit::take_line(input);
    const std::string_view text = kit::take_line(input);
    for (const sdk::Syntax syntax : {sdk::Syntax::python, sdk::Syntax::javascript}) {
        const auto translated = match::translate_pattern(source, syntax);
        assert_invariant(translated || !translated.error().message.empty());
        if (!translated || text.empty()) {
            continue;
        }
        match::OwnedPatternSet set(match::compile_patterns({&*translated, 1}));
        const auto hits = set->match_whole_text(text);
        const sdk::Search search = set->find_match(0, text, 0);
        std::string storage;
        if (match::sanitize_utf8(text, storage) == text && !search.undecided &&
            std::ranges::none_of(hits, &match::PatternMatch::undecided)) {
            assert_invariant(hits.empty() != search.found);
        }
    }
}

/// A host that reports one rule file in each directory.
struct MockRuleHost : gh_declare {
    std::string_view rule_text;
    std::uint32_t listed_rule_count = 0;

    static MockRuleHost& cast_host(gh_declare* host) { return *static_cast<MockRuleHost*>(host); }
};

void fuzz_rule_file_parser(std::string_view input) {
    static constexpr gh_places k_places{};
    static constexpr gh_value k_options{.type = GH_MAP};
    static constexpr gh_str k_name{"a.md", 4};
    MockRuleHost host{{.places = &k_places, .options = &k_options}, input};
    host.add_check = [](gh_declare*, const gh_check*) { return 0U; };
    host.add_pattern = [](gh_declare*, std::uint32_t, const gh_pattern* added, gh_str*) {
        assert_invariant(added->text.size > 0 && !sdk::abi::view(added->text).contains('\n'));
        return 0U;
    };
    host.set_data = [](gh_declare*, std::uint32_t, gh_str data) {
        assert_readable(kit::unpack<guardrails::RuleSet>(sdk::abi::view(data)).rules);
    };
    host.read_file = [](gh_declare* self, gh_str, gh_str* text) {
        *text = sdk::abi::str(MockRuleHost::cast_host(self).rule_text);
        return 1U;
    };
    host.list_folder = [](gh_declare*, gh_str) { return gh_strs{&k_name, 1}; };
    host.warn = [](gh_declare*, gh_str, std::uint32_t, gh_str message) {
        assert_invariant(message.size > 0);
    };
    host.list_rule = [](gh_declare* self, const gh_rule*) {
        ++MockRuleHost::cast_host(self).listed_rule_count;
    };
    sdk::Declare plan(host);
    guardrails::declare_rules(plan);
    assert_invariant(host.listed_rule_count == 1);
}

/// A host that only parses YAML.
struct MockYamlHost : gh_declare {
    kit::Arena* arena;
};

void fuzz_command_rule_parser(std::string_view input) {
    static constexpr gh_places k_places{};
    static constexpr gh_value k_options{.type = GH_MAP};
    kit::Arena arena;
    MockYamlHost host{{.places = &k_places, .options = &k_options}, &arena};
    host.parse_yaml = [](gh_declare* self, gh_str text, gh_parse_error* error) {
        return gatehouse_parse_yaml(text, static_cast<MockYamlHost*>(self)->arena, error);
    };
    const auto parsed = command_rules::read_rule_text(sdk::Declare(host), input);
    if (!parsed) {
        assert_invariant(!parsed.error().cause.empty());
        return;
    }
    assert_invariant(parsed->samples.size() == parsed->file.rules.size());
    const std::string packed = kit::pack(parsed->file);
    assert_invariant(kit::pack(kit::unpack<command_rules::RuleFile>(packed)) == packed);
    assert_readable(command_rules::make_command_pattern(parsed->file));
    assert_readable(command_rules::make_tool_pattern(parsed->file));
}

void fuzz_hookify_parser(std::string_view input) {
    const auto rule = command_rules::hookify::parse_rule(input);
    assert_invariant(rule || !rule.error().cause.empty());
}

void fuzz_mongo_parser(std::string_view input) {
    for (const shellgate::team::MongoStep& step : shellgate::team::parse_mongo_steps(input)) {
        assert_invariant(input.contains(step.text));
    }
}

void fuzz_inline_code_parser(std::string_view input) {
    for (const analysis::CodeLanguage language :
         {analysis::CodeLanguage::python, analysis::CodeLanguage::javascript}) {
        for (const analysis::CodeCall& call : analysis::analyze_code(input, language).calls) {
            assert_readable(call.text);
            std::ranges::for_each(call.arguments, assert_readable, &analysis::CodeValue::text);
            assert_readable(analysis::extract_shell_text(call).value_or(""));
        }
    }
}

/// An environment with no variables and one file to include.
struct MockMakeEnvironment final : analysis::MakeEnvironment {
    std::optional<std::string_view> find_variable(std::string_view /*name*/) override { return {}; }
    std::optional<std::pair<std::string_view, std::string_view>>
    read_include(std::string_view /*name*/) override {
        return {{"/other.mk", "B = $(A)\nother: all\n"}};
    }
    void run_shell(std::string_view command, std::string_view /*file*/,
                   std::uint32_t line) override {
        assert_readable(command);
        assert_invariant(line > 0);
    }
    std::string_view make_unknown(std::string_view /*source_text*/) override { return "\x01"; }
    bool is_known(std::string_view text) override { return !text.contains('\x01'); }
};

void fuzz_makefile_parser(std::string_view input) try {
    MockMakeEnvironment environment;
    shell::WorkBudget budget(input.size());
    budget.restrict_to(kit::k_mebibyte);
    analysis::Makefile makefile(environment, budget);
    makefile.parse_file("/Makefile", input);
    for (const auto& [target, rule] : makefile.get_rules()) {
        assert_invariant(!target.empty());
        for (const analysis::MakeRecipeLine& line : rule.recipe) {
            assert_invariant(line.line > 0 && line.line <= input.size());
            assert_readable(makefile.expand_recipe_line(line));
        }
    }
    assert_readable(makefile.get_default_goal());
} catch (const shell::LimitExceededError& error) {
    assert_invariant(!error.message.empty());
}

void fuzz_justfile_parser(std::string_view input) {
    for (const analysis::JustRecipe& recipe :
         analysis::parse_justfile("/justfile", input).recipes) {
        assert_invariant(!recipe.name.empty() && input.contains(recipe.name));
        std::ranges::for_each(recipe.body, assert_readable);
    }
}

void fuzz_secret_masking(std::string_view input) {
    const std::string masked = secrets::mask_secrets(input);
    assert_invariant(masked == input || masked.contains("***"));
}

void check_secrets(std::string_view table, std::string_view text) {
    std::vector<secrets::KnownValue> known_values;
    secrets::collect_file_text(text, known_values);
    for (const auto policy : {secrets::ValuePolicy::random, secrets::ValuePolicy::any_literal}) {
        std::size_t offset = 0;
        for (const sdk::Secret& secret :
             secrets::Detector(table).find_secrets(text, known_values, policy)) {
            assert_invariant(offset <= secret.begin && secret.begin < secret.end &&
                             secret.end <= text.size());
            assert_readable(secret.name);
            offset = secret.end;
        }
    }
}

void fuzz_secret_detector(std::string_view input) {
    static const std::string table = secrets::compile_table(plan::parse_bundled_formats());
    check_secrets(table, input);
}

/// The first line is a format in YAML. The rest is searched for it.
void fuzz_secret_format_parser(std::string_view input) {
    kit::Arena arena;
    const sdk::Value document =
        importer::parse_yaml(kit::take_line(input), arena).value_or(sdk::Value());
    for (const sdk::Value member : document.members()) {
        if (const auto format = secrets::parse_format(member)) {
            check_secrets(secrets::compile_table({&*format, 1}), input);
        }
    }
}

void fuzz_patch_parser(std::string_view input) {
    kit::Arena arena;
    for (const sdk::Write& write : parse_patch(input, arena)) {
        assert_readable(write.path);
        assert_readable(write.added);
        std::ranges::for_each(write.edits, assert_readable, &sdk::Edit::before);
        std::ranges::for_each(write.edits, assert_readable, &sdk::Edit::after);
    }
}

void fuzz_sql_parser(std::string_view input) {
    using namespace shellgate::team;
    assert_invariant(input.contains(find_first_write(input).value_or("")));
    for (const SqlDialect dialect : {SqlDialect::tsql, SqlDialect::postgres, SqlDialect::mysql}) {
        for (const SqlStep& step : parse_sql_steps(input, dialect)) {
            assert_invariant(input.contains(step.text));
        }
    }
}

void fuzz_connection_parsers(std::string_view input) {
    using namespace shellgate::team;
    const DatabaseAddress url = is_url(input) ? parse_database_url(input) : DatabaseAddress{};
    for (const auto& hosts : {url.hosts, parse_connection_string(input).hosts,
                              parse_conninfo(input).hosts, parse_hosts(input)}) {
        for (const std::string& host : hosts) {
            // A socket directory can have any name.
            const bool is_socket =
                host.starts_with('/') || kit::to_lowercase(host).starts_with("%2f");
            assert_invariant(is_socket || !is_local_host(host) || !host.ends_with(".example.com"));
        }
    }
}

/// Checks that a parsed value serializes, parses and serializes again to the same text.
void fuzz_json_parser(std::string_view input) {
    kit::Arena arena;
    std::string copy(input);
    const bool is_strict = json::parse_json_in_place(copy, arena).has_value();
    const auto value = json::parse_jsonc(input, arena);
    assert_invariant(value || !value.error().message.empty());
    if (value && is_strict) {
        const std::string serialized = json::JsonWriter().write_value(*value).take_json();
        assert_invariant(json::JsonWriter()
                             .write_value(json::parse_jsonc(serialized, arena).value())
                             .take_json() == serialized);
    }
}

/// Each line of `input` is one read from the terminal, a second after the previous one.
void fuzz_key_decoder(std::string_view input) {
    hold::KeyDecoder decoder;
    hold::AnswerGuard guard;
    hold::AnswerGuard::Time time;
    guard.start_delay(time);
    for (const std::string_view bytes : kit::split(input, '\n')) {
        time += std::chrono::seconds(1);
        for (const hold::Key& key : decoder.decode_input(bytes)) {
            assert_invariant(key.text.empty() == (key.kind != hold::Key::Kind::typed));
            assert_invariant(guard.handle_key(key, time) != hold::ApprovalResponse::proceed ||
                             bytes == "1");
        }
    }
    assert_invariant(decoder.decode_input("\x03").at(0).text == "\x03");
}

} // namespace

FuzzTarget find_target(std::string_view name) {
    struct NamedTarget {
        std::string_view name;
        FuzzTarget target;
    };
    static constexpr auto k_targets = std::to_array<NamedTarget>({
        {"command-rule", fuzz_command_rule_parser},
        {"connection", fuzz_connection_parsers},
        {"hookify", fuzz_hookify_parser},
        {"inline-code", fuzz_inline_code_parser},
        {"json", fuzz_json_parser},
        {"justfile", fuzz_justfile_parser},
        {"keys", fuzz_key_decoder},
        {"library", fuzz_library_readers},
        {"makefile", fuzz_makefile_parser},
        {"manifest", fuzz_manifest_reader},
        {"mongo", fuzz_mongo_parser},
        {"patch", fuzz_patch_parser},
        {"pattern", fuzz_pattern_matcher},
        {"plan", fuzz_plan_reader},
        {"rule-file", fuzz_rule_file_parser},
        {"secret-detector", fuzz_secret_detector},
        {"secret-format", fuzz_secret_format_parser},
        {"secrets", fuzz_secret_masking},
        {"shell", fuzz_shell_parser},
        {"snapshot", fuzz_snapshot_parser},
        {"sql", fuzz_sql_parser},
    });
    const auto* found = std::ranges::find(k_targets, name, &NamedTarget::name);
    return found == k_targets.end() ? nullptr : found->target;
}

} // namespace gatehouse::fuzz
