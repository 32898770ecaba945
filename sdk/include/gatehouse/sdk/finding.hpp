// What a check reports. plugin.h documents each field.
#pragma once

#include <gatehouse/sdk/abi.hpp>

#include <string>

namespace gatehouse::sdk {

/// From mildest to strictest.
enum class Verdict : std::uint8_t {
    none = 0,
    remind = GH_REMIND,
    allow = GH_ALLOW,
    ask = GH_ASK,
    hold = GH_HOLD,
    refuse = GH_REFUSE
};

struct Stake {
    enum class Kind : std::uint8_t {
        path = GH_STAKE_PATH,
        staged = GH_STAKE_STAGED,
        ref = GH_STAKE_REF,
        stash = GH_STAKE_STASH,
        remote_ref = GH_STAKE_REMOTE_REF,
        unsavable = GH_STAKE_UNSAVABLE
    };

    Kind kind = Kind::path;
    std::string path{};
    std::string name{};
    std::string object{};
    std::string remote{};
};

struct Finding {
    Verdict verdict = Verdict::none;
    /// The command at fault, by its position in the call's script.
    Index command{};
    std::string rule{};
    std::string title{};
    std::string reason{};
    std::string impact{};
    std::vector<std::string> impact_items{};
    std::string lesson{};
    std::string alternative{};
    std::string rule_file{};
    std::string path{};
    std::uint32_t line = 0;
    bool irreversible = false;
    bool once = false;
    std::uint32_t cooldown = 0;
    std::vector<Stake> stakes{};
    bool pass_if_saved = false;
    std::string saved_notice{};
    bool is_recoverable = false;
    bool is_fallback = false;
    std::vector<std::string> affected_paths{};
    std::vector<std::string> affected_branches{};
    std::vector<std::string> affected_targets{};
    std::string passing_setting{};
};

namespace abi {

/// A finding in the ABI's form. It points into the finding and script that it was made from.
class RawFinding {
public:
    RawFinding(const Finding& finding, const gh_script& script)
        : m_items(each(finding.impact_items, str)), m_stakes(each(finding.stakes, raw_stake)),
          m_stake_pointers(each(m_stakes, [](const gh_stake& stake) { return &stake; })),
          m_paths(each(finding.affected_paths, str)),
          m_branches(each(finding.affected_branches, str)),
          m_targets(each(finding.affected_targets, str)),
          m_raw{.size = sizeof(gh_finding),
                .verdict = static_cast<std::uint32_t>(finding.verdict),
                .flags = flag(finding.irreversible, GH_FINDING_IRREVERSIBLE) |
                         flag(finding.once, GH_FINDING_ONCE) |
                         flag(finding.pass_if_saved, GH_FINDING_PASS_IF_SAVED) |
                         flag(finding.is_recoverable, GH_FINDING_RECOVERABLE) |
                         flag(finding.is_fallback, GH_FINDING_FALLBACK),
                .cooldown = finding.cooldown,
                .command = command_at(script, finding.command.value_or(GH_NONE)),
                .rule = str(finding.rule),
                .title = str(finding.title),
                .reason = str(finding.reason),
                .impact = str(finding.impact),
                .impact_items = strs(m_items),
                .lesson = str(finding.lesson),
                .alternative = str(finding.alternative),
                .rule_file = str(finding.rule_file),
                .path = str(finding.path),
                .line = finding.line,
                .stakes = m_stake_pointers.data(),
                .stake_count = m_stake_pointers.size(),
                .saved_notice = str(finding.saved_notice),
                .affected_paths = strs(m_paths),
                .affected_branches = strs(m_branches),
                .affected_targets = strs(m_targets),
                .passing_setting = str(finding.passing_setting)} {}
    RawFinding(const RawFinding&) = delete;
    RawFinding(RawFinding&&) = default;
    RawFinding& operator=(const RawFinding&) = delete;
    RawFinding& operator=(RawFinding&&) = default;
    ~RawFinding() = default;

    const gh_finding* get() const { return &m_raw; }

private:
    static const gh_command* command_at(const gh_script& script, std::uint32_t position) {
        return position < script.command_count ? script.commands[position] : nullptr;
    }

    static gh_stake raw_stake(const Stake& stake) {
        return {.size = sizeof(gh_stake),
                .kind = static_cast<std::uint32_t>(stake.kind),
                .path = str(stake.path),
                .name = str(stake.name),
                .object = str(stake.object),
                .remote = str(stake.remote)};
    }

    std::vector<gh_str> m_items;
    std::vector<gh_stake> m_stakes;
    std::vector<const gh_stake*> m_stake_pointers;
    std::vector<gh_str> m_paths;
    std::vector<gh_str> m_branches;
    std::vector<gh_str> m_targets;
    gh_finding m_raw;
};

inline Finding finding_from(const gh_finding& raw) {
    const auto text = [](gh_str raw_text) { return std::string(view(raw_text)); };
    const auto stake = [&](const gh_stake* raw_stake) {
        return Stake{.kind = static_cast<Stake::Kind>(raw_stake->kind),
                     .path = text(raw_stake->path),
                     .name = text(raw_stake->name),
                     .object = text(raw_stake->object),
                     .remote = text(raw_stake->remote)};
    };
    return {.verdict = static_cast<Verdict>(raw.verdict),
            .command = raw.command == nullptr ? Index{} : Index{raw.command->index},
            .rule = text(raw.rule),
            .title = text(raw.title),
            .reason = text(raw.reason),
            .impact = text(raw.impact),
            .impact_items = texts<std::string>(raw.impact_items),
            .lesson = text(raw.lesson),
            .alternative = text(raw.alternative),
            .rule_file = text(raw.rule_file),
            .path = text(raw.path),
            .line = raw.line,
            .irreversible = has(raw.flags, GH_FINDING_IRREVERSIBLE),
            .once = has(raw.flags, GH_FINDING_ONCE),
            .cooldown = raw.cooldown,
            .stakes = each(std::span(raw.stakes, raw.stake_count), stake),
            .pass_if_saved = has(raw.flags, GH_FINDING_PASS_IF_SAVED),
            .saved_notice = text(raw.saved_notice),
            .is_recoverable = has(raw.flags, GH_FINDING_RECOVERABLE),
            .is_fallback = has(raw.flags, GH_FINDING_FALLBACK),
            .affected_paths = texts<std::string>(raw.affected_paths),
            .affected_branches = texts<std::string>(raw.affected_branches),
            .affected_targets = texts<std::string>(raw.affected_targets),
            .passing_setting = text(raw.passing_setting)};
}

} // namespace abi
} // namespace gatehouse::sdk
