#include "hook/loss_notices.hpp"

#include "engine/log/log.hpp"
#include "engine/reply_format.hpp"
#include "hold/notification.hpp"
#include "support/state/directories.hpp"
#include "support/state/session.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>

namespace gatehouse::hook {
namespace {

using kit::concat;
using snapshot::Loss;
using snapshot::LostItem;

constexpr std::size_t k_max_user_item_count = 4;
constexpr std::size_t k_max_agent_item_count = 20;
constexpr std::size_t k_max_notice_field_length = 120;
constexpr std::chrono::days k_deferred_notice_lifetime{7};
constexpr std::size_t k_max_deferred_file_count = 1000;

std::string format_notice_field(std::string_view text) {
    return kit::truncate_text(kit::escape_control_characters(text), k_max_notice_field_length);
}

std::string format_lost_item(const LostItem& item, std::string_view project) {
    using enum LostItem::Kind;
    if (item.kind == stash) {
        return concat(
            "the stash \"",
            format_notice_field(log::make_masked_excerpt(item.name, k_max_notice_field_length)),
            '"');
    }
    if (item.kind == ref) {
        return concat("the commits of ", format_notice_field(item.name));
    }
    constexpr std::array k_descriptions{"deleted", "emptied", "reverted", "overwritten",
                                        "staged version"};
    return concat(format_notice_field(
                      kit::format_display_path(item.name, project, state::get_directories().home)),
                  " (", k_descriptions.at(std::to_underlying(item.kind)), ')');
}

std::string format_item_list(std::span<const LostItem> items, std::string_view project,
                             std::size_t max_count) {
    const std::size_t count = std::min(items.size(), max_count);
    const auto names = sdk::abi::each(
        items.first(count), [&](const LostItem& item) { return format_lost_item(item, project); });
    return kit::join(names, ", ") +
           (count < items.size() ? concat(" and ", items.size() - count, " more") : "");
}

/// Returns the sentence that names the unsaved items of `loss`, or an empty string.
std::string format_unsaved_items(const Loss& loss, std::size_t max_count) {
    std::vector<LostItem> items = loss.items;
    std::erase_if(items, std::mem_fn(&LostItem::is_saved));
    return items.empty()
               ? ""
               : concat(" Not saved: ", format_item_list(items, loss.project, max_count), '.');
}

bool has_saved_item(const Loss& loss) {
    return !loss.id.empty() && std::ranges::any_of(loss.items, &LostItem::is_saved);
}

std::string format_loss_summary(const Loss& loss, std::size_t max_count) {
    return concat('`', format_notice_field(loss.command), "` destroyed unsaved work: ",
                  format_item_list(loss.items, loss.project, max_count), '.',
                  format_unsaved_items(loss, max_count));
}

std::string format_user_notice(const Loss& loss) {
    return concat("gatehouse: ", format_loss_summary(loss, k_max_user_item_count),
                  has_saved_item(loss) ? " To get it back: gatehouse undo " + loss.id : "");
}

/// Returns an empty string if the agent asked for every change in `loss`.
std::string format_agent_notice(Loss loss) {
    std::erase_if(loss.items, std::mem_fn(&LostItem::is_known_effect));
    if (loss.items.empty()) {
        return "";
    }
    return concat(k_loss_notice_prefix, ' ', format_loss_summary(loss, k_max_agent_item_count),
                  has_saved_item(loss)
                      ? concat(" The previous content is saved. Unless the user asked for this, "
                               "restore it with `gatehouse undo ",
                               loss.id, " --yes`.")
                      : "",
                  " Do not rewrite it from memory. Tell the user what happened.");
}

std::string get_deferred_notice_path(const Event& event, Recipient recipient) {
    const std::string& directory = state::get_directories().state;
    return directory.empty() ? ""
                             : concat(directory, "/notices/", state::hash_to_hex(event.session),
                                      recipient == Recipient::user ? ".user" : ".agent");
}

/// The agent would take a notice before a call to be about that call, so it gets it with the
/// result.
bool can_notify(const Event& event, Recipient recipient) {
    return recipient == Recipient::user
               ? event.can_notify_user
               : event.can_notify_agent && event.phase != HookPhase::before_tool;
}

void prepend_notice(Reply& reply, Recipient recipient, std::string_view notice) {
    std::string& text = recipient == Recipient::user ? reply.user_message : reply.context;
    // The notice goes first, so that truncation removes a reminder instead.
    text = kit::truncate_text(concat(notice, text.empty() ? "" : "\n", text),
                              engine::k_max_reply_text_bytes);
}

/// Logs `entry`, and runs `hold.notify` for it. Only the command of an event's last loss is
/// awaited, so that the timeouts do not add up.
void publish_loss(const Event& event, const log::LossEntry& entry, bool is_last, Reply& reply) {
    log::write_entry(event, entry);
    hold::Notification notification =
        hold::make_loss_notification(hold::read_notify_command(event), event, entry);
    notification.is_awaited = is_last;
    hold::report_notification_failure(event, hold::send_notification(notification), reply);
}

void publish_loss(const Event& event, const Loss& loss, bool is_last, Reply& reply) {
    const auto items = sdk::abi::each(
        std::span(loss.items).first(std::min(loss.items.size(), k_max_agent_item_count)),
        [&](const LostItem& item) { return format_lost_item(item, loss.project); });
    publish_loss(event,
                 log::LossEntry{.snapshot_id = loss.id,
                                .project = loss.project,
                                .command = loss.command,
                                .summary = format_loss_summary(loss, k_max_user_item_count),
                                .items = items},
                 is_last, reply);
}

std::string format_finding_loss(const sdk::Finding& finding, std::size_t max_count) {
    const auto items = std::span(finding.impact_items);
    const std::size_t count = std::min(items.size(), max_count);
    return concat(format_notice_field(finding.impact), items.empty() ? "" : " (",
                  kit::join(sdk::abi::each(items.first(count), format_notice_field), ", "),
                  count < items.size() ? concat(" and ", items.size() - count, " more") : "",
                  items.empty() ? "" : ")");
}

} // namespace

void send_notice(const Event& event, Recipient recipient, std::string_view notice, Reply& reply) {
    if (notice.empty()) {
        return;
    }
    if (can_notify(event, recipient)) {
        prepend_notice(reply, recipient, notice);
    } else {
        defer_notice(event, recipient, notice);
    }
}

void defer_notice(const Event& event, Recipient recipient, std::string_view notice) {
    if (const std::string path = get_deferred_notice_path(event, recipient); !path.empty()) {
        // After a write error a loss is still in the log and in the history.
        std::ignore = kit::write_all_bytes(state::open_private_file(path, O_APPEND).get(),
                                           concat(notice, '\n'));
        state::prune_directory(kit::get_parent_path(path), k_deferred_notice_lifetime,
                               k_max_deferred_file_count);
    }
}

void report_recoverable_losses(const Event& event, const engine::CheckResults& results,
                               std::string_view snapshot_id, Reply& reply) {
    std::vector<const sdk::Finding*> losses;
    for (const engine::PluginFinding& held : results.findings) {
        if (held.waiver == engine::HoldWaiver::recoverable && !held.finding.saved_notice.empty() &&
            losses.size() < k_max_user_item_count) {
            losses.push_back(&held.finding);
        }
    }
    if (losses.empty() || snapshot_id.empty()) {
        return;
    }
    const std::string command =
        log::make_masked_excerpt(event.command.value_or(event.tool), k_max_notice_field_length);
    const auto format_summary = [&](std::size_t max_count) {
        const auto impacts = sdk::abi::each(losses, [&](const sdk::Finding* finding) {
            return format_finding_loss(*finding, max_count);
        });
        return concat('`', format_notice_field(command), "` was let through to ",
                      kit::join(impacts, " and to "), '.');
    };
    const std::string summary = format_summary(k_max_user_item_count);
    state::Session(event.session).record_loss(snapshot_id);
    publish_loss(event,
                 log::LossEntry{.snapshot_id = snapshot_id,
                                .project = kit::resolve_path(get_project_directory(event)),
                                .command = command,
                                .summary = summary,
                                .items = losses.front()->impact_items},
                 true, reply);
    send_notice(event, Recipient::user,
                concat("gatehouse: ", summary, " To get it back: gatehouse undo ", snapshot_id),
                reply);
    const std::string agent_notice =
        concat(k_loss_notice_prefix, ' ', format_summary(k_max_agent_item_count),
               " That is saved. If it was not meant to go, restore it with `gatehouse undo ",
               snapshot_id, " --yes`. Do not rewrite it from memory. Tell the user what happened.");
    // Unlike other notices, this one is about the call that is starting.
    if (event.can_notify_agent) {
        prepend_notice(reply, Recipient::agent, agent_notice);
    } else {
        send_notice(event, Recipient::agent, agent_notice, reply);
    }
}

void report_checkpoint_result(const Event& event, const snapshot::CheckpointResult& result,
                              Reply& reply) {
    const state::Session session(event.session);
    for (const Loss& loss : result.losses) {
        session.record_loss(loss.id);
        send_notice(event, Recipient::user, format_user_notice(loss), reply);
        send_notice(event, Recipient::agent, format_agent_notice(loss), reply);
        publish_loss(event, loss, &loss == &result.losses.back(), reply);
    }
    for (const std::string& problem : result.problems) {
        if (session.record_occurrence(concat("checkpoint ", problem))) {
            send_notice(event, Recipient::user,
                        concat("gatehouse: ", kit::escape_control_characters(problem), '.'), reply);
        }
    }
}

void deliver_deferred_notices(const Event& event, Reply& reply) {
    for (const Recipient recipient : {Recipient::user, Recipient::agent}) {
        const std::string path = get_deferred_notice_path(event, recipient);
        if (path.empty() || !can_notify(event, recipient)) {
            continue;
        }
        // The rename lets only one of several concurrent hooks deliver the notices.
        const std::string claimed_path = concat(path, '.', getpid());
        if (std::rename(path.c_str(), claimed_path.c_str()) != 0) {
            continue;
        }
        if (const auto notices = kit::read_file(claimed_path); notices && !notices->empty()) {
            prepend_notice(reply, recipient, kit::trim(*notices));
        }
        unlink(claimed_path.c_str());
    }
}

} // namespace gatehouse::hook
