set(rule_file ${PROJECT_SOURCE_DIR}/rules/read-only.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rule_file})
file(READ ${rule_file} rules)
file(CONFIGURE OUTPUT generated/read_only_yaml.hpp @ONLY CONTENT
    "#pragma once\ninline constexpr const char* k_read_only_yaml = R\"yaml(@rules@)yaml\";\n")
target_include_directories(host_plan_builder SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# The formats are embedded, so that no event has to check their files for changes.
file(GLOB format_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rules/secrets/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${format_files})
set(documents "")
foreach(format_file IN LISTS format_files)
    file(READ ${format_file} formats)
    string(APPEND documents "R\"yaml(${formats})yaml\",\n")
endforeach()
file(CONFIGURE OUTPUT generated/secret_formats_yaml.hpp @ONLY CONTENT
    "#pragma once\ninline constexpr const char* k_secret_formats_yaml[] = {\n@documents@};\n")
