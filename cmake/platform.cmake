# Selects the back end in host/platform and sdk/kit/platform. On Linux both back ends use
# linux/native, and on macOS posix/darwin.cpp takes its place.
if(APPLE)
    set(GATEHOUSE_PLATFORM posix)
    set(GATEHOUSE_UNSELECTED_SOURCES /platform/linux/)
    return()
endif()

set(GATEHOUSE_PLATFORM linux CACHE STRING "The back end: linux, or posix, which macOS uses")
if(GATEHOUSE_PLATFORM STREQUAL linux)
    set(GATEHOUSE_UNSELECTED_SOURCES /platform/posix/)
elseif(GATEHOUSE_PLATFORM STREQUAL posix)
    set(GATEHOUSE_UNSELECTED_SOURCES "/platform/(linux/[^/]+|posix/darwin\\.cpp)$")
else()
    message(FATAL_ERROR "GATEHOUSE_PLATFORM is '${GATEHOUSE_PLATFORM}', but must be linux or posix")
endif()
