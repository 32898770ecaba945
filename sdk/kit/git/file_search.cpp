// Applies the file classifier to a directory tree on disk.
#include <gatehouse/kit/file_classifier.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace gatehouse::kit {
namespace {

/// Regenerable directories are always searched to this depth.
constexpr unsigned k_min_search_depth = 3;
/// Build output is searched deeper until this many entries have been read, which keeps the removal
/// of a large build fast.
constexpr std::size_t k_max_deep_entry_count = 10'000;

bool is_database_directory(std::span<const DirectoryEntry> entries) {
    return std::ranges::any_of(entries, [](const DirectoryEntry& entry) {
        return is_one_of(entry.name, {"PG_VERSION", "ibdata1", "WiredTiger"});
    });
}

bool is_native_executable(const std::string& path, mode_t mode) {
    constexpr std::string_view k_elf_magic = "\177ELF";
    if (!S_ISREG(mode) || (mode & S_IXUSR) == 0) {
        return false;
    }
    const FileDescriptor file = open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    std::array<char, k_elf_magic.size()> header{};
    return file && read(file.get(), header.data(), header.size()) == std::ssize(header) &&
           std::ranges::equal(header, k_elf_magic);
}

/// Returns true if `path` is compiler output with a sibling source file, as `a.js` with `a.ts`.
bool has_sibling_source(std::string_view path) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 7> k_extensions{
        {{".js", ".ts"},
         {".js", ".tsx"},
         {".d.ts", ".ts"},
         {".css", ".scss"},
         {".css", ".less"},
         {".c", ".pyx"},
         {".pdf", ".tex"}}};
    return std::ranges::any_of(k_extensions, [&](const auto& pair) {
        const auto& [output, source] = pair;
        return path.ends_with(output) &&
               get_link_status(concat(path.substr(0, path.size() - output.size()), source));
    });
}

class FileSearch {
public:
    explicit FileSearch(Deadline deadline) : m_deadline(deadline) {}

    Result<> visit_path(const std::string& path, mode_t type, DirectoryContext parent) {
        const std::size_t file_count = m_result.files.size();
        const std::size_t regenerable_count = m_result.regenerable_paths.size();
        Result<> outcome;
        if (S_ISDIR(type)) {
            outcome = visit_directory(path, parent);
        } else if (S_ISREG(type) || S_ISLNK(type)) {
            visit_file(path, type, parent);
        }
        if (m_result.files.size() == file_count) {
            m_result.regenerable_paths.resize(regenerable_count);
            m_result.regenerable_paths.push_back(path);
        }
        return outcome;
    }

    FileSearchResult take_result() { return std::move(m_result); }

private:
    void visit_file(const std::string& path, mode_t type, DirectoryContext parent) {
        const std::string_view name = get_base_name(path);
        const FileClass file_class = parent.classify_file(name);
        // A link such as `bazel-out` stands for the directory that it is named after.
        if (file_class == FileClass::regenerable ||
            (S_ISLNK(type) && parent.enter_subdirectory(name).is_regenerable())) {
            return;
        }
        const auto info =
            file_class == FileClass::unclassified ? get_link_status(path) : std::nullopt;
        if (info && (is_native_executable(path, info->st_mode) || has_sibling_source(path))) {
            return;
        }
        m_result.files.push_back(
            {.path = path,
             .directory_class = parent.directory_class,
             .file_class = file_class,
             .byte_count = info ? static_cast<std::uint64_t>(info->st_size) : 0});
    }

    bool is_too_deep(DirectoryContext context) const {
        return context.is_regenerable() && context.depth >= k_min_search_depth &&
               (context.directory_class != DirectoryClass::output ||
                m_entry_count > k_max_deep_entry_count);
    }

    Result<> visit_directory(const std::string& path, DirectoryContext parent) {
        DirectoryContext context = parent.enter_subdirectory(get_base_name(path));
        if (context.directory_class == DirectoryClass::regenerable) {
            return {};
        }
        if (std::chrono::steady_clock::now() > m_deadline) {
            return make_error(std::errc::timed_out, "the search took over five seconds");
        }
        if (is_work_tree(path)) {
            m_result.files.push_back(
                {.path = path, .directory_class = parent.directory_class, .is_repository = true});
            return {};
        }
        if (is_too_deep(context)) {
            return {};
        }
        const auto entries = read_directory(path);
        if (!entries) {
            // A running build may have removed it since its parent was read.
            const bool is_removed = !get_link_status(path) && errno == ENOENT;
            return is_removed
                       ? Result<>{}
                       : wrap_error(entries.error(), "cannot read ", truncate_text(path, 200));
        }
        m_entry_count += entries->size();
        context = parent.enter_subdirectory(get_base_name(path), *entries);
        if (context.directory_class == DirectoryClass::regenerable) {
            return {};
        }
        if (context.directory_class >= DirectoryClass::ignored &&
            context.directory_class <= DirectoryClass::output && is_database_directory(*entries)) {
            m_result.files.push_back({.path = path});
            return {};
        }
        for (const DirectoryEntry& entry : *entries) {
            if (auto outcome = visit_path(join_path(path, entry.name), entry.type, context);
                !outcome) {
                return outcome;
            }
        }
        return {};
    }

    Deadline m_deadline;
    FileSearchResult m_result;
    std::size_t m_entry_count = 0;
};

} // namespace

Result<FileSearchResult> find_irreplaceable_files(const std::string& path, mode_t type,
                                                  DirectoryContext parent, Deadline deadline) {
    FileSearch search(deadline);
    return search.visit_path(path, type, parent).transform([&] { return search.take_result(); });
}

bool is_work_tree(std::string_view directory) {
    const std::string marker = join_path(directory, ".git");
    const auto info = get_file_status(marker);
    if (!info || S_ISDIR(info->st_mode)) {
        return info && get_link_status(join_path(marker, "HEAD"));
    }
    constexpr std::string_view k_pointer = "gitdir:";
    const std::string text = read_file(marker).value_or("");
    return text.starts_with(k_pointer) &&
           is_directory(make_absolute_path(directory, trim(text.substr(k_pointer.size()))));
}

} // namespace gatehouse::kit
