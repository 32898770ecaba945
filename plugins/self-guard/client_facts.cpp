#include "client_facts.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::self_guard {

std::string find_override_directory(const ClientFile& file) {
    const std::string_view value =
        kit::get_environment_variable(std::string(file.directory_variable).c_str());
    return value.starts_with('/') ? kit::make_absolute_path(value, file.variable_subdirectory) : "";
}

std::string get_user_directory(const ClientFile& file, std::string_view home) {
    const std::string override_directory = find_override_directory(file);
    return override_directory.empty() ? kit::make_absolute_path(home, file.directory)
                                      : override_directory;
}

std::vector<std::string_view> list_program_names(const ClientProgram& program) {
    std::vector<std::string_view> names = kit::split(program.aliases, ' ');
    std::erase(names, "");
    names.push_back(program.name);
    return names;
}

const ClientProgram* find_client_program(const sdk::Command& command, const ClientFacts& facts) {
    const auto is_named = [&](std::string_view name) {
        return name == command.program() || (!command.words.empty() && command.words[0].is(name));
    };
    const auto program = std::ranges::find_if(facts.programs, [&](const ClientProgram& candidate) {
        return std::ranges::any_of(list_program_names(candidate), is_named);
    });
    return program == facts.programs.end() ? nullptr : &*program;
}

} // namespace gatehouse::self_guard
