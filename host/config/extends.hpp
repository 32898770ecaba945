// Reads a directory's config.json, and follows its `extends` key to other directories.
#pragma once

#include "config/file_reader.hpp"

#include <set>

namespace gatehouse::config {

struct LoadedDirectory {
    ConfigDirectory directory;
    /// Nullopt if it has no usable config.json.
    std::optional<sdk::Value> document{};
};

support::OwnerPolicy get_owner_policy(const ConfigDirectory& directory);

/// A directory that several files extend is loaded once, for the first of them. Load the farthest
/// directory first, so that it lies beyond every file that names it and has the most trust.
class ExtendsResolver {
public:
    explicit ExtendsResolver(ConfigFileReader& reader) : m_reader(&reader) {}

    /// Returns `directory` and all that it extends, nearest first. Of one file's entries, a later
    /// one is nearer.
    std::vector<LoadedDirectory> load_directory_tree(const ConfigDirectory& directory);

private:
    void load_directory(const ConfigDirectory& directory, std::vector<LoadedDirectory>& loaded);
    std::optional<sdk::Value> read_document(const ConfigDirectory& directory);
    /// Returns the directory that `entry` of the config.json in `parent` names, or why it is
    /// ignored.
    kit::Result<std::string> resolve_entry(const ConfigDirectory& parent,
                                           std::string_view entry) const;
    kit::Result<> check_directory(const ConfigDirectory& directory);

    ConfigFileReader* m_reader;
    /// Real paths: of the directories that are being loaded, and of all that were started.
    std::vector<std::string> m_open_paths;
    std::set<std::string> m_visited_paths;
};

} // namespace gatehouse::config
