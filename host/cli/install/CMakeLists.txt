# Embeds each client's script.js, after bridge.js and as one module: OpenCode takes every export of
# a plugin for an entry point, and runs unguarded if an import fails.
set(bridge_path ${PROJECT_SOURCE_DIR}/host/clients/bridge/bridge.js)
file(GLOB script_paths CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/host/clients/*/script.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${bridge_path} ${script_paths})

file(READ ${bridge_path} bridge)
string(REGEX REPLACE "\n[^\n]*\nexport const HANDLER[^\n]*\n" "" bridge "${bridge}")
string(REPLACE "\nexport " "\n" bridge "${bridge}")
set(script_entries "")
foreach(path IN LISTS script_paths)
    cmake_path(GET path PARENT_PATH directory)
    cmake_path(GET directory FILENAME client)
    file(READ ${path} script)
    string(REGEX REPLACE "[^\n]*/bridge\\.js\"[^\n]*\n" "" script "${script}")
    string(APPEND script_entries "    ClientScript{\"${client}\", R\"script(${bridge}${script})script\"},\n")
endforeach()
configure_file(scripts.hpp.in client_scripts.hpp @ONLY)
target_include_directories(host_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
