#include "hold/scope.hpp"

#include "snapshot/capture/save.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::hold {
namespace {

std::uint64_t make_digest(std::initializer_list<std::string_view> fields) {
    return state::compute_checksum(kit::join(fields, std::string_view("\0", 1)));
}

bool is_local(const sdk::Stake& stake) {
    return stake.kind != sdk::Stake::Kind::unsavable && stake.kind != sdk::Stake::Kind::remote_ref;
}

/// Returns "a.c" for "a.c  +12 −3". The details of an item may change without a new prompt.
std::string_view get_item_subject(std::string_view item) {
    item = kit::trim(item);
    return item.substr(0, item.find("  "));
}

void add_finding(ApprovalScope& scope, const engine::PluginFinding& plugin_finding,
                 const ApprovalScope& displayed) {
    const sdk::Finding& finding = plugin_finding.finding;
    const std::string rule =
        kit::concat(plugin_finding.plugin, '\0', finding.rule, '\0', finding.title);
    for (const sdk::Stake& stake : finding.stakes) {
        (is_local(stake) ? scope.local_stakes : scope.targets)
            .push_back(make_digest({std::to_string(std::to_underlying(stake.kind)), stake.path,
                                    stake.name, stake.object, stake.remote}));
    }
    for (const std::string& item : finding.impact_items) {
        scope.targets.push_back(make_digest({"item", get_item_subject(item)}));
    }
    // Without local stakes, only the finding's text names its server, stack or account.
    const std::uint64_t local_loss = make_digest({"local loss", rule});
    const bool is_local_loss =
        !finding.irreversible && std::ranges::all_of(finding.stakes, is_local) &&
        (!finding.stakes.empty() || std::ranges::binary_search(displayed.targets, local_loss));
    scope.targets.push_back(is_local_loss ? local_loss
                                          : make_digest({rule, finding.reason, finding.impact}));
}

void add_files(ApprovalScope& scope, const snapshot::Snapshot& listing) {
    using enum snapshot::SavedPath::Kind;
    for (const snapshot::SavedPath& saved : listing.paths) {
        const bool is_file = saved.kind == file || saved.kind == link;
        if (const auto status = is_file ? kit::get_link_status(saved.path) : std::nullopt) {
            scope.local_stakes.push_back(make_digest({"file", saved.path}));
            scope.content_version +=
                make_digest({saved.path, kit::concat(status->st_size, ' ',
                                                     kit::get_change_time(*status).count())});
        }
    }
    for (const std::string& description : listing.unsaved) {
        scope.targets.push_back(make_digest({"unsaved", description}));
    }
}

void sort_unique(std::vector<std::uint64_t>& digests) {
    std::ranges::sort(digests);
    digests.erase(std::ranges::unique(digests).begin(), digests.end());
}

} // namespace

std::vector<sdk::Stake> collect_stakes(const engine::CheckResults& results) {
    std::vector<sdk::Stake> stakes;
    for (const engine::PluginFinding* held : results.filter_by_verdict(sdk::Verdict::hold)) {
        stakes.append_range(held->finding.stakes);
    }
    return stakes;
}

ApprovalScope read_scope(const engine::CheckResults& results, std::string_view project,
                         const ApprovalScope& displayed) {
    ApprovalScope scope;
    for (const engine::PluginFinding& plugin_finding : results.findings) {
        if (plugin_finding.finding.verdict >= sdk::Verdict::ask) {
            add_finding(scope, plugin_finding, displayed);
        }
    }
    // If the store cannot be opened then saving fails too, and the hold reports that error.
    if (const auto listing =
            snapshot::save_stakes({.project = std::string(project)}, collect_stakes(results),
                                  snapshot::CommitPolicy::predict_only)) {
        add_files(scope, *listing);
    }
    sort_unique(scope.local_stakes);
    sort_unique(scope.targets);
    return scope;
}

bool is_covered(const ApprovalScope& current, const ApprovalScope& displayed) {
    return std::ranges::includes(displayed.local_stakes, current.local_stakes) &&
           std::ranges::includes(displayed.targets, current.targets);
}

bool has_lost_stakes(const ApprovalScope& current, const ApprovalScope& displayed) {
    return !std::ranges::includes(current.local_stakes, displayed.local_stakes);
}

} // namespace gatehouse::hold
