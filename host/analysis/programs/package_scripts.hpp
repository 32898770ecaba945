// Finds and evaluates the scripts of package.json files.
#pragma once

#include "analysis/programs/program_model.hpp"

#include <gatehouse/sdk/value.hpp>

namespace gatehouse::analysis {

/// What one analysis has read from the file system.
struct PackageCache {
    /// The parsed package.json of each directory. Null if it is missing or not valid JSON.
    std::map<std::string, sdk::Value, std::less<>> manifests;
    /// The package directories below each workspace root.
    std::map<std::string, std::vector<std::string>, std::less<>> workspaces;
    /// The scripts that are being evaluated, outermost first.
    std::vector<const gh_value*> active_scripts;
};

class PackageScriptRunner : public ProgramModel {
public:
    PackageScriptRunner(shell::Interpreter& interpreter, PackageCache& cache)
        : ProgramModel(interpreter), m_cache(&cache) {}

    /// Evaluates the script `name` of the nearest package, between its pre and post scripts.
    /// Returns false if there is no such script, or if it is already running.
    bool run_script(const CommandCall& call, std::string_view name, Words arguments);
    /// Evaluates each script that the glob `pattern` matches.
    void run_matching_scripts(const CommandCall& call, std::string_view pattern);
    /// Returns the directories of the workspace's packages that match `filter` by name or by path.
    std::vector<std::string> find_matching_packages(std::string_view filter);

private:
    /// Returns the nearest directory with a package.json, as the current machine names it.
    std::string_view find_package_directory();
    std::string get_manifest_path(std::string_view directory) const;
    sdk::Value read_manifest(std::string_view directory);
    void collect_packages(const std::string& directory, int depth,
                          std::vector<std::string>& packages);
    void run_script_text(const CommandCall& call, std::string_view directory, sdk::Value script,
                         Words arguments);

    PackageCache* m_cache;
};

} // namespace gatehouse::analysis
