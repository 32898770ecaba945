#include "snapshot/checkpoint/history.hpp"

#include "snapshot/checkpoint/pass.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/git.hpp>

#include <unistd.h>

#include <algorithm>

namespace gatehouse::snapshot {
namespace {

constexpr std::chrono::minutes k_command_timeout{10};

/// Runs `operation` if `project` has a manifest. Fails on the first problem if `is_strict`.
kit::Result<> run_command_pass(std::string_view project, bool is_strict,
                               const std::function<void(Pass&)>& operation) {
    const std::string key = make_project_key(project);
    if (!kit::get_link_status(kit::join_path(get_projects_directory(), key))) {
        return {};
    }
    return run_pass(key, k_command_timeout,
                    [&](Pass& pass) {
                        pass.state.root = project;
                        operation(pass);
                    })
        .and_then([&](const std::vector<std::string>& problems) -> kit::Result<> {
            if (is_strict && !problems.empty()) {
                return kit::make_error(std::errc::io_error, problems.front());
            }
            return {};
        });
}

/// Checks `changes`, which are from one commit, out into a temporary directory, and returns it.
kit::Result<std::string> export_committed_files(SnapshotStore& store,
                                                const std::vector<const PathChange*>& changes) {
    const std::string& root = changes.front()->repository;
    const kit::Git git =
        kit::Git::open_without_discovery(root, kit::make_deadline(k_command_timeout));
    std::string names;
    for (const PathChange* change : changes) {
        names.append(kit::relative_to(change->path, root)).push_back('\0');
    }
    return store.make_temporary_directory().and_then([&](const std::string& directory) {
        const auto run_git = [&](std::vector<std::string> arguments, std::string_view input) {
            arguments.insert(arguments.begin(),
                             {"-c", "core.splitIndex=false", "-c", "index.sparse=false", "-c",
                              "core.sparseCheckout=false"});
            return git.start_command(arguments, input, {"GIT_INDEX_FILE=" + directory + "/index"})
                .wait_for_output();
        };
        return run_git({"read-tree", changes.front()->commit}, {}).transform([&](const auto&) {
            std::string prefix = directory + "/files/";
            // The caller reports each file that is missing afterwards.
            std::ignore = run_git({"checkout-index", "--prefix=" + prefix, "-z", "--stdin"}, names);
            return prefix;
        });
    });
}

kit::Result<SavedPath> save_exported_file(SnapshotStore& store, const std::string& source,
                                          const PathChange& change) {
    const std::string& path = change.path;
    if (auto target = kit::read_link_target(source)) {
        return SavedPath{
            .kind = SavedPath::Kind::link, .path = path, .content = *std::move(target)};
    }
    SavedPath saved{.kind = SavedPath::Kind::file, .path = path, .mode = change.mode};
    return read_chunks(
               source,
               [&](const FileChunk& chunk) { return store.append_chunk(saved.content, chunk); })
        .transform([&] { return std::move(saved); });
}

using PathPredicate = std::function<bool(std::string_view)>;

using CopyPredicate = std::function<bool(std::string_view path, std::string_view content)>;

std::vector<std::string> list_checkpoint_entry_ids(SnapshotStore& store) {
    std::vector<std::string> ids;
    for (const SnapshotSummary& summary : get_value_or_throw(store.list_snapshots()).summaries) {
        const Snapshot::Origin origin = summary.header.origin;
        if (origin == Snapshot::Origin::call || origin == Snapshot::Origin::prompt) {
            ids.push_back(summary.header.id);
        }
    }
    return ids;
}

/// Returns the contents that the forgotten paths have had, except those of other existing files.
std::set<std::string, std::less<>> collect_forgotten_contents(Pass& pass,
                                                              const PathPredicate& is_forgotten) {
    std::set<std::string, std::less<>> contents;
    const auto add_content = [&](const std::string& path, const std::string& content) {
        if (!content.empty() && is_forgotten(path)) {
            contents.insert(content);
        }
    };
    for (const std::string& id : list_checkpoint_entry_ids(pass.get_store())) {
        const Snapshot entry = pass.get_store().read_snapshot(id).value_or(Snapshot{});
        for (const SavedPath& saved : entry.paths) {
            add_content(saved.path, saved.content);
        }
    }
    for (const TrackedCall& call : pass.state.calls) {
        for (const FileChange& change : call.changes) {
            add_content(change.path, change.before.content);
        }
    }
    pass.manifest.visit_unsaved_files([&](const std::string& path, const FileVersion& version) {
        add_content(path, version.content);
    });
    pass.manifest.visit_unsaved_files([&](const std::string& path, const FileVersion& version) {
        if (!is_forgotten(path)) {
            contents.erase(version.content);
        }
    });
    return contents;
}

void forget_version(FileVersion& version) {
    if (version.is_unsaved()) {
        version.state = FileState::forgotten;
        version.content.clear();
    }
}

void forget_in_manifest(Pass& pass, const CopyPredicate& is_forgotten) {
    pass.manifest.visit_unsaved_files([&](const std::string& path, const FileVersion& version) {
        if (is_forgotten(path, version.content)) {
            FileEntry& entry = pass.manifest.edit_file(path);
            forget_version(entry.version);
            // A racy stamp would have the file copied again.
            if (const auto status = kit::get_link_status(path)) {
                entry.stamp = compute_file_stamp(*status);
            }
        }
    });
    for (TrackedCall& call : pass.state.calls) {
        for (FileChange& change : call.changes) {
            for (FileVersion* version : {&change.before, &change.after}) {
                if (is_forgotten(change.path, version->content)) {
                    forget_version(*version);
                }
            }
        }
    }
    std::erase_if(pass.state.retained, [&](const RetainedFile& saved) {
        return is_forgotten(saved.path, saved.content);
    });
}

void forget_in_entries(SnapshotStore& store, const CopyPredicate& is_forgotten) {
    const auto is_forgotten_copy = [&](const SavedPath& saved) {
        return saved.kind != SavedPath::Kind::directory && is_forgotten(saved.path, saved.content);
    };
    for (const std::string& id : list_checkpoint_entry_ids(store)) {
        auto entry = store.read_snapshot(id);
        if (entry && std::erase_if(entry->paths, is_forgotten_copy) +
                             std::erase_if(entry->retained, is_forgotten_copy) !=
                         0) {
            get_value_or_throw(store.replace_snapshot(*entry, Durability::synced));
        }
    }
}

void insert_manifest_chunks(Manifest& manifest, ChunkNames& names) {
    const auto insert_version = [&](const std::string&, const FileVersion& version) {
        insert_chunk_names(names, S_ISREG(version.mode) ? version.content : "");
    };
    manifest.visit_unsaved_files(insert_version);
    const ProjectState& project = manifest.get_state();
    insert_chunk_names(names, project.tree);
    for (const RetainedFile& saved : project.retained) {
        insert_chunk_names(names, saved.content);
    }
    for (const TrackedRepository& repository : project.repositories) {
        insert_chunk_names(names, repository.tree.pack);
    }
    for (const TrackedCall& call : project.calls) {
        insert_chunk_names(names, call.tree);
        for (const FileChange& change : call.changes) {
            insert_version(change.path, change.before);
        }
        for (const SavedRepository& repository : call.repositories) {
            insert_chunk_names(names, repository.pack);
        }
    }
}

bool is_expired_file(const std::string& path) {
    const auto status = kit::get_link_status(path);
    return status &&
           state::get_current_time() - kit::get_modification_time(*status) > k_snapshot_lifetime;
}

/// The caller holds the lock. The empty `state` file stays, since others may be waiting for it.
void clear_manifest(const std::string& directory) {
    for (const kit::DirectoryEntry& entry : get_value_or_throw(kit::read_directory(directory))) {
        const std::string path = kit::join_path(directory, entry.name);
        std::ignore = entry.name == "state" ? truncate(path.c_str(), 0) : unlink(path.c_str());
    }
}

} // namespace

kit::Result<> update_history(std::string_view project) {
    return run_command_pass(project, false, [](Pass& pass) {
        if (!pass.state.calls.empty()) {
            update_manifest(pass, PassDepth::whole_tree);
            write_call_entries(pass, true);
        }
    });
}

void add_committed_versions(SnapshotStore& store, Snapshot& entry) {
    std::map<std::string, std::vector<const PathChange*>> groups;
    for (const PathChange& change : entry.changes) {
        if (!change.commit.empty()) {
            groups[change.commit + change.repository].push_back(&change);
        }
    }
    for (const auto& [key, changes] : groups) {
        const auto directory = export_committed_files(store, changes);
        for (const PathChange* change : changes) {
            auto saved = directory.and_then([&](const std::string& prefix) {
                return save_exported_file(
                    store, kit::concat(prefix, kit::relative_to(change->path, change->repository)),
                    *change);
            });
            if (saved) {
                entry.paths.push_back(*std::move(saved));
            } else {
                entry.unsaved.push_back(kit::concat(kit::relative_to(change->path, entry.project),
                                                    " (", saved.error().message, ")"));
            }
        }
    }
    std::ranges::stable_sort(entry.paths, {}, &SavedPath::path);
}

kit::Result<Snapshot> load_history_entry(SnapshotStore& store, std::string_view id) {
    return store.read_snapshot(id).transform([&](Snapshot&& entry) {
        add_committed_versions(store, entry);
        return std::move(entry);
    });
}

kit::Result<TreeState> read_tree_state(const SnapshotStore& store, const Snapshot& entry) try {
    if (entry.tree.empty()) {
        return kit::make_error(std::errc::invalid_argument, entry.id,
                               " has no checkpoint of the whole working tree");
    }
    return parse_tree_listing(store, entry.tree);
} catch (const std::exception& error) {
    return kit::make_error(std::errc::bad_message, "cannot read the working tree of ", entry.id,
                           ": ", error.what());
}

kit::Result<TreeState> capture_tree_state(std::string_view project) {
    if (is_excluded_root(project)) {
        return kit::make_error(std::errc::invalid_argument, "checkpoints do not cover ", project);
    }
    TreeState tree;
    return kit::create_directories(
               kit::join_path(get_projects_directory(), make_project_key(project)))
        .and_then([&] {
            return run_command_pass(project, true, [&](Pass& pass) {
                update_manifest(pass, PassDepth::whole_tree);
                write_call_entries(pass, true);
                if (pass.problems.empty()) {
                    tree = parse_tree_listing(pass.get_store(), pass.state.tree);
                }
            });
        })
        .transform([&] { return std::move(tree); });
}

kit::Result<std::vector<UncoveredPath>> list_uncovered_paths(std::string_view project) {
    std::vector<UncoveredPath> paths;
    if (is_excluded_root(project)) {
        paths.push_back({.path = std::string(project), .cause = "not a project's directory"});
    }
    const auto add_paths = [&](Pass& pass) {
        for (const DirectoryRecord& record : pass.manifest.list_records()) {
            const bool is_unreadable = record.header.state == DirectoryState::unreadable;
            if (is_unreadable || (record.is_in_walk() && record.header.mode == 0)) {
                paths.push_back({.path = std::string(record.path),
                                 .cause = is_unreadable ? "unreadable" : "not read yet"});
            }
        }
        pass.manifest.visit_unsaved_files([&](const std::string& path, const FileVersion& version) {
            if (version.state != FileState::saved) {
                paths.push_back(
                    {.path = path, .cause = format_uncovered_cause(pass.state, version.state)});
            }
        });
    };
    return run_command_pass(project, false, add_paths).transform([&] { return std::move(paths); });
}

kit::Result<> record_restore(std::string_view project) {
    return run_command_pass(project, false, [](Pass& pass) {
        // Without calls, every change is the user's.
        std::vector<TrackedCall> calls = std::exchange(pass.state.calls, {});
        for (const TrackedCall& call : calls) {
            for (const KnownEffect& effect : call.effects) {
                if (!call.is_opaque) {
                    scan_file(pass, effect.path);
                }
            }
        }
        update_manifest(pass, PassDepth::whole_tree);
        pass.state.calls = std::move(calls);
    });
}

kit::Result<> forget_paths(std::string_view project, std::span<const std::string> paths) {
    std::set<std::string, std::less<>> roots;
    for (const std::string& path : paths) {
        roots.insert(kit::make_absolute_path(kit::resolve_path(kit::get_parent_path(path)),
                                             kit::get_base_name(path)));
    }
    const PathPredicate is_forgotten = [&](std::string_view path) {
        return kit::find_self_or_ancestor(roots, path) != roots.end();
    };
    return run_command_pass(project, true, [&](Pass& pass) {
        const auto contents = collect_forgotten_contents(pass, is_forgotten);
        const CopyPredicate is_forgotten_copy = [&](std::string_view path,
                                                    std::string_view content) {
            return is_forgotten(path) ||
                   (contents.contains(content) && kit::is_in_directory(path, pass.state.root));
        };
        forget_in_manifest(pass, is_forgotten_copy);
        forget_in_entries(pass.get_store(), is_forgotten_copy);
    });
}

kit::Result<ChunkNames> collect_manifest_chunks(const SnapshotStore& store) try {
    ChunkNames names;
    const std::string directory = store.get_directory() + "/projects";
    const auto entries = kit::read_directory(directory);
    if (!entries) {
        return entries.error().code == std::errc::no_such_file_or_directory
                   ? kit::Result<ChunkNames>(names)
                   : kit::wrap_error(entries.error(), "cannot read ", directory);
    }
    for (const kit::DirectoryEntry& entry : *entries) {
        const std::string path = kit::join_path(directory, entry.name);
        if (entry.type != S_IFDIR) {
            if (is_expired_file(path)) {
                unlink(path.c_str());
            }
            continue;
        }
        Manifest manifest(path);
        if (is_expired_file(path + "/state")) {
            clear_manifest(path);
        } else {
            insert_manifest_chunks(manifest, names);
        }
    }
    return names;
} catch (const std::exception& error) {
    return kit::make_error(std::errc::io_error, error.what());
}

} // namespace gatehouse::snapshot
