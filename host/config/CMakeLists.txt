# cmake/manifests.cmake writes the header, which holds the assembled schema.
set(generated_directory ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_include_directories(host_config PRIVATE ${generated_directory})
set_property(TARGET host_config PROPERTY GATEHOUSE_SCHEMA_HEADER
    ${generated_directory}/config_schema.hpp)
