# Every library, plugin and test program is a directory of sources. These functions collect the
# sources, and fail the build if one includes a header of a module that it may not use.

# Sets `variable` to the C++ files in the given directories and below them.
function(gatehouse_list_sources variable)
    set(globs "")
    foreach(directory IN LISTS ARGN)
        list(APPEND globs ${directory}/*.cpp ${directory}/*.hpp)
    endforeach()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${globs})
    list(FILTER sources EXCLUDE REGEX ${GATEHOUSE_UNSELECTED_SOURCES})
    set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Adds the sources to `target`. Those of one directory are compiled as one translation unit, so that
# their common headers are parsed, and their templates instantiated, only once.
function(gatehouse_add_sources target)
    target_sources(${target} PRIVATE ${ARGN})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${GATEHOUSE_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
    foreach(source IN LISTS ARGN)
        cmake_path(GET source PARENT_PATH directory)
        cmake_path(GET directory FILENAME group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endfunction()

# Fails the build of `target` if one of `sources` has a forbidden include. `allowed` lists the
# directories of host/ that they may include from.
function(gatehouse_check_includes target sources allowed)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check-includes.cmake)
    set(stamp ${CMAKE_CURRENT_BINARY_DIR}/${target}.includes-checked)
    add_custom_command(OUTPUT ${stamp}
        COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DSOURCES=${sources}"
            "-DALLOWED=${allowed}" -P ${script}
        COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
        DEPENDS ${sources} ${script}
        COMMENT "Checking the includes of ${target}"
        VERBATIM)
    # A separate target, since a command of `target` would delay it until its libraries are built.
    add_custom_target(${target}_includes DEPENDS ${stamp})
    add_dependencies(${target} ${target}_includes)
endfunction()

# gatehouse_add_module(NAME [DIRECTORIES dir...] [USES module...] [LIBRARIES library...])
#
# Adds the static library host_NAME from DIRECTORIES, by default the directory NAME. It may include
# the modules that it USES, and what those use. A main.cpp is left for the module's program.
function(gatehouse_add_module name)
    cmake_parse_arguments(PARSE_ARGV 1 module "" "" "DIRECTORIES;USES;LIBRARIES")
    if(NOT module_DIRECTORIES)
        set(module_DIRECTORIES ${name})
    endif()
    string(REPLACE / _ target host_${name})
    add_library(${target} STATIC)
    target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/host)
    target_link_libraries(${target} PUBLIC gatehouse::kit ${module_LIBRARIES})
    if(target STREQUAL host_platform)
        target_precompile_headers(${target} PRIVATE ${GATEHOUSE_COMMON_HEADERS})
    else()
        target_precompile_headers(${target} REUSE_FROM host_platform)
    endif()

    set(allowed ${module_DIRECTORIES})
    foreach(used IN LISTS module_USES)
        string(REPLACE / _ used host_${used})
        target_link_libraries(${target} PUBLIC ${used})
        get_target_property(inherited ${used} GATEHOUSE_ALLOWED_DIRECTORIES)
        list(APPEND allowed ${inherited})
    endforeach()
    list(REMOVE_DUPLICATES allowed)
    set_target_properties(${target} PROPERTIES GATEHOUSE_ALLOWED_DIRECTORIES "${allowed}")

    gatehouse_list_sources(sources ${module_DIRECTORIES})
    gatehouse_check_includes(${target} "${sources}" "${allowed}")
    list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
    gatehouse_add_sources(${target} ${sources})
endfunction()

# Puts the program `target` in `directory`, both in the build tree and under the install prefix.
function(gatehouse_install_program target directory)
    set_target_properties(${target} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${directory})
    add_dependencies(product ${target})
    install(TARGETS ${target} RUNTIME DESTINATION ${directory})
endfunction()
