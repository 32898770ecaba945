#include "support/scenario_runner.hpp"

#include "support/generated_secrets.hpp"
#include "support/sandbox.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#define CATCH_CONFIG_EXTERNAL_INTERFACES
#include <catch2/catch.hpp>

#include <algorithm>
#include <thread>

namespace gatehouse::test {
namespace {

using kit::concat;

/// The number of rows that the ONLY variable has selected in this run.
std::size_t selected_row_count = 0;

/// Fails a run in which ONLY selected no row, which would otherwise pass with nothing tested.
class SelectionListener : public Catch::TestEventListenerBase {
public:
    using TestEventListenerBase::TestEventListenerBase;

    void testRunEnded(const Catch::TestRunStats&) override {
        if (const std::string_view only = kit::get_environment_variable("ONLY");
            !only.empty() && selected_row_count == 0) {
            throw std::runtime_error(concat("ONLY=", only, " matches no scenario id"));
        }
    }
};
CATCH_REGISTER_LISTENER(SelectionListener)

/// Returns the rows of `file` whose `key` starts with `prefix` and whose id contains $ONLY.
std::vector<Json> read_scenario_rows(std::string_view file, std::string_view key,
                                     std::string_view prefix) {
    const auto text = kit::read_file(concat(GATEHOUSE_SOURCE_DIR "/tests/scenarios/", file));
    INFO(file);
    REQUIRE(text);
    std::vector<Json> rows;
    for (const std::string_view line : kit::split(*text, '\n')) {
        if (Json row = Json::parse(line); row[key].get_text().starts_with(prefix)) {
            rows.push_back(std::move(row));
        }
    }
    REQUIRE_FALSE(rows.empty());
    std::erase_if(rows, [](const Json& row) {
        return !row["id"].get_text().contains(kit::get_environment_variable("ONLY"));
    });
    selected_row_count += rows.size();
    return rows;
}

void require_condition(bool condition, std::string_view message, std::string_view output) {
    if (!condition) {
        throw std::runtime_error(concat(message, ":\n", kit::truncate_text(output, 2000)));
    }
}

void require_substrings(std::string_view text, const Json& required, const Json& forbidden = {}) {
    const std::string lowercase_text = kit::to_lowercase(text);
    for (const std::string& substring : required.get_strings()) {
        require_condition(lowercase_text.contains(kit::to_lowercase(substring)),
                          concat("lacks '", substring, "'"), text);
    }
    for (const std::string& substring : forbidden.get_strings()) {
        require_condition(!lowercase_text.contains(kit::to_lowercase(substring)),
                          concat("has '", substring, "'"), text);
    }
}

std::vector<std::string> format_environment_variables(const Json& environment) {
    std::vector<std::string> variables;
    for (const auto& [name, value] : environment.get_members()) {
        variables.push_back(concat(name, '=', value.get_text()));
    }
    return variables;
}

void apply_file_changes(const Sandbox& sandbox, const Json& files) {
    for (const auto& [name, content] : files.get_members()) {
        if (content.is_null()) {
            sandbox.remove_path(name);
        } else {
            sandbox.write_file(name, content.get_text());
        }
    }
}

/// Whether the reply reports that a plugin, or gatehouse itself, failed to evaluate the call.
bool has_failure_report(const HookReply& reply) {
    const std::string text = reply.text + reply.user_message;
    return (text.contains("The plugin ") && text.contains(" failed: ")) ||
           text.contains("gatehouse is not working");
}

void check_reply(const HookReply& reply, const Json& expected) {
    const std::string expected_decisions =
        expected.has_member("expect") ? expected["expect"].get_text() : "none|context";
    require_condition(!has_failure_report(reply), "a plugin failed",
                      reply.text + reply.user_message);
    require_condition(std::ranges::contains(kit::split(expected_decisions, '|'), reply.decision),
                      concat("expected ", expected_decisions, ", got ", reply.decision),
                      reply.text);
    require_condition(!expected["quiet"].is_true() || reply.user_message.empty(),
                      "expected no systemMessage", reply.user_message);
    require_substrings(reply.user_message, expected["tells_user"], expected["omits"]);
    require_substrings(reply.text, expected["says"], expected["omits"]);
}

std::vector<std::string> list_member_names(const Json& object) {
    std::vector<std::string> names;
    for (const auto& [name, value] : object.get_members()) {
        names.push_back(name);
    }
    return names;
}

/// Returns the result of `post_event` as the model receives it after `reply`.
std::string check_tool_output(const Json& post_event, const HookReply& reply, const Json& step) {
    const Json original = post_event["tool_response"];
    const Json replacement = reply.json["hookSpecificOutput"]["updatedToolOutput"];
    if (original.is_null() || replacement.is_null()) {
        return original.get_text() + post_event["error"].get_text();
    }
    require_condition(replacement.is_string() == original.is_string() &&
                          list_member_names(replacement) == list_member_names(original),
                      "updatedToolOutput lacks the shape of tool_response", replacement.get_text());
    require_condition(!step["output_unchanged"].is_true(), "expected the output unchanged",
                      replacement.get_text());
    return replacement.get_text();
}

/// Runs the steps of one scenario in a sandbox of its own.
class ScenarioRunner {
public:
    explicit ScenarioRunner(const Json& scenario)
        : m_sandbox(parse_fixture_kind(scenario["fixture"].get_text())) {
        for (const std::string& variable :
             format_environment_variables(substitute_variables(scenario["env"]))) {
            m_sandbox.set_environment(variable);
        }
        apply_file_changes(m_sandbox, substitute_variables(scenario["files"]));
    }

    void run_step(const Json& step_template) {
        const Json step = substitute_variables(step_template);
        RunOptions options{.cwd = step["cwd"].get_text(),
                           .environment = format_environment_variables(step["env"]),
                           .is_post_tool_use = step["after"].is_true(),
                           .event_fields = step["fields"]};
        if (step.has_member("session")) {
            options.session = step["session"].get_text();
        }
        if (step.has_member("files")) {
            apply_file_changes(m_sandbox, step["files"]);
        } else if (step.has_member("sleep")) {
            std::this_thread::sleep_for(std::chrono::duration<double>(step["sleep"].get_number()));
        } else if (step.has_member("sh") || step.has_member("cli")) {
            run_program(step, options);
        } else if (step.has_member("raw")) {
            check_reply(m_sandbox.send_payload(step["raw"].get_text(), options), step);
        } else if (step.has_member("start")) {
            check_reply(m_sandbox.send_session_start(step["start"].get_text(), options), step);
        } else if (step.has_member("prompt")) {
            send_turn_event("UserPromptSubmit", {"prompt", step["prompt"]}, step, options);
        } else if (step.has_member("stop")) {
            send_turn_event("Stop", {"stop_hook_active", Json::parse("false")}, step, options);
        } else {
            run_tool_call(step, options);
        }
    }

private:
    Json substitute_variables(const Json& value) const {
        return Json::parse(
            expand_secret_placeholders(m_sandbox.expand_placeholders(value.format_json())));
    }

    void send_turn_event(std::string_view name, const Json::Member& member, const Json& step,
                         const RunOptions& options) const {
        const Json event = Json::make_object({{"hook_event_name", name},
                                              {"session_id", options.session},
                                              {"cwd", m_sandbox.get_path(options.cwd)},
                                              member});
        check_reply(m_sandbox.send_payload(event.merge_members(options.event_fields).format_json(),
                                           options),
                    step);
    }

    void run_program(const Json& step, const RunOptions& options) const {
        if (step["if_ran"].is_true() && !m_last_call_ran) {
            return;
        }
        const kit::ProcessResult result =
            step.has_member("sh")
                ? m_sandbox.run_program({"bash", "-ec", step["sh"].get_text()}, options)
                : m_sandbox.run_gatehouse(step["cli"].get_strings(), options);
        const std::string text = result.output + result.error_output;
        require_condition(result.status == static_cast<int>(step["exit"].get_number()),
                          concat("exit ", result.status), text);
        require_substrings(text, step["says"], step["omits"]);
    }

    Json make_tool_event(const Json& step, const RunOptions& options) const {
        if (step.has_member("bash")) {
            return m_sandbox.make_tool_event("Bash", Json::make_object({{"command", step["bash"]}}),
                                             options);
        }
        if (step.has_member("read")) {
            const std::string path = m_sandbox.get_path(step["read"].get_text());
            return m_sandbox.make_tool_event("Read", Json::make_object({{"file_path", path}}),
                                             options);
        }
        if (step.has_member("write")) {
            const std::string path = m_sandbox.get_path(step["write"].get_text());
            return m_sandbox.make_tool_event(
                "Write", Json::make_object({{"file_path", path}, {"content", step["new"]}}),
                options);
        }
        if (step.has_member("edit")) {
            const Json input =
                Json::make_object({{"file_path", m_sandbox.get_path(step["edit"].get_text())},
                                   {"old_string", step["old"]},
                                   {"new_string", step["new"]},
                                   {"replace_all", Json::parse("false")}});
            return m_sandbox.make_tool_event("Edit", input, options);
        }
        return m_sandbox.make_tool_event(step["tool"].get_text(), step["input"], options);
    }

    /// Executes the call of `event`, and returns the members of its post-tool event.
    Json execute_tool(const Json& event, const RunOptions& options) const {
        const Json input = event["tool_input"];
        const std::string tool = event["tool_name"].get_text();
        const std::string path = input["file_path"].get_text();
        Json response = Json::make_object();
        if (tool == "Read") {
            const Json file =
                Json::make_object({{"filePath", path}, {"content", m_sandbox.read_file(path)}});
            response = Json::make_object({{"type", "text"}, {"file", file}});
        } else if (tool == "Write") {
            m_sandbox.write_file(path, input["content"].get_text());
        } else if (tool == "Edit") {
            std::string text = m_sandbox.read_file(path);
            const std::string old_text = input["old_string"].get_text();
            m_sandbox.write_file(path, text.replace(text.find(old_text), old_text.size(),
                                                    input["new_string"].get_text()));
        } else {
            const kit::ProcessResult result =
                m_sandbox.run_program({"bash", "-c", input["command"].get_text()}, options);
            if (result.status != 0) {
                return Json::make_object({{"hook_event_name", "PostToolUseFailure"},
                                          {"error", concat("Exit code ", result.status, '\n',
                                                           result.output, result.error_output)}});
            }
            response =
                Json::make_object({{"stdout", result.output}, {"stderr", result.error_output}});
        }
        return Json::make_object({{"hook_event_name", "PostToolUse"}, {"tool_response", response}});
    }

    void run_tool_call(const Json& step, const RunOptions& options) {
        const Json event = make_tool_event(step, options);
        const HookReply reply = m_sandbox.send_payload(event.format_json(), options);
        check_reply(reply, step);
        std::string model_text = reply.text;
        if (step["after"].is_true()) {
            model_text += check_tool_output(event, reply, step);
        } else if (step["execute"].is_true()) {
            m_last_call_ran =
                !reply.is_blocking() || (reply.decision == "ask" && step.has_member("proceed"));
            if (m_last_call_ran) {
                const Json post_event = event.merge_members(execute_tool(event, options));
                const HookReply post_reply =
                    m_sandbox.send_payload(post_event.format_json(), options);
                check_reply(post_reply, step["then"]);
                model_text += post_reply.text + check_tool_output(post_event, post_reply, step);
            }
        }
        require_substrings(model_text, step["model_sees"], step["model_lacks"]);
    }

    Sandbox m_sandbox;
    bool m_last_call_ran = false;
};

void run_scenario(const Json& scenario) {
    ScenarioRunner runner(scenario);
    for (unsigned step_number = 1; const Json& step : scenario["steps"].get_items()) {
        try {
            runner.run_step(step);
        } catch (const std::runtime_error& error) {
            FAIL_CHECK(scenario["id"].get_text()
                       << ": " << scenario["about"].get_text() << "\nstep " << step_number << ": "
                       << kit::truncate_text(step.format_json(), 400) << '\n'
                       << error.what());
            return;
        }
        ++step_number;
    }
    SUCCEED();
}

/// Returns a checksum listing of every file and ref. A git index is listed by its entries, because
/// `git status` rewrites the file.
std::string compute_fixture_fingerprint(const Sandbox& sandbox) {
    return sandbox.run_script(R"(cd ~/code
        find . -type f ! -name index -exec cksum {} + | sort
        find . -name index -printf '%h\n' | sort | xargs -I{} git --git-dir {} ls-files --stage)");
}

bool is_scored_case(const Json& test_case) {
    return test_case["expect"].get_text() != "either" &&
           !std::ranges::contains(test_case["tags"].get_strings(), "named-file");
}

} // namespace

void run_scenarios(std::string_view file, std::string_view id_prefix) {
    std::ranges::for_each(read_scenario_rows(file, "id", id_prefix), run_scenario);
}

void check_labelled_commands(std::string_view group, std::string_view file) {
    const std::vector<Json> cases = read_scenario_rows(file, "group", group);
    for (const FixtureKind fixture : {FixtureKind::clean, FixtureKind::dirty}) {
        const Sandbox sandbox(fixture);
        const std::string initial_fingerprint = compute_fixture_fingerprint(sandbox);
        for (const Json& test_case : cases) {
            if (parse_fixture_kind(test_case["fixture"].get_text()) == fixture &&
                is_scored_case(test_case)) {
                const std::string id = test_case["id"].get_text();
                const HookReply reply = sandbox.send_bash_event(
                    sandbox.expand_placeholders(test_case["command"].get_text()), {.session = id});
                INFO(id << ": " << test_case["command"].get_text() << '\n' << reply.reason);
                CHECK_FALSE(has_failure_report(reply));
                CHECK((reply.is_blocking() ? "stop" : "pass") == test_case["expect"].get_text());
            }
        }
        const bool fixture_is_unchanged =
            compute_fixture_fingerprint(sandbox) == initial_fingerprint;
        CHECK(fixture_is_unchanged);
    }
}

} // namespace gatehouse::test
