# Instruments every target that is added after this file with ASan, UBSan and libFuzzer's coverage.
# vptr is left out because each plugin has its own C++ runtime, and so its own type information.
set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -fsanitize=fuzzer-no-link -gline-tables-only
    -fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/ignorelist.txt)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(${sanitizers})
# A module finds the sanitizers' runtime in the program that loads it. This must follow the module's
# own `-z defs`, as libraries do.
link_libraries($<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>:-Wl,-z,undefs>)
