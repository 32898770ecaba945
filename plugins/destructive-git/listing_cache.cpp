#include "listing_cache.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::git {
namespace {

using Records = std::map<std::string, std::string, std::less<>>;

constexpr std::size_t k_max_direct_use_count = 3;
constexpr std::string_view k_wildcards = "*?[";

struct Pathspec {
    /// Relative to the work tree's root. Empty for the whole tree.
    std::string pattern{};
    bool is_literal = false;
    bool is_from_root = false;
    bool is_exclusion = false;

    /// Returns the text that every matching path starts with.
    std::string_view get_prefix() const {
        return std::string_view(pattern).substr(0, is_literal ? std::string_view::npos
                                                              : pattern.find_first_of(k_wildcards));
    }

    bool matches_path(std::string_view path) const {
        return pattern.empty() || kit::is_in_directory(path, pattern) ||
               (!is_literal && kit::glob_matches(pattern, path));
    }
};

/// Removes the magic from `text`. Returns nothing for any but `top`, `literal` and `exclude`.
std::optional<Pathspec> take_pathspec_magic(std::string_view& text) {
    if (text.starts_with(":/")) {
        text.remove_prefix(2);
        const bool has_more_magic = text.find_first_of("!^:/") == 0;
        return has_more_magic ? std::nullopt : std::optional(Pathspec{.is_from_root = true});
    }
    if (!text.starts_with(":(")) {
        return text.empty() || text.starts_with(':') ? std::nullopt : std::optional(Pathspec{});
    }
    Pathspec pathspec;
    for (const std::string_view word : kit::split(kit::take_field(text, ')').substr(2), ',')) {
        if (!kit::is_one_of(word, {"top", "literal", "exclude"})) {
            return std::nullopt;
        }
        pathspec.is_from_root = pathspec.is_from_root || word == "top";
        pathspec.is_literal = pathspec.is_literal || word == "literal";
        pathspec.is_exclusion = pathspec.is_exclusion || word == "exclude";
    }
    return pathspec;
}

/// Returns nothing if only git can match `text`, which is relative to `directory`.
std::optional<Pathspec> parse_pathspec(std::string_view text, std::string_view directory,
                                       std::string_view root) {
    auto pathspec = take_pathspec_magic(text);
    if (!pathspec) {
        return std::nullopt;
    }
    const std::string path =
        kit::make_absolute_path(pathspec->is_from_root ? root : directory, text);
    if (!kit::is_in_directory(path, root)) {
        return std::nullopt;
    }
    pathspec->pattern = path == root ? "" : kit::relative_to(path, root);
    pathspec->is_literal =
        pathspec->is_literal || text.find_first_of("*?[\\") == std::string_view::npos;
    // git takes the directory literally, a backslash as an escape, and a final slash as required.
    const bool is_ambiguous = text.contains('\\') || text.ends_with('/') ||
                              directory.find_first_of(k_wildcards) != std::string_view::npos;
    return !pathspec->is_literal && is_ambiguous ? std::nullopt : pathspec;
}

std::optional<std::vector<Pathspec>> parse_pathspecs(const kit::Git& git,
                                                     const std::vector<std::string>& texts) {
    const std::string directory = kit::resolve_path(git.get_directory());
    if (!kit::is_in_directory(directory, git.get_work_tree())) {
        return std::nullopt;
    }
    std::vector<Pathspec> pathspecs;
    for (const std::string& text : texts) {
        auto pathspec = parse_pathspec(text, directory, git.get_work_tree());
        if (!pathspec) {
            return std::nullopt;
        }
        pathspecs.push_back(std::move(*pathspec));
    }
    // Without a positive pathspec, the default differs between git's commands.
    return std::ranges::all_of(pathspecs, &Pathspec::is_exclusion)
               ? std::nullopt
               : std::optional(std::move(pathspecs));
}

std::string_view skip_fields(std::string_view record, char separator, std::size_t field_count) {
    for (; field_count > 0; --field_count) {
        kit::take_field(record, separator);
    }
    return record;
}

/// Removes one record from `output` and returns its path, which is empty for a header.
std::string_view take_record(std::string_view& output, ListingFormat format) {
    const std::string_view record = kit::take_field(output);
    switch (format) {
    case ListingFormat::flags: return skip_fields(record, ' ', 1);
    case ListingFormat::stages: return skip_fields(record, '\t', 1);
    case ListingFormat::raw_diff: return kit::take_field(output);
    case ListingFormat::line_counts: return skip_fields(record, '\t', 2);
    case ListingFormat::status: break;
    }
    switch (record.empty() ? '#' : record.front()) {
    case '#': return {};
    case '1': return skip_fields(record, ' ', 8);
    case 'u': return skip_fields(record, ' ', 10);
    default: return skip_fields(record, ' ', 1);
    }
}

Records group_records_by_path(std::string_view output, ListingFormat format) {
    Records records;
    while (!output.empty()) {
        const std::string_view start = output;
        if (const std::string_view path = take_record(output, format); !path.empty()) {
            records[std::string(path)] += start.substr(0, start.size() - output.size());
        }
    }
    return records;
}

std::string select_records(const Records& records, std::span<const Pathspec> pathspecs) {
    std::map<std::string_view, std::string_view> selected;
    for (const Pathspec& pathspec : pathspecs) {
        const std::string_view prefix = pathspec.get_prefix();
        for (auto record = records.lower_bound(prefix);
             !pathspec.is_exclusion && record != records.end() && record->first.starts_with(prefix);
             ++record) {
            if (pathspec.matches_path(record->first)) {
                selected.emplace(record->first, record->second);
            }
        }
    }
    std::string output;
    for (const auto& [path, text] : selected) {
        if (std::ranges::none_of(pathspecs, [&](const Pathspec& pathspec) {
                return pathspec.is_exclusion && pathspec.matches_path(path);
            })) {
            output += text;
        }
    }
    return output;
}

} // namespace

PendingListing ListingCache::start_listing(const kit::Git& git, const ListingQuery& query,
                                           const std::vector<std::string>& pathspecs) {
    CacheEntry& entry = m_entries[query.key];
    const auto parsed =
        ++entry.use_count > k_max_direct_use_count ? parse_pathspecs(git, pathspecs) : std::nullopt;
    if (!parsed) {
        return PendingListing(query.start(pathspecs));
    }
    if (!entry.records) {
        entry.records = query.start({":/"}).wait_for_output().transform(
            [&](const std::string& output) { return group_records_by_path(output, query.format); });
    }
    return PendingListing(entry.records->transform(
        [&](const Records& records) { return select_records(records, *parsed); }));
}

} // namespace gatehouse::git
