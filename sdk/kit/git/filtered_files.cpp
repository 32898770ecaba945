#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/filtered_files.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <set>

namespace gatehouse::kit {
namespace {

using Names = std::set<std::string_view>;
using Files = std::vector<FilteredFile>;

Names list_filter_drivers(const Git& git) {
    Names drivers;
    for (const GitSetting& setting : git.get_settings()) {
        std::string_view key = setting.key;
        if (take_field(key, '.') == "filter" && !setting.value.empty() &&
            (key.ends_with(".clean") || key.ends_with(".process"))) {
            drivers.insert(key.substr(0, key.rfind('.')));
        }
    }
    return drivers;
}

Result<Files> list_tracked_files(const Git& git, std::span<const std::string> pathspecs) {
    std::vector<std::string> arguments{"ls-files", "-sz", "--full-name", "--"};
    arguments.append_range(pathspecs);
    return git.run_command(arguments).transform([](const std::string& listing) {
        Files files;
        for (std::string_view line : split(listing, '\0')) {
            const std::string_view mode = take_field(line, ' ');
            const std::string_view object = take_field(line, ' ');
            if (take_field(line, '\t') == "0" && mode.starts_with("100")) {
                files.push_back({.path = std::string(line), .index = make_git_blob(mode, object)});
            }
        }
        return files;
    });
}

/// Marks each of `files` that still `differs` as unchanged if `git hash-object` with `option`
/// gives its blob.
Result<> compare_hashes(const Git& git, const char* option, Files& files) {
    std::string input;
    std::vector<FilteredFile*> hashed_files;
    for (FilteredFile& file : files) {
        const std::string path = join_path(git.get_work_tree(), file.path);
        if (file.differs && !path.contains('\n') && !path.ends_with('\r')) {
            input.append(path).push_back('\n');
            hashed_files.push_back(&file);
        }
    }
    if (input.empty()) {
        return {};
    }
    return git.run_command({"hash-object", option, "--stdin-paths"}, input)
        .transform([&](std::string_view hashes) {
            for (FilteredFile* file : hashed_files) {
                file->differs = take_line(hashes) != file->index.object;
            }
        });
}

bool has_same_content(std::string_view left_path, std::string_view right_path, Deadline deadline) {
    const FileDescriptor left = open_file(left_path, O_RDONLY | O_NONBLOCK);
    const FileDescriptor right = open_file(right_path, O_RDONLY | O_NONBLOCK);
    std::string left_block(k_mebibyte / 16, '\0');
    std::string right_block = left_block;
    while (std::chrono::steady_clock::now() < deadline) {
        const ssize_t count = read(left.get(), left_block.data(), left_block.size());
        if (count != read(right.get(), right_block.data(), right_block.size()) ||
            left_block != right_block) {
            return false;
        }
        if (count <= 0) {
            return count == 0;
        }
    }
    return false;
}

/// Returns the path of the object that the LFS `pointer` names, or an empty string.
std::string find_lfs_object(const Git& git, std::string_view pointer) {
    constexpr std::string_view k_oid_prefix = "\noid sha256:";
    constexpr std::size_t k_oid_length = 64;
    const std::size_t index = pointer.find(k_oid_prefix);
    const std::string_view oid = index == std::string_view::npos
                                     ? ""
                                     : pointer.substr(index + k_oid_prefix.size(), k_oid_length);
    if (oid.size() != k_oid_length) {
        return {};
    }
    return concat(
        make_absolute_path(git.get_common_dir(), git.find_setting("lfs.storage").value_or("lfs")),
        "/objects/", oid.substr(0, 2), '/', oid.substr(2, 2), '/', oid);
}

/// Marks each of `files` as unchanged if its LFS object is present. Only those in
/// `modified_paths`, whose timestamps no longer match the index, are compared byte by byte.
Result<> compare_lfs_objects(const Git& git, std::span<FilteredFile* const> files,
                             const Names& modified_paths) {
    std::string input;
    for (const FilteredFile* file : files) {
        input.append(file->index.object).push_back('\n');
    }
    if (input.empty()) {
        return {};
    }
    return git.run_command({"cat-file", "--batch=%(objectsize)"}, input)
        .transform([&](std::string_view output) {
            for (FilteredFile* file : files) {
                const std::string_view header = take_field(output, '\n');
                std::size_t size = 0;
                if (!is_number(header)) {
                    continue;
                }
                std::from_chars(header.begin(), header.end(), size);
                const std::string object = find_lfs_object(git, output.substr(0, size));
                output.remove_prefix(std::min(size + 1, output.size()));
                const std::string path = join_path(git.get_work_tree(), file->path);
                const auto object_info = get_file_status(object);
                const auto file_info = get_file_status(path);
                file->differs = !object_info || !file_info ||
                                object_info->st_size != file_info->st_size ||
                                (modified_paths.contains(file->path) &&
                                 !has_same_content(path, object, git.get_deadline()));
            }
        });
}

} // namespace

Result<Files> find_filtered_files(const Git& git, std::span<const std::string> pathspecs,
                                  std::span<const GitStatusEntry> status) {
    const Names drivers = list_filter_drivers(git);
    auto tracked = drivers.empty() ? Files{} : list_tracked_files(git, pathspecs);
    if (!tracked || tracked->empty()) {
        return tracked;
    }
    std::string input;
    for (const FilteredFile& file : *tracked) {
        input.append(join_path(git.get_work_tree(), file.path)).push_back('\0');
    }
    const auto attributes = git.run_command({"check-attr", "--stdin", "-z", "filter"}, input);
    if (!attributes) {
        return std::unexpected(attributes.error());
    }
    Files files;
    files.reserve(tracked->size()); // `lfs_files` points into it.
    std::vector<FilteredFile*> lfs_files;
    std::string_view fields = *attributes;
    for (FilteredFile& file : *tracked) {
        const std::string_view path = take_field(fields);
        take_field(fields);
        const std::string_view driver = take_field(fields);
        const auto info = drivers.contains(driver) ? get_link_status(path) : std::nullopt;
        if (info && S_ISREG(info->st_mode)) {
            file.differs = true;
            files.push_back(std::move(file));
            if (driver == "lfs") {
                lfs_files.push_back(&files.back());
            }
        }
    }
    Names modified_paths;
    for (const GitStatusEntry& entry : status) {
        if (entry.unstaged != '.') {
            modified_paths.insert(entry.path);
        }
    }
    // With the drivers disabled, `--filters` applies only git's own conversions.
    return compare_lfs_objects(git, lfs_files, modified_paths)
        .and_then([&] { return compare_hashes(git, "--filters", files); })
        .and_then([&] { return compare_hashes(git, "--no-filters", files); })
        .transform([&] { return std::move(files); });
}

} // namespace gatehouse::kit
