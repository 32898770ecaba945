# The bundled plugins, in the order in which they declare and run. Each is a directory with sources,
# a manifest.json and an options.schema.json.
set(bundled_plugins
    guardrails
    shellgate
    destructive-git
    destructive-fs
    command-rules
    self-guard
    secrets
    chaining
    guidance
)

set(plugin_dir ${GATEHOUSE_PRIVATE_DIR}/plugins)

# Builds the directory `name` as a third party's plugin is built: it sees only itself and the SDK.
function(gatehouse_bundle_plugin name)
    gatehouse_add_plugin(${name})
    gatehouse_list_sources(sources ${name})
    gatehouse_add_sources(${name} ${sources})
    gatehouse_check_includes(${name} "${sources}" "")
    target_include_directories(${name} PRIVATE ${name})
    target_link_libraries(${name} PRIVATE gatehouse::kit)
    target_precompile_headers(${name} REUSE_FROM gatehouse_kit)
    set_target_properties(${name} PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${plugin_dir})
    gatehouse_lay_out(${name})
    add_dependencies(product ${name})
    install(TARGETS ${name} LIBRARY DESTINATION ${plugin_dir})
endfunction()

foreach(name IN LISTS bundled_plugins)
    gatehouse_bundle_plugin(${name})
endforeach()
target_compile_definitions(self-guard PRIVATE GATEHOUSE_PRIVATE_DIR="${GATEHOUSE_PRIVATE_DIR}")

gatehouse_assemble_manifests(${plugin_dir} ${bundled_plugins})
