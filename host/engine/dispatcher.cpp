#include "engine/dispatcher.hpp"

#include "engine/duplicate_findings.hpp"
#include "engine/hold_waivers.hpp"
#include "engine/managed_checks.hpp"
#include "engine/output_secrets.hpp"
#include "engine/script_findings.hpp"
#include "platform/resource_limits.hpp"
#include "secrets/finding_masking.hpp"
#include "shell/reader.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>

namespace gatehouse::engine {
namespace {

using analysis::ScriptView;
using sdk::abi::has;

/// Selects the checks that receive a match. An unset member selects all.
struct CheckFilter {
    std::optional<ScriptView> view{};
    std::optional<bool> watches_reads{};
};

bool is_check_enabled(const plan::PlanIndex& index, const plan::CheckRecord& check,
                      sdk::Event kind) {
    const std::string_view disable_variable = index.plugins[check.plugin_index].disable_variable;
    return has(check.events, std::to_underlying(kind)) &&
           (disable_variable.empty() ||
            kit::get_environment_variable(std::string(disable_variable).c_str()) != "off");
}

/// Returns one line for each of `items`, so that a hit's line number identifies its item.
template <class Items, class Formatter>
std::string format_item_lines(const Items& items, Formatter format_item) {
    std::string text;
    for (const auto& item : items) {
        const std::size_t start = text.size();
        text += format_item(item);
        std::ranges::replace(std::span(text).subspan(start), '\n', ' ');
        text += '\n';
    }
    return text;
}

sdk::Finding make_unparsed_command_hold(std::string_view command_text) {
    return {.verdict = sdk::Verdict::hold,
            .rule = std::string(k_unparsed_command_rule),
            .title = "unreadable command",
            .reason = kit::concat("Part of this command will not parse, and it mentions `",
                                  kit::truncate_text(command_text, 200),
                                  "`, so its effect cannot be measured."),
            .lesson = "A shell runs each complete line before it finds the mistake in the next.",
            .alternative = "Repair the quoting or syntax, and send the command again."};
}

} // namespace

/// The state of dispatching one event.
class CheckDispatcher::EventDispatch {
public:
    EventDispatch(CheckDispatcher& dispatcher, const AnalyzedEvent& analyzed_event,
                  CheckSelection selection, CheckResults prior_results)
        : m_dispatcher(&dispatcher), m_plan(dispatcher.m_plan), m_index(&m_plan->get_index()),
          m_analyzed_event(&analyzed_event), m_selection(selection),
          m_matches(m_index->checks.size()), m_results(std::move(prior_results)) {}

    CheckResults collect_results() && {
        const std::size_t prior_count = m_results.findings.size();
        scan_streams();
        run_checks(false);
        hold_unparsed_commands();
        if (m_results.get_strictest_verdict() >= sdk::Verdict::ask) {
            run_checks(true);
        }
        m_results.failures.append_range(m_dispatcher->m_secret_search.take_errors());
        remove_duplicate_findings(m_results, prior_count);
        return std::move(m_results);
    }

private:
    bool is_enabled_for_event(const plan::CheckRecord& check) const {
        const CheckSelection excluded = m_index->plugins[check.plugin_index].is_managed
                                            ? CheckSelection::unmanaged
                                            : CheckSelection::managed;
        return m_selection != excluded &&
               engine::is_check_enabled(*m_index, check, m_analyzed_event->kind);
    }

    /// Returns the database of `stream_index`, or null if no check for this event has a pattern in
    /// it.
    PatternDatabase* find_stream_database(std::uint32_t stream_index) {
        const plan::PatternDatabase& database = m_index->databases[stream_index];
        if (!has(database.events, std::to_underlying(m_analyzed_event->kind))) {
            return nullptr;
        }
        PatternDatabase& patterns = m_dispatcher->get_pattern_database(database);
        // The pattern set outlives this object, so the filter must not capture `this`.
        patterns.pattern_set.set_pattern_filter(
            [&patterns, index = m_index, kind = m_analyzed_event->kind](std::uint32_t pattern) {
                return std::ranges::any_of(patterns.owners[pattern], [&](plan::PatternOwner owner) {
                    return engine::is_check_enabled(*index, index->checks[owner.check_index], kind);
                });
            });
        return &patterns;
    }

    void record_hit(PatternDatabase& patterns, const match::PatternMatch& hit,
                    std::uint32_t subject_index, const CheckFilter& filter = {}) {
        for (const plan::PatternOwner owner : patterns.owners[hit.pattern]) {
            const plan::CheckRecord& check = m_index->checks[owner.check_index];
            if ((!filter.view || get_view(check) == filter.view) &&
                (!filter.watches_reads ||
                 has(check.flags, GH_CHECK_READS) == filter.watches_reads)) {
                m_matches[owner.check_index].push_back(marshal_match(hit, owner, subject_index));
            }
        }
    }

    template <class Items, class Formatter>
    void scan_items(std::uint32_t stream_index, const Items& items, Formatter format_item,
                    const CheckFilter& filter = {}) {
        if (PatternDatabase* patterns =
                items.empty() ? nullptr : find_stream_database(stream_index)) {
            for (match::PatternMatch hit : patterns->pattern_set.find_all_lines(
                     m_arena.copy_string(format_item_lines(items, format_item)))) {
                const std::uint32_t item_index = std::exchange(hit.line, 1) - 1;
                record_hit(*patterns, hit, item_index, filter);
            }
        }
    }

    void scan_added_lines() {
        PatternDatabase* patterns =
            m_analyzed_event->has_added_lines() ? find_stream_database(GH_STREAM_ADDED) : nullptr;
        for (std::uint32_t i = 0; patterns != nullptr && i < m_analyzed_event->writes.size(); ++i) {
            const std::string_view added = m_analyzed_event->writes[i].added;
            for (const match::PatternMatch& hit :
                 m_analyzed_event->kind == sdk::Event::scan
                     ? patterns->pattern_set.find_all_lines(added)
                     : patterns->pattern_set.find_first_lines(added)) {
                record_hit(*patterns, hit, i);
            }
        }
    }

    /// Most events have one script for all checks.
    ScriptView get_view(const plan::CheckRecord& check) const {
        return m_analyzed_event->full_script ? analysis::select_view(check.flags)
                                             : ScriptView::local_files;
    }

    const sdk::Script& get_script(ScriptView view) {
        if (view != ScriptView::local) {
            return view == ScriptView::all ? m_analyzed_event->get_full_script()
                                           : m_analyzed_event->script;
        }
        if (!m_local_script) {
            m_local_script =
                analysis::make_view(m_analyzed_event->get_full_script(), view, m_arena);
        }
        return *m_local_script;
    }

    void scan_commands() {
        for (const ScriptView view :
             {ScriptView::local_files, ScriptView::local, ScriptView::all}) {
            if (view == ScriptView::local_files || m_analyzed_event->full_script) {
                scan_items(GH_STREAM_COMMANDS, get_script(view).commands,
                           shell::format_command_line, {.view = view});
            }
        }
    }

    void scan_streams() {
        scan_commands();
        scan_items(GH_STREAM_PATHS, m_analyzed_event->writes,
                   [](const auto& write) { return write.real_path; }, {.watches_reads = false});
        // A guarded path may be a symlink to any other path, so scan the unresolved paths too.
        const auto is_symlinked = [](const auto& write) { return write.path != write.real_path; };
        if (std::ranges::any_of(m_analyzed_event->writes, is_symlinked)) {
            scan_items(GH_STREAM_PATHS, m_analyzed_event->writes,
                       [&](const auto& write) { return is_symlinked(write) ? write.path : ""; },
                       {.watches_reads = false});
        }
        scan_items(GH_STREAM_PATHS, m_analyzed_event->list_read_triggers(), std::identity(),
                   {.watches_reads = true});
        scan_items(GH_STREAM_TOOL, std::span(&m_analyzed_event->event->tool, 1), std::identity());
        scan_added_lines();
        scan_output();
    }

    void scan_output() {
        const std::string_view text = m_analyzed_event->output.text;
        if (PatternDatabase* patterns =
                text.empty() ? nullptr : find_stream_database(GH_STREAM_OUTPUT)) {
            for (const match::PatternMatch& hit : patterns->pattern_set.find_first_lines(text)) {
                record_hit(*patterns, hit, 0);
            }
        }
    }

    /// Returns the output's secrets, or the fault that interrupted the search before a restart.
    const kit::Result<std::vector<sdk::Secret>>& search_output() {
        if (!m_output_secrets) {
            m_output_secrets =
                search_event_output(*m_analyzed_event, m_dispatcher->m_secret_search);
        }
        return *m_output_secrets;
    }

    void hold_unparsed_commands() {
        const auto& unparsed_commands = m_analyzed_event->unread_commands;
        PatternDatabase* patterns = unparsed_commands.empty() || !m_analyzed_event->is_blockable()
                                        ? nullptr
                                        : find_stream_database(GH_STREAM_COMMANDS);
        if (patterns == nullptr) {
            return;
        }
        const std::string text = format_item_lines(unparsed_commands, std::identity());
        // One hold is enough, but that of another plugin must not stand in for a managed one.
        bool has_hold = false;
        for (const match::PatternMatch& hit : patterns->pattern_set.find_first_lines(text)) {
            for (const plan::PatternOwner owner : patterns->owners[hit.pattern]) {
                const plan::CheckRecord& check = m_index->checks[owner.check_index];
                const bool is_managed = m_index->plugins[check.plugin_index].is_managed;
                if (has(check.flags, GH_CHECK_GUARDS) && is_enabled_for_event(check) &&
                    (!std::exchange(has_hold, true) || is_managed)) {
                    add_finding(check, make_unparsed_command_hold(hit.text));
                    if (is_managed) {
                        return;
                    }
                }
            }
        }
    }

    bool may_have_output_secret() { return !search_output() || !search_output()->empty(); }

    bool has_added_secret() {
        if (!m_has_added_secret) {
            m_has_added_secret =
                std::ranges::any_of(m_analyzed_event->writes, [&](const sdk::Write& write) {
                    return !m_dispatcher->m_secret_search
                                .find_secrets(write.added, sdk::KnownValues::none,
                                              *m_analyzed_event)
                                .empty();
                });
        }
        return *m_has_added_secret;
    }

    bool is_check_triggered(std::size_t check_index) {
        const std::uint32_t flags = m_index->checks[check_index].flags;
        return has(flags, GH_CHECK_ALWAYS | GH_CHECK_LAST) || !m_matches[check_index].empty() ||
               (has(flags, GH_CHECK_OVERWRITES) && m_analyzed_event->may_overwrite_files()) ||
               (has(flags, GH_CHECK_SECRETS) && (may_have_output_secret() || has_added_secret()));
    }

    void run_checks(bool is_last_phase) {
        for (std::size_t i = 0; i < m_index->checks.size(); ++i) {
            const plan::CheckRecord& check = m_index->checks[i];
            if (has(check.flags, GH_CHECK_LAST) == is_last_phase && is_enabled_for_event(check) &&
                is_check_triggered(i)) {
                execute_check(i);
            }
        }
    }

    void execute_check(std::size_t check_index) {
        const plan::CheckRecord& check = m_index->checks[check_index];
        const plan::PluginRecord& plugin = m_index->plugins[check.plugin_index];
        const bool needs_secrets = has(check.flags, GH_CHECK_SECRETS);
        if (needs_secrets && !search_output()) {
            record_check_failure(check, search_output().error().message);
            return;
        }
        const plan::PatternDatabase& private_database = m_index->get_check_database(check_index);
        auto& marshalled_event = m_marshalled_events.at(std::to_underlying(get_view(check)));
        if (!marshalled_event) {
            marshalled_event.emplace(*m_analyzed_event, get_script(get_view(check)), m_arena);
        }
        const auto prior_findings =
            sdk::abi::each(m_results.findings, [&](const PluginFinding& plugin_finding) {
                return sdk::abi::RawFinding(plugin_finding.finding, *marshalled_event->script);
            });
        const auto pointers =
            sdk::abi::each(prior_findings, [](const auto& raw) { return raw.get(); });
        // A scan is multithreaded, and exempts no temporary file.
        const ManagedEnvironmentScope environment(plugin.is_managed &&
                                                  m_analyzed_event->kind != sdk::Event::scan);
        auto output = run_check(
            *marshalled_event,
            {.plugin = &plugin,
             .check = &check,
             .options = (*m_plan)[plugin.options],
             .data = (*m_plan)[check.data],
             .private_patterns = private_database.patterns.size == 0
                                     ? nullptr
                                     : &m_dispatcher->get_pattern_database(private_database),
             .secret_search = &m_dispatcher->m_secret_search,
             .matches = m_matches[check_index],
             .output_secrets =
                 needs_secrets ? std::span(*search_output()) : std::span<const sdk::Secret>(),
             .prior_findings = pointers});
        if (!output) {
            // If the cause is a corrupt detector table, this throws, and the plan is rebuilt.
            m_dispatcher->m_secret_search.load_detector();
            record_check_failure(check, output.error().message);
            return;
        }
        for (sdk::Finding& finding : output->findings) {
            add_finding(check, std::move(finding));
        }
        m_results.redactions.append_range(std::move(output->redactions));
        // Managed checks run first, so their rewrite of a key takes precedence.
        for (InputRewrite& rewrite : output->rewrites) {
            if (!std::ranges::contains(m_results.rewrites, rewrite.key, &InputRewrite::key)) {
                m_results.rewrites.push_back(std::move(rewrite));
            }
        }
    }

    void record_check_failure(const plan::CheckRecord& check, std::string_view cause) {
        const plan::PluginRecord& plugin = m_index->plugins[check.plugin_index];
        const std::string message = kit::concat("The plugin ", plugin.name, " failed: ", cause,
                                                platform::format_memory_limit(), '.');
        if (plugin.is_bundled && has(check.flags, GH_CHECK_SECRETS) && may_have_output_secret()) {
            m_results.is_output_unchecked = true;
        }
        const bool must_refuse = has(check.flags, GH_CHECK_GUARDS) ||
                                 (plugin.is_bundled && platform::has_low_memory_limit());
        sdk::Finding finding{.rule = std::string(k_plugin_failure_rule),
                             .title = "plugin failed",
                             .reason = message};
        if (must_refuse && m_analyzed_event->is_blockable()) {
            finding.verdict = sdk::Verdict::refuse;
            finding.alternative =
                "This call cannot be checked. Ask the user to run `gatehouse doctor`.";
        } else {
            m_results.failures.push_back(message);
        }
        add_finding(check, std::move(finding));
    }

    void add_finding(const plan::CheckRecord& check, sdk::Finding finding) {
        const bool is_unblockable =
            !m_analyzed_event->is_blockable() && m_analyzed_event->kind != sdk::Event::scan;
        const auto& commands = m_analyzed_event->script.commands;
        if (finding.command && *finding.command < commands.size()) {
            const sdk::Launch launch = commands[*finding.command].launch;
            if (is_uncertain_local_loss(finding, launch, m_analyzed_event->event->directory)) {
                return;
            }
            if (!launch.get_script_file().empty()) {
                add_script_location(finding, launch, m_analyzed_event->event->directory);
            }
        }
        secrets::mask_finding(finding);
        if (is_unblockable && finding.verdict > sdk::Verdict::remind) {
            finding.verdict = sdk::Verdict::remind;
            finding.pass_if_saved = false;
        }
        if (m_index->plugins[check.plugin_index].splits_calls &&
            finding.verdict == sdk::Verdict::refuse) {
            m_results.is_split = true;
        }
        m_results.findings.emplace_back(std::string(m_index->plugins[check.plugin_index].name),
                                        std::move(finding),
                                        m_index->plugins[check.plugin_index].is_managed);
        // Later checks must see which holds remain.
        resolve_last_hold(m_results.findings, m_index->settings, *m_analyzed_event->event);
    }

    CheckDispatcher* m_dispatcher;
    const plan::Plan* m_plan;
    const plan::PlanIndex* m_index;
    const AnalyzedEvent* m_analyzed_event;
    CheckSelection m_selection;
    kit::Arena m_arena;
    /// Indexed by check.
    std::vector<std::vector<gh_match>> m_matches;
    std::optional<sdk::Script> m_local_script;
    std::optional<bool> m_has_added_secret;
    std::optional<kit::Result<std::vector<sdk::Secret>>> m_output_secrets;
    /// Indexed by ScriptView.
    std::array<std::optional<MarshalledEvent>, 3> m_marshalled_events;
    CheckResults m_results;
};

CheckResults CheckDispatcher::dispatch_event(const AnalyzedEvent& analyzed_event,
                                             CheckSelection selection, CheckResults prior_results) {
    CheckResults results =
        EventDispatch(*this, analyzed_event, selection, std::move(prior_results)).collect_results();
    for (const auto& [record, database] : m_open_databases) {
        if (database.pattern_set.has_corrupt_pattern()) {
            throw plan::CorruptPlanError{};
        }
    }
    return results;
}

analysis::ResolverOptions CheckDispatcher::make_resolver_options() {
    const auto find_guard_patterns = [this](std::string_view line) {
        const plan::PlanIndex& index = m_plan->get_index();
        const plan::PatternDatabase& database = index.databases[GH_STREAM_COMMANDS];
        if (database.patterns.size == 0) {
            return std::vector<std::uint32_t>();
        }
        PatternDatabase& patterns = get_pattern_database(database);
        auto hits = patterns.pattern_set.find_first_lines(line);
        // A check on reads watches operands, so its match does not locate a command.
        std::erase_if(hits, [&](const match::PatternMatch& hit) {
            return std::ranges::all_of(patterns.owners[hit.pattern], [&](plan::PatternOwner owner) {
                return has(index.checks[owner.check_index].flags, GH_CHECK_READS);
            });
        });
        return sdk::abi::each(hits, [](const match::PatternMatch& hit) { return hit.pattern; });
    };
    const std::string_view table = (*m_plan)[m_plan->get_index().launchers];
    return {.launchers = table.empty() ? analysis::LauncherTable() : analysis::LauncherTable(table),
            .find_guard_patterns = find_guard_patterns};
}

PatternDatabase& CheckDispatcher::get_pattern_database(const plan::PatternDatabase& database) {
    return m_open_databases.try_emplace(&database, *m_plan, database).first->second;
}

} // namespace gatehouse::engine
