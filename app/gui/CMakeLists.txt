add_subdirectory(window)

add_executable(tfscope-gui main.cpp)
target_link_libraries(tfscope-gui PRIVATE tfscope_window)
target_compile_options(tfscope-gui PRIVATE ${TFSCOPE_WARNINGS})
target_compile_definitions(tfscope-gui PRIVATE TFSCOPE_VERSION="${PROJECT_VERSION}")
