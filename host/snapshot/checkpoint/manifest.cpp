#include "snapshot/checkpoint/manifest.hpp"

#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace gatehouse::snapshot {
namespace {

using kit::packing::decode_value;
using kit::packing::encode_value;

/// The base is rewritten when the overlay exceeds this size plus a fraction of the base's.
constexpr std::size_t k_min_overlay_capacity = 16UZ * 1024;
constexpr std::size_t k_overlay_divisor = 32;

void write_at_offset(const kit::FileDescriptor& file, std::string_view bytes, std::uint64_t offset,
                     std::string_view directory) {
    while (!bytes.empty()) {
        const ssize_t count =
            pwrite(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count < 0) {
            const kit::Error error = kit::make_errno_error().error();
            throw std::runtime_error(
                kit::concat("cannot write in ", directory, ": ", error.message));
        }
        bytes.remove_prefix(static_cast<std::size_t>(count));
        offset += static_cast<std::uint64_t>(count);
    }
}

/// Of two records with one path, the result has that of `preferred`.
std::vector<DirectoryRecord> make_record_union(const std::vector<DirectoryRecord>& preferred,
                                               const std::vector<DirectoryRecord>& others) {
    std::vector<DirectoryRecord> records;
    records.reserve(preferred.size() + others.size());
    std::ranges::set_union(preferred, others, std::back_inserter(records), {},
                           &DirectoryRecord::path, &DirectoryRecord::path);
    return records;
}

} // namespace

FileVersion PackedEntry::unpack_version() const {
    return details.empty() ? FileVersion{.state = state,
                                         .is_tracked = state == FileState::committed,
                                         .mode = mode}
                           : kit::unpack<FileVersion>(details);
}

bool PackedEntry::has_custom_mode(std::uint32_t umask) const {
    return state == FileState::committed && S_ISREG(mode) &&
           (mode & ALLPERMS) != get_checkout_mode((mode & S_IXUSR) != 0, umask);
}

DirectoryRecord EditedDirectory::pack_record(std::string_view path, std::uint32_t umask,
                                             std::string& storage) const {
    DirectoryRecord record{.path = path, .header = header};
    for (const auto& [name, entry] : entries) {
        const bool is_unsaved = entry.version.is_unsaved();
        const std::string details = is_unsaved ? kit::pack(entry.version) : "";
        record.unsaved_count += is_unsaved ? 1 : 0;
        if (entry.version.state != FileState::absent || entry.stamp != 0) {
            const PackedEntry packed{.terminated_name = {name.c_str(), name.size() + 1},
                                     .stamp = entry.stamp,
                                     .state = entry.version.state,
                                     .mode = static_cast<std::uint16_t>(entry.version.mode),
                                     .details = details};
            record.has_custom_modes = record.has_custom_modes || packed.has_custom_mode(umask);
            encode_value(storage, packed);
        }
    }
    record.entries = storage;
    return record;
}

Manifest::Manifest(std::string directory)
    : m_directory(std::move(directory)), m_file(state::open_locked_file(m_directory + "/state")) {
    if (!m_file) {
        const std::string cause = errno == EWOULDBLOCK ? "another process holds its lock"
                                                       : kit::make_errno_error().error().message;
        throw std::runtime_error(kit::concat("cannot open ", m_directory, "/state: ", cause));
    }
    load_state();
    if (m_slot.magic == 0) {
        m_state.umask = umask(S_IRWXG | S_IRWXO);
        umask(static_cast<mode_t>(m_state.umask));
    }
}

Manifest::~Manifest() {
    if (!m_base.empty()) {
        munmap(m_base.data(), m_base.size());
    }
}

std::string Manifest::get_base_path(std::uint64_t checksum) const {
    return kit::concat(m_directory, "/base-", checksum);
}

void Manifest::load_state() {
    struct stat status{};
    Slot slot;
    if (fstat(m_file.get(), &status) != 0 ||
        pread(m_file.get(), &slot, sizeof slot, 0) != sizeof slot ||
        slot.magic != k_manifest_magic || std::cmp_greater(slot.size, status.st_size)) {
        return;
    }
    std::string& bytes = m_storage.emplace_back(slot.size, '\0');
    if (pread(m_file.get(), bytes.data(), bytes.size(), static_cast<off_t>(slot.offset)) < 0 ||
        state::compute_checksum(bytes) != slot.checksum) {
        return;
    }
    m_slot = slot;
    std::string_view rest = bytes;
    m_state = decode_value<ProjectState>(rest);
    m_base_checksum = decode_value<std::uint64_t>(rest);
    auto overlay = decode_value<std::vector<DirectoryRecord>>(rest);
    m_is_intact = m_base_checksum == 0 || load_base();
    if (!m_is_intact) {
        // The overlay's copies are still valid. The next walk finds everything else again.
        m_base_checksum = 0;
        m_state.repositories.clear();
        for (DirectoryRecord& record : overlay) {
            if (record.is_in_walk()) {
                record.header = {};
            }
        }
    }
    merge_records(overlay);
}

bool Manifest::load_base() {
    const kit::FileDescriptor file =
        kit::open_file(get_base_path(m_base_checksum), O_RDONLY | O_NONBLOCK);
    struct stat status{};
    if (!file || fstat(file.get(), &status) != 0) {
        return false;
    }
    const auto size = static_cast<std::size_t>(status.st_size);
    void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (address == MAP_FAILED) {
        return false;
    }
    m_base = {static_cast<char*>(address), size};
    if (state::compute_checksum(std::string_view(m_base)) != m_base_checksum) {
        return false;
    }
    m_records = kit::unpack<std::vector<DirectoryRecord>>(std::string_view(m_base));
    return true;
}

void Manifest::merge_records(const std::vector<DirectoryRecord>& records) {
    if (!records.empty()) {
        m_overlay = make_record_union(records, m_overlay);
        m_records = make_record_union(records, m_records);
        std::erase_if(m_records, [](const DirectoryRecord& record) {
            return record.header.state == DirectoryState::removed;
        });
    }
}

const DirectoryRecord* Manifest::find_record(std::string_view path) const {
    const auto record = std::ranges::lower_bound(m_records, path, {}, &DirectoryRecord::path);
    return record != m_records.end() && record->path == path ? &*record : nullptr;
}

const std::vector<DirectoryRecord>& Manifest::list_records() {
    std::vector<DirectoryRecord> changed;
    for (const auto& [path, directory] : m_edited) {
        const std::string& stored_path = m_storage.emplace_back(path);
        DirectoryRecord record =
            directory.pack_record(stored_path, m_state.umask, m_storage.emplace_back());
        if (record.header.state == DirectoryState::detached && record.entries.empty()) {
            record.header.state = DirectoryState::removed;
        }
        const DirectoryRecord* previous = find_record(path);
        if (previous == nullptr ? record.header.state != DirectoryState::removed
                                : kit::pack(*previous) != kit::pack(record)) {
            changed.push_back(record);
        }
    }
    m_edited.clear();
    merge_records(changed);
    return m_records;
}

EditedDirectory& Manifest::edit_directory(std::string_view path) {
    if (const auto found = m_edited.find(path); found != m_edited.end()) {
        return found->second;
    }
    EditedDirectory& directory = m_edited[std::string(path)];
    if (const DirectoryRecord* record = find_record(path)) {
        directory.header = record->header;
        record->visit_entries([&](const PackedEntry& entry) {
            directory.entries.emplace_hint(directory.entries.end(), entry.get_name(),
                                           FileEntry{entry.stamp, entry.unpack_version()});
        });
    }
    return directory;
}

FileEntry& Manifest::edit_file(std::string_view path) {
    return edit_directory(kit::get_parent_path(path))
        .entries[std::string(kit::get_base_name(path))];
}

std::optional<DirectoryHeader> Manifest::find_directory(std::string_view path) const {
    if (const auto found = m_edited.find(path); found != m_edited.end()) {
        return found->second.header;
    }
    const DirectoryRecord* record = find_record(path);
    return record == nullptr ? std::nullopt : std::optional(record->header);
}

FileEntry Manifest::find_file(std::string_view path) const {
    const std::string_view name = kit::get_base_name(path);
    FileEntry result;
    if (const auto found = m_edited.find(kit::get_parent_path(path)); found != m_edited.end()) {
        const auto entry = found->second.entries.find(name);
        return entry == found->second.entries.end() ? result : entry->second;
    }
    if (const DirectoryRecord* record = find_record(kit::get_parent_path(path))) {
        record->visit_entries([&](const PackedEntry& entry) {
            if (entry.get_name() == name) {
                result = {.stamp = entry.stamp, .version = entry.unpack_version()};
            }
        });
    }
    return result;
}

void Manifest::visit_unsaved_files(
    const std::function<void(const std::string&, const FileVersion&)>& visitor) {
    for (const DirectoryRecord& record : list_records()) {
        if (record.unsaved_count != 0) {
            record.visit_entries([&](const PackedEntry& entry) {
                if (entry.state >= FileState::saved) {
                    visitor(kit::join_path(record.path, entry.get_name()), entry.unpack_version());
                }
            });
        }
    }
}

void Manifest::write_base() {
    const std::string bytes = kit::pack(m_records);
    const std::uint64_t checksum = state::compute_checksum(bytes);
    get_value_or_throw(
        kit::replace_file(get_base_path(checksum), bytes)
            .transform_error(kit::make_error_wrapper("cannot write in " + m_directory)));
    m_base_checksum = checksum;
    m_overlay.clear();
}

void Manifest::save() {
    list_records();
    std::string overlay = kit::pack(m_overlay);
    const bool has_new_base =
        overlay.size() > k_min_overlay_capacity + (m_base.size() / k_overlay_divisor);
    if (has_new_base) {
        write_base();
        overlay = kit::pack(m_overlay);
    }
    const std::string bytes = kit::pack(m_state) + kit::pack(m_base_checksum) + overlay;
    Slot slot{.magic = k_manifest_magic,
              .offset = sizeof(Slot),
              .size = bytes.size(),
              .checksum = state::compute_checksum(bytes)};
    if (slot.checksum == m_slot.checksum) {
        return;
    }
    // Renaming over a file makes ext4 flush it, so the new state goes beside the old one instead.
    if (slot.offset + slot.size > m_slot.offset) {
        slot.offset = std::max(slot.offset, m_slot.offset + m_slot.size);
    }
    write_at_offset(m_file, bytes, slot.offset, m_directory);
    // With multigrain timestamps, a write after a stat gives every later change to any file a
    // change time after this moment. That keeps attribution exact within a clock tick.
    struct stat status{};
    fstat(m_file.get(), &status);
    write_at_offset(m_file, kit::pack(slot), 0, m_directory);
    m_slot = slot;
    if (has_new_base) {
        for (const kit::DirectoryEntry& entry :
             get_value_or_throw(kit::read_directory(m_directory))) {
            const std::string path = kit::join_path(m_directory, entry.name);
            if (entry.name.starts_with("base-") && path != get_base_path(m_base_checksum)) {
                unlink(path.c_str());
            }
        }
    }
}

} // namespace gatehouse::snapshot
