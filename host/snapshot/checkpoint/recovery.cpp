// A second record of the open calls. Until a call ends, nothing else outside the manifest leads to
// the versions that were saved before it.
#include "snapshot/checkpoint/pass.hpp"

#include "support/state/store.hpp"

#include <fcntl.h>

namespace gatehouse::snapshot {
namespace {

struct OpenCalls {
    std::string root{};
    CheckpointSettings settings{};
    /// Oldest first.
    std::vector<TrackedCall> calls{};
};

struct OpenCallsFile {
    std::uint64_t checksum = 0;
    std::string_view packed{};
};

std::string get_open_calls_path(const Manifest& manifest) {
    return manifest.get_directory() + "/open-calls";
}

std::uint64_t compute_versioned_checksum(std::string_view packed) {
    return state::compute_checksum(packed) ^ k_manifest_magic;
}

OpenCalls read_open_calls(const Manifest& manifest) try {
    const std::string bytes = kit::read_file(get_open_calls_path(manifest)).value_or("");
    if (bytes.empty()) {
        return {};
    }
    const auto file = kit::unpack<OpenCallsFile>(bytes);
    return !file.packed.empty() && file.checksum == compute_versioned_checksum(file.packed)
               ? kit::unpack<OpenCalls>(file.packed)
               : OpenCalls{};
} catch (const std::out_of_range&) {
    return {};
}

} // namespace

std::string pack_open_calls(const ProjectState& project) {
    std::vector<TrackedCall> calls;
    for (const TrackedCall& call : project.calls) {
        if (call.is_open() && call.is_opaque) {
            calls.push_back({.client = call.client,
                             .session = call.session,
                             .key = call.key,
                             .command = call.command,
                             .hold_snapshot_id = call.hold_snapshot_id,
                             .is_background = call.is_background,
                             .phase = call.phase,
                             .begin_time = call.begin_time,
                             .shred_targets = call.shred_targets,
                             .tree = call.tree});
        }
    }
    return calls.empty() ? "" : kit::pack(OpenCalls{project.root, project.settings, calls});
}

void write_open_calls(const Manifest& manifest, std::string_view packed) {
    // In place, since truncation makes ext4 flush the file. After an error the manifest still has
    // everything.
    const kit::FileDescriptor file =
        kit::open_file(get_open_calls_path(manifest), O_WRONLY | O_CREAT | O_NONBLOCK);
    std::ignore = kit::write_all_bytes(
        file.get(), kit::pack(OpenCallsFile{compute_versioned_checksum(packed), packed}));
}

bool recover_open_calls(Pass& pass) {
    OpenCalls open = read_open_calls(pass.manifest);
    if (open.calls.empty()) {
        return false;
    }
    if (pass.state.root.empty()) {
        pass.state.root = std::move(open.root);
        pass.state.settings = std::move(open.settings);
        pass.state.calls = open.calls;
    }
    try {
        for (const auto& [path, version] :
             read_listed_files(pass.get_store(), open.calls.front().tree)) {
            if (version.is_unsaved() && !pass.manifest.edit_file(path).version.is_file()) {
                pass.manifest.edit_file(path).version = version;
                scan_file(pass, path);
            }
        }
    } catch (const std::exception& error) {
        pass.add_problem(kit::concat("the checkpoint of ", pass.state.root,
                                     " before a running call is damaged: ", error.what()));
    }
    return true;
}

} // namespace gatehouse::snapshot
