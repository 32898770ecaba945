#include "hold/passing_holds.hpp"

#include "engine/log/log.hpp"
#include "hold/approval_flow.hpp"
#include "hold/record.hpp"
#include "snapshot/capture/save.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::hold {
namespace {

using engine::HoldWaiver;

class PassingCall {
public:
    PassingCall(const Event& event, const engine::CheckResults& results, Reply& reply)
        : m_holds(results.filter_by_verdict(sdk::Verdict::hold)), m_reply(&reply),
          m_header(make_snapshot_header(event, kit::resolve_path(get_project_directory(event)))) {
        // The user's work is synced and kept as if they had been asked.
        m_header.origin =
            std::ranges::contains(m_holds, HoldWaiver::recoverable, &engine::PluginFinding::waiver)
                ? snapshot::Snapshot::Origin::hold
                : snapshot::Snapshot::Origin::silent;
    }

    std::optional<std::string> save_all_stakes() const {
        std::vector<sdk::Stake> required_stakes;
        std::vector<sdk::Stake> excepted_stakes;
        for (const engine::PluginFinding* held : m_holds) {
            (held->waiver == HoldWaiver::exception ? excepted_stakes : required_stakes)
                .append_range(held->finding.stakes);
        }
        std::erase_if(excepted_stakes, [](const sdk::Stake& stake) {
            return stake.kind == sdk::Stake::Kind::unsavable;
        });
        if (required_stakes.empty()) {
            return save_what_is_possible(excepted_stakes);
        }
        std::vector<sdk::Stake> stakes = required_stakes;
        stakes.append_range(excepted_stakes);
        auto id = save_completely(stakes);
        if (!id && !excepted_stakes.empty()) {
            id = save_completely(required_stakes);
            if (id) {
                save_what_is_possible(excepted_stakes);
            }
        }
        return id;
    }

    /// The holds that a setting waived are reported as a loss, or not at all.
    void add_saved_notice(std::string_view snapshot_id) const {
        const auto held = std::ranges::find_if(m_holds, [](const engine::PluginFinding* candidate) {
            return candidate->waiver == HoldWaiver::none &&
                   !candidate->finding.saved_notice.empty();
        });
        if (held != m_holds.end() && !snapshot_id.empty()) {
            add_user_line(kit::concat((*held)->finding.saved_notice,
                                      ". To get it back: gatehouse undo ", snapshot_id));
        }
    }

    std::string_view get_outcome() const {
        const bool is_excepted =
            std::ranges::all_of(m_holds, [](const engine::PluginFinding* held) {
                return held->waiver == HoldWaiver::exception;
            });
        return is_excepted ? "excepted" : "saved";
    }

private:
    std::optional<std::string> save_completely(std::span<const sdk::Stake> stakes) const {
        const auto saved =
            snapshot::save_stakes(m_header, stakes, snapshot::CommitPolicy::if_complete);
        if (!saved || !saved->unsaved.empty()) {
            return std::nullopt;
        }
        return saved->empty() ? "" : saved->id;
    }

    std::string save_what_is_possible(std::span<const sdk::Stake> stakes) const {
        const auto saved = snapshot::save_stakes(m_header, stakes, snapshot::CommitPolicy::always);
        if (!saved || !saved->unsaved.empty()) {
            add_user_line("hold.except let this call pass. Not saved: " +
                          (saved ? format_truncated_list(saved->unsaved) : saved.error().message));
        }
        return saved && !saved->empty() ? saved->id : "";
    }

    void add_user_line(std::string_view line) const {
        m_reply->user_message += kit::concat(m_reply->user_message.empty() ? "" : "\n",
                                             "gatehouse: ", kit::escape_control_characters(line));
    }

    std::vector<const engine::PluginFinding*> m_holds;
    Reply* m_reply;
    snapshot::Snapshot m_header;
};

} // namespace

std::optional<std::string> save_and_pass_call(const Event& event,
                                              const engine::CheckResults& results, Reply& reply) {
    if (results.get_strictest_verdict() == sdk::Verdict::hold) {
        return std::nullopt;
    }
    const PassingCall call(event, results, reply);
    auto snapshot_id = call.save_all_stakes();
    if (snapshot_id) {
        call.add_saved_notice(*snapshot_id);
        const std::string key = make_hold_key(event);
        log::write_entry(event, results,
                         {.answer = call.get_outcome(),
                          .hold_id = get_hold_id(key),
                          .snapshot_id = *snapshot_id});
    }
    return snapshot_id;
}

} // namespace gatehouse::hold
