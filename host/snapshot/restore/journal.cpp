#include "snapshot/restore/journal.hpp"

#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <charconv>

namespace gatehouse::snapshot {
namespace {

constexpr std::size_t k_max_journal_count = 1000;

std::string get_journal_path(const SnapshotStore& store, std::string_view project) {
    return kit::concat(store.get_directory(), "/restores/", state::hash_to_hex(project));
}

} // namespace

std::string RestoreRequest::format_command() const {
    return kit::concat("gatehouse ", is_rewind ? "rewind " : "undo ", sources.front().id);
}

std::optional<RestoreJournal> read_journal(const SnapshotStore& store, std::string_view project) {
    const auto text = kit::read_file(get_journal_path(store, project));
    if (!text) {
        return std::nullopt;
    }
    std::string_view fields = *text;
    if (const std::string_view checksum = kit::take_field(fields);
        checksum != state::hash_to_hex(fields)) {
        return std::nullopt;
    }
    RestoreJournal journal;
    const std::string_view time = kit::take_field(fields);
    std::from_chars(time.begin(), time.end(), journal.time);
    journal.request.is_rewind = kit::take_field(fields) == "rewind";
    journal.is_complete = kit::take_field(fields) == "complete";
    journal.backup_id = kit::take_field(fields);
    while (!fields.empty()) {
        journal.request.sources.push_back({.id = std::string(kit::take_field(fields)),
                                           .path = std::string(kit::take_field(fields))});
    }
    return journal;
}

kit::Result<> write_journal(const SnapshotStore& store, std::string_view project,
                            const RestoreJournal& journal) {
    std::string fields =
        kit::concat(journal.time, '\0', journal.request.is_rewind ? "rewind" : "undo", '\0',
                    journal.is_complete ? "complete" : "started", '\0', journal.backup_id, '\0');
    for (const auto& [id, path] : journal.request.sources) {
        fields += kit::concat(id, '\0', path, '\0');
    }
    const std::string path = get_journal_path(store, project);
    state::prune_directory(kit::get_parent_path(path), k_snapshot_lifetime, k_max_journal_count);
    return kit::replace_file(path, kit::concat(state::hash_to_hex(fields), '\0', fields));
}

void set_source_status(SnapshotStore& store, const RestoreRequest& request,
                       Snapshot::SnapshotStatus status) {
    for (const RestoreSource& source : request.sources) {
        if (!request.is_rewind && source.path.empty()) {
            std::ignore = store.set_status(source.id, status);
        }
    }
}

void complete_journal(SnapshotStore& store, std::string_view project,
                      const RestoreRequest& request) {
    auto journal = read_journal(store, project);
    if (journal && !journal->is_complete && journal->request == request) {
        set_source_status(store, request, Snapshot::SnapshotStatus::restored);
        journal->time = state::get_current_time().count();
        journal->is_complete = true;
        std::ignore = write_journal(store, project, *journal);
    }
}

} // namespace gatehouse::snapshot
