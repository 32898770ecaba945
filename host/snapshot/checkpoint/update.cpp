#include "snapshot/checkpoint/classifier.hpp"
#include "snapshot/checkpoint/pass.hpp"

#include "support/state/directories.hpp"

#include <algorithm>

namespace gatehouse::snapshot {
namespace {

/// An agent that was killed never closes its calls.
constexpr std::chrono::nanoseconds k_max_call_duration = std::chrono::hours(2);

void close_expired_calls(Pass& pass) {
    for (TrackedCall& call : pass.state.calls) {
        if (call.is_open() && pass.start_time - call.begin_time > k_max_call_duration.count()) {
            call.phase = TrackedCall::Phase::abandoned;
            call.end_time = call.begin_time + k_max_call_duration.count();
        }
    }
}

void scan_listed_files(Pass& pass) {
    for (const TrackedCall& call : pass.state.calls) {
        if (!call.is_open() || call.is_opaque) {
            continue;
        }
        for (const KnownEffect& effect : call.effects) {
            scan_file(pass, effect.path);
        }
    }
}

/// Whether every open call is known to change this file of the agent's.
bool is_intended_change(const Pass& pass, const FileChange& change) {
    return change.before.content_author == Author::agent &&
           std::ranges::all_of(pass.state.calls, [&](const TrackedCall& call) {
               const KnownEffect* effect = find_known_effect(call, change.path);
               return !call.is_open() || (effect != nullptr && effect->destination.empty());
           });
}

void walk_and_ask_git(Pass& pass) {
    walk_project(pass, false);
    const bool has_new_ignore_rules = std::ranges::any_of(pass.changes, [&](const auto& item) {
        // A racy stamp alone is no reason to read every directory again.
        const FileChange& change = item.second;
        return change.path.ends_with("/.gitignore") &&
               (change.before.state != FileState::saved ||
                read_version(pass, change.before) != kit::read_file(change.path));
    });
    if (has_new_ignore_rules) {
        walk_project(pass, true);
    }
    update_deleted_paths(pass);
    refresh_repositories(pass);
}

} // namespace

bool is_excluded_root(std::string_view root) {
    const std::string& home = state::get_directories().home;
    return kit::is_one_of(kit::remove_volume_prefix(root), {"/", "/tmp", "/var/tmp"}) ||
           kit::is_in_directory(home, root) ||
           (!kit::is_in_directory(root, home) &&
            kit::is_in_directory(kit::resolve_path(home), root));
}

void update_manifest(Pass& pass, PassDepth depth, std::optional<std::size_t> current) {
    close_expired_calls(pass);
    const bool has_opaque_call = std::ranges::any_of(
        pass.state.calls, [](const TrackedCall& call) { return call.is_open() && call.is_opaque; });
    if (has_opaque_call) {
        depth = std::max(depth, PassDepth::unsaved_files);
    }
    if (depth == PassDepth::unsaved_files && has_changed_repository(pass)) {
        depth = PassDepth::whole_tree;
    }
    if (depth == PassDepth::whole_tree && is_excluded_root(pass.state.root)) {
        depth = PassDepth::listed_files;
    }
    scan_listed_files(pass);
    if (depth == PassDepth::unsaved_files) {
        scan_unsaved_files(pass);
        save_changed_files(pass);
        // Only a walk can tell a loss from a move.
        if (std::ranges::any_of(pass.changes, [&](const auto& item) {
                return !is_intended_change(pass, item.second) &&
                       is_loss_candidate(pass, item.second);
            })) {
            depth = PassDepth::whole_tree;
        }
    }
    if (depth == PassDepth::whole_tree) {
        walk_and_ask_git(pass);
    } else {
        update_deleted_paths(pass);
    }
    // Until git has answered, most of the pending files may be committed ones.
    if (pass.is_complete) {
        save_changed_files(pass);
    } else {
        const bool has_walked = std::exchange(pass.has_walked, false);
        save_changed_files(pass);
        pass.has_walked = has_walked;
        pass.add_problem(kit::concat("the checkpoint of ", pass.state.root,
                                     " reached its time limit, and continues at the next call"));
    }
    attribute_changes(pass, current);
    if (pass.has_walked) {
        write_tree_listings(pass);
    }
}

kit::Result<std::vector<std::string>> run_pass(std::string_view project_key,
                                               std::chrono::milliseconds timeout,
                                               const std::function<void(Pass&)>& operation) try {
    if (get_projects_directory().empty()) {
        return kit::make_error(std::errc::no_such_file_or_directory,
                               "there is no home directory to keep checkpoints in");
    }
    std::vector<std::string> problems;
    std::optional<SnapshotStore> store;
    {
        std::optional<Pass> pass(std::in_place, project_key, timeout);
        if (!pass->manifest.is_intact() && recover_open_calls(*pass)) {
            update_manifest(*pass, PassDepth::whole_tree);
            write_call_entries(*pass, false);
            pass->manifest.save();
            problems = std::move(pass->problems);
            pass.emplace(project_key, timeout);
        }
        const std::string previous_calls = pack_open_calls(pass->state);
        operation(*pass);
        pass->manifest.save();
        if (const std::string calls = pack_open_calls(pass->state); calls != previous_calls) {
            write_open_calls(pass->manifest, calls);
        }
        problems.append_range(pass->problems);
        if (pass->has_store()) {
            store.emplace(*pass->take_store());
        }
    }
    // The pruner reads the manifest, so the lock must have been released.
    if (store) {
        store->prune_if_due();
    }
    return problems;
} catch (const std::exception& error) {
    return kit::make_error(std::errc::io_error, error.what());
}

} // namespace gatehouse::snapshot
