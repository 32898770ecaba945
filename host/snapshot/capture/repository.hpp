// Reads a repository's index, refs and stashes, for saving and for comparing with what was saved.
#pragma once

#include "snapshot/store/snapshot.hpp"

#include <gatehouse/kit/git.hpp>
#include <gatehouse/sdk/finding.hpp>

#include <map>

namespace gatehouse::snapshot {

using StakeList = std::vector<const sdk::Stake*>;
using RefMap = std::map<std::string, SavedRef, std::less<>>;
/// `StagedFile::versions` by file name.
using IndexEntryMap = std::map<std::string, std::string, std::less<>>;

/// Returns every entry of the index.
kit::Result<IndexEntryMap> read_index(const kit::Git& git);
/// Returns one StagedFile for each of `names`, sorted by name.
kit::Result<std::vector<StagedFile>> read_staged_files(const kit::Git& git,
                                                       const std::vector<std::string>& names);
kit::Result<RefMap> read_refs(const kit::Git& git);
/// Returns the stash entries, oldest first.
kit::Result<std::vector<SavedStash>> read_stashes(const kit::Git& git);
/// Returns the blob id of each index entry of `file`, one per line.
std::string format_blob_ids(const StagedFile& file);
/// Returns the id of each staged blob, ref, stash entry and other object in `saved`, one per line.
std::string format_object_ids(const SavedRepository& saved);
/// Returns the conventional name of the remote-tracking ref for `ref`.
std::string get_tracking_ref_name(const RemoteRef& ref);

struct RepositoryCapture {
    /// `saved.pack` is not set yet.
    SavedRepository saved;
    /// The commits that refs point to after the command. Their history is excluded from the pack.
    std::vector<std::string> retained_commits;
};

kit::Result<RepositoryCapture> read_stakes(const kit::Git& git, const StakeList& stakes);
/// Returns the objects that only the index, HEAD and reflog in `git_directory` keep reachable.
kit::Result<RepositoryCapture> read_linked_work_tree(const kit::Git& git,
                                                     const std::string& git_directory);
/// Returns a git pack of the objects in `capture_state`, or an empty string if there are none.
kit::Result<std::string> pack_objects(const kit::Git& git, const RepositoryCapture& capture_state);

} // namespace gatehouse::snapshot
