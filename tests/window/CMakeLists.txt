if(NOT TFSCOPE_GUI)
    return()
endif()
tfscope_tests(tfscope_window)

# Run by tools/bench/timeline.py and pages.py.
add_executable(timeline_bench "${PROJECT_SOURCE_DIR}/tools/bench/timeline_bench.cpp")
target_link_libraries(timeline_bench PRIVATE tfscope_window)
set_target_properties(timeline_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test-bin")
