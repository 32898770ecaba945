// The only interface through which gatehouse runs git.
//
// Regardless of the repository's config, git cannot access the network (including lazy fetches),
// refresh the index, take optional locks, or start a filter, hook, fsmonitor, pager or gpg.
// Two restrictions need command-line flags and are the caller's responsibility: a command that
// prints a diff must pass `k_plain_diff_options`, and no command may recurse into a submodule,
// which has a separate config. Open a submodule with `Git::open_other_repository` instead.
#pragma once

#include <gatehouse/kit/process.hpp>

#include <array>
#include <cstdint>

namespace gatehouse::kit {

/// The total timeout for all measurements of one event.
inline constexpr std::chrono::seconds k_measurement_timeout{5};

inline constexpr std::array<const char*, 3> k_plain_diff_options{"--no-ext-diff", "--no-textconv",
                                                                 "--ignore-submodules=dirty"};

struct GitLocation {
    /// Git's working directory. Pathspecs are relative to it.
    std::string directory;
    /// Git's global options, such as "--git-dir=x", or "-c" and "name=value".
    std::vector<std::string> options{};
    /// Same format as `ProcessOptions::environment`.
    std::vector<std::string> environment{};
};

struct GitSetting {
    /// As `git config --list` prints it: lowercase except for the subsection.
    std::string key;
    std::string value;
};

/// One version of a file. `mode` and `object` are empty if the version does not exist.
struct GitBlob {
    std::string mode{};
    std::string object{};

    bool is_present() const { return !mode.empty(); }
    bool is_submodule() const { return mode == "160000"; }
    bool operator==(const GitBlob&) const = default;
};

/// A line of `git status`.
struct GitStatusEntry {
    enum class Kind : std::uint8_t { changed, unmerged, untracked, ignored };

    Kind kind = Kind::changed;
    /// Relative to the work tree root. Ends in a slash for a directory that is listed as a single
    /// entry, which a nested repository always is.
    std::string path{};
    /// Status codes (M, T, A, D, U) for HEAD to index and for index to work tree. '.' is unchanged.
    char staged = '.';
    char unstaged = '.';
    /// Set only for `Kind::changed`.
    GitBlob head{};
    GitBlob index{};
    bool submodule = false;
};

struct GitStatus {
    /// Without "refs/heads/". Empty if HEAD is detached.
    std::string branch;
    /// A rename is a deletion and an addition. A submodule is listed only if its commit differs.
    std::vector<GitStatusEntry> entries;
};

struct GitStatusQuery {
    enum class UntrackedMode : std::uint8_t { none, directories, files };

    /// Empty means the whole work tree. See `make_literal_pathspec`.
    std::vector<std::string> pathspecs{};
    UntrackedMode untracked = UntrackedMode::files;
    /// Lists ignored paths without descending into ignored directories. Requires `untracked`.
    bool ignored = false;
};

/// A running git process. Several can be started and then awaited one by one.
class GitJob {
public:
    GitJob(Result<Process> process, Deadline deadline)
        : m_process(std::move(process)), m_deadline(deadline) {}

    /// Fails only if git could not be started or did not exit before the deadline.
    Result<ProcessResult> wait_for_result();
    /// Returns standard output. Also fails, with git's error message, on a nonzero exit status.
    Result<std::string> wait_for_output();

private:
    Result<Process> m_process;
    Deadline m_deadline;
};

class Git {
public:
    /// Discovers the repository at `location` and reads its config. Succeeds even if there is no
    /// repository. All commands that are run through the result share `deadline`.
    static Result<Git> open(GitLocation location, Deadline get_deadline);
    /// Opens a submodule or another work tree, ignoring GIT_DIR and related variables.
    static Result<Git> open_other_repository(std::string_view get_directory, Deadline get_deadline);

    /// Like `open_other_repository`, but runs no command: directories and settings are unknown and
    /// filters stay enabled. Do not use the result for a command that reads work tree files.
    static Git open_without_discovery(std::string_view get_directory, Deadline get_deadline);

    /// Returns a copy that runs in `directory`, which must be in the same work tree.
    Git with_directory(std::string get_directory) const;

    bool is_in_repository() const { return !m_git_dir.empty(); }
    /// These three paths are absolute, with symlinks resolved. A bare repository has no work tree.
    const std::string& get_work_tree() const { return m_work_tree; }
    const std::string& get_git_dir() const { return m_git_dir; }
    const std::string& get_common_dir() const { return m_common_dir; }
    const std::string& get_directory() const { return m_location.directory; }
    Deadline get_deadline() const { return m_deadline; }

    /// Returns the settings in git's order, so the last entry for a key takes precedence.
    const std::vector<GitSetting>& get_settings() const { return m_settings; }
    std::optional<std::string_view> find_setting(std::string_view key) const;
    std::optional<bool> find_bool_setting(std::string_view key) const;

    /// `arguments` start at the subcommand. `environment` is as in `ProcessOptions`.
    GitJob start_command(const std::vector<std::string>& arguments, std::string_view input = {},
                         const std::vector<std::string>& environment = {}) const;
    Result<std::string> run_command(const std::vector<std::string>& arguments,
                                    std::string_view input = {}) const {
        return start_command(arguments, input).wait_for_output();
    }

    /// Returns the number of stash entries, with either ref storage format.
    Result<std::size_t> count_stashes() const;

    /// Starts `git status`. Pass the job's output to `parse_git_status`.
    GitJob start_status_query(const GitStatusQuery& query) const;
    Result<GitStatus> read_status(const GitStatusQuery& query) const;

private:
    Git(GitLocation location, Deadline get_deadline);

    void record_directories(std::string_view listing);
    void record_settings(std::string_view listing);

    GitLocation m_location;
    Deadline m_deadline;
    std::string m_work_tree;
    std::string m_git_dir;
    std::string m_common_dir;
    std::vector<GitSetting> m_settings;
    /// Options that disable the programs that this repository's config specifies.
    std::vector<std::string> m_config_overrides;
};

GitStatus parse_git_status(std::string_view output);
/// Builds a blob from git's output. An all-zero `mode` means that the version does not exist.
GitBlob make_git_blob(std::string_view mode, std::string_view object);
/// Returns a pathspec that matches exactly `path`, even if it contains wildcard characters.
std::string make_literal_pathspec(std::string_view path);
/// Removes the C-style quoting, if any, from a `path` in git's output.
std::string unquote_git_path(std::string_view path);

} // namespace gatehouse::kit
