#include "engine/log/entries.hpp"

#include "engine/log/log.hpp"
#include "support/json/reader.hpp"

#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/system.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

#include <charconv>
#include <unordered_map>

namespace gatehouse::log {
namespace {

constexpr std::size_t k_read_block_size = 64UZ * 1024;

/// Returns the time of a `line` that starts as the log's writer starts it, without parsing it.
std::optional<Timestamp> peek_line_time(std::string_view line) {
    static_assert(k_format_version == 1);
    constexpr std::string_view k_prefix = R"({"version":1,"time":)";
    if (!line.starts_with(k_prefix)) {
        return std::nullopt;
    }
    std::int64_t milliseconds = 0;
    const char* end = std::from_chars(line.begin() + k_prefix.size(), line.end(), milliseconds).ptr;
    return end != line.end() && *end == ','
               ? std::optional(Timestamp(std::chrono::milliseconds(milliseconds)))
               : std::nullopt;
}

/// Returns a null value if `line` is not JSON. The result points into `buffer` and `arena`.
sdk::Value parse_line_copy(std::string_view line, std::span<char> buffer, kit::Arena& arena) {
    *std::ranges::copy(line, buffer.begin()).out = '\0';
    return json::parse_json_in_place(buffer.first(line.size()), arena).value_or(sdk::Value());
}

class ReverseLogReader {
public:
    ReverseLogReader(Timestamp since, const EntryPredicate& visit)
        : m_since(since), m_visit(visit) {}

    kit::Result<> read_file(const kit::RegularFile& file) {
        // The lines that have not been visited, of which the first may lack its start.
        std::string text;
        auto offset = static_cast<std::size_t>(file.status.st_size);
        while (offset != 0 && !m_is_stopped) {
            // The block grows with a long line, so that the copying stays linear.
            const std::size_t size = std::min(offset, std::max(k_read_block_size, text.size()));
            offset -= size;
            text.insert(0, size, '\n');
            if (pread(file.descriptor.get(), text.data(), size, static_cast<off_t>(offset)) < 0) {
                return kit::make_errno_error();
            }
            text.resize(visit_complete_lines(text));
        }
        visit_line(text);
        return {};
    }

    std::size_t get_unreadable_line_count() const { return m_unreadable_line_count; }

private:
    /// The lines that follow a hold's findings in the log.
    struct HoldUpdate {
        std::optional<std::string> outcome{};
        std::string snapshot{};
        /// Set once the findings have been reached. An earlier line belongs to another occurrence.
        std::optional<Timestamp> finding_time{};
    };

    /// Returns the size of the first line of `text`, which is not visited.
    std::size_t visit_complete_lines(std::string_view text) {
        for (std::size_t end = kit::find_last_byte(text, '\n'); end != std::string_view::npos;
             end = kit::find_last_byte(text, '\n')) {
            visit_line(text.substr(end + 1));
            text = text.substr(0, end);
        }
        m_arena = kit::Arena();
        return text.size();
    }

    void visit_line(std::string_view line) {
        if (m_is_stopped || line.empty() || peek_line_time(line).value_or(m_since) < m_since) {
            return;
        }
        m_line_buffer.resize(std::max(m_line_buffer.size(), line.size() + 1));
        const sdk::Value fields = parse_line_copy(line, m_line_buffer, m_arena);
        const auto time = fields["time"].integer();
        if (!time || fields["version"].integer() != k_format_version) {
            ++m_unreadable_line_count;
            return;
        }
        LogEntry entry{.time = Timestamp(std::chrono::milliseconds(*time)),
                       .fields = fields,
                       .outcome = fields["outcome"].text(),
                       .snapshot = fields["snapshot"].text(),
                       .line = line};
        if (entry["verdict"].empty()) {
            record_update(entry);
        } else if (entry.time >= m_since) {
            apply_update(entry);
            m_is_stopped = !m_visit(entry);
        }
    }

    void record_update(const LogEntry& line) {
        if (line["hold"].empty()) {
            return;
        }
        HoldUpdate& update = m_updates[std::string(line["hold"])];
        if (update.finding_time || !update.outcome) {
            update = {.outcome = std::string(line.outcome)};
        }
        if (update.snapshot.empty()) {
            update.snapshot = line.snapshot;
        }
    }

    void apply_update(LogEntry& entry) {
        const auto found = m_updates.find(std::string(entry["hold"]));
        if (found == m_updates.end()) {
            return;
        }
        HoldUpdate& update = found->second;
        if (!update.outcome || update.finding_time.value_or(entry.time) != entry.time) {
            m_updates.erase(found);
            return;
        }
        update.finding_time = entry.time;
        entry.outcome = *update.outcome;
        entry.snapshot = update.snapshot.empty() ? entry.snapshot : update.snapshot;
    }

    Timestamp m_since;
    const EntryPredicate& m_visit;
    bool m_is_stopped = false;
    std::size_t m_unreadable_line_count = 0;
    std::string m_line_buffer;
    kit::Arena m_arena;
    /// By hold id.
    std::unordered_map<std::string, HoldUpdate> m_updates;
};

LogEntry copy_entry(const LogEntry& entry, kit::Arena& arena) {
    return {.time = entry.time,
            .fields =
                parse_line_copy(entry.line, arena.copy_range(kit::concat(entry.line, '\0')), arena),
            .outcome = arena.copy_string(entry.outcome),
            .snapshot = arena.copy_string(entry.snapshot),
            .line = {}};
}

} // namespace

kit::Result<std::size_t> visit_entries(std::string_view state_directory, Timestamp since,
                                       const EntryPredicate& visit) {
    ReverseLogReader reader(since, visit);
    std::optional<ino_t> visited_inode;
    for (const std::string_view name : {k_current_file, k_previous_file}) {
        const std::string path = kit::concat(state_directory, name);
        if (state_directory.empty() || !kit::get_link_status(path)) {
            continue;
        }
        const auto result = kit::open_regular_file(path).and_then([&](const auto& file) {
            // After a rotation, the previous file is the one that was just read.
            return std::exchange(visited_inode, file.status.st_ino) == file.status.st_ino
                       ? kit::Result<>()
                       : reader.read_file(file);
        });
        if (!result) {
            return kit::wrap_error(result.error(), "cannot read ", path);
        }
    }
    return reader.get_unreadable_line_count();
}

kit::Result<LogContents> read_entries(std::string_view state_directory, kit::Arena& arena,
                                      const LogQuery& query) {
    LogContents contents;
    const auto collect_entry = [&](const LogEntry& entry) {
        if (query.filter && !query.filter(entry)) {
            return true;
        }
        contents.is_truncated = contents.entries.size() == query.max_count;
        if (!contents.is_truncated) {
            contents.entries.push_back(copy_entry(entry, arena));
        }
        return !contents.is_truncated;
    };
    return visit_entries(state_directory, query.since, collect_entry)
        .transform([&](std::size_t unreadable_line_count) {
            contents.unreadable_line_count = unreadable_line_count;
            std::ranges::reverse(contents.entries);
            std::ranges::stable_sort(contents.entries, {}, &LogEntry::time);
            return std::move(contents);
        });
}

} // namespace gatehouse::log
