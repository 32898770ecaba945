# `cpack` in the build directory makes a .deb and a tarball that runs wherever it is unpacked.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION share/doc/gatehouse)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/gatehouse RENAME copyright)

# The programs contain these libraries, whose licences ask that their notices go with them.
foreach(package libboost1.81-dev libhyperscan-dev libpcre2-dev libunistring-dev libvectorscan-dev
        libtomlplusplus-dev libxxhash-dev libyaml-cpp-dev nettle-dev rapidjson-dev)
    if(EXISTS /usr/share/doc/${package}/copyright)
        file(REAL_PATH /usr/share/doc/${package}/copyright notice)
        string(REGEX REPLACE "-dev$" "" library ${package})
        install(FILES ${notice} DESTINATION share/doc/gatehouse/licences RENAME ${library})
    endif()
endforeach()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The gatehouse contributors")
set(CPACK_PACKAGE_DESCRIPTION "One hook for Claude Code, Codex and six other coding agents.
It blocks banned lines, holds destructive commands while a person sees what
would be lost, and briefs the agent. Run `gatehouse install` to register it.")
set(CPACK_PACKAGE_FILE_NAME gatehouse-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/claude-plugin.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS git)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS tmux)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
