#include "pending_commit.hpp"

#include "pathspecs.hpp"

#include <gatehouse/kit/arguments.hpp>
#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/git_invocation.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <charconv>

namespace gatehouse::secrets {
namespace {

constexpr std::size_t k_max_committed_file_size = 64 * kit::k_mebibyte;

template <class T> T unwrap_git_result(kit::Result<T> result) {
    if (!result) {
        throw std::runtime_error("the commit cannot be checked for secrets: " +
                                 result.error().message);
    }
    return std::move(*result);
}

kit::GitInvocation parse_invocation(const sdk::Command& command) {
    kit::GitInvocation invocation = kit::make_git_invocation(command);
    invocation.parse_global_options(command);
    return invocation;
}

/// Returns the pathspecs of `git reset`, `git restore --staged` or `git rm --cached`.
std::vector<std::string> list_unstaged_pathspecs(const kit::GitInvocation& invocation) {
    const kit::ParsedArguments arguments =
        kit::parse_arguments(std::span(invocation.words).subspan(1), {.options = "s|source="});
    std::span operands(arguments.operands);
    // A revision comes first.
    if (!operands.empty() && arguments.separator_index != 0 &&
        (arguments.separator_index || operands.front().text.starts_with("HEAD"))) {
        operands = operands.subspan(invocation.words.front().is("reset") ? 1 : 0);
    }
    if (operands.empty() || !std::ranges::all_of(operands, &sdk::Word::known)) {
        return {std::string(kit::k_root_pathspec)};
    }
    return sdk::abi::each(operands, [](const sdk::Word& word) { return std::string(word.text); });
}

/// Returns the content of each of `objects`, which is empty if the object is missing.
std::vector<std::string> read_objects(const kit::Git& git, std::span<const std::string> objects) {
    const std::string output = unwrap_git_result(
        git.run_command({"cat-file", "--batch"}, kit::join(objects, "\n") + '\n'));
    std::vector<std::string> texts;
    for (std::string_view rest = output; !rest.empty();) {
        const std::string_view header = kit::take_field(rest, '\n');
        std::size_t size = 0;
        const std::string_view digits = header.substr(header.rfind(' ') + 1);
        const bool exists =
            std::from_chars(digits.data(), digits.data() + digits.size(), size).ec == std::errc{};
        texts.emplace_back(rest.substr(0, size));
        rest.remove_prefix(std::min(rest.size(), exists ? size + 1 : 0));
    }
    texts.resize(objects.size());
    return texts;
}

/// Returns the lines of the ignore file in `directory`, as patterns relative to the work tree.
std::vector<std::string> list_ignore_patterns(std::string_view text, std::string_view directory) {
    std::vector<std::string> patterns;
    for (std::string_view line : kit::split_lines(text)) {
        line = kit::trim(line);
        const bool is_negated = line.starts_with('!');
        if (line.empty() || line.starts_with('#')) {
            continue;
        }
        line.remove_prefix(is_negated ? 1 : 0);
        const bool is_anchored = line.substr(0, line.size() - 1).contains('/');
        line.remove_prefix(line.starts_with('/') ? 1 : 0);
        line.remove_suffix(line.ends_with('/') ? 1 : 0);
        patterns.push_back(kit::concat(is_negated ? ":(exclude)" : "", directory,
                                       is_anchored ? "/" : "/**/", line));
        patterns.push_back(patterns.back() + "/*");
    }
    return patterns;
}

} // namespace

PendingCommit::PendingCommit(const sdk::Call& call, std::uint32_t command_index, kit::Git git,
                             std::string work_tree)
    : m_call(&call), m_command_index(command_index), m_git(std::move(git)),
      m_work_tree(std::move(work_tree)) {}

std::optional<PendingCommit> PendingCommit::predict_commit(const sdk::Call& call,
                                                           std::uint32_t command_index) {
    kit::GitInvocation invocation = parse_invocation(call.script().commands[command_index]);
    if (!invocation.unknown_directory_reason.empty() || invocation.location.directory.empty()) {
        return std::nullopt;
    }
    const std::string directory = kit::resolve_path(invocation.location.directory);
    std::vector<sdk::GitChange> changes;
    std::string new_work_tree;
    for (std::uint32_t index = 0; index <= command_index; ++index) {
        changes.push_back(sdk::predict_git_change(call, call.script(), index));
        if (changes.back().has_flag(GH_GIT_CREATES_REPOSITORY) &&
            !kit::get_link_status(directory + "/.git")) {
            new_work_tree = directory;
        }
    }
    const kit::Deadline deadline = kit::make_deadline(kit::k_measurement_timeout);
    std::optional<PendingCommit> commit;
    if (!new_work_tree.empty()) {
        commit = PendingCommit(call, command_index,
                               kit::Git::open_without_discovery(directory, deadline), directory);
        commit->list_directory_files();
    } else if (kit::is_directory(directory)) {
        // The command's own settings may name programs.
        invocation.location.options.clear();
        // If git cannot open the repository, the commit fails too.
        const auto git = kit::Git::open(std::move(invocation.location), deadline);
        if (!git || git->get_work_tree().empty()) {
            return std::nullopt;
        }
        commit = PendingCommit(call, command_index, git->with_directory(git->get_work_tree()),
                               git->get_work_tree());
        commit->list_repository_files(
            std::ranges::any_of(changes, [](const sdk::GitChange& change) {
                return change.has_flag(GH_GIT_INCLUDES_UNTRACKED);
            }));
    } else {
        return std::nullopt;
    }
    commit->list_written_files();
    for (std::uint32_t index = 0; index <= command_index; ++index) {
        commit->apply_change(index, changes[index]);
    }
    std::erase_if(commit->m_files, [](const auto& entry) { return !entry.second.is_included; });
    commit->read_staged_objects();
    return commit;
}

void PendingCommit::list_repository_files(bool lists_untracked) {
    using enum kit::GitStatusQuery::UntrackedMode;
    const kit::GitStatus status =
        unwrap_git_result(m_git.read_status({.untracked = lists_untracked ? files : none}));
    for (const kit::GitStatusEntry& entry : status.entries) {
        std::string path = kit::join_path(m_work_tree, entry.path);
        if (entry.staged == 'D' || entry.unstaged == 'D') {
            m_removed_paths.push_back(path);
        }
        const bool is_changed = entry.kind == kit::GitStatusEntry::Kind::changed;
        if (!entry.submodule && !entry.path.ends_with('/') && entry.staged != 'D') {
            m_files[std::move(path)] = {
                .staged_object = is_changed && entry.staged != '.' ? entry.index.object : "",
                .is_included = is_changed && entry.staged != '.',
                .is_tracked = entry.kind != kit::GitStatusEntry::Kind::untracked,
                .is_in_work_tree = entry.unstaged == '.'};
        }
    }
}

/// For a directory that is not a repository yet.
void PendingCommit::list_directory_files() {
    if (!kit::is_directory(m_work_tree)) {
        return;
    }
    // Git exits with 1 if there is no file.
    const kit::ProcessResult result =
        unwrap_git_result(m_git
                              .start_command({"grep", "--no-index", "--exclude-standard",
                                              "--no-textconv", "-I", "-l", "-z", "-e", ""})
                              .wait_for_result());
    for (const std::string_view name : kit::split(result.output, '\0')) {
        m_files.try_emplace(kit::join_path(m_work_tree, name));
    }
}

void PendingCommit::list_written_files() {
    std::vector<std::string> paths;
    for (const sdk::FileEffect& effect :
         sdk::predict_effects(*m_call, m_call->script(), m_command_index).items) {
        m_has_effects = true;
        if (effect.certainty != sdk::FileEffect::Certainty::exact) {
            continue;
        }
        if (effect.kind == sdk::FileEffect::Kind::move) {
            m_removed_paths.push_back(effect.path);
        } else if (effect.writes_content() && kit::is_in_directory(effect.path, m_work_tree)) {
            paths.push_back(effect.path);
        }
    }
    for (const sdk::Write& write : m_call->writes()) {
        if (write.command < m_command_index && kit::is_in_directory(write.real_path, m_work_tree)) {
            m_has_effects = true;
            paths.emplace_back(write.real_path);
        }
    }
    std::erase_if(paths, [this](const std::string& path) {
        return m_files.contains(path) || path.contains("/.git/");
    });
    // `git status` lists neither a new file nor a tracked one that is still unchanged.
    std::vector<std::string> arguments{"ls-files", "-z", "--"};
    for (const std::string& path : paths) {
        m_files.try_emplace(path);
        if (kit::get_link_status(path)) {
            arguments.push_back(kit::make_literal_pathspec(path));
        }
    }
    if (arguments.size() > 3 && m_git.is_in_repository()) {
        const std::string listing = unwrap_git_result(m_git.run_command(arguments));
        for (const std::string_view name : kit::split(listing, '\0')) {
            m_files[kit::join_path(m_work_tree, name)].is_tracked = true;
        }
    }
}

void PendingCommit::list_ignored_files(const sdk::GitChange& change, std::string_view directory) {
    if (!m_git.is_in_repository() || !kit::is_directory(directory)) {
        return;
    }
    std::vector<std::string> arguments{"ls-files", "-z", "--others", "--full-name", "--"};
    arguments.append_range(change.staged_pathspecs);
    // With an invalid pathspec, `git add` fails too.
    const std::string listing =
        m_git.with_directory(std::string(directory)).run_command(arguments).value_or("");
    for (const std::string_view name : kit::split(listing, '\0')) {
        m_files.try_emplace(kit::join_path(m_work_tree, name));
    }
}

void PendingCommit::apply_change(std::uint32_t command_index, const sdk::GitChange& change) {
    if (change == sdk::GitChange{}) {
        return;
    }
    const kit::GitInvocation invocation =
        parse_invocation(m_call->script().commands[command_index]);
    const std::string directory = kit::resolve_path(invocation.location.directory);
    if (invocation.words.empty() || !kit::is_in_directory(directory, m_work_tree)) {
        return;
    }
    const bool is_forced = change.has_flag(GH_GIT_INCLUDES_IGNORED);
    if (is_forced && !change.staged_pathspecs.empty()) {
        list_ignored_files(change, directory);
    }
    const bool is_commit = command_index == m_command_index;
    const bool unstages = change.has_flag(GH_GIT_UNSTAGES);
    const Pathspecs staged(is_commit ? change.saved_pathspecs : change.staged_pathspecs, directory,
                           m_work_tree);
    const Pathspecs unstaged(unstages ? list_unstaged_pathspecs(invocation)
                                      : change.saved_pathspecs,
                             directory, m_work_tree);
    for (auto& [path, file] : m_files) {
        if (staged.matches_path(path) &&
            (file.is_tracked || file.is_included || change.has_flag(GH_GIT_INCLUDES_UNTRACKED))) {
            file.staged_by = command_index;
            file.is_included = true;
            file.is_forced = file.is_forced || is_forced;
        } else if (is_commit ? !change.has_flag(GH_GIT_COMMITS_INDEX)
                             : unstaged.matches_path(path)) {
            file.is_included = false;
            file.is_tracked = file.is_tracked && !unstages;
        }
    }
}

void PendingCommit::read_staged_objects() {
    std::vector<std::string> objects;
    for (const auto& [path, file] : m_files) {
        if (!file.staged_by && !file.is_in_work_tree) {
            objects.push_back(file.staged_object);
        }
    }
    if (!objects.empty()) {
        std::vector<std::string> texts = read_objects(m_git, objects);
        for (std::size_t index = 0; index < objects.size(); ++index) {
            m_staged_texts[objects[index]] = std::move(texts[index]);
        }
    }
}

kit::Result<std::string> PendingCommit::read_text(const std::string& path) const {
    const PendingFile& file = m_files.at(path);
    if (!file.staged_by && !file.is_in_work_tree) {
        return m_staged_texts.at(file.staged_object);
    }
    const auto status = kit::get_link_status(path);
    if (status && !S_ISREG(status->st_mode)) {
        return "";
    }
    if (file.staged_by && m_has_effects &&
        (!status || std::cmp_less_equal(status->st_size, k_max_committed_file_size))) {
        return sdk::predict_content(*m_call, file.staged_by, path).text;
    }
    return status ? kit::read_file(path, k_max_committed_file_size) : "";
}

bool PendingCommit::is_ignored(const std::string& path) const {
    const PendingFile& file = m_files.at(path);
    if (file.is_tracked || file.is_forced) {
        return false;
    }
    // An earlier command may add the file to an ignore file.
    for (const sdk::Write& write : m_call->writes()) {
        const bool is_exclude_file = write.real_path.ends_with("/.git/info/exclude");
        if (write.command < file.staged_by &&
            (is_exclude_file || write.real_path.ends_with("/.gitignore"))) {
            const auto patterns = list_ignore_patterns(
                write.added, is_exclude_file ? m_work_tree : kit::get_parent_path(write.real_path));
            if (Pathspecs(patterns, "/.none", m_work_tree).matches_path(path)) {
                return true;
            }
        }
    }
    // Git exits with 1 unless the path is ignored.
    return m_git.is_in_repository() &&
           m_git.run_command({"check-ignore", "-q", "--", path}).has_value();
}

bool PendingCommit::is_text_committed(const std::string& path) const {
    if (is_ignored(path)) {
        return false;
    }
    const PendingFile& file = m_files.at(path);
    if (!m_git.is_in_repository() || (!file.staged_by && !file.is_in_work_tree)) {
        return true;
    }
    // A clean filter such as git-crypt's encrypts the file. Git LFS uploads it as it is.
    const std::string output =
        unwrap_git_result(m_git.run_command({"check-attr", "-z", "filter", "--", path}));
    const std::vector<std::string_view> fields = kit::split(output, '\0');
    return fields.empty() || fields.back() == "lfs" ||
           (!m_git.find_setting(kit::concat("filter.", fields.back(), ".clean")) &&
            !m_git.find_setting(kit::concat("filter.", fields.back(), ".process")));
}

std::string PendingCommit::read_parent_texts(const std::string& path) const {
    constexpr std::size_t k_max_removed_file_count = 1000;
    std::vector<std::string> objects;
    const auto add_object = [&](std::string_view revision, std::string_view file_path) {
        if (!file_path.contains('\n')) {
            objects.push_back(kit::concat(revision, ':', kit::relative_to(file_path, m_work_tree)));
        }
    };
    add_object("HEAD", path);
    add_object("MERGE_HEAD", path);
    // A renamed file usually keeps its name or its directory.
    for (const std::string& removed : m_removed_paths) {
        if (objects.size() < k_max_removed_file_count &&
            (m_removed_paths.size() < k_max_removed_file_count / 10 ||
             kit::get_base_name(removed) == kit::get_base_name(path) ||
             kit::get_parent_path(removed) == kit::get_parent_path(path))) {
            add_object("HEAD", removed);
        }
    }
    return m_git.is_in_repository() && !objects.empty()
               ? kit::join(read_objects(m_git, objects), "\n")
               : "";
}

} // namespace gatehouse::secrets
