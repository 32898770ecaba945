#include "snapshot/capture/repository.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::snapshot {
namespace {

using StakeKind = sdk::Stake::Kind;

/// Git matches each pathspec against each entry, so above this count a full listing is faster.
constexpr std::size_t k_max_pathspec_count = 32;

std::vector<std::string> make_pathspecs(const IndexEntryMap& files) {
    std::vector<std::string> pathspecs;
    if (files.size() <= k_max_pathspec_count) {
        for (const auto& [name, versions] : files) {
            pathspecs.push_back(kit::make_literal_pathspec(name));
        }
    }
    return pathspecs;
}

bool is_empty_file(std::string_view versions) {
    // The id prefixes of the empty blob in SHA-1 and SHA-256.
    return versions.contains(" e69de29bb2d1d6434b8b") || versions.contains(" 473a0f4c3be8a93681a2");
}

/// Marks the `git add -N` entries in `files`. The index lists them as empty files, and only `git
/// status` distinguishes them.
kit::Result<> mark_intent_to_add(const kit::Git& git, IndexEntryMap& files) {
    return kit::Git::open_other_repository(git.get_directory(), git.get_deadline())
        .and_then([&](const kit::Git& unfiltered_git) {
            return unfiltered_git.read_status(
                {.pathspecs = make_pathspecs(files),
                 .untracked = kit::GitStatusQuery::UntrackedMode::none});
        })
        .transform([&](const kit::GitStatus& status) {
            for (const kit::GitStatusEntry& entry : status.entries) {
                const bool is_intent_to_add =
                    entry.kind == kit::GitStatusEntry::Kind::changed && entry.unstaged == 'A';
                if (is_intent_to_add && files.contains(entry.path)) {
                    files[entry.path].insert(0, StagedFile::k_intent_to_add_prefix);
                }
            }
        });
}

/// Reads the index entries of the names in `files`, or of all names if `files` is empty.
kit::Result<> read_index_entries(const kit::Git& git, IndexEntryMap& files) {
    const bool reads_all = files.empty();
    std::vector<std::string> arguments{"ls-files", "--stage", "-z", "--"};
    arguments.append_range(make_pathspecs(files));
    return git.run_command(arguments).and_then([&](const std::string& listing) {
        bool has_empty_file = false;
        for (std::string_view name : kit::split(listing, '\0')) {
            const std::string_view version = kit::take_field(name, '\t');
            if (reads_all || files.contains(name)) {
                files[std::string(name)].append(version).append("\n");
                has_empty_file = has_empty_file || is_empty_file(version);
            }
        }
        return has_empty_file ? mark_intent_to_add(git, files) : kit::Result<>{};
    });
}

bool is_object_name(std::string_view text) {
    return text.size() >= 40 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

/// A ref stake's parsed `object`, which is "OLD" or "NEW..OLD".
struct RefUpdate {
    std::string old_object;
    /// Empty if the ref is deleted or its new value is unknown.
    std::string new_object{};
};

RefUpdate parse_ref_update(const sdk::Stake& stake) {
    const std::size_t separator_offset = stake.object.find("..");
    return separator_offset == std::string::npos
               ? RefUpdate{.old_object = stake.object}
               : RefUpdate{.old_object = stake.object.substr(separator_offset + 2),
                           .new_object = stake.object.substr(0, separator_offset)};
}

bool is_well_formed(const sdk::Stake* stake) {
    if (stake->kind != StakeKind::ref) {
        return stake->kind == StakeKind::staged || is_object_name(stake->object);
    }
    const auto [old_object, new_object] = parse_ref_update(*stake);
    return (stake->name == "HEAD" || stake->name.starts_with("refs/")) &&
           is_object_name(old_object) && (new_object.empty() || is_object_name(new_object));
}

kit::Result<> read_ref_stakes(const kit::Git& git, const StakeList& stakes,
                              RepositoryCapture& capture_state) {
    return read_refs(git).transform([&](RefMap&& refs) {
        RefMap staked;
        // If a ref is updated several times, the last update determines the retained commits.
        std::map<std::string_view, std::string> destinations;
        for (const sdk::Stake* stake : stakes) {
            if (stake->kind == StakeKind::ref) {
                // The ref may have changed while the prompt was open.
                const auto current_ref = refs.find(stake->name);
                const RefUpdate update = parse_ref_update(*stake);
                staked.emplace(stake->name, current_ref == refs.end()
                                                ? SavedRef{stake->name, update.old_object}
                                                : current_ref->second);
                destinations[stake->name] = update.new_object;
            } else if (stake->kind == StakeKind::remote_ref) {
                capture_state.saved.remote_refs.push_back(
                    {stake->remote, stake->name, stake->object});
            }
        }
        for (const RemoteRef& ref : capture_state.saved.remote_refs) {
            refs.erase(get_tracking_ref_name(ref));
        }
        for (auto& [name, ref] : refs) {
            if (!staked.contains(name) && name != "refs/stash") {
                capture_state.retained_commits.push_back(std::move(ref.object));
            }
        }
        for (auto& [name, ref] : staked) {
            if (std::string& new_object = destinations[name]; !new_object.empty()) {
                capture_state.retained_commits.push_back(std::move(new_object));
            }
            capture_state.saved.refs.push_back(std::move(ref));
        }
    });
}

kit::Result<> read_stash_stakes(const kit::Git& git, const StakeList& stakes,
                                RepositoryCapture& capture_state) {
    return read_stashes(git).transform([&](std::vector<SavedStash>&& stashes) {
        std::erase_if(stashes, [&](const SavedStash& stash) {
            return std::ranges::none_of(stakes, [&](const sdk::Stake* stake) {
                return stake->kind == StakeKind::stash && stake->object == stash.object;
            });
        });
        capture_state.saved.stashes = std::move(stashes);
    });
}

} // namespace

kit::Result<IndexEntryMap> read_index(const kit::Git& git) {
    IndexEntryMap files;
    return read_index_entries(git, files).transform([&] { return std::move(files); });
}

kit::Result<std::vector<StagedFile>> read_staged_files(const kit::Git& git,
                                                       const std::vector<std::string>& names) {
    std::vector<StagedFile> staged;
    if (names.empty()) {
        return staged;
    }
    IndexEntryMap files;
    for (const std::string& name : names) {
        files.emplace(name, "");
    }
    return read_index_entries(git, files).transform([&] {
        for (auto& [name, versions] : files) {
            staged.push_back({name, std::move(versions)});
        }
        return std::move(staged);
    });
}

kit::Result<RefMap> read_refs(const kit::Git& git) {
    // Symbolic refs are omitted, because they follow their targets.
    constexpr const char* k_format =
        "--format=%(if)%(symref)%(then)%(else)%(refname) %(objectname) "
        "%(upstream:remoteref) %(upstream:remotename)%(end)";
    return git.run_command({"for-each-ref", k_format}).transform([](const std::string& listing) {
        RefMap refs;
        for (std::string_view line : kit::split(listing, '\n')) {
            SavedRef ref;
            ref.name = kit::take_field(line, ' ');
            ref.object = kit::take_field(line, ' ');
            ref.upstream_name = kit::take_field(line, ' ');
            ref.upstream_remote = line;
            refs.emplace(ref.name, ref);
        }
        return refs;
    });
}

kit::Result<std::vector<SavedStash>> read_stashes(const kit::Git& git) {
    return git.run_command({"stash", "list", "--format=%H %gs"})
        .transform([](const std::string& listing) {
            std::vector<SavedStash> stashes;
            for (auto lines = kit::split_lines(listing); !lines.empty(); lines.pop_back()) {
                const std::string_view object = kit::take_field(lines.back(), ' ');
                stashes.push_back({std::string(object), std::string(lines.back()),
                                   static_cast<std::uint32_t>(stashes.size())});
            }
            return stashes;
        });
}

std::string format_blob_ids(const StagedFile& file) {
    std::string blobs;
    for (std::string_view version : kit::split_lines(file.versions)) {
        // A submodule's commit is in another repository.
        if (!version.starts_with("160000") &&
            !version.starts_with(StagedFile::k_intent_to_add_prefix)) {
            kit::take_field(version, ' ');
            blobs.append(kit::take_field(version, ' ')).append("\n");
        }
    }
    return blobs;
}

std::string get_tracking_ref_name(const RemoteRef& ref) {
    constexpr std::string_view k_branch_ref_prefix = "refs/heads/";
    const std::size_t prefix_length =
        ref.name.starts_with(k_branch_ref_prefix) ? k_branch_ref_prefix.size() : 0;
    return kit::concat("refs/remotes/", ref.remote, "/", ref.name.substr(prefix_length));
}

kit::Result<RepositoryCapture> read_stakes(const kit::Git& git, const StakeList& stakes) {
    if (!std::ranges::all_of(stakes, is_well_formed)) {
        return kit::make_error(std::errc::invalid_argument,
                               "a ref or commit was not named in full");
    }
    std::vector<std::string> names;
    for (const sdk::Stake* stake : stakes) {
        if (stake->kind == StakeKind::staged) {
            names.push_back(stake->name);
        }
    }
    RepositoryCapture capture_state{.saved = {.path = git.get_directory()}, .retained_commits = {}};
    kit::Result<> result =
        read_staged_files(git, names).transform([&](std::vector<StagedFile>&& staged) {
            capture_state.saved.staged = std::move(staged);
        });
    if (result && names.size() < stakes.size()) {
        result = read_ref_stakes(git, stakes, capture_state);
    }
    if (result && std::ranges::contains(stakes, StakeKind::stash, &sdk::Stake::kind)) {
        result = read_stash_stakes(git, stakes, capture_state);
    }
    return result.transform([&] { return std::move(capture_state); });
}

kit::Result<RepositoryCapture> read_linked_work_tree(const kit::Git& git,
                                                     const std::string& git_directory) {
    // HEAD may be unborn, hence --ignore-missing.
    const std::vector<std::vector<std::string>> queries{
        {"rev-list", "--ignore-missing", "--objects", "--no-object-names", "--missing=allow-any",
         "--single-worktree", "--indexed-objects", "--not", "HEAD^{tree}", "--"},
        {"rev-list", "--ignore-missing", "--no-walk", "HEAD", "--"},
        {"rev-list", "--ignore-missing", "--walk-reflogs", "HEAD", "--"}};
    RepositoryCapture capture_state{.saved = {.path = git.get_directory()}, .retained_commits = {}};
    for (const std::vector<std::string>& arguments : queries) {
        const auto listing =
            git.start_command(arguments, {}, {"GIT_DIR=" + git_directory}).wait_for_output();
        if (!listing) {
            return std::unexpected(listing.error());
        }
        for (const std::string_view object : kit::split_lines(*listing)) {
            capture_state.saved.objects.emplace_back(object);
        }
    }
    return read_ref_stakes(git, {}, capture_state).transform([&] {
        return std::move(capture_state);
    });
}

std::string format_object_ids(const SavedRepository& saved) {
    std::string objects;
    for (const std::string& object : saved.objects) {
        objects.append(object).append("\n");
    }
    for (const StagedFile& file : saved.staged) {
        objects += format_blob_ids(file);
    }
    const auto append_object_ids = [&](const auto& items) {
        for (const auto& item : items) {
            objects.append(item.object).append("\n");
        }
    };
    append_object_ids(saved.refs);
    append_object_ids(saved.stashes);
    append_object_ids(saved.remote_refs);
    return objects;
}

kit::Result<std::string> pack_objects(const kit::Git& git, const RepositoryCapture& capture_state) {
    std::string revisions = format_object_ids(capture_state.saved);
    if (revisions.empty()) {
        return "";
    }
    for (const std::string& object : capture_state.retained_commits) {
        revisions += kit::concat("^", object, "\n");
    }
    // --window=0 skips the slow delta search. Existing deltas are still reused.
    return git.run_command({"pack-objects", "--revs", "--stdout", "--quiet", "--window=0",
                            "--compression=1", "--delta-base-offset", "--missing=allow-any"},
                           revisions);
}

} // namespace gatehouse::snapshot
