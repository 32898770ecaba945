foreach(shell bash fish zsh)
    file(READ gatehouse.${shell} ${shell}_script)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS gatehouse.${shell})
endforeach()
configure_file(scripts.hpp.in completion_scripts.hpp @ONLY)
set_source_files_properties(../commands/completion.cpp TARGET_DIRECTORY host_tool
    PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

install(FILES gatehouse.bash DESTINATION share/bash-completion/completions RENAME gatehouse)
install(FILES gatehouse.fish DESTINATION share/fish/vendor_completions.d)
install(FILES gatehouse.zsh DESTINATION share/zsh/vendor-completions RENAME _gatehouse)
