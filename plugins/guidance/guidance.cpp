// Sends instructions to the agent when a session or subagent starts.
#include <gatehouse/kit/text.hpp>
#include <gatehouse/plugin.hpp>

namespace gatehouse::guidance {
namespace {

std::string format_temporary_directory_line(const sdk::Declare& plan) {
    const std::string_view configured_directory = plan.shared("shellgate.tmpTarget");
    const std::string_view directory =
        configured_directory.empty() ? "/tmp/claude" : configured_directory;
    if (plan.shared("shellgate.tmp").empty()) {
        return kit::concat("Keep scratch files under ", directory, ", and use that path directly.");
    }
    return kit::concat("Scratch files go under ", directory,
                       "; new /tmp paths are redirected there.");
}

std::vector<std::string> make_default_lines(const sdk::Declare& plan) {
    return {
        "gatehouse guards this project: some calls are refused, or wait for a person's approval.",
        "When a refusal offers an alternative, take it. Do not retry or work round the rule.",
        "When a tool lacks a login or a valid token, stop and ask the user to authenticate.",
        format_temporary_directory_line(plan),
        "Prefer one command for each call to a chain joined with && or ;.",
        "Do nothing destructive unless the user has asked for it.",
    };
}

struct GuidancePlugin {
    static constexpr const char* summary = "Briefs the agent at the start of a session";
    static constexpr std::uint32_t flags = GH_PLUGIN_STYLE;

    static void declare(sdk::Declare& plan) {
        const sdk::Value options = plan.options();
        std::vector<std::string> lines;
        if (!options["includeDefaults"].is_false()) {
            lines = make_default_lines(plan);
        }
        for (const std::string_view line : options["extra"].strings()) {
            if (!kit::trim(line).empty()) {
                lines.emplace_back(kit::trim(line));
            }
        }
        if (!options["enabled"].is_false() && !lines.empty()) {
            plan.add_check({.on = {sdk::Event::start}, .always = true})
                .keep("- " + kit::join(lines, "\n- "));
        }
    }

    static void check(sdk::Call& call) {
        call.report({.verdict = sdk::Verdict::remind, .reason = std::string(call.data())});
    }
};

} // namespace
} // namespace gatehouse::guidance

GATEHOUSE_PLUGIN(gatehouse::guidance::GuidancePlugin);
