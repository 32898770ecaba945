#include "support/state/session.hpp"

#include "support/state/directories.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

#include <charconv>

// A record is `k_session_header`, then one line per subject: its hash, a space and a timestamp.
namespace gatehouse::state {
namespace {

constexpr std::string_view k_session_header = "gatehouse session 1\n";
constexpr std::chrono::days k_session_lifetime{7};
constexpr std::size_t k_max_session_count = 10'000;

struct SessionEntry {
    std::size_t offset = std::string_view::npos;
    std::chrono::nanoseconds time{};
};

SessionEntry find_entry(std::string_view record, std::string_view key) {
    SessionEntry entry{.offset = record.find(key)};
    if (entry.offset != std::string_view::npos) {
        const std::string_view digits = record.substr(entry.offset + key.size());
        std::int64_t count = 0;
        std::from_chars(digits.begin(), digits.end(), count);
        entry.time = std::chrono::nanoseconds(count);
    }
    return entry;
}

std::string make_entry_key(std::string_view subject) {
    return hash_to_hex(subject) + ' ';
}

} // namespace

std::string Session::get_record_path() const {
    const std::string& state_directory = get_directories().state;
    return m_id.empty() || state_directory.empty()
               ? ""
               : kit::concat(state_directory, "/sessions/", hash_to_hex(m_id));
}

bool Session::record_occurrence(std::string_view subject, std::chrono::seconds cooldown) const {
    const std::string file_path = get_record_path();
    const kit::FileDescriptor file =
        file_path.empty() ? kit::FileDescriptor() : open_locked_file(file_path);
    if (!file) {
        return true;
    }
    std::string record = kit::read_all_bytes(file.get(), kit::k_mebibyte).value_or("");
    if (!record.starts_with(k_session_header)) {
        record = k_session_header;
        prune_directory(kit::get_parent_path(file_path), k_session_lifetime, k_max_session_count);
    }
    const std::string key = make_entry_key(subject);
    if (const SessionEntry last_entry = find_entry(record, key);
        last_entry.offset != std::string::npos) {
        if (cooldown.count() == 0 ||
            std::chrono::abs(get_current_time() - last_entry.time) < cooldown) {
            futimens(file.get(), nullptr); // Updating the mtime prevents pruning.
            return false;
        }
        record.erase(last_entry.offset,
                     record.find('\n', last_entry.offset) + 1 - last_entry.offset);
    }
    record += kit::concat(key, get_current_time().count(), '\n');
    if (pwrite(file.get(), record.data(), record.size(), 0) > 0) {
        std::ignore = ftruncate(file.get(), static_cast<off_t>(record.size()));
    }
    return true;
}

std::chrono::nanoseconds Session::read_start_time() const {
    return read_occurrence_time(k_start_subject);
}

void Session::record_loss(std::string_view id) const {
    record_occurrence(kit::concat("loss ", id));
}

bool Session::has_loss(std::string_view id) const {
    return read_occurrence_time(kit::concat("loss ", id)).count() != 0;
}

std::chrono::nanoseconds Session::read_occurrence_time(std::string_view subject) const {
    return find_entry(kit::read_file(get_record_path()).value_or(""), make_entry_key(subject)).time;
}

} // namespace gatehouse::state
