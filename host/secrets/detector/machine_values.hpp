// Reads this machine's own secret values. They are read for each event and never stored.
#pragma once

#include "secrets/detector/known_values.hpp"

namespace gatehouse::secrets {

struct ValueSources {
    std::string_view home_directory{};
    std::string_view project_directory{};
    /// The .env files of these directories and their ancestors are read, within the project.
    std::vector<std::string_view> working_directories{};
    /// The `files` setting.
    std::vector<std::string_view> credential_file_globs{};
};

struct MachineValues {
    std::vector<KnownValue> values;
    /// One message for each file that a command could print, but that could not be read.
    std::vector<std::string> errors;
};

/// Reads the process's environment, the project's .env files and the credential files.
MachineValues read_machine_values(const ValueSources& sources);

} // namespace gatehouse::secrets
