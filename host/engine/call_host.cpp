#include "engine/call_host.hpp"

#include "analysis/programs/yaml_loader.hpp"
#include "engine/abi.hpp"
#include "engine/library.hpp"
#include "engine/marshal.hpp"
#include "engine/prediction_host.hpp"
#include "engine/secret_search.hpp"
#include "platform/fault_handler.hpp"
#include "platform/fault_isolation.hpp"
#include "support/json/reader.hpp"
#include "support/state/directories.hpp"
#include "support/state/session.hpp"

#include <gatehouse/kit/text.hpp>

#include <dlfcn.h>

#include <ranges>

namespace gatehouse::engine {
namespace {

using sdk::abi::str;
using sdk::abi::view;

/// The output or failure of a check, in a form that can be serialized between processes.
struct CheckReport {
    CheckOutput output;
    std::optional<std::string> failure;
};

class CallHost : public PredictionHost {
public:
    CallHost(const MarshalledEvent& marshalled_event, const CheckRequest& request)
        : PredictionHost(
              {.size = sizeof(gh_call),
               .event = std::to_underlying(marshalled_event.analyzed_event->kind),
               .check = request.check->index_in_plugin,
               .places = marshalled_event.places,
               .options = nullptr,
               .data = str(request.data),
               .directory = str(marshalled_event.analyzed_event->event->directory),
               .project = str(marshalled_event.project),
               .tool = str(marshalled_event.analyzed_event->event->tool),
               .tool_input = &marshalled_event.analyzed_event->event->tool_input.raw(),
               .script = marshalled_event.script,
               .writes = marshalled_event.writes.data(),
               .write_count = marshalled_event.writes.size(),
               .matches = {.items = request.matches.data(), .count = request.matches.size()},
               .findings = request.prior_findings.data(),
               .finding_count = request.prior_findings.size(),
               .report = MethodCallback<&CallHost::handle_report>::invoke_method,
               .scan = MethodCallback<&CallHost::handle_scan>::invoke_method,
               .find = MethodCallback<&CallHost::handle_find>::invoke_method,
               .read_shell = MethodCallback<&CallHost::handle_read_shell>::invoke_method,
               .parse_json = MethodCallback<&CallHost::handle_parse_json>::invoke_method,
               .session_start = MethodCallback<&CallHost::handle_session_start>::invoke_method,
               .rewrite = MethodCallback<&CallHost::handle_rewrite>::invoke_method,
               .fail = MethodCallback<&CallHost::handle_fail>::invoke_method,
               .parse_yaml = MethodCallback<&CallHost::handle_parse_yaml>::invoke_method,
               .tested_rule = str(marshalled_event.analyzed_event->event->tested_rule),
               .read_origins = MethodCallback<&CallHost::handle_read_origins>::invoke_method,
               .is_session_loss = MethodCallback<&CallHost::handle_is_session_loss>::invoke_method,
               .find_secrets = MethodCallback<&CallHost::handle_find_secrets>::invoke_method},
              *marshalled_event.analyzed_event),
          m_marshalled_event(&marshalled_event), m_request(&request) {
        const gh_value* parsed_options =
            request.options.empty() ? nullptr : handle_parse_json(str(request.options));
        options = &sdk::Value(parsed_options).raw();
        output = get_arena().make_object(
            gh_output{.size = sizeof(gh_output),
                      .text = str(marshalled_event.analyzed_event->output.text),
                      .secrets = marshal_secrets(request.output_secrets, get_arena())});
        redact_output = MethodCallback<&CallHost::handle_redact_output>::invoke_method;
    }

    CheckReport invoke_check() && {
        if (const auto plugin = load_plugin(m_request->plugin->library)) {
            plugin->check(this);
        } else {
            m_report.failure = plugin.error().message;
        }
        return std::move(m_report);
    }

private:
    void handle_report(const gh_finding* raw_finding) {
        gh_finding raw = copy_sized_struct(raw_finding);
        if (raw_finding == nullptr || raw.verdict > GH_REFUSE) {
            handle_fail(
                str(kit::concat("a finding has verdict ", raw.verdict, ", which does not exist")));
            return;
        }
        if (raw.verdict == GH_ALLOW && !m_request->plugin->may_allow) {
            return;
        }
        if (raw.command != nullptr &&
            (raw.command->index >= m_marshalled_event->script->command_count ||
             m_marshalled_event->script->commands[raw.command->index] != raw.command)) {
            raw.command = nullptr;
        }
        const auto stakes =
            sdk::abi::each(std::span(raw.stakes, raw.stake_count), copy_sized_struct<gh_stake>);
        if (std::ranges::any_of(
                stakes, [](const gh_stake& stake) { return stake.kind > GH_STAKE_UNSAVABLE; })) {
            handle_fail(str("a finding has a kind of stake that does not exist"));
            return;
        }
        const auto pointers = sdk::abi::each(stakes, [](const gh_stake& stake) { return &stake; });
        raw.stakes = pointers.data();
        sdk::Finding& finding = m_report.output.findings.emplace_back(sdk::abi::finding_from(raw));
        finding.pass_if_saved = finding.pass_if_saved && finding.verdict == sdk::Verdict::hold;
    }

    gh_matches handle_scan(gh_str text) {
        PatternDatabase* private_patterns = m_request->private_patterns;
        if (private_patterns == nullptr) {
            return {};
        }
        const auto found = get_arena().copy_range(sdk::abi::each(
            private_patterns->pattern_set.match_whole_text(view(text)), [&](const auto& hit) {
                return marshal_match(hit, private_patterns->owners[hit.pattern].front(), 0);
            }));
        return {.items = found.data(), .count = found.size()};
    }

    std::uint32_t handle_find(std::uint32_t pattern, gh_str text, std::size_t* begin,
                              std::size_t* end) {
        PatternDatabase* private_patterns = m_request->private_patterns;
        if (private_patterns == nullptr || *begin > text.size) {
            return GH_NOT_FOUND;
        }
        const auto indexes =
            std::views::iota(0U, static_cast<std::uint32_t>(private_patterns->owners.size()));
        const auto get_pattern_number = [&](std::uint32_t index) {
            return private_patterns->owners[index].front().pattern_index;
        };
        const auto index = std::ranges::lower_bound(indexes, pattern, {}, get_pattern_number);
        if (index == indexes.end() || get_pattern_number(*index) != pattern) {
            return GH_NOT_FOUND;
        }
        const sdk::Search search =
            private_patterns->pattern_set.find_match(*index, view(text), *begin);
        if (!search.found) {
            return search.undecided ? GH_UNDECIDED : GH_NOT_FOUND;
        }
        *begin = search.begin;
        *end = search.end;
        return GH_FOUND;
    }

    const gh_script* handle_read_shell(gh_str text, gh_str working_directory,
                                       const gh_variable* environment) {
        auto resolved = analysis::resolve_script(
            get_arena().copy_string(view(text)),
            {.directory = get_arena().copy_string(view(working_directory)),
             .environment = environment},
            {.launchers = m_marshalled_event->analyzed_event->launchers}, get_arena());
        if (!resolved) {
            return nullptr;
        }
        return marshal_script(analysis::make_view(std::move(resolved->script),
                                                  analysis::select_view(m_request->check->flags),
                                                  get_arena()),
                              get_arena());
    }

    const gh_value* handle_parse_json(gh_str text) {
        const auto value = json::parse_jsonc(view(text), get_arena());
        return value ? &value->raw() : nullptr;
    }

    const gh_value* handle_parse_yaml(gh_str text, gh_parse_error* error) {
        const auto parser = analysis::load_yaml_parser();
        if (!parser) {
            handle_fail(str(parser.error().message));
            return nullptr;
        }
        return (*parser)(text, &get_arena(), error);
    }

    // NOLINTNEXTLINE(readability-make-member-function-const): MethodCallback needs non-const.
    std::int64_t handle_session_start() {
        return state::Session(m_marshalled_event->analyzed_event->event->session)
            .read_start_time()
            .count();
    }

    const gh_origin* handle_read_origins(gh_strs paths) {
        const AnalyzedEvent& analyzed_event = *m_marshalled_event->analyzed_event;
        if (analyzed_event.read_origins == nullptr) {
            return nullptr;
        }
        const auto origins = analyzed_event.read_origins(
            *analyzed_event.event,
            sdk::abi::each(std::span(paths.items, paths.count),
                           [](gh_str path) { return std::string(view(path)); }));
        return origins ? get_arena().copy_range(*origins).data() : nullptr;
    }

    // NOLINTNEXTLINE(readability-make-member-function-const): MethodCallback needs non-const.
    std::uint32_t handle_is_session_loss(gh_str id) {
        const state::Session session(m_marshalled_event->analyzed_event->event->session);
        return sdk::abi::flag(session.has_loss(view(id)), 1);
    }

    gh_secrets handle_find_secrets(gh_str text, std::uint32_t values) {
        if (values > GH_VALUES_CREDENTIAL_FILE) {
            handle_fail(str(
                kit::concat("it searched for the secret values ", values, ", which do not exist")));
            return {};
        }
        return marshal_secrets(m_request->secret_search->find_secrets(
                                   view(text), static_cast<sdk::KnownValues>(values),
                                   *m_marshalled_event->analyzed_event),
                               get_arena());
    }

    void handle_rewrite(gh_str key, gh_str text) {
        if (m_request->plugin->may_allow) {
            m_report.output.rewrites.emplace_back(std::string(view(key)), std::string(view(text)));
        }
    }

    void handle_redact_output(std::size_t begin, std::size_t end, gh_str name) {
        if (m_request->plugin->is_bundled && begin < end && end <= output->text.size) {
            m_report.output.redactions.emplace_back(begin, end, std::string(view(name)));
        }
    }

    void handle_fail(gh_str cause) { m_report.failure = view(cause); }

    const MarshalledEvent* m_marshalled_event;
    const CheckRequest* m_request;
    CheckReport m_report;
};

kit::Result<CheckReport> run_check_with_fault_isolation(const MarshalledEvent& marshalled_event,
                                                        const CheckRequest& request) {
    const auto execute_check = [&] { return CallHost(marshalled_event, request).invoke_check(); };
    if (auto fault = platform::find_previous_fault(request.plugin->name)) {
        return std::unexpected(std::move(*fault));
    }
    // A scan is multithreaded, so it cannot fork. A fault ends it with an error.
    const bool is_scan = marshalled_event.analyzed_event->kind == sdk::Event::scan;
    if (request.plugin->is_bundled && (is_scan || platform::is_restart_enabled())) {
        const platform::PluginFaultScope fault_scope(request.plugin->name);
        return execute_check();
    }
    return platform::run_in_child_process([&] { return kit::pack(execute_check()); })
        .transform([](const auto& bytes) { return kit::unpack<CheckReport>(bytes); });
}

} // namespace

MarshalledEvent::MarshalledEvent(const AnalyzedEvent& event, const sdk::Script& visible_script,
                                 kit::Arena& arena)
    : analyzed_event(&event), places(marshal_places(arena)),
      script(marshal_script(visible_script, arena)), writes(marshal_writes(event.writes, arena)),
      project(get_project_directory(*event.event)) {}

kit::Result<CheckOutput> run_check(const MarshalledEvent& marshalled_event,
                                   const CheckRequest& request) {
    if (!request.plugin->failure.empty()) {
        return kit::make_error(std::errc::operation_canceled, request.plugin->failure);
    }
    return run_check_with_fault_isolation(marshalled_event, request)
        .and_then([](CheckReport&& report) -> kit::Result<CheckOutput> {
            if (report.failure) {
                return kit::make_error(std::errc::operation_canceled, *report.failure);
            }
            return std::move(report.output);
        });
}

} // namespace gatehouse::engine
