#include "measure/line_counts.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::git {

std::optional<PendingListing>
start_line_count(Repository& repository, const OverwriteRequest& request, const StringList& paths) {
    const StringList pathspecs = make_root_pathspecs(paths);
    if (pathspecs.size() != paths.size() && request.updates_work_tree) {
        return std::nullopt;
    }
    StringList arguments{"diff-files", "--numstat", "-z", "--no-renames"};
    arguments.append_range(kit::k_plain_diff_options);
    if (request.updates_index && request.updates_work_tree) {
        arguments.front() = "diff-index";
        arguments.emplace_back(k_head);
    }
    return repository.start_listing(ListingFormat::line_counts, arguments, pathspecs);
}

std::map<std::string, LineCounts> read_line_counts(std::optional<PendingListing>& job) {
    std::map<std::string, LineCounts> counts;
    const std::string listing = job ? job->read_output().value_or("") : "";
    for (std::string_view line : kit::split(listing, '\0')) {
        const std::string_view added = kit::take_field(line, '\t');
        const std::string_view removed = kit::take_field(line, '\t');
        counts[std::string(line)] = {std::string(added), std::string(removed)};
    }
    return counts;
}

std::string format_line_counts(const LineCounts& counts) {
    const auto format_count = [](std::string_view sign, std::string_view number) {
        return kit::is_one_of(number, {"", "0", "-"}) ? "" : kit::concat(sign, number);
    };
    const std::string text = format_count(" +", counts.added) + format_count(" −", counts.removed);
    return text.empty() ? text : ' ' + text;
}

} // namespace gatehouse::git
