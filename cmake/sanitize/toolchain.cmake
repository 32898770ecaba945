# The toolchain of the `sanitize` preset. It is Clang because libFuzzer needs Clang, and it uses the
# standard library of the project's GCC.
set(gcc $ENV{CXX} c++)
list(GET gcc 0 gcc)
execute_process(COMMAND ${gcc} -print-libgcc-file-name
    OUTPUT_VARIABLE libgcc OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(REAL_PATH ${libgcc} libgcc)
cmake_path(GET libgcc PARENT_PATH gcc_directory)

set(CMAKE_C_COMPILER clang-22)
set(CMAKE_CXX_COMPILER clang++-22)
# Delayed parsing hides the error in RapidJSON that -Wno-template-body hides from GCC.
set(CMAKE_CXX_FLAGS_INIT "--gcc-install-dir=${gcc_directory} -fdelayed-template-parsing -w")
