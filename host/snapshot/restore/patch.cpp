#include "snapshot/restore/patch.hpp"

#include "snapshot/capture/capture.hpp"
#include "snapshot/restore/atomic_write.hpp"
#include "snapshot/restore/restore.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <format>

namespace gatehouse::snapshot {
namespace {

/// Reads the masked lines of one side of a diff. The whole file is searched, because a hunk may
/// hold a secret without the context that identifies it, such as a private key's first line.
class MaskedFile {
public:
    void load_file(const std::string& path, const SecretMasker& mask_secrets) {
        const auto target = kit::read_link_target(path);
        const std::string text =
            target ? *target : unwrap_result(kit::read_file(path, k_max_snapshot_bytes));
        m_text = mask_secrets(text);
        m_rest = m_text;
        m_line_number = 1;
    }

    /// `range` is "START" or "START,COUNT" from a hunk header.
    void seek_line(std::string_view range) {
        std::size_t line_number = 0;
        std::from_chars(range.begin(), range.end(), line_number);
        while (m_line_number < line_number) {
            take_line();
        }
    }

    std::string_view take_line() {
        ++m_line_number;
        return kit::take_field(m_rest, '\n');
    }

private:
    std::string m_text;
    std::string_view m_rest;
    std::size_t m_line_number = 1;
};

/// Returns `patch`, a diff of files in `directory`, with the secrets of those files masked.
std::string mask_patch(std::string_view patch, const std::string& directory,
                       const SecretMasker& mask_secrets) {
    std::string masked;
    MaskedFile old_file;
    MaskedFile new_file;
    bool is_in_hunk = false;
    for (std::string_view line : kit::split(patch, '\n')) {
        is_in_hunk = is_in_hunk && !line.starts_with("diff ");
        if (line.starts_with("@@ ")) {
            is_in_hunk = true;
            old_file.seek_line(line.substr(line.find('-') + 1));
            new_file.seek_line(line.substr(line.find('+') + 1));
            line = line.substr(0, line.find(" @@") + 3); // The rest quotes a line of the file.
        } else if (is_in_hunk && line[0] != '\\') {
            if (line[0] == ' ') {
                old_file.take_line();
            }
            masked += line[0];
            line = (line[0] == '-' ? old_file : new_file).take_line();
        } else if ((line.starts_with("--- ") || line.starts_with("+++ ")) &&
                   line.substr(4) != "/dev/null") {
            // Git appends a tab to a name that contains a space.
            const std::string name = kit::unquote_git_path(line.substr(4, line.find('\t') - 4));
            (line[0] == '-' ? old_file : new_file)
                .load_file(kit::join_path(directory, name), mask_secrets);
        }
        masked.append(line).append("\n");
    }
    return masked;
}

/// For an added or removed file, `git diff --no-index` repeats the one name that exists. Both names
/// of a header have the same length.
void normalize_header_prefixes(std::string& patch) {
    constexpr std::string_view k_header = "diff --git ";
    for (const std::string_view line : kit::split(patch, '\n')) {
        if (line.starts_with(k_header)) {
            const auto start = static_cast<std::size_t>(line.data() - patch.data());
            const std::size_t offset = k_header.size() + (line.ends_with('"') ? 1 : 0);
            patch[start + offset] = 'a';
            patch[start + offset + ((line.size() - k_header.size() + 1) / 2)] = 'b';
        }
    }
}

/// Copies the files that differ to `a` (current) and `b` (saved) in a temporary directory.
class PatchBuilder {
public:
    PatchBuilder(SnapshotStore& store, const Snapshot& snapshot)
        : m_store(store), m_snapshot(snapshot),
          m_directory(unwrap_result(store.make_temporary_directory())) {
        unwrap_result(kit::create_directories(m_directory + "/a"));
        unwrap_result(kit::create_directories(m_directory + "/b"));
    }

    void add_difference(const PathDifference& difference) {
        const SavedPath& saved = *difference.saved;
        if (difference.has_conflict) {
            copy_current_path(saved.path);
        }
        if (saved.kind == SavedPath::Kind::link) {
            unwrap_result(write_symlink_atomically(prepare_path("b", saved.path), saved.content));
        } else if (saved.kind == SavedPath::Kind::file) {
            describe_mode(difference);
            unwrap_result(write_file_atomically(prepare_path("b", saved.path), saved.mode | S_IRUSR,
                                                [&](const SnapshotStore::ChunkSink& sink) {
                                                    return m_store.read_content(saved.content,
                                                                                sink);
                                                }),
                          "cannot read the saved copy of " + saved.path);
        } else if (saved.kind == SavedPath::Kind::directory) {
            add_comment(
                std::format("recreate {}/ with mode {:o}", get_name(saved.path), saved.mode));
        }
    }

    void add_comment(std::string_view text) {
        m_comments += kit::concat("# ", kit::escape_control_characters(text), '\n');
    }

    std::string format_patch(const SecretMasker& mask_secrets) const {
        // No configuration applies, so the format is the same for every user.
        const kit::ProcessResult result = unwrap_result(
            open_git(m_directory)
                .start_command({"-c", "core.quotePath=false", "-c", "core.attributesFile=/dev/null",
                                "diff", "--no-index", "--no-prefix", "--no-renames", "--no-color",
                                "--no-ext-diff", "--no-textconv", "a", "b"},
                               {},
                               {"GIT_DIR=/dev/null", "GIT_CONFIG_GLOBAL=/dev/null",
                                "GIT_CONFIG_NOSYSTEM=1", "GIT_DIFF_OPTS"})
                .wait_for_result());
        if (result.status > 1 || (result.status == 1 && result.output.empty())) {
            throw std::runtime_error(
                kit::concat("git diff failed: ", kit::trim(result.error_output)));
        }
        std::string patch = result.output;
        normalize_header_prefixes(patch);
        return m_comments + (mask_secrets ? mask_patch(patch, m_directory, mask_secrets) : patch);
    }

private:
    std::string_view get_name(std::string_view path) const {
        return path == m_snapshot.project ? path : kit::relative_to(path, m_snapshot.project);
    }

    /// Returns the path of the copy of `path` on `side`, after creating its parent directory.
    std::string prepare_path(std::string_view side, std::string_view path) const {
        std::string copy = kit::concat(m_directory, '/', side, '/', get_name(path));
        unwrap_result(kit::create_directories(kit::get_parent_path(copy)));
        return copy;
    }

    /// Git shows only the executable bit.
    void describe_mode(const PathDifference& difference) {
        const SavedPath& saved = *difference.saved;
        const auto status =
            difference.has_conflict ? kit::get_link_status(saved.path) : std::nullopt;
        if (status && S_ISREG(status->st_mode)) {
            if (const mode_t mode = status->st_mode & ALLPERMS; mode != saved.mode) {
                add_comment(std::format("change the mode of {} from {:o} to {:o}",
                                        get_name(saved.path), mode, saved.mode));
            }
        } else if (saved.mode != 0644 && saved.mode != 0755) {
            add_comment(
                std::format("recreate {} with mode {:o}", get_name(saved.path), saved.mode));
        }
    }

    void copy_current_path(const std::string& path) const {
        const auto status = kit::get_link_status(path);
        if (!status) {
            unwrap_result(kit::Result<>(kit::make_errno_error()), "cannot read " + path);
        } else if (S_ISDIR(status->st_mode)) {
            for (const kit::DirectoryEntry& entry : unwrap_result(kit::read_directory(path))) {
                copy_current_path(kit::join_path(path, entry.name));
            }
        } else if (S_ISLNK(status->st_mode) || S_ISREG(status->st_mode)) {
            std::filesystem::copy(path, prepare_path("a", path),
                                  std::filesystem::copy_options::copy_symlinks);
        }
    }

    const SnapshotStore& m_store;
    const Snapshot& m_snapshot;
    std::string m_directory;
    std::string m_comments;
};

} // namespace

std::string format_restore_patch(SnapshotStore& store, const Snapshot& snapshot, StateCache& cache,
                                 const SecretMasker& mask_secrets) {
    PatchBuilder builder(store, snapshot);
    RestorePreview preview;
    for (const SavedRepository& saved : snapshot.repositories) {
        preview_repository_restore(saved, cache, preview);
    }
    for (const RestoreChange& change : preview.changes) {
        const std::string& text = change.description;
        builder.add_comment("restore " + (mask_secrets ? mask_secrets(text) : text));
    }
    for (const std::string& description : snapshot.unsaved) {
        builder.add_comment("not saved: " + description);
    }
    for (const PathDifference& difference : find_path_differences(snapshot, cache)) {
        builder.add_difference(difference);
    }
    return builder.format_patch(mask_secrets);
}

} // namespace gatehouse::snapshot
