#include "snapshot/checkpoint/checkpoints.hpp"

#include "snapshot/checkpoint/classifier.hpp"
#include "snapshot/checkpoint/pass.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/directories.hpp>

#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace gatehouse::snapshot {
namespace {

using CallPhase = TrackedCall::Phase;

/// Leaves time to write the manifest within the limit of two seconds.
constexpr std::chrono::milliseconds k_checkpoint_timeout{1700};
constexpr std::size_t k_max_open_call_count = 64;
constexpr std::uint32_t k_max_instance_count = 16;
constexpr std::size_t k_max_deferred_call_count = 32;
constexpr std::size_t k_max_session_count = 64;
constexpr std::size_t k_max_command_bytes = 2000;

/// A symlink that exists while a session has open calls. Its target is their projects' keys.
class OpenCallMarker {
public:
    explicit OpenCallMarker(const AgentSession& session)
        : m_path(kit::concat(get_projects_directory(), "/open-",
                             compute_session_hash(session.client, session.id))) {}

    std::string read_keys() const { return kit::read_link_target(m_path).value_or(""); }

    /// The project's lock orders the calls for one `key`.
    void set_project(const std::string& key, bool is_open) const {
        std::string keys = read_keys();
        const std::size_t offset = keys.find(key);
        if (is_open == (offset != std::string::npos)) {
            return;
        }
        if (!keys.empty()) {
            unlink(m_path.c_str());
        }
        keys = is_open ? keys + key : keys.erase(offset, key.size());
        if (!keys.empty() && symlink(keys.c_str(), m_path.c_str()) != 0 && errno != EEXIST) {
            const kit::Error error = kit::make_errno_error().error();
            throw std::runtime_error(
                kit::concat("cannot write in ", get_projects_directory(), ": ", error.message));
        }
    }

private:
    std::string m_path;
};

bool is_session_call(const TrackedCall& call, const AgentSession& session) {
    return call.is_open() && call.session == session.id && call.client == session.client;
}

std::optional<std::size_t> find_running_call(const ProjectState& project,
                                             const AgentSession& session, std::string_view key) {
    for (std::size_t index = 0; index < project.calls.size(); ++index) {
        const TrackedCall& call = project.calls[index];
        if (is_session_call(call, session) && call.key == key && call.phase == CallPhase::running) {
            return index;
        }
    }
    return std::nullopt;
}

void close_call(const Pass& pass, TrackedCall& call, CallPhase phase) {
    call.phase = phase;
    call.end_time = pass.start_time;
}

void close_session_calls(Pass& pass, const AgentSession& session) {
    for (TrackedCall& call : pass.state.calls) {
        if (is_session_call(call, session)) {
            close_call(pass, call, CallPhase::abandoned);
        }
    }
}

/// Runs `operation`, writes the entries that are due, and adds the session's losses to `result`.
void run_session_pass(const std::string& key, const AgentSession& session, CheckpointResult& result,
                      const std::function<void(Pass&)>& operation) {
    const OpenCallMarker marker(session);
    const std::uint64_t session_hash = compute_session_hash(session.client, session.id);
    auto problems = run_pass(key, k_checkpoint_timeout, [&](Pass& pass) {
        operation(pass);
        write_call_entries(pass, false);
        std::vector<UnreportedLoss>& unreported = pass.state.unreported_losses;
        std::erase_if(unreported, [&](const UnreportedLoss& item) {
            if (item.session_hash == session_hash) {
                result.losses.push_back(item.loss);
            }
            return item.session_hash == session_hash;
        });
        if (unreported.size() > k_max_session_count) {
            unreported.erase(unreported.begin());
        }
        const bool is_open = std::ranges::any_of(pass.state.calls, [&](const TrackedCall& call) {
            return is_session_call(call, session);
        });
        // A marker without an open call is harmless, but the reverse would miss a loss.
        if (!is_open) {
            pass.manifest.save();
        }
        marker.set_project(key, is_open);
    });
    if (problems) {
        result.problems.append_range(*problems);
    } else {
        result.problems.push_back("unsaved work could not be saved: " + problems.error().message);
    }
}

/// Runs `operation` on each project in which `session` has open calls, except `skipped_key`.
CheckpointResult visit_open_projects(const AgentSession& session,
                                     const std::function<void(Pass&)>& operation,
                                     std::string_view skipped_key = {}) {
    CheckpointResult result;
    const std::string keys = OpenCallMarker(session).read_keys();
    for (std::size_t offset = 0; offset < keys.size(); offset += k_chunk_name_length) {
        const std::string key = keys.substr(offset, k_chunk_name_length);
        if (key != skipped_key && !key.contains('/')) {
            run_session_pass(key, session, result, [&](Pass& pass) {
                if (!pass.state.root.empty()) {
                    operation(pass);
                }
            });
        }
    }
    return result;
}

void compare_and_close_calls(Pass& pass, const AgentSession& session, PassDepth depth) {
    update_manifest(pass, depth);
    close_session_calls(pass, session);
}

void apply_settings(Pass& pass, const std::string& root, const CheckpointSettings& settings) {
    const bool is_changed =
        !pass.state.root.empty() && kit::pack(settings) != kit::pack(pass.state.settings);
    pass.state.root = root;
    pass.state.settings = settings;
    if (!is_changed) {
        return;
    }
    pass.manifest.visit_unsaved_files([&](const std::string& path, const FileVersion& version) {
        if (version.state == FileState::too_large) {
            pass.manifest.edit_file(path).version.state = FileState::pending;
            pass.state.has_pending_files = true;
        }
    });
    if (!is_excluded_root(root)) {
        walk_project(pass, true);
    }
}

void record_first_checkpoint(Pass& pass, const AgentSession& session) {
    std::vector<SessionStart>& sessions = pass.state.sessions;
    const std::uint64_t session_hash = compute_session_hash(session.client, session.id);
    if (!std::ranges::contains(sessions, session_hash, &SessionStart::session_hash)) {
        if (sessions.size() == k_max_session_count) {
            sessions.erase(sessions.begin());
        }
        sessions.push_back({.session_hash = session_hash, .time = pass.start_time});
    }
}

/// No walk removes the entries of files outside it, so they expire as snapshots do.
void remove_expired_detached_files(Pass& pass) {
    pass.manifest.visit_unsaved_files([&](const std::string& path, const FileVersion& version) {
        if (pass.state.calls.empty() &&
            std::chrono::nanoseconds(pass.start_time - version.first_seen_time) >
                k_snapshot_lifetime &&
            pass.manifest.find_directory(kit::get_parent_path(path))
                    .value_or(DirectoryHeader{})
                    .state == DirectoryState::detached) {
            pass.manifest.edit_file(path) = {};
        }
    });
}

/// Returns false, and adds the problem to `result`, if `root` takes no checkpoints.
bool check_root(const std::string& root, CheckpointResult& result) {
    const bool is_excluded = is_excluded_root(root);
    if (is_excluded) {
        result.problems.push_back(
            kit::concat("checkpoints do not cover ", root, ", which is not a project's directory"));
    }
    return !is_excluded;
}

bool is_path_or_ancestor_excluded(const ProjectState& project, std::string_view path) {
    for (; path != project.root && path != "/"; path = kit::get_parent_path(path)) {
        if (is_excluded_path(project, path)) {
            return true;
        }
        if (!kit::is_in_directory(path, project.root)) {
            break;
        }
    }
    return false;
}

/// The manifest's paths have no symlinks. A write follows a final one, and a removal does not.
std::vector<KnownEffect> resolve_effects(const ProjectState& project, const CallDescription& call) {
    const auto resolve_parent = [](const std::string& path) {
        return path.empty() ? path
                            : kit::make_absolute_path(kit::resolve_path(kit::get_parent_path(path)),
                                                      kit::get_base_name(path));
    };
    std::vector<KnownEffect> effects;
    for (const KnownEffect& effect : call.effects) {
        const std::string path = resolve_parent(effect.path);
        if (!path.starts_with('/') || is_path_or_ancestor_excluded(project, path)) {
            continue;
        }
        effects.push_back({.path = path,
                           .is_agent_content = effect.is_agent_content,
                           .destination = resolve_parent(effect.destination)});
        if (effect.is_agent_content && kit::read_link_target(path)) {
            effects.push_back({.path = kit::resolve_path(path), .is_agent_content = true});
        }
    }
    return effects;
}

void open_call(Pass& pass, const AgentSession& session, const CallDescription& description) {
    TrackedCall call{.client = std::string(session.client),
                     .session = std::string(session.id),
                     .key = std::string(description.key),
                     .command = kit::truncate_text(description.command, k_max_command_bytes),
                     .hold_snapshot_id = std::string(description.hold_snapshot_id),
                     .is_opaque = description.scope == CallDescription::Scope::opaque,
                     .is_background = description.is_background,
                     .begin_time = pass.start_time,
                     .effects = resolve_effects(pass.state, description)};
    for (const std::string& path : description.shred_targets) {
        call.shred_targets.push_back(kit::resolve_path(path));
    }
    std::ranges::sort(call.shred_targets);
    std::vector<TrackedCall>& calls = pass.state.calls;
    const auto closed_count = std::ranges::count(calls, false, &TrackedCall::is_open);
    const bool must_walk =
        call.is_opaque || std::cmp_greater(closed_count, k_max_deferred_call_count);
    const auto twin = find_running_call(pass.state, session, call.key);
    const std::size_t index = calls.size();
    calls.push_back(std::move(call));
    update_manifest(pass, must_walk ? PassDepth::whole_tree : PassDepth::listed_files);
    // Identical calls cannot be told apart, so they share a record until one changes something.
    if (twin && calls[*twin].is_open() && calls[*twin].changes.empty() &&
        calls[*twin].repositories.empty() && calls[*twin].command == calls[index].command) {
        calls[index].instance_count =
            std::min(calls[*twin].instance_count + 1, k_max_instance_count);
        calls.erase(calls.begin() + static_cast<std::ptrdiff_t>(*twin));
    }
    if (std::cmp_greater(std::ranges::count(calls, true, &TrackedCall::is_open),
                         k_max_open_call_count)) {
        close_call(pass, *std::ranges::find(calls, true, &TrackedCall::is_open),
                   CallPhase::abandoned);
    }
}

/// Returns the paths of the files that the call shredded.
std::vector<std::string> complete_call(Pass& pass, const AgentSession& session,
                                       std::string_view key, bool is_background) {
    const auto index = find_running_call(pass.state, session, key);
    update_manifest(pass, PassDepth::listed_files, index);
    if (!index) {
        for (TrackedCall& call : pass.state.calls) {
            if (!is_background && is_session_call(call, session) && call.key == key) {
                close_call(pass, call, CallPhase::completed);
            }
        }
        return {};
    }
    TrackedCall& call = pass.state.calls[*index];
    confirm_authors(pass, call);
    if (--call.instance_count == 0) {
        close_call(pass, call,
                   call.is_background || is_background ? CallPhase::background
                                                       : CallPhase::completed);
    }
    std::vector<std::string> shredded_paths;
    for (const FileChange& change : call.changes) {
        if (std::ranges::binary_search(call.shred_targets, change.path)) {
            shredded_paths.push_back(change.path);
        }
    }
    return shredded_paths;
}

/// A session without a client stands for the one that started last in the project.
std::uint64_t select_session_hash(const ProjectState& project, const AgentSession& session) {
    return session.client.empty() && !project.sessions.empty()
               ? project.sessions.back().session_hash
               : compute_session_hash(session.client, session.id);
}

PathOrigin read_path_origin(Pass& pass, const AgentSession& session, const std::string& path) {
    const std::uint64_t session_hash = select_session_hash(pass.state, session);
    const auto start =
        std::ranges::find(pass.state.sessions, session_hash, &SessionStart::session_hash);
    const FileVersion version = pass.manifest.find_file(path).version;
    const auto directory = pass.manifest.find_directory(path);
    const bool is_directory = directory && directory->state < DirectoryState::detached;
    const std::int64_t first_seen_time =
        is_directory ? directory->first_seen_time : version.first_seen_time;
    return {.author = version.is_file() ? version.author : Author::user,
            .is_changed_only_in_session = version.session_hash == session_hash,
            .is_in_first_checkpoint = (is_directory || version.is_file()) &&
                                      start != pass.state.sessions.end() &&
                                      first_seen_time <= start->time};
}

} // namespace

std::string find_project_root(std::string_view directory) {
    std::string resolved = kit::resolve_path(directory);
    auto root = kit::find_ancestor_containing(resolved, ".git");
    return root && !is_excluded_root(*root) ? *std::move(root) : resolved;
}

CheckpointResult record_session_start(const AgentSession& session,
                                      const CheckpointSettings& settings) {
    CheckpointResult result;
    if (const std::string root = find_project_root(session.directory); check_root(root, result)) {
        run_session_pass(make_project_key(root), session, result, [&](Pass& pass) {
            apply_settings(pass, root, settings);
            record_first_checkpoint(pass, session);
            remove_expired_detached_files(pass);
            update_manifest(pass, PassDepth::whole_tree);
        });
    }
    return result;
}

CheckpointResult record_prompt(const AgentSession& session, const CheckpointSettings& settings,
                               std::string_view prompt) {
    const std::string root = find_project_root(session.directory);
    const std::string key = make_project_key(root);
    CheckpointResult result = visit_open_projects(
        session,
        [&](Pass& pass) { compare_and_close_calls(pass, session, PassDepth::listed_files); }, key);
    const bool is_covered = check_root(root, result);
    run_session_pass(key, session, result, [&](Pass& pass) {
        apply_settings(pass, root, settings);
        record_first_checkpoint(pass, session);
        compare_and_close_calls(pass, session, PassDepth::whole_tree);
        if (is_covered) {
            write_prompt_entry(pass, session, prompt);
        }
    });
    return result;
}

CheckpointResult begin_call(const AgentSession& session, const CheckpointSettings& settings,
                            const CallDescription& call) {
    const std::string root = find_project_root(session.directory);
    const bool is_opaque = call.scope == CallDescription::Scope::opaque;
    CheckpointResult result;
    if (!is_opaque || check_root(root, result)) {
        run_session_pass(make_project_key(root), session, result, [&](Pass& pass) {
            apply_settings(pass, root, settings);
            if (is_opaque) {
                record_first_checkpoint(pass, session);
            }
            open_call(pass, session, call);
        });
    }
    return result;
}

CheckpointResult end_call(const AgentSession& session, std::string_view key, bool is_background) {
    std::vector<std::string> shredded_paths;
    CheckpointResult result = visit_open_projects(session, [&](Pass& pass) {
        shredded_paths.append_range(complete_call(pass, session, key, is_background));
    });
    result.shredded_paths = std::move(shredded_paths);
    return result;
}

CheckpointResult end_turn(const AgentSession& session) {
    return visit_open_projects(session, [&](Pass& pass) {
        compare_and_close_calls(pass, session, PassDepth::listed_files);
    });
}

CheckpointResult compare_open_calls(const AgentSession& session) {
    return visit_open_projects(session,
                               [](Pass& pass) { update_manifest(pass, PassDepth::listed_files); });
}

kit::Result<std::vector<PathOrigin>> read_path_origins(const AgentSession& session,
                                                       std::span<const std::string> paths) {
    std::vector<PathOrigin> origins;
    const std::string key = make_project_key(find_project_root(session.directory));
    if (!kit::get_link_status(kit::join_path(get_projects_directory(), key))) {
        return std::vector<PathOrigin>(paths.size());
    }
    return run_pass(key, k_checkpoint_timeout,
                    [&](Pass& pass) {
                        if (!pass.state.root.empty()) {
                            update_manifest(pass, PassDepth::whole_tree);
                            write_call_entries(pass, false);
                        }
                        for (const std::string& path : paths) {
                            const std::string parent =
                                kit::resolve_path(kit::get_parent_path(path));
                            pass.manifest.edit_directory(parent); // Makes each lookup logarithmic.
                            origins.push_back(read_path_origin(
                                pass, session, kit::join_path(parent, kit::get_base_name(path))));
                        }
                    })
        .transform([&](const auto&) { return std::move(origins); });
}

} // namespace gatehouse::snapshot
