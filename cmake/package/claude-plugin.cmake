# Adds claude-plugin/ to the tarball. Claude Code copies a plugin's directory and nothing round it, so
# the directory holds a gatehouse of its own.
if(NOT CPACK_GENERATOR STREQUAL TGZ)
    return()
endif()
set(prefix ${CPACK_TEMPORARY_DIRECTORY})
set(plugin ${prefix}/claude-plugin)

foreach(part bin/gatehouse lib/gatehouse share/gatehouse)
    cmake_path(GET part PARENT_PATH directory)
    file(COPY ${prefix}/${part} DESTINATION ${plugin}/${directory})
endforeach()
foreach(manifest plugin marketplace)
    configure_file(${CMAKE_CURRENT_LIST_DIR}/${manifest}.json.in
        ${plugin}/.claude-plugin/${manifest}.json @ONLY)
endforeach()

# Its hooks are whatever `gatehouse install` would register.
execute_process(
    COMMAND ${CMAKE_COMMAND} -E env CLAUDE_CONFIG_DIR=${plugin}/hooks
        ${plugin}/bin/gatehouse install --client claude-code
    OUTPUT_QUIET ERROR_QUIET COMMAND_ERROR_IS_FATAL ANY)
file(READ ${plugin}/hooks/settings.json hooks)
# It writes `args` only if the path needs no quoting.
string(REGEX REPLACE [=["command": "[^"]*"(,[^"]*"args": [^]]*])?]=]
    [=["command": "@ROOT@/bin/gatehouse", "args": ["hook"]]=] hooks "${hooks}")
string(REPLACE @ROOT@ [[${CLAUDE_PLUGIN_ROOT}]] hooks "${hooks}")
file(REMOVE_RECURSE ${plugin}/hooks)
file(WRITE ${plugin}/hooks/hooks.json "${hooks}")
