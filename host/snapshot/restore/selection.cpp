#include "snapshot/restore/selection.hpp"

#include <gatehouse/kit/directories.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace gatehouse::snapshot {
namespace {

/// Appends each of `others` whose `key` is in none of `items`.
template <class Item>
void append_missing_items(std::vector<Item>& items, const std::vector<Item>& others,
                          std::string Item::* key) {
    const std::set<std::string> keys(std::from_range, items | std::views::transform(key));
    std::ranges::copy_if(others, std::back_inserter(items),
                         [&](const Item& item) { return !keys.contains(item.*key); });
}

void merge_paths(Snapshot& snapshot, const Snapshot& other) {
    std::set<std::string, std::less<>> leaves;
    for (const SavedPath& saved : snapshot.paths) {
        if (saved.kind == SavedPath::Kind::file || saved.kind == SavedPath::Kind::link) {
            leaves.insert(saved.path);
        }
    }
    std::vector<SavedPath> others = other.paths;
    std::erase_if(others, [&](const SavedPath& saved) {
        return kit::find_self_or_ancestor(leaves, saved.path) != leaves.end();
    });
    append_missing_items(snapshot.paths, others, &SavedPath::path);
    std::ranges::sort(snapshot.paths, {}, &SavedPath::path);
}

mode_t get_default_directory_mode() {
    const mode_t mask = umask(0);
    umask(mask);
    return ACCESSPERMS & ~mask;
}

} // namespace

Snapshot select_path(const Snapshot& snapshot, std::string_view path) {
    Snapshot selection = make_summary(snapshot).header;
    bool has_match = false;
    for (const SavedPath& saved : snapshot.paths) {
        const bool is_match = kit::is_in_directory(saved.path, path);
        has_match = has_match || is_match;
        if (is_match ||
            (saved.kind == SavedPath::Kind::directory && kit::is_in_directory(path, saved.path))) {
            selection.paths.push_back(saved);
        }
    }
    if (!has_match) {
        selection.paths.clear();
    }
    for (const SavedRepository& repository : snapshot.repositories) {
        SavedRepository selected{.path = repository.path, .pack = repository.pack};
        std::ranges::copy_if(
            repository.staged, std::back_inserter(selected.staged), [&](const StagedFile& file) {
                return kit::is_in_directory(kit::join_path(repository.path, file.name), path);
            });
        if (!selected.staged.empty()) {
            selection.repositories.push_back(std::move(selected));
        }
    }
    return selection;
}

void merge_snapshot(Snapshot& snapshot, const Snapshot& other) {
    merge_paths(snapshot, other);
    for (const SavedRepository& repository : other.repositories) {
        const auto own =
            std::ranges::find_last(snapshot.repositories, repository.path, &SavedRepository::path)
                .begin();
        if (own == snapshot.repositories.end()) {
            snapshot.repositories.push_back(repository);
            continue;
        }
        append_missing_items(own->staged, repository.staged, &StagedFile::name);
        append_missing_items(own->refs, repository.refs, &SavedRef::name);
        append_missing_items(own->stashes, repository.stashes, &SavedStash::object);
        if (!repository.pack.empty() && repository.pack != own->pack) {
            // Inserted first, so that its objects exist when the items are restored.
            snapshot.repositories.insert(own, {.path = repository.path, .pack = repository.pack});
        }
    }
}

void add_missing_ancestors(Snapshot& snapshot) {
    std::map<std::string, SavedPath, std::less<>> paths;
    for (const SavedPath& saved : snapshot.paths) {
        paths.emplace(saved.path, saved);
    }
    const mode_t mode = get_default_directory_mode();
    for (const SavedPath& saved : snapshot.paths) {
        if (saved.kind == SavedPath::Kind::absent) {
            continue;
        }
        for (std::string_view path = kit::get_parent_path(saved.path); path != "/";
             path = kit::get_parent_path(path)) {
            SavedPath& ancestor = paths[std::string(path)];
            if (ancestor.kind != SavedPath::Kind::absent) {
                break;
            }
            ancestor = {
                .kind = SavedPath::Kind::directory, .path = std::string(path), .mode = mode};
        }
    }
    snapshot.paths.assign_range(paths | std::views::values | std::views::as_rvalue);
}

} // namespace gatehouse::snapshot
