#include "snapshot/store/snapshot.hpp"

#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <charconv>
#include <set>

namespace gatehouse::snapshot {
namespace {

constexpr std::string_view k_format_header = "gatehouse snapshot 1\n";
constexpr std::string_view k_special_characters = "\\\t\n";
/// The number of changes that a header repeats.
constexpr std::size_t k_max_sample_count = 8;
constexpr std::string_view k_escape_letters = "\\tn";

void append_field(std::string& text, std::string_view field) {
    text += '\t';
    for (const char letter : field) {
        const std::size_t escape_index = k_special_characters.find(letter);
        if (escape_index != std::string_view::npos) {
            text += '\\';
        }
        text += escape_index == std::string_view::npos ? letter : k_escape_letters[escape_index];
    }
}

void append_field(std::string& text, std::int64_t number) {
    append_field(text, std::to_string(number));
}

template <class Letter>
    requires std::is_enum_v<Letter>
void append_field(std::string& text, Letter letter) {
    append_field(text, std::string(1, std::to_underlying(letter)));
}

template <class... Fields>
void append_record(std::string& text, std::string_view tag, const Fields&... fields) {
    text += tag;
    (append_field(text, fields), ...);
    text += '\n';
}

/// Reads the tab-separated fields of one line in order.
class FieldReader {
public:
    explicit FieldReader(std::string_view line) : m_rest(line) {}

    std::string read_text() {
        const std::string_view text = kit::take_field(m_rest, '\t');
        std::string field(text.substr(0, text.find('\\')));
        bool is_escaped = false;
        for (const char letter : text.substr(field.size())) {
            if (is_escaped || letter != '\\') {
                field += is_escaped ? k_special_characters[k_escape_letters.find(letter) %
                                                           k_special_characters.size()]
                                    : letter;
            }
            is_escaped = !is_escaped && letter == '\\';
        }
        return field;
    }

    template <class Number> Number read_number() {
        const std::string_view digits = kit::take_field(m_rest, '\t');
        Number value = 0;
        std::from_chars(digits.begin(), digits.end(), value);
        return value;
    }

    template <class Letter> Letter read_enum() { return static_cast<Letter>(read_text()[0]); }

private:
    std::string_view m_rest;
};

void parse_repository_record(SavedRepository& repository, std::string_view tag,
                             FieldReader& reader) {
    if (tag == "staged") {
        repository.staged.push_back({reader.read_text(), reader.read_text()});
    } else if (tag == "ref") {
        repository.refs.push_back(
            {reader.read_text(), reader.read_text(), reader.read_text(), reader.read_text()});
    } else if (tag == "stash") {
        repository.stashes.push_back(
            {reader.read_text(), reader.read_text(), reader.read_number<std::uint32_t>()});
    } else if (tag == "remote") {
        repository.remote_refs.push_back(
            {reader.read_text(), reader.read_text(), reader.read_text()});
    } else if (tag == "object") {
        repository.objects.push_back(reader.read_text());
    }
}

PathChange parse_path_change(FieldReader& reader) {
    return {reader.read_enum<PathChange::Kind>(),
            reader.read_text(),
            reader.read_number<int>() != 0,
            reader.read_text(),
            reader.read_text(),
            reader.read_number<std::uint32_t>()};
}

void append_path_changes(std::string& text, std::string_view tag, const Snapshot& snapshot) {
    for (const PathChange& change : snapshot.changes) {
        append_record(text, tag, change.kind, change.path, change.is_loss ? 1 : 0,
                      change.repository, change.commit, change.mode);
    }
}

void parse_snapshot_record(Snapshot& snapshot, FieldReader reader) {
    const std::string tag = reader.read_text();
    if (tag == "about") {
        snapshot = {reader.read_text(),
                    reader.read_number<std::int64_t>(),
                    reader.read_enum<Snapshot::Origin>(),
                    reader.read_enum<Snapshot::SnapshotStatus>(),
                    reader.read_text(),
                    reader.read_text()};
        snapshot.source_id = reader.read_text();
    } else if (tag == "agent") {
        snapshot.client = reader.read_text();
        snapshot.session = reader.read_text();
        snapshot.is_loss = reader.read_number<int>() != 0;
    } else if (tag == "change") {
        snapshot.changes.push_back(parse_path_change(reader));
    } else if (tag == "tree") {
        snapshot.tree = reader.read_text();
    } else if (tag == "retained") {
        snapshot.retained.push_back(
            {SavedPath::Kind::file, reader.read_text(), 0, reader.read_text()});
    } else if (tag == "root") {
        snapshot.roots.push_back(reader.read_text());
    } else if (tag == "path") {
        snapshot.paths.push_back({reader.read_enum<SavedPath::Kind>(), reader.read_text(),
                                  reader.read_number<std::uint32_t>(), reader.read_text()});
    } else if (tag == "unsaved") {
        snapshot.unsaved.push_back(reader.read_text());
    } else if (tag == "repository") {
        snapshot.repositories.push_back({reader.read_text(), reader.read_text()});
    } else if (!snapshot.repositories.empty()) {
        parse_repository_record(snapshot.repositories.back(), tag, reader);
    }
}

/// Returns the line that ends a checksummed part of a record, `text`.
std::string format_checksum(std::string_view tag, std::string_view text) {
    return kit::concat(tag, '\t', state::hash_to_hex(text), '\n');
}

std::string format_header(const SnapshotSummary& summary, std::size_t body_size) {
    const Snapshot& header = summary.header;
    std::string text(k_format_header);
    append_record(text, "about", header.id, header.time, header.origin, header.status,
                  header.project, header.command, header.source_id);
    for (const std::string& root : header.roots) {
        append_record(text, "root", root);
    }
    if (!header.client.empty() || !header.session.empty() || header.is_loss) {
        append_record(text, "agent", header.client, header.session, header.is_loss ? 1 : 0);
    }
    append_path_changes(text, "sample", header);
    append_record(text, "counts", static_cast<std::int64_t>(body_size), summary.file_count,
                  summary.staged_count, summary.ref_count, summary.stash_count,
                  summary.unsaved_count, summary.change_count);
    return text + format_checksum("header", text);
}

std::string format_body(const Snapshot& snapshot) {
    std::string text;
    for (const SavedPath& saved : snapshot.paths) {
        append_record(text, "path", saved.kind, saved.path, saved.mode, saved.content);
    }
    append_path_changes(text, "change", snapshot);
    if (!snapshot.tree.empty()) {
        append_record(text, "tree", snapshot.tree);
    }
    for (const SavedPath& saved : snapshot.retained) {
        append_record(text, "retained", saved.path, saved.content);
    }
    for (const std::string& description : snapshot.unsaved) {
        append_record(text, "unsaved", description);
    }
    for (const SavedRepository& repository : snapshot.repositories) {
        append_record(text, "repository", repository.path, repository.pack);
        for (const StagedFile& file : repository.staged) {
            append_record(text, "staged", file.name, file.versions);
        }
        for (const SavedRef& ref : repository.refs) {
            append_record(text, "ref", ref.name, ref.object, ref.upstream_remote,
                          ref.upstream_name);
        }
        for (const SavedStash& stash : repository.stashes) {
            append_record(text, "stash", stash.object, stash.message, stash.position);
        }
        for (const RemoteRef& ref : repository.remote_refs) {
            append_record(text, "remote", ref.remote, ref.name, ref.object);
        }
        for (const std::string& object : repository.objects) {
            append_record(text, "object", object);
        }
    }
    return text;
}

} // namespace

SnapshotSummary make_summary(const Snapshot& snapshot) {
    const auto count_items = [](const auto& items) {
        return static_cast<std::uint32_t>(items.size());
    };
    SnapshotSummary summary{.header = {.id = snapshot.id,
                                       .time = snapshot.time,
                                       .origin = snapshot.origin,
                                       .status = snapshot.status,
                                       .project = snapshot.project,
                                       .command = snapshot.command,
                                       .roots = snapshot.roots,
                                       .source_id = snapshot.source_id,
                                       .client = snapshot.client,
                                       .session = snapshot.session,
                                       .is_loss = snapshot.is_loss},
                            .unsaved_count = count_items(snapshot.unsaved),
                            .change_count = count_items(snapshot.changes)};
    for (const bool is_loss : {true, false}) {
        for (const PathChange& change : snapshot.changes) {
            if (change.is_loss == is_loss && summary.header.changes.size() < k_max_sample_count) {
                summary.header.changes.push_back(change);
            }
        }
    }
    for (const SavedPath& saved : snapshot.paths) {
        if (saved.kind == SavedPath::Kind::file || saved.kind == SavedPath::Kind::link) {
            ++summary.file_count;
        }
    }
    for (const SavedRepository& repository : snapshot.repositories) {
        summary.staged_count += count_items(repository.staged);
        summary.ref_count += count_items(repository.refs) + count_items(repository.remote_refs);
        summary.stash_count += count_items(repository.stashes);
    }
    return summary;
}

std::optional<SnapshotSummary> parse_summary(std::string_view prefix, std::size_t record_size) {
    const std::string_view header = prefix.substr(0, prefix.find("\nheader\t") + 1);
    const std::string checksum = format_checksum("header", header);
    if (!header.starts_with(k_format_header) ||
        !prefix.substr(header.size()).starts_with(checksum)) {
        return std::nullopt;
    }
    SnapshotSummary summary;
    std::size_t body_size = 0;
    for (const std::string_view line : kit::split(header.substr(k_format_header.size()), '\n')) {
        FieldReader reader(line);
        const std::string tag = reader.read_text();
        if (tag == "sample") {
            summary.header.changes.push_back(parse_path_change(reader));
            continue;
        }
        if (tag != "counts") {
            parse_snapshot_record(summary.header, FieldReader(line));
            continue;
        }
        body_size = reader.read_number<std::size_t>();
        for (std::uint32_t* count :
             {&summary.file_count, &summary.staged_count, &summary.ref_count, &summary.stash_count,
              &summary.unsaved_count, &summary.change_count}) {
            *count = reader.read_number<std::uint32_t>();
        }
    }
    const std::size_t expected_size =
        header.size() + checksum.size() + body_size + format_checksum("end", "").size();
    return record_size == expected_size ? std::optional(std::move(summary)) : std::nullopt;
}

std::vector<std::string> find_repository_roots(const Snapshot& snapshot) {
    std::set<std::string> roots;
    std::set<std::string_view> visited;
    for (const SavedPath& saved : snapshot.paths) {
        if (saved.kind == SavedPath::Kind::directory) {
            continue;
        }
        for (std::string_view directory = kit::get_parent_path(saved.path);
             visited.insert(directory).second; directory = kit::get_parent_path(directory)) {
            if (kit::get_link_status(kit::join_path(directory, ".git"))) {
                roots.emplace(directory);
                break;
            }
        }
    }
    for (const SavedRepository& repository : snapshot.repositories) {
        roots.insert(repository.path);
    }
    return {std::from_range, roots};
}

std::string serialize_snapshot(const Snapshot& snapshot) {
    const std::string body = format_body(snapshot);
    std::string text = format_header(make_summary(snapshot), body.size()) + body;
    text += format_checksum("end", text);
    return text;
}

kit::Result<Snapshot> parse_snapshot(std::string_view text) {
    const std::string_view body = text.substr(0, text.rfind("\nend\t") + 1);
    if (!body.starts_with(k_format_header) ||
        text.substr(body.size()) != format_checksum("end", body)) {
        return kit::make_error(std::errc::bad_message, "the snapshot record is damaged");
    }
    Snapshot snapshot;
    for (const std::string_view line : kit::split(body.substr(k_format_header.size()), '\n')) {
        parse_snapshot_record(snapshot, FieldReader(line));
    }
    return snapshot;
}

} // namespace gatehouse::snapshot
