# Assembles the manifest and option schema of each bundled plugin into the files that the programs read.

# Sets `variable` to the content of `path`, and configures again when that file changes.
function(gatehouse_read_input variable path)
    file(READ ${path} content)
    string(STRIP "${content}" content)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    set(${variable} "${content}" PARENT_SCOPE)
endfunction()

# gatehouse_assemble_manifests(PLUGIN_DIRECTORY NAME...)
#
# Adds each plugin's options.schema.json to the host's config.schema.json. Editors read the installed
# result, and the program has its own copy. Each manifest.json goes to
# PLUGIN_DIRECTORY/manifests.json, in the order of the names.
function(gatehouse_assemble_manifests plugin_directory)
    gatehouse_read_input(schema ${PROJECT_SOURCE_DIR}/host/config/config.schema.json)
    set(plugin_schemas "")
    set(members "")
    set(separator "")
    foreach(name IN LISTS ARGN)
        gatehouse_read_input(manifest ${CMAKE_CURRENT_SOURCE_DIR}/${name}/manifest.json)
        gatehouse_read_input(options ${CMAKE_CURRENT_SOURCE_DIR}/${name}/options.schema.json)
        # A plugin's definitions are private, so two plugins may use the same name.
        string(REPLACE "\"#/$defs/" "\"#/properties/plugins/properties/${name}/$defs/"
            options "${options}")
        string(APPEND plugin_schemas "${separator}\"${name}\": ${options}")
        string(APPEND members "${separator}\"${name}\": ${manifest}")
        set(separator ",\n")
    endforeach()
    # string(JSON SET) would sort the keys, which messages list in their written order.
    string(REPLACE "\n" "\n        " plugin_schemas "\n${plugin_schemas}")
    string(REPLACE "\"@plugin_schemas@\": {}" "${plugin_schemas}\n      " schema "${schema}")

    set(manifests_path ${PROJECT_BINARY_DIR}/${plugin_directory}/manifests.json)
    file(CONFIGURE OUTPUT ${manifests_path} @ONLY CONTENT "{\n@members@\n}\n")
    install(FILES ${manifests_path} DESTINATION ${plugin_directory})

    set(schema_path ${PROJECT_BINARY_DIR}/${GATEHOUSE_DATA_DIR}/config.schema.json)
    file(CONFIGURE OUTPUT ${schema_path} @ONLY CONTENT "@schema@\n")
    install(FILES ${schema_path} DESTINATION ${GATEHOUSE_DATA_DIR})

    string(REGEX REPLACE "\n *" "" schema "${schema}")
    get_target_property(header_path host_config GATEHOUSE_SCHEMA_HEADER)
    file(CONFIGURE OUTPUT ${header_path} @ONLY CONTENT
        "#pragma once\ninline constexpr const char* k_schema = R\"json(@schema@)json\";\n")
endfunction()
