#include "config/trust/hold_options.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::trust {
namespace {

using support::HoldException;

support::SettingOrigin make_setting_origin(const config::ConfigLayer& layer) {
    return {.file = layer.file,
            .repository = layer.is_trusted ? std::string_view() : layer.directory,
            .is_managed = layer.is_managed};
}

bool is_text_list(sdk::Value value) {
    return value.is_list() &&
           std::ranges::all_of(value.items(), [](sdk::Value item) { return item.is_scalar(); });
}

std::string_view get_plugin_name(std::string_view rule) {
    return kit::take_field(rule, '/');
}

/// Rejects an entry with any error, because ignoring a misspelled key would widen the exception.
kit::Result<HoldException> parse_exception(sdk::Value entry) {
    const std::string_view rule = entry["rule"].is_string() ? entry["rule"].text() : "";
    if (rule.empty()) {
        return kit::make_error(std::errc::invalid_argument, "it has no \"rule\"");
    }
    if (get_plugin_name(rule) == support::k_self_guard_plugin) {
        return kit::make_error(std::errc::invalid_argument, "no hold of self-guard can be lifted");
    }
    for (const sdk::Value member : entry.members()) {
        if (!kit::is_one_of(member.key(), {"rule", "paths", "branches", "targets"})) {
            return kit::make_error(std::errc::invalid_argument, "it has an unknown key");
        }
        if (member.key() != "rule" && (!is_text_list(member) || member.items().empty())) {
            return kit::make_error(std::errc::invalid_argument, '"', member.key(),
                                   "\" is not a list of one or more globs");
        }
    }
    return HoldException{.rule = rule,
                         .paths = entry["paths"].strings(),
                         .branches = entry["branches"].strings(),
                         .targets = entry["targets"].strings()};
}

std::string format_exception_request(const HoldException& exception) {
    std::vector<std::string> limits;
    const auto add_limit = [&](std::string_view noun, std::span<const std::string_view> globs) {
        if (!globs.empty()) {
            limits.push_back(kit::concat(
                noun, ' ', kit::join(sdk::abi::each(globs, kit::quote_shell_word), " ")));
        }
    };
    add_limit("paths", exception.paths);
    add_limit("branches", exception.branches);
    add_limit("targets", exception.targets);
    return kit::escape_control_characters(limits.empty()
                                              ? kit::concat("lift every hold of ", exception.rule)
                                              : kit::concat("lift the holds of ", exception.rule,
                                                            " for ", kit::join(limits, " and ")));
}

void merge_recoverable(support::Settings& settings, const config::ConfigLayer& layer,
                       TrustStore& trust_store) {
    const std::string_view mode = layer.value["hold"]["recoverable"].text();
    if (mode == "hold") {
        settings.save_recoverable.reset();
    } else if (mode == "save" && !settings.save_recoverable &&
               trust_store.request_trust(layer, "hold.recoverable",
                                         "save and run, without asking, what undo can reverse")) {
        settings.save_recoverable = make_setting_origin(layer);
    }
}

void merge_exceptions(support::Settings& settings, const config::ConfigLayer& layer,
                      TrustStore& trust_store) {
    std::vector<HoldException> requested;
    for (const sdk::Value entry : layer.value["hold"]["except"].items()) {
        if (auto exception = parse_exception(entry)) {
            exception->origin = make_setting_origin(layer);
            requested.push_back(std::move(*exception));
        }
    }
    if (!requested.empty() &&
        trust_store.request_trust(
            layer, "hold.except",
            kit::join(sdk::abi::each(requested, format_exception_request), "\n"))) {
        settings.exceptions.append_range(requested);
    }
}

std::optional<std::string> find_exception_problem(sdk::Value entry,
                                                  std::span<const std::string_view> plugin_names) {
    const auto exception = parse_exception(entry);
    if (!exception) {
        return exception.error().message;
    }
    constexpr std::size_t k_max_name_length = 60;
    const std::string name =
        kit::truncate_text(get_plugin_name(exception->rule), k_max_name_length);
    if (std::ranges::contains(plugin_names, get_plugin_name(exception->rule))) {
        return std::nullopt;
    }
    const auto closest_match = kit::find_closest_match(name, plugin_names);
    return kit::concat("there is no plugin \"", name, "\"; ",
                       closest_match ? kit::concat("did you mean \"", *closest_match, "\"?")
                                     : "a rule is written PLUGIN or PLUGIN/RULE");
}

} // namespace

void merge_hold_options(support::Settings& settings, const config::ConfigLayer& layer,
                        TrustStore& trust_store) {
    merge_recoverable(settings, layer, trust_store);
    merge_exceptions(settings, layer, trust_store);
    if (const sdk::Value notify = layer.value["hold"]["notify"];
        layer.is_trusted && is_text_list(notify)) {
        settings.notify_command = notify.strings();
    }
}

std::vector<config::ConfigProblem>
list_hold_option_problems(std::span<const config::ConfigLayer> layers,
                          std::span<const std::string_view> plugin_names) {
    std::vector<config::ConfigProblem> problems;
    for (const config::ConfigLayer& layer : layers) {
        for (const sdk::Value entry : layer.value["hold"]["except"].items()) {
            if (const auto cause = find_exception_problem(entry, plugin_names)) {
                problems.emplace_back(layer.file, entry.line(),
                                      "this entry of hold.except is ignored: " + *cause);
            }
        }
        if (const sdk::Value notify = layer.value["hold"]["notify"];
            !layer.is_trusted && !notify.is_null()) {
            problems.emplace_back(layer.file, notify.line(),
                                  "hold.notify is ignored in a repository; set it in your own "
                                  "config.json");
        }
    }
    return problems;
}

} // namespace gatehouse::trust
